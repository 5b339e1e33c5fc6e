"""Finding the notes that are similar to a given one, by shared key terms and shared links."""

import re
from collections import Counter
from math import log, sqrt
from typing import Any, NamedTuple

from index.engine import schema
from index.engine.analysis import extract_query_terms
from index.engine.stopwords import STOPWORDS
from index.graph import LinkGraph
from index.search.ranking import WeightedTerm, compute_idf, score_terms
from index.snapshot import Snapshot
from vault.config.obsidian import is_template, load_template_folders
from vault.markdown.plain_text import blank_comments

_MAX_TEXT_LENGTH = 200_000
_MAX_CANDIDATE_TERMS = 300
_MAX_KEY_TERMS = 25
_MAX_SHARED_TERMS = 4
_TITLE_WEIGHT = 3  # a title word counts as this many occurrences
_LINK_WEIGHT = 0.4  # relative to text similarity
_BM25_B = 0.9
_URL_OR_HTML_TAG = re.compile(r"\w+://[^\s)>]+|<[^<>]*>")


class RelatedNote(NamedTuple):
    path: str
    title: str
    score: float
    is_linked: bool  # whether either note links to the other
    shared_terms: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "title": self.title,
            "score": self.score,
            "linked": self.is_linked,
            "terms": self.shared_terms,
        }


class RelatedNotes(NamedTuple):
    path: str
    related: list[RelatedNote]  # best first

    def to_json(self) -> dict[str, Any]:
        return {"path": self.path, "related": [note.to_json() for note in self.related]}


def find_related_notes(graph: LinkGraph, reference: str, limit: int) -> RelatedNotes:
    """Return the `limit` notes most similar to `reference`, or all with a `limit` of 0. Templates are excluded."""
    snapshot = graph.snapshot
    path, _ = graph.find_file(reference)
    source_doc = snapshot.doc_by_path[path]
    template_folders = load_template_folders(snapshot.vault.root)
    candidates = {doc for doc in snapshot.note_docs if not is_template(snapshot.paths[doc], template_folders)}
    candidates.discard(source_doc)

    key_terms = _extract_key_terms(snapshot, source_doc, candidates)
    text_scores = score_terms(snapshot, key_terms.values(), candidates)
    link_scores = _score_shared_links(graph, path, candidates)
    scores: dict[int, float] = {}
    for weight, component_scores in ((1.0, text_scores), (_LINK_WEIGHT, link_scores)):
        max_score = max([*component_scores.values(), 1.0])
        for doc, score in component_scores.items():
            scores[doc] = scores.get(doc, 0.0) + weight * score / max_score

    ranked_docs = sorted(scores, key=lambda doc: (-scores[doc], snapshot.paths[doc]))
    neighbours = _get_neighbours(graph, path)
    related = [
        RelatedNote(
            path=snapshot.paths[doc],
            title=snapshot.get_summary(doc).title,
            score=round(scores[doc], 4),
            is_linked=snapshot.paths[doc] in neighbours,
            shared_terms=[word for word, term in key_terms.items() if doc in term.frequencies][
                :_MAX_SHARED_TERMS
            ],
        )
        for doc in ranked_docs[: limit or None]
    ]
    return RelatedNotes(path, related)


def _extract_key_terms(snapshot: Snapshot, doc: int, candidates: set[int]) -> dict[str, WeightedTerm]:
    """Return the words of `doc` with the highest TF-IDF that also occur in `candidates`, best first."""
    title = snapshot.get_summary(doc).title
    body = _URL_OR_HTML_TAG.sub("", blank_comments(snapshot.read_text(doc)[:_MAX_TEXT_LENGTH]))
    word_counts = Counter(extract_query_terms(title) * _TITLE_WEIGHT + extract_query_terms(body))
    words = [
        word
        for word, _ in word_counts.most_common()
        if len(word) > 1 and not word.isdigit() and word not in STOPWORDS
    ]
    terms = {}
    for word in words[:_MAX_CANDIDATE_TERMS]:
        postings = snapshot.get_postings(schema.CONTENT, word)
        if not candidates.isdisjoint(postings):
            weight = sqrt(word_counts[word]) * compute_idf(snapshot, len(postings))
            terms[word] = WeightedTerm(schema.CONTENT, weight, postings, _BM25_B)
    key_words = sorted(terms, key=lambda word: (-terms[word].weight, word))[:_MAX_KEY_TERMS]
    return {word: terms[word] for word in key_words}


def _score_shared_links(graph: LinkGraph, path: str, candidates: set[int]) -> dict[int, float]:
    """Score neighbours and their neighbours by the Adamic-Adar index: a high-degree neighbour counts less."""
    doc_by_path = graph.snapshot.doc_by_path
    scores: dict[int, float] = {}
    for neighbour in sorted(_get_neighbours(graph, path)):
        second_neighbours = _get_neighbours(graph, neighbour)
        weight = 1 / log(2 + len(second_neighbours))
        for doc in candidates.intersection(doc_by_path[other] for other in (neighbour, *second_neighbours)):
            scores[doc] = scores.get(doc, 0.0) + weight
    return scores


def _get_neighbours(graph: LinkGraph, path: str) -> set[str]:
    return graph.get_linked_paths(path) | graph.get_backlinks(path)
