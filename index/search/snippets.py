"""Locating a hit within its note: the heading, the line number and an excerpt around the match."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from index.engine import schema
from index.search.matcher import QueryMatcher
from index.search.parser import (
    COMPARISON,
    PATH_OPERATORS,
    SCOPE_OPERATORS,
    Node,
    Term,
    iter_positive_operators,
    iter_positive_terms,
)
from index.search.scopes import LazyDocument, Scope
from index.search.term_matcher import TermMatcher
from vault.markdown.plain_text import blank_comments, iter_prose_lines, to_plain_text, truncate_text
from vault.model import Span
from vault.paths import CANVAS, get_extension

SNIPPET_WIDTH = 160
_SHORT_LINE_LENGTH = 40  # longer lines are preferred
# Limits on the work for one hit.
_MAX_SPANS_PER_TERM = 300
_MAX_CANDIDATE_LINES = 12
_MAX_LINE_LENGTH = 2000
_MAX_CANDIDATE_PAGES = 50
_MAX_ANCHORS = 50

# Line priorities.
_HIDDEN = 0  # frontmatter, a comment or markup
_HEADING = 1
_PROSE = 2


class Snippet(NamedTuple):
    heading: str
    line: int  # in the file, from 1
    column: int  # in UTF-8 bytes, from 1
    text: str
    highlights: list[Span]  # in `text`


def find_snippet(matcher: QueryMatcher, query: Node, doc: int) -> Snippet:
    document = LazyDocument(matcher.snapshot, doc)
    terms = [matcher.get_term_matcher(term) for term in dict.fromkeys(_iter_highlighted_terms(query))]
    scope = _find_first_scope(matcher, query, document) or _find_best_page(document, terms)
    line_number, text = _find_best_line(document, terms, scope) or _get_default_line(document, scope)
    excerpt = _extract_excerpt(text, _find_highlights(terms, text))
    return Snippet(
        heading=_find_heading(document, line_number),
        line=get_file_line(document, line_number),
        column=_find_match_column(terms, document.lines[line_number - 1][:_MAX_LINE_LENGTH]),
        text=excerpt,
        highlights=_find_highlights(terms, excerpt),
    )


def get_file_line(document: LazyDocument, line_number: int) -> int:
    """Convert a line number of the searchable text to one of the file. They differ only in a canvas."""
    if get_extension(document.path) != CANVAS or not document.text:
        return line_number
    from vault.markdown.canvas import Canvas

    return Canvas.parse_json(document.snapshot.vault.read_text(document.path)).get_file_line(line_number)


def _iter_highlighted_terms(query: Node) -> Iterator[Term]:
    for operator_name, term in iter_positive_terms(query):
        if operator_name not in PATH_OPERATORS and term.kind != COMPARISON and term.text:
            yield term


def _find_first_scope(matcher: QueryMatcher, query: Node, document: LazyDocument) -> Scope | None:
    for operator in iter_positive_operators(query, SCOPE_OPERATORS):
        if scope := next(matcher.find_scopes(operator, document), None):
            return scope
    return None


def _find_best_page(document: LazyDocument, terms: Sequence[TermMatcher]) -> Scope | None:
    """Return the page of an attachment with the most `terms`, then with the most in one line.

    Return None for a note, or if the best line decides the page, as it does for a single term.
    """
    if len(terms) < 2 or document.doc not in document.snapshot.get_flagged(schema.EXTRACTED):
        return None
    term_counts = {
        page: sum(term.matches_text(page.text) for term in terms) for page in document.iter_pages()
    }
    max_count = max(term_counts.values(), default=0)
    if not max_count:
        return None

    def count_line_terms(page: Scope) -> int:
        return max(map(len, _find_matches_by_line(document, terms, page).values()), default=0)

    pages = [page for page, term_count in term_counts.items() if term_count == max_count]
    return max(pages[:_MAX_CANDIDATE_PAGES], key=count_line_terms)


def _find_best_line(
    document: LazyDocument, terms: Sequence[TermMatcher], scope: Scope | None
) -> tuple[int, str] | None:
    """Return the number and display text of the line with the most terms, then priority, then length."""
    matches_by_line = _find_matches_by_line(document, terms, scope)
    visible_lines = blank_comments(document.text).split("\n")
    heading_lines = {line for line, _, _ in document.outline.headings}

    def get_priority(number: int) -> int:
        if number < document.outline.body_line or not visible_lines[number - 1].strip():
            return _HIDDEN
        return _HEADING if number in heading_lines else _PROSE

    candidates = sorted(
        matches_by_line, key=lambda number: (-len(matches_by_line[number]), -get_priority(number), number)
    )
    best_line = None
    best_score = (0, _HIDDEN, False)
    for number in candidates[:_MAX_CANDIDATE_LINES]:
        start = max(0, min(matches_by_line[number].values()) - _MAX_LINE_LENGTH // 2)
        line = document.lines[number - 1][start : start + _MAX_LINE_LENGTH]
        for priority, text in _iter_renderings(line, get_priority(number)):
            term_count = sum(1 for term in terms if term.find_highlights(text))
            score = term_count, priority, len(text) > _SHORT_LINE_LENGTH
            if term_count and score > best_score:
                best_line, best_score = (number, text), score
            if term_count == len(matches_by_line[number]):
                break
        if best_score == (len(terms), _PROSE, True):
            break
    if best_line is None:
        return None
    number, text = best_line
    if number in heading_lines:
        text = _append_following_prose(document, number, text)
    return number, text


def _find_matches_by_line(
    document: LazyDocument, terms: Sequence[TermMatcher], scope: Scope | None
) -> dict[int, dict[TermMatcher, int]]:
    """Return, for each line of `scope` that may match, the offset of each term's first occurrence in it."""
    first_line = scope.first_line if scope else 1
    text = "\n".join(document.lines[first_line - 1 : scope.last_line]) if scope else document.text
    matches_by_line: dict[int, dict[TermMatcher, int]] = {}
    for term in terms:
        normalized = term.normalize_text(text)
        line_number, line_start, previous_start = first_line, 0, 0
        for start, _ in sorted(islice(term.iter_spans(normalized), _MAX_SPANS_PER_TERM)):
            if newline_count := normalized.count("\n", previous_start, start):
                line_number += newline_count
                line_start = normalized.rfind("\n", 0, start) + 1
            previous_start = start
            matches_by_line.setdefault(line_number, {}).setdefault(term, start - line_start)
    return matches_by_line


