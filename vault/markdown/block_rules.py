"""markdown-it's block rules plus Obsidian's math and footnotes, without the work whose result is unused.

This module depends on the internal state of markdown-it. A differential test compares the result with the
stock parser. Each rule has markdown-it's signature: with `silent`, it only tests whether a block starts.
"""

import re
from collections.abc import Callable
from itertools import accumulate
from operator import add, sub
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

from vault.markdown.blocks import MAX_NESTING, Layout, Leaf, get_task_status
from vault.markdown.plain_blocks import is_plain_block_start, read_plain_blocks
from vault.model import Block, Heading

_Rule = Callable[[StateBlock, int, int, bool], bool]
_SETEXT_UNDERLINE = re.compile(r"[ \t>]*+(?:=++|-++)[ \t]*+$", re.M)
_FOOTNOTE = re.compile(r"\[\^[^\s\]]+\]:")
_LEAF_KINDS = {
    "paragraph": "text",
    "heading_open": "text",
    "fence": "code",
    "code_block": "code",
    "math": "math",
    "html_block": "html",
    "definition": "definition",
}
_BLOCK_KINDS = {"blockquote_open": "quote", "table": "table", "heading_open": "heading", "hr": "rule"}
_new_tuple = tuple.__new__  # builds a named tuple in half the time


class Token:
    """The attributes of markdown-it's token that `_add_tokens` reads, at a fifth of the construction cost."""

    map: list[int] | None = None
    content = ""

    def __init__(self, token_type: str, tag: str, level: int) -> None:
        self.type, self.tag, self.level = token_type, tag, level


class BlockState(StateBlock):
    tokens: list[Any]
    is_too_deep = False

    def __init__(self, source: str) -> None:
        super().__init__("", _PARSER, {}, [])
        lines = source.split("\n")
        if not lines[-1].strip(" \t"):
            lines.pop()
        # The stock state computes these line offsets and indents one character at a time.
        lengths = list(map(len, lines))
        self.src, self.lineMax = source, len(lines)
        self.bMarks = list(map(add, accumulate(lengths, initial=0), range(len(lines) + 1), strict=False))
        self.bMarks[-1] = len(source)
        self.eMarks = list(map(add, self.bMarks, [*lengths, 0], strict=False))
        self.tShift = [*map(sub, lengths, [len(line.lstrip(" \t")) for line in lines], strict=False), 0]
        self.sCount = self.tShift[:]
        self.bsCount = [0] * len(self.tShift)
        if "\t" in source:
            for index, line in enumerate(lines):
                self.sCount[index] = len(line[: self.tShift[index]].expandtabs(4))
        self._discarded_token = Token("", "", 0)

    def push(self, ttype: str, tag: str, nesting: Any) -> Any:
        level, self.level = self.level, self.level + nesting
        if nesting < 0 and ttype != "list_item_close":
            return self._discarded_token
        self.tokens.append(token := Token(ttype, tag, level))
        return token

    def getLines(self, begin: int, end: int, indent: int, keepLastLF: bool) -> str:
        """Return text only for setext headings and definitions. Code and HTML content is not copied."""
        return "" if keepLastLF else super().getLines(begin, end, indent, keepLastLF)


def read_remaining_blocks(source: str, position: int, line: int, offset: int, layout: Layout) -> Layout:
    """Return `layout` with every block from `position` on. The parameters are those of `read_plain_blocks`."""
    source, offset, first_line = source[position:], offset + position, line
    state = BlockState(source)
    while state.line < state.lineMax:
        # Indented code may continue a footnote, so it is converted together with the block before it.
        while not state.tokens or (state.line < state.lineMax and state.sCount[state.line] >= 4):
            _parse_block(state, state.line, state.lineMax, silent=False)
            state.line = state.skipEmptyLines(state.line)
        _add_tokens(state, first_line, offset, layout)
        state.tokens.clear()
        if state.line < state.lineMax:
            position, line = read_plain_blocks(
                source, state.bMarks[state.line], first_line + state.line, offset, layout
            )
            state.line = line - first_line if position < len(source) else state.lineMax
    return layout._replace(is_too_deep=True) if state.is_too_deep else layout


