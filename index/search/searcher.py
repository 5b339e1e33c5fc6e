"""Ranked search in Obsidian's syntax: parse, match, score, fall back to fuzzy search, and build the hits."""

import heapq
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from index.engine import schema
from index.engine.analysis import extract_query_terms, fold_text
from index.search import ranking
from index.search.filters import filter_documents
from index.search.matcher import QueryMatcher
from index.search.parser import LITERAL, PHRASE, REGEX, Node, Term, iter_positive_terms, parse_query
from index.search.snippets import Snippet, find_snippet
from index.search.term_expansion import NAME_AND_BODY, TermExpander
from index.snapshot import Snapshot
from vault.errors import InputError, validate_choice
from vault.paths import get_name

SORT_ORDERS = ("relevance", "name", "path", "modified", "created")
_PARTIAL_LITERAL_WEIGHT = 0.25
_EMPTY_SNIPPET = Snippet(heading="", line=1, column=1, text="", highlights=[])


class SearchOptions(NamedTuple):
    limit: int = 10  # 0 for no limit
    types: Sequence[str] = ()
    tags: Sequence[str] = ()
    sort: str = "relevance"
    exact: bool = False  # disables the fuzzy fallback
    include_snippets: bool = True
    include_retired: bool = False  # superseded, forgotten and expired records


class SearchHit(NamedTuple):
    path: str
    title: str
    score: float
    snippet: Snippet
    page: int | None = None  # of a PDF, or the slide number
    embedded_in: list[str] | None = None  # the notes that embed an attachment; None for a note

    def to_json(self) -> dict[str, Any]:
        fields = {
            "path": self.path,
            "title": self.title,
            "score": self.score,
            "heading": self.snippet.heading,
            "line": self.snippet.line,
            "snippet": self.snippet.text,
            "page": self.page,
        }
        return fields if self.embedded_in is None else fields | {"embedded_in": self.embedded_in}


class SearchResults(NamedTuple):
    query: str
    total: int  # the match count before `limit`
    relaxed: bool  # True if the hits come from the fuzzy fallback
    hits: list[SearchHit]
    corrections: dict[str, str]  # by misspelled word
    pending_count: int = 0  # the attachments that were not searched because their text is not extracted yet

    def to_json(self) -> dict[str, Any]:
        hits = [hit.to_json() for hit in self.hits]
        fields = {"query": self.query, "total": self.total, "relaxed": self.relaxed, "hits": hits}
        return fields | {"pending": self.pending_count} if self.pending_count else fields


def search_notes(snapshot: Snapshot, query_text: str, options: SearchOptions) -> SearchResults:
    sort_order = validate_choice(options.sort, SORT_ORDERS, "sort order")
    if not options.include_retired and snapshot.unfiltered.get_flagged(schema.RECORD_CHANGE):
        from index.record_store import find_retired_records

        snapshot = snapshot.exclude_documents(find_retired_records(snapshot))
    allowed_docs = None
    if options.types or options.tags:
        allowed_docs = filter_documents(snapshot, options.types, options.tags)

    matcher = QueryMatcher(snapshot, query_text)
    query = _parse_query_or_name(snapshot, query_text)
    score_limit = options.limit if sort_order == "relevance" else 0
    scores, match_count = _score_matches(matcher, query, query_text, allowed_docs, score_limit)
    unscored_count = match_count - len(scores)
    is_fuzzy = False
    corrections: dict[str, str] = {}
    if not scores and not options.exact:
        from index.search.fuzzy import search_fuzzy

        if fuzzy_result := search_fuzzy(matcher, query, query_text, allowed_docs):
            query, scores, corrections = fuzzy_result
            is_fuzzy = bool(scores)

    attachment_docs = snapshot.get_flagged(schema.EXTRACTED) & scores.keys()
    if attachment_docs:
        from index.search.attachment_hits import AttachmentLinks

        attachment_links = AttachmentLinks(snapshot)
        attachment_links.merge_duplicates(scores)

    sort_key = _build_sort_key(snapshot, sort_order, scores)
    hits = []
    for doc in heapq.nsmallest(options.limit or len(scores), scores, key=sort_key):
        snippet = find_snippet(matcher, query, doc) if options.include_snippets else _EMPTY_SNIPPET
        hit = SearchHit(snapshot.paths[doc], snapshot.get_summary(doc).title, round(scores[doc], 4), snippet)
        if doc in attachment_docs:
            hit = hit._replace(
                page=snapshot.find_page(doc, snippet.line),
                embedded_in=attachment_links.find_embedding_notes(doc),
            )
        hits.append(hit)
    return SearchResults(query_text, len(scores) + unscored_count, is_fuzzy, hits, corrections)