def _iter_renderings(line: str, priority: int) -> Iterator[tuple[int, str]]:
    """Yield `line` with progressively more markup, because a match may be in a comment or a link target."""
    yield priority, to_plain_text(line)
    yield _HIDDEN, to_plain_text(line, keep_comments=True)
    yield _HIDDEN, line.strip()


def _append_following_prose(document: LazyDocument, heading_line: int, heading: str) -> str:
    """Extend a matched heading with the next line of prose, because a hit displays its heading separately."""
    for number, prose in iter_prose_lines(document.text, document.outline.blocks):
        if number > heading_line:
            return f"{heading}: {prose}"
    return heading


def _get_default_line(document: LazyDocument, scope: Scope | None) -> tuple[int, str]:
    """Return the first line of `scope`, or else the first line of prose, for a hit with no term in its text."""
    if scope:
        line = document.lines[scope.first_line - 1][:_MAX_LINE_LENGTH]
        return scope.first_line, to_plain_text(line, keep_comments=True)
    return next(iter_prose_lines(document.text, document.outline.blocks), (1, ""))


def _find_heading(document: LazyDocument, line_number: int) -> str:
    for heading_line, _, heading in reversed(document.outline.headings):
        if heading_line <= line_number:
            return to_plain_text(heading, keep_comments=True)
    return ""


def _find_match_column(terms: Sequence[TermMatcher], line: str) -> int:
    offset = min((start for start, _ in _find_highlights(terms, line)), default=0)
    return len(line[:offset].encode(errors="replace")) + 1


def _find_highlights(terms: Sequence[TermMatcher], text: str) -> list[Span]:
    """Return the highlights of all `terms` in order, with overlapping ones merged."""
    merged: list[Span] = []
    for start, end in sorted(span for term in terms for span in term.find_highlights(text)):
        if merged and start <= merged[-1][1]:
            previous_start, previous_end = merged.pop()
            start, end = previous_start, max(end, previous_end)
        merged.append((start, end))
    return merged


def _extract_excerpt(text: str, highlights: list[Span]) -> str:
    """Cut `text` to `SNIPPET_WIDTH` characters around the window with the most distinct highlighted words."""
    if not highlights or len(text) <= SNIPPET_WIDTH:
        return truncate_text(text, SNIPPET_WIDTH)
    window_width = SNIPPET_WIDTH * 2 // 3
    context_width = SNIPPET_WIDTH - window_width

    def count_distinct_words(window_start: int) -> int:
        window_end = window_start + window_width
        return len(
            {text[start:end].lower() for start, end in highlights if window_start <= start < window_end}
        )

    anchor = max((start for start, _ in highlights[:_MAX_ANCHORS]), key=count_distinct_words)
    if anchor < context_width:
        return truncate_text(text, SNIPPET_WIDTH)
    excerpt_start = min(anchor - context_width // 2, len(text) - SNIPPET_WIDTH + 1)
    if (space := text.find(" ", excerpt_start, anchor)) >= 0:
        excerpt_start = space + 1
    return "…" + truncate_text(text[excerpt_start:], SNIPPET_WIDTH - 1)
