"""Scoring of matches: an exact name first, then BM25 over the name, headings, tags and body."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from math import log
from typing import NamedTuple

from whoosh.scoring import bm25

from index.engine import schema
from index.engine.analysis import extract_query_terms, normalize_name
from index.search.term_expansion import TermExpander
from index.snapshot import Snapshot

K1 = 1.2

# Each field's boost and BM25 `b`. One occurrence in the name outscores any number in the body.
_FIELD_PARAMETERS = {
    schema.NAME: (4.0, 0.5),
    schema.HEADINGS: (1.4, 0.3),
    schema.TAG_WORDS: (0.9, 0.2),
    schema.CONTENT: (1.0, 0.75),
}
_ALL_FIELDS = tuple(_FIELD_PARAMETERS)
_SHORT_FIELDS = tuple(field for field in _ALL_FIELDS if field != schema.CONTENT)
# The weight of a field that lacks the exact word, but has a stem variant or only a longer word.
_STEM_VARIANT_WEIGHT = 0.45
_PREFIX_WEIGHT = 0.25

# The ranks of a note whose whole name equals the query.
NAME_WORDS_RANK = 1  # equal except for punctuation
ALIAS_RANK = 2  # or title
FILE_NAME_RANK = 3


class WeightedTerm(NamedTuple):
    """One summand of a BM25 score."""

    field: str  # the text field whose lengths normalize the frequencies
    weight: float  # the term's IDF times any boost
    frequencies: Mapping[int, float]  # by document
    b: float  # the strength of length normalization, from 0 to 1
    docs: set[int] | None = None  # overrides the `docs` of `score_terms`; each must be in `frequencies`


def score_terms(
    snapshot: Snapshot, terms: Iterable[WeightedTerm], docs: set[int], k1: float = K1
) -> dict[int, float]:
    """Return the summed BM25 score of each of `docs` that contains at least one of `terms`."""
    scores: dict[int, float] = {}
    for field, weight, frequencies, b, term_docs in terms:
        if term_docs is None:
            term_docs = frequencies.keys() & docs
        lengths, mean_length = snapshot.get_field_lengths(field)
        for doc in term_docs:
            term_score = bm25(weight, frequencies[doc], lengths[doc], mean_length, b, k1)
            scores[doc] = scores.get(doc, 0.0) + term_score
    return scores


def compute_idf(snapshot: Snapshot, document_frequency: int) -> float:
    return log(1 + (len(snapshot.searchable_docs) - document_frequency + 0.5) / (document_frequency + 0.5))


def score_word(
    expander: TermExpander, word: str, docs: set[int], fields: Sequence[str] = _ALL_FIELDS
) -> dict[int, float]:
    """Score those of `docs` that contain `word`, a stem variant of it, or a word that starts with it."""
    idf = compute_idf(expander.snapshot, expander.count_word_documents(word))
    terms = []
    for field in fields:
        boost, b = _FIELD_PARAMETERS[field]
        variant_postings = expander.get_variant_postings(field, word, docs)
        prefix_postings = expander.get_postings(field, word, prefix=True)
        variant_docs = set(variant_postings)
        prefix_docs = (prefix_postings.keys() & docs) - variant_docs
        exact_docs = expander.get_postings(field, word).keys() & variant_docs
        # A document is weighted by the closest form of the word that the field contains.
        weight = idf * boost
        terms += [
            WeightedTerm(field, weight, variant_postings, b, exact_docs),
            WeightedTerm(
                field, weight * _STEM_VARIANT_WEIGHT, variant_postings, b, variant_docs - exact_docs
            ),
            WeightedTerm(field, weight * _PREFIX_WEIGHT, prefix_postings, b, prefix_docs),
        ]
    return score_terms(expander.snapshot, terms, docs)


def score_words(expander: TermExpander, words: Iterable[str], docs: set[int]) -> dict[int, float]:
    """Return a score for every one of `docs`: the sum over the distinct `words`."""
    scores = dict.fromkeys(docs, 0.0)
    for word in sorted(set(words)):
        for doc, score in score_word(expander, word, docs).items():
            scores[doc] += score
    return scores


def select_top_candidates(
    expander: TermExpander, words: Sequence[str], docs: set[int], limit: int
) -> set[int]:
    """Return a subset of `docs` that includes the `limit` highest in `score_words`, and any ties.

    This is MaxScore pruning: the short fields are scored, and the content counts with its upper bound.
    """
    partial_scores: dict[int, float] = {}
    content_bound = 0.0
    content_boost, _ = _FIELD_PARAMETERS[schema.CONTENT]
    for word in set(words):
        idf = compute_idf(expander.snapshot, expander.count_word_documents(word))
        content_bound += max(idf, 0.0) * content_boost * (K1 + 1)  # the limit of BM25 at infinite frequency
        for doc, score in score_word(expander, word, docs, _SHORT_FIELDS).items():
            partial_scores[doc] = partial_scores.get(doc, 0.0) + score
    if len(partial_scores) < limit:
        return docs
    leading_docs = set(heapq.nlargest(limit, partial_scores, key=partial_scores.__getitem__))
    min_partial_score = min(score_words(expander, words, leading_docs).values()) - content_bound
    if min_partial_score <= 0:
        return docs
    return leading_docs | {doc for doc, score in partial_scores.items() if score >= min_partial_score}


def rank_exact_names(snapshot: Snapshot, query_text: str) -> dict[int, float]:
    """Return the highest name rank of each document that is named `query_text`."""
    name = normalize_name(query_text).removesuffix(".md")
    ranks: dict[int, float] = {}
    if words := " ".join(extract_query_terms(name)):
        ranks |= dict.fromkeys(
            snapshot.get_postings(schema.EXACT_NAME, schema.NAME_WORDS + words), NAME_WORDS_RANK
        )
    ranks |= dict.fromkeys(snapshot.get_postings(schema.EXACT_NAME, schema.ALIAS + name), ALIAS_RANK)
    ranks |= dict.fromkeys(snapshot.get_postings(schema.EXACT_NAME, schema.FILE_NAME + name), FILE_NAME_RANK)
    return ranks


def boost_by_rank(scores: dict[int, float], ranks: Mapping[int, float]) -> None:
    """Raise `scores` so that each rank scores above all lower ranks, and the score alone gives the order."""
    step = max(scores.values(), default=0.0) + 1
    for doc in ranks.keys() & scores.keys():
        scores[doc] += ranks[doc] * step
