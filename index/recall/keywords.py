"""Keyword scoring for a question: BM25 over whole notes, then reranking by best passage and by date."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from whoosh.scoring import bm25

from index.engine import schema
from index.engine.analysis import extract_query_terms, fold_text, is_letter, is_unspaced
from index.engine.stopwords import remove_stopwords
from index.recall.irregular_forms import IRREGULAR_FORMS
from index.recall.passages import MAX_PASSAGE_LENGTH, Passage
from index.search.ranking import WeightedTerm, compute_idf, score_terms
from index.search.term_expansion import TermExpander
from index.snapshot import Snapshot
from vault.dates import Day, find_dates
from vault.model import get_text_property

K1, B = 1.8, 0.8  # the BM25 parameters
NAME_WEIGHT = 1.5  # added to the term frequency; a title in the frontmatter already counts once as content
PASSAGE_WEIGHT = 0.5
PROXIMITY_WEIGHT = 0.35
DATE_WEIGHT = 0.8
PROXIMITY_WINDOW = 40  # characters
RERANK_COUNT = 30  # notes
MAX_TERMS = 64
_MEAN_PASSAGE_LENGTH = MAX_PASSAGE_LENGTH * 0.8
_SAME_MONTH_SIMILARITY = 0.6


class _QuestionTerm(NamedTuple):
    weight: float  # the IDF times the number of occurrences in the question
    variants: list[str]
    frequencies: dict[int, float]  # by document, summed over the variants


class KeywordScorer:
    """Scores notes and passages against one question."""

    def __init__(self, snapshot: Snapshot, question: str) -> None:
        self._snapshot = snapshot
        self._dates = find_dates(question)
        expander = TermExpander(snapshot, question)
        words = remove_stopwords(extract_query_terms(question))
        terms: dict[str, _QuestionTerm] = {}
        for word, occurrence_count in Counter(words).items():
            variants = _list_variants(expander, word)
            if frequencies := _count_frequencies(expander, word, variants):
                weight = occurrence_count * compute_idf(snapshot, len(frequencies))
                terms[word] = _QuestionTerm(weight, variants, frequencies)
        # The question may be a pasted page. Its highest-weighted terms are enough to rank by.
        self._terms = dict(heapq.nlargest(MAX_TERMS, terms.items(), key=lambda item: item[1].weight))
        pairs = pairwise(word for word in words if word in self._terms)
        self._adjacent_pairs = sorted({(first, second) for first, second in pairs if first != second})

    def score_documents(
        self, docs: set[int], get_passages: Callable[[int], Sequence[Passage]]
    ) -> dict[int, float]:
        """Return a score for each of `docs` that matches a term or a date of the question."""
        snapshot = self._snapshot
        terms = [
            WeightedTerm(schema.CONTENT, term.weight, term.frequencies, B) for term in self._terms.values()
        ]
        scores = score_terms(snapshot, terms, docs, K1)
        paths = snapshot.paths
        top_docs = heapq.nsmallest(RERANK_COUNT, scores, key=lambda doc: (-scores[doc], paths[doc]))
        top_score = scores[top_docs[0]] if top_docs else 1.0
        for doc in top_docs:
            passage_scores = self.score_passages(get_passages(doc), snapshot.get_summary(doc).title)
            scores[doc] += PASSAGE_WEIGHT * max(passage_scores, default=0.0)
        if self._dates:
            for doc in {*top_docs, *self._find_daily_notes()} & docs:
                if similarity := self._compute_date_similarity(doc):
                    scores[doc] = scores.get(doc, 0.0) + DATE_WEIGHT * similarity * top_score
        return scores

    def score_passages(self, passages: Sequence[Passage], title: str = "") -> list[float]:
        """Return the BM25 score of each passage, boosted where adjacent question terms occur close together."""
        return [
            self._score_text(fold_text(f"{title} {passage.heading}\n{passage.text}")) for passage in passages
        ]

    def _score_text(self, text: str) -> float:
        offsets_by_word = {
            word: offsets
            for word, term in self._terms.items()
            if (offsets := list(_find_offsets(term.variants, text)))
        }
        score: float = sum(
            bm25(self._terms[word].weight, len(offsets), len(text), _MEAN_PASSAGE_LENGTH, B, K1)
            for word, offsets in offsets_by_word.items()
        )
        for first, second in self._adjacent_pairs:
            if any(
                abs(second_offset - first_offset) <= PROXIMITY_WINDOW
                for first_offset in offsets_by_word.get(first, ())
                for second_offset in offsets_by_word.get(second, ())
            ):
                score += PROXIMITY_WEIGHT * (self._terms[first].weight + self._terms[second].weight)
        return score

    def _find_daily_notes(self) -> Iterator[int]:
        """Yield the notes whose file name starts with a date in the question. They need not match any term."""
        for year, month, day in self._dates:
            if year:
                prefix = f"{year}-{month:02}-{day:02}" if day else f"{year}-{month:02}"
                yield from self._snapshot.get_postings(
                    schema.EXACT_NAME, schema.FILE_NAME + prefix, prefix=True
                )

    def _compute_date_similarity(self, doc: int) -> float:
        """Return the best match between a date in the question and one in the note's title or properties."""
        properties = self._snapshot.get_properties(doc)
        texts = [self._snapshot.get_summary(doc).title]
        texts += (get_text_property(properties, key) for key in ("date", "created", "published"))
        similarities = (
            _compare_dates(question_date, note_date)
            for note_date in find_dates(" | ".join(texts))
            for question_date in self._dates
        )
        return max(similarities, default=0.0)


def _list_variants(expander: TermExpander, word: str) -> list[str]:
    """Return `word` with its stem variants and irregular forms. No stemmer maps "bought" to "buy"."""
    is_english = expander.snapshot.vault.settings.language == "english"
    forms = IRREGULAR_FORMS.get(word, [word]) if is_english else [word]
    return sorted({variant for form in forms for variant in (form, *expander.get_stem_variants(form))})


def _count_frequencies(expander: TermExpander, word: str, variants: Sequence[str]) -> dict[int, float]:
    if len(word) == 1 and is_unspaced(word):
        # Scripts without spaces are indexed as character pairs, so one character is a prefix.
        return dict(expander.get_postings(schema.CONTENT, word, prefix=True))
    frequencies: dict[int, float] = {}
    for field, weight in ((schema.CONTENT, 1.0), (schema.NAME, NAME_WEIGHT)):
        for variant in variants:
            for doc, count in expander.get_postings(field, variant).items():
                frequencies[doc] = frequencies.get(doc, 0) + count * weight
    return frequencies


def _compare_dates(question_date: Day, note_date: Day) -> float:
    """Return a similarity from 0 to 1. The same month counts, because events are often recorded days later."""
    question_year, question_month, question_day = question_date
    note_year, note_month, note_day = note_date
    if question_month != note_month or (question_year and note_year and question_year != note_year):
        return 0.0
    return 1.0 if not question_day or question_day == note_day else _SAME_MONTH_SIMILARITY


def _find_offsets(variants: Sequence[str], text: str) -> Iterator[int]:
    """Yield the offset of each whole-word occurrence of one of `variants` in `text`."""
    for variant in variants:
        start = text.find(variant)
        while start >= 0:
            end = start + len(variant)
            is_inside_word = (start and is_letter(text[start - 1])) or (
                end < len(text) and is_letter(text[end])
            )
            if not is_inside_word or not is_letter(variant[0]):
                yield start
            start = text.find(variant, end)
