"""Which offsets of a Markdown text are in code, math or a block that a plugin renders."""

import re
from bisect import bisect_right

from vault.markdown.blocks import Leaf
from vault.markdown.parser import scan_markdown
from vault.model import Span

LIST_MARKERS = r"(?:(?:[-+*]|\d++[.)])[ \t][ \t>]*+)++"  # with any quote markers between and after them
CONTAINER_PREFIX = rf"[ \t>]*+(?:{LIST_MARKERS})?"
_FENCE_OPENER = re.compile(rf"{CONTAINER_PREFIX}(?P<fence>`{{3,}}+|~{{3,}}+)[ \t]*+(?P<language>[\w-]*+)")
_LATIN_ALPHANUMERIC = re.compile(r"[0-9A-Za-zÀ-ɏ]")


class CodeMap:
    """One parse of `text` from the offset `start`, indexed for lookups by offset."""

    def __init__(self, text: str, start: int = 0) -> None:
        layout, self.inline, _ = scan_markdown(text, start)
        self.text = self.inline.text  # the same offsets as `text`, with LF line endings
        self.is_too_deep = layout.is_too_deep
        self.headings = layout.headings
        self._leaf_spans = [(leaf.start, leaf.end) for leaf in layout.leaves]
        self._code_spans: list[Span] = []
        self._math_spans: list[Span] = []
        self._indented_spans: list[Span] = []
        self._diagram_spans: list[Span] = []
        self._has_unpaired_fence = False
        self._has_stray_backtick: dict[Span, bool] = {}  # by leaf span
        for leaf in layout.leaves:
            if leaf.kind == "math":
                self._math_spans.append((leaf.start, leaf.end))
            elif leaf.kind == "code":
                self._add_code_block(leaf)
        for span in self.inline.verbatim_spans:
            (self._code_spans if self.text[span[0]] == "`" else self._math_spans).append(span)
        self._code_spans.sort()
        self._math_spans.sort()

    def get_code_span(self, offset: int) -> Span | None:
        """Return the code span, or the content of the fenced block, that contains `offset`.

        Indented code does not count: an indented comment or link was still meant as one. Nor does the
        opening line of a fence, which is not rendered, or an Admonition or Mermaid block, which is text.
        """
        return find_enclosing_span(self._code_spans, offset)

    def is_in_code(self, offset: int) -> bool:
        return find_enclosing_span(self._code_spans, offset) is not None

    def is_in_ambiguous_code(self, offset: int) -> bool:
        """Return whether `offset` is in code that a stray backtick or an unpaired fence may have created."""
        span = self.get_code_span(offset)
        if span is None:
            return False
        start, end = span
        if self.text[start] != "`":
            return self._has_unpaired_fence  # one missing fence inverts every later block
        neighbors = self.text[start - 1 : start] + self.text[end : end + 1]
        is_padded = self.text[start + 1].isspace() or self.text[end - 2].isspace()
        if is_padded or _LATIN_ALPHANUMERIC.search(neighbors) or self.text.find("\n", start, end) >= 0:
            return True
        leaf_span = find_enclosing_span(self._leaf_spans, start) or span
        if leaf_span not in self._has_stray_backtick:
            backticks = re.compile(r"(?<!\\)`").finditer(self.text, *leaf_span)
            self._has_stray_backtick[leaf_span] = not all(self.is_in_code(tick.start()) for tick in backticks)
        return self._has_stray_backtick[leaf_span]

    def get_diagram_span(self, offset: int) -> Span | None:
        """Return the content of the Mermaid block that contains `offset`."""
        return find_enclosing_span(self._diagram_spans, offset)

    def is_in_math(self, offset: int) -> bool:
        return find_enclosing_span(self._math_spans, offset) is not None

    def is_crossing_boundary(self, start: int, end: int) -> bool:
        """Return whether `start` is in math or indented code that ends at or before `end`."""
        span = find_enclosing_span(self._math_spans, start)
        span = span or find_enclosing_span(self._indented_spans, start)
        return span is not None and end >= span[1]

    def _add_code_block(self, leaf: Leaf) -> None:
        opener = _FENCE_OPENER.match(self.text, leaf.start)
        if not opener:
            self._indented_spans.append((leaf.start, leaf.end))
            return
        start, language = find_line_end(self.text, leaf.start), opener["language"].lower()
        content, _, last_line = self.text[start : leaf.end].rpartition("\n")
        is_closed = last_line.lstrip("> \t").startswith(opener["fence"])
        inner_fence = rf"(?m)^[ \t>]*+{opener['fence']}|{opener['fence']}[ \t]*+$"
        if not is_closed or re.search(inner_fence, content):
            self._has_unpaired_fence = True
        if language == "mermaid" and is_closed:
            self._diagram_spans.append((start, start + len(content)))
        elif not language.startswith("ad-"):
            self._code_spans.append((start, leaf.end))


def find_line_end(text: str, offset: int) -> int:
    line_end = text.find("\n", offset)
    return line_end if line_end >= 0 else len(text)


def find_enclosing_span(sorted_spans: list[Span], offset: int) -> Span | None:
    """Return the span that contains `offset`. `sorted_spans` must not overlap."""
    index = bisect_right(sorted_spans, (offset, float("inf"))) - 1
    return sorted_spans[index] if index >= 0 and offset < sorted_spans[index][1] else None
