"""Splitting a note into the lines, blocks, sections and tasks that the operators of those names search."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from index.engine.schema import Outline
from index.search.parser import REGEX
from index.search.term_matcher import TermMatcher
from index.snapshot import Snapshot

_MAX_HEADING_LEVEL = 6
_get_first_line = attrgetter("first_line")


class Scope(NamedTuple):
    first_line: int
    last_line: int
    text: str
    subtree_last_line: int = 0  # only for a section: the last line of its subsections


class LazyDocument:
    """A document whose text and outline are loaded on first use."""

    def __init__(self, snapshot: Snapshot, doc: int) -> None:
        self.snapshot = snapshot
        self.doc = doc
        self.path = snapshot.paths[doc]
        self._sorted_scopes: dict[str, list[Scope]] = {}  # by operator name, for nested operators

    @cached_property
    def text(self) -> str:
        return self.snapshot.read_text(self.doc)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def outline(self) -> Outline:
        return self.snapshot.get_outline(self.doc)

    def iter_scopes(
        self, operator_name: str, parent: Scope | None, required_terms: Sequence[TermMatcher] = ()
    ) -> Iterator[Scope]:
        """Yield the scopes of an operator within `parent`, or within the whole document.

        `required_terms` is only an optimization: lines that cannot contain all of them may be skipped.
        """
        first_line, last_line = (parent.first_line, parent.last_line) if parent else (1, len(self.lines))
        if operator_name == "line":
            line_numbers: Iterable[int] = range(first_line, min(last_line, len(self.lines)) + 1)
            if parent is None:
                normalized_lines: dict[bool, list[str]] = {}  # by `match_case`
                for matcher in required_terms:
                    if matcher.term.kind == REGEX:
                        continue
                    match_case = matcher.term.match_case
                    if match_case not in normalized_lines:
                        normalized_lines[match_case] = matcher.normalize_text(self.text).split("\n")
                    line_numbers = matcher.filter_candidate_lines(normalized_lines[match_case], line_numbers)
            return (Scope(number, number, self.lines[number - 1]) for number in line_numbers)
        if parent is None:
            return self._iter_all_scopes(operator_name)
        if operator_name == "section" and parent.subtree_last_line:  # nested, it searches the subsections
            first_line, last_line = last_line + 1, parent.subtree_last_line
        if operator_name not in self._sorted_scopes:
            self._sorted_scopes[operator_name] = sorted(
                self._iter_all_scopes(operator_name), key=_get_first_line
            )
        scopes = self._sorted_scopes[operator_name]
        start = bisect_left(scopes, first_line, key=_get_first_line)
        end = bisect_right(scopes, last_line, key=_get_first_line)
        return (scope for scope in scopes[start:end] if scope.last_line <= last_line)

    def get_tags(self, scope: Scope) -> list[str]:
        """Return the tags on the lines of `scope`."""
        start = bisect_left(self._sorted_tags, (scope.first_line,))
        end = bisect_left(self._sorted_tags, (scope.last_line + 1,))
        return [tag for _, tag in self._sorted_tags[start:end]]

    @cached_property
    def _sorted_tags(self) -> list[tuple[int, str]]:
        return sorted((line, tag) for tag, line in self.outline.tags)

    def _iter_all_scopes(self, operator_name: str) -> Iterator[Scope]:
        if operator_name == "section":
            return self._iter_sections()
        return self._iter_blocks() if operator_name == "block" else self._iter_tasks(operator_name)

    def iter_pages(self) -> Iterator[Scope]:
        """Yield the numbered pages. The document must be an attachment with extracted text."""
        start_lines = [line for line, _ in self.snapshot.get_attachment_info(self.doc).page_starts]
        for first_line, next_line in pairwise([*start_lines, len(self.lines) + 1]):
            yield self._make_scope(first_line, next_line - 1)

    def _make_scope(self, first_line: int, last_line: int, subtree_last_line: int = 0) -> Scope:
        last_line = min(last_line, len(self.lines))
        return Scope(
            first_line, last_line, "\n".join(self.lines[first_line - 1 : last_line]), subtree_last_line
        )

    def _iter_blocks(self) -> Iterator[Scope]:
        if self.outline.body_line > 1:
            yield self._make_scope(1, self.outline.body_line - 1)  # the frontmatter
        for first_line, last_line, _, _ in self.outline.blocks:
            yield self._make_scope(first_line, last_line)

    def _iter_tasks(self, operator_name: str) -> Iterator[Scope]:
        """Yield the tasks that `operator_name` selects, each with the text after its checkbox."""
        for first_line, last_line, _, status in self.outline.blocks:
            if not status:
                continue
            status_operator = "task-todo" if status == " " else "task-done"
            if operator_name in ("task", status_operator):
                task = self._make_scope(first_line, last_line)
                yield task._replace(text=task.text.partition(f"[{status}]")[2])

    def _iter_sections(self) -> Iterator[Scope]:
        """Yield the text before the first heading, then the text from each heading to the next."""
        sections: list[Scope] = []
        last_line = len(self.lines)
        # Going backwards: the line on which the subtree of a heading of each level would end.
        subtree_ends = dict.fromkeys(range(1, _MAX_HEADING_LEVEL + 1), last_line)
        for heading_line, level, _ in reversed(self.outline.headings):
            sections.append(self._make_scope(heading_line, last_line, subtree_ends[level]))
            last_line = heading_line - 1
            subtree_ends.update(dict.fromkeys(range(level, _MAX_HEADING_LEVEL + 1), last_line))
        if last_line:
            sections.append(self._make_scope(1, last_line, last_line))
        return reversed(sections)
