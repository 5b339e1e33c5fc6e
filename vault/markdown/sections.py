"""Finding the part of a note that a link's fragment names."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from vault.model import Block, Heading, Note, normalize_newlines

_PUNCTUATION = re.compile(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\]""")


def normalize_heading(text: str) -> str:
    """Replace the punctuation that Obsidian ignores in a heading link with spaces."""
    return " ".join(_PUNCTUATION.sub(" ", text).split())


def get_heading_key(text: str) -> str:
    """Return a key that is equal for a heading and each fragment that matches it."""
    return normalize_heading(text).lower()


class HeadingIndex:
    """The headings of one note by key, so that a lookup does not scan them."""

    def __init__(self, headings: Sequence[Heading]) -> None:
        self._indexes_by_key: dict[str, dict[int, list[int]]] = {}  # by key, then by level
        for index, heading in enumerate(headings):
            indexes_by_level = self._indexes_by_key.setdefault(get_heading_key(heading.text), {})
            indexes_by_level.setdefault(heading.level, []).append(index)

    def find_heading(self, fragment: str) -> int | None:
        """Return the index of the heading that `Heading` or `Heading#Subheading` names."""
        match = None
        for part in filter(str.strip, fragment.split("#")):
            match = self._find_next(part, *(match or ()))
            if match is None:
                break
        match = match or self._find_next(fragment)  # the `#` may be part of the heading, as in "C# notes"
        return match[0] if match else None

    def _find_next(self, text: str, parent_index: int = -1, parent_level: int = 0) -> tuple[int, int] | None:
        """Return (index, level) of the first heading `text` after `parent_index` and below `parent_level`."""
        matches = (
            (indexes[bisect_right(indexes, parent_index)], level)
            for level, indexes in self._indexes_by_key.get(get_heading_key(text), {}).items()
            if level > parent_level and indexes[-1] > parent_index
        )
        return min(matches, default=None)


def find_section_end(headings: Sequence[Heading], heading_index: int) -> int | None:
    """Return the last line of a section with its subsections, or None if it runs to the end of the note."""
    for index in range(heading_index + 1, len(headings)):
        if headings[index].level <= headings[heading_index].level:
            return headings[index].line - 1
    return None


def find_fragment_lines(note: Note, fragment: str) -> tuple[int, int | None] | None:
    """Return the first and last line of a section or `^block`, or None if `fragment` names nothing."""
    if fragment.startswith("^"):
        return _find_block_lines(note, fragment.lower())
    index = HeadingIndex(note.headings).find_heading(fragment)
    if index is None:
        return None
    return note.headings[index].line, find_section_end(note.headings, index)


def _find_block_lines(note: Note, fragment: str) -> tuple[int, int] | None:
    line = note.block_ids.get(fragment.removeprefix("^"))
    if line is None:
        return None
    index = max(index for index, block in enumerate(note.blocks) if block.first_line <= line)
    lines = normalize_newlines(note.text).split("\n")
    is_own_line = lines[line - 1].strip().lower() == fragment
    if is_own_line and index > 0 and note.blocks[index].first_line == line:
        # An ID that is a paragraph of its own names the previous block.
        return _find_last_block_start(note.blocks[:index], lines[: line - 1]), line
    return note.blocks[index].first_line, line


def _find_last_block_start(blocks: Sequence[Block], lines: Sequence[str]) -> int:
    """Return the first line of the last top-level block in `lines`. `blocks` has list items, but no lists."""
    if blocks[-1].kind != "item":
        return blocks[-1].first_line
    from markdown_it import MarkdownIt

    start_line = next((block for block in reversed(blocks) if block.kind != "item"), blocks[0]).first_line
    tokens = MarkdownIt().parse("\n".join(lines[start_line - 1 :]).removeprefix("\ufeff"))
    return start_line + max(token.map[0] for token in tokens if token.map and token.level == 0)