def _parse_query_or_name(snapshot: Snapshot, query_text: str) -> Node:
    """Parse `query_text`. Invalid syntax that is a note's name, title or alias becomes a phrase."""
    try:
        return parse_query(query_text)
    except InputError:
        if max(ranking.rank_exact_names(snapshot, query_text).values(), default=0) < ranking.ALIAS_RANK:
            raise
        return Term(PHRASE, query_text)


def _score_matches(
    matcher: QueryMatcher, query: Node, query_text: str, allowed_docs: set[int] | None, limit: int
) -> tuple[dict[int, float], int]:
    """Return the scores of the documents that match `query`, and the match count.

    Unless `limit` is 0, documents that cannot be among the `limit` best may have no score.
    """
    is_phrase = isinstance(query, Term) and query.kind == PHRASE
    name = query_text.strip().strip('"“”') if is_phrase else query_text
    name_ranks = ranking.rank_exact_names(matcher.snapshot, name)
    docs = matcher.find_documents(query)
    if not is_phrase and ":" not in query_text:
        # A file name such as "[draft] plan" also parses as syntax, and must still find its note.
        docs |= {doc for doc, rank in name_ranks.items() if rank == ranking.FILE_NAME_RANK}
    if allowed_docs is not None:
        docs &= allowed_docs
    match_count = len(docs)
    words = _collect_ranking_words(query)
    literal_suffixes = _collect_literal_suffixes(query)
    # Demoting a literal and merging duplicate attachments can promote any other document.
    can_prune = not literal_suffixes and docs.isdisjoint(matcher.snapshot.get_flagged(schema.EXTRACTED))
    if can_prune and 0 < limit < match_count:
        docs = ranking.select_top_candidates(matcher.expander, words, docs, limit) | (
            name_ranks.keys() & docs
        )
    scores = ranking.score_words(matcher.expander, words, docs)
    _demote_partial_literals(matcher.expander, literal_suffixes, scores)
    ranking.boost_by_rank(scores, name_ranks)
    return scores, match_count


def _collect_ranking_words(query: Node) -> list[str]:
    words = []
    for operator_name, term in iter_positive_terms(query):
        if operator_name not in ("tag", "property") and term.kind != REGEX:
            words += extract_query_terms(term.text)
    return words


def _collect_literal_suffixes(query: Node) -> list[str]:
    """Return the last word of each literal of `query` that has several words."""
    literals = (term.text for _, term in iter_positive_terms(query) if term.kind == LITERAL)
    return [words[-1] for words in map(extract_query_terms, literals) if len(words) > 1]


def _demote_partial_literals(expander: TermExpander, suffixes: list[str], scores: dict[int, float]) -> None:
    """Lower the score of a literal's prefix match: for `v1.2.3`, "v1.2.30" must not outrank "v1.2.3"."""
    for suffix in suffixes:
        for doc in scores.keys() - expander.find_term_documents(NAME_AND_BODY, suffix):
            scores[doc] *= _PARTIAL_LITERAL_WEIGHT


def _build_sort_key(snapshot: Snapshot, sort_order: str, scores: dict[int, float]) -> Callable[[int], Any]:
    """Return an ascending sort key for documents. The path breaks ties."""
    paths = snapshot.paths
    if sort_order == "relevance":
        return lambda doc: (-scores[doc], paths[doc])
    if sort_order == "name":
        return lambda doc: (fold_text(get_name(paths[doc])), paths[doc])
    if sort_order == "path":
        return lambda doc: (fold_text(paths[doc]), paths[doc])
    return lambda doc: (-_get_file_time(snapshot.vault.locate_file(paths[doc]), sort_order), paths[doc])


def _get_file_time(file: str, sort_order: str) -> float:
    """Return the creation time if `sort_order` is "created" and the OS reports it, else the modification time."""
    try:
        status = os.stat(file)
    except OSError:
        return 0.0
    if sort_order == "created":
        return float(getattr(status, "st_birthtime", status.st_mtime))
    return status.st_mtime