def _add_tokens(state: BlockState, first_line: int, offset: int, layout: Layout) -> None:
    """Convert `state.tokens` and add them to `layout`. `state.src` starts at `first_line` and `offset` of its file."""
    leaves, blocks, headings, _ = layout
    source, line_starts, line_ends = state.src, state.bMarks, state.eMarks  # restored after each container
    open_items: list[int] = []  # the indexes in `blocks` of the open list items
    previous_start = len(source)  # the offset of the last block that was not indented code
    for token_index, token in enumerate(state.tokens):
        token_type = token.type
        if token.map is None or token_type == "inline":
            if token_type == "list_item_close":
                open_items.pop()
            continue
        first, after = token.map  # 0-based line indexes into `source`; `after` is exclusive
        line, last_line = first + first_line, after + first_line - 1
        if token.level >= MAX_NESTING - 1:
            state.is_too_deep = True
        if leaf_kind := _LEAF_KINDS.get(token_type):
            if token_type == "code_block" and _FOOTNOTE.match(source, previous_start):
                leaf_kind = "text"  # an indented block after a footnote continues it
            leaf = leaf_kind, offset + line_starts[first], offset + line_ends[after - 1], line
            leaves.append(_new_tuple(Leaf, leaf))
        if token_type != "code_block":
            previous_start = line_starts[first]
        if token_type == "table":
            for row in (first, *range(first + 2, after)):  # all but the delimiter row
                leaf = "row", offset + line_starts[row], offset + line_ends[row], row + first_line
                leaves.append(_new_tuple(Leaf, leaf))
        if token_type == "list_item_open":
            open_items.append(len(blocks))
            blocks.append(
                _new_tuple(Block, (line, last_line, "item", get_task_status(source, line_starts[first])))
            )
        elif token_type.endswith("_list_open"):
            # An item's block ends before its first sub-list.
            if open_items and (parent := blocks[open_items[-1]]).last_line >= line:
                blocks[open_items[-1]] = parent._replace(last_line=max(parent.first_line, line - 1))
        elif token.level == 0:
            blocks.append(_new_tuple(Block, (line, last_line, _BLOCK_KINDS.get(token_type, leaf_kind), "")))
            if token_type == "heading_open":
                heading_text = " ".join(state.tokens[token_index + 1].content.split())
                headings.append(Heading(line, int(token.tag[1]), heading_text))


def _parse_math(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    start = state.bMarks[start_line] + state.tShift[start_line]
    if (
        not state.src.startswith("$$", start)
        or state.src.find("$$", start + 2, state.eMarks[start_line]) >= 0
    ):
        return False
    closer_start = state.src.find("$$", start + 2, state.eMarks[end_line - 1])
    if closer_start < 0:
        return False
    if not silent:
        state.line = start_line + state.src.count("\n", start, closer_start) + 1
        state.push("math", "", 0).map = [start_line, state.line]
    return True


def _parse_definition(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    start = state.bMarks[start_line] + state.tShift[start_line]
    may_define = (
        state.src.find("]:", start, state.eMarks[start_line]) > 0 and state.src[start + 1] not in "^["
    )
    return may_define and rules_block.reference(state, start_line, end_line, silent)


def _is_list_end(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """End a top-level list at each plain item, so that the fast path resumes. List boundaries are unused."""
    if state.level == 1 and is_plain_block_start(state.src, state.bMarks[start_line]):
        return True
    return rules_block.hr(state, start_line, end_line, silent)


# markdown-it tries every rule on every line. The first character rules out nearly all of them.
_INTERRUPTING_RULES: dict[str, tuple[_Rule, ...]] = {
    "#": (rules_block.heading,),
    ">": (rules_block.blockquote,),
    "<": (rules_block.html_block,),
    "$": (_parse_math,),
    "_": (rules_block.hr,),
    **dict.fromkeys("`~", (rules_block.fence,)),
    **dict.fromkeys("-*", (rules_block.hr, rules_block.list_block)),
    **dict.fromkeys("+0123456789", (rules_block.list_block,)),
}
_OPENING_RULES = {**_INTERRUPTING_RULES, "[": (_parse_definition,)}


def _parse_table(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Parse a table without splitting its rows into cells. markdown-it validates the header row."""
    delimiter_start = state.bMarks[start_line + 1] + state.tShift[start_line + 1]
    if state.src[delimiter_start : delimiter_start + 1] not in "|-:":
        return False
    if not rules_block.table(state, start_line, end_line, silent=True):
        return False
    if not silent:
        parent_type, state.parentType = state.parentType, "table"
        next_line = start_line + 2
        while (
            next_line < end_line
            and 0 <= state.sCount[next_line] - state.blkIndent < 4
            and not state.isEmpty(next_line)
            and not _is_paragraph_interrupted(state, next_line, end_line, silent=True)
        ):
            next_line += 1
        state.parentType, state.line = parent_type, next_line
        state.push("table", "", 0).map = [start_line, next_line]
    return True


def _is_paragraph_interrupted(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    start = state.bMarks[start_line] + state.tShift[start_line]
    for rule in _INTERRUPTING_RULES.get(state.src[start : start + 1], ()):
        if rule(state, start_line, end_line, silent):
            return True
    return False


def _parse_block(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Dispatch to the rules that can start with the line's first character."""
    if _parse_table(state, start_line, end_line, silent):
        return True
    if state.sCount[start_line] - state.blkIndent >= 4:
        return rules_block.code(state, start_line, end_line, silent)
    for rule in _OPENING_RULES.get(state.src[state.bMarks[start_line] + state.tShift[start_line]], ()):
        if rule(state, start_line, end_line, silent):
            return True
    return _parse_paragraph(state, start_line, end_line)


def _parse_paragraph(state: StateBlock, start_line: int, end_line: int) -> bool:
    """Parse a paragraph or setext heading like markdown-it, but with one token and no copy of the text."""
    source, line_starts, indents, line = state.src, state.bMarks, state.tShift, start_line + 1
    parent_type, state.parentType = state.parentType, "paragraph"
    in_math, counted_to, may_be_heading = False, line_starts[start_line], True
    while line < state.lineMax and (start := line_starts[line] + indents[line]) < state.eMarks[line]:
        first_character = source[start]
        is_continuation = state.sCount[line] < 0 or state.sCount[line] - state.blkIndent > 3
        if may_be_heading and first_character in "=-" and _SETEXT_UNDERLINE.match(source, start):
            state.parentType, may_be_heading = parent_type, False
            if rules_block.lheading(state, start_line, end_line, silent=False):
                return True
            state.parentType = "paragraph"
        if first_character == "$" and source.startswith("$$", start):
            in_math ^= source.count("$$", counted_to, start) % 2 == 1
            counted_to = start
            is_continuation = is_continuation or in_math  # this `$$` closes math that opened in mid-line
        if not is_continuation and (
            (
                first_character in _INTERRUPTING_RULES
                and _is_paragraph_interrupted(state, line, state.lineMax, silent=True)
            )
            or _parse_table(state, line, state.lineMax, silent=True)
        ):
            break
        line += 1
    state.parentType, state.line = parent_type, line
    state.push("paragraph", "", 0).map = [start_line, line]
    return True


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING, "inline_definitions": True})
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    ruler = parser.block.ruler
    # markdown-it treats indentation as code only if a rule is named "code". This one always matches,
    # so the rules after it serve only to end other blocks.
    ruler.at("code", _parse_block)
    ruler.push("ends_text", _is_paragraph_interrupted, {"alt": ["paragraph", "reference", "blockquote"]})
    ruler.push("table_ends_text", _parse_table, {"alt": ["paragraph", "reference"]})
    ruler.push("ends_list", _is_list_end, {"alt": ["list"]})
    ruler.enableOnly(["code", "ends_text", "table_ends_text", "ends_list"])
    return parser


_PARSER = _build_parser()
