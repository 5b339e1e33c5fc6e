"""The blocks of a PDF page: their grouping from plain lines, headings from bookmarks, and rendering as Markdown."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import Literal, NamedTuple

from ingest.formats.pdf.inline import render_inline, strip_emphasis, strip_markers
from ingest.formats.pdf.lines import Line
from vault.markdown.escape import format_code_block, strip_control_characters

_BULLET = re.compile(r"[•◦▪●‣■\uf0b7]\s*")
_LIST_ITEM = re.compile(r"[•◦▪●‣■\uf0b7]|[-–] |\(?(\d{1,2}|[a-z]|[ivx]+)\) |\d{1,2}\. [A-Z]")
_WIDE_CHARACTER = re.compile("[\u3000-\ud7a3]")
_CJK_CHARACTER = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_HEADING_NUMBER = re.compile(r"(chapter|kapitel|part|appendix)?\d*[a-z]?")
_MAX_HEADING_LINES = 3
_MIN_TEXT_WIDTH = 45  # columns
_FULL_LINE_RATIO = 0.8  # of the text width; a shorter line ends with a hard break
_PARAGRAPH_GAP_RATIO = 1.3  # of the median line spacing


class Block(NamedTuple):
    kind: Literal["heading", "paragraph", "list_item", "code", "table"]
    text: str = ""  # with inline markers and the source's line breaks
    level: int = 0  # of a heading, from 1; of a list item, from 0
    list_marker: str = "-"
    rows: Sequence[Sequence[str]] = ()


class Bookmark(NamedTuple):
    level: int  # from 0
    title: str


def group_lines(lines: Sequence[Line]) -> list[Block]:
    """Group `lines` into paragraphs and list items by their vertical spacing."""
    gaps = [upper.end_y - lower.start_y for upper, lower in pairwise(lines)]
    max_gap = _PARAGRAPH_GAP_RATIO * median_low([gap for gap in gaps if gap > 0] or [0.0])
    groups: list[list[str]] = []
    for index, line in enumerate(lines):
        if index == 0 or gaps[index - 1] > max_gap or _LIST_ITEM.match(line.text):
            groups.append([])
        groups[-1].append(line.text)
    return [
        Block("list_item", text[bullet.end() :])
        if (bullet := _BULLET.match(text))
        else Block("paragraph", text)
        for text in map("\n".join, groups)
    ]


def apply_bookmarks(blocks: Sequence[Block], bookmarks: Sequence[Bookmark]) -> list[Block]:
    """Make a heading of the lines that match each bookmark. A bookmark that matches none is inserted."""
    result = list(blocks)
    position = 0
    for bookmark in bookmarks:
        level = bookmark.level + 1
        title = _normalize_text(bookmark.title)
        if location := _find_title(result, title, position) or _find_title(result, title, 0):
            index, start, end = location
            block = result[index]
            lines = block.text.split("\n")
            number = f"{block.list_marker} " if start == 0 and block.list_marker != "-" else ""
            before = [block._replace(text="\n".join(lines[:start]))] if start else []
            after = [Block("paragraph", "\n".join(lines[end:]))] if lines[end:] else []
            heading = Block("heading", number + " ".join(lines[start:end]), level)
            result[index : index + 1] = [*before, heading, *after]
            position = index + len(before) + 1
        elif not any(
            block.kind == "heading" and _is_similar(title, _normalize_text(block.text)) for block in result
        ):
            result.insert(position, Block("heading", strip_markers(bookmark.title), level))
            position += 1
    return result


def _is_similar(title: str, heading: str) -> bool:
    return title in heading or (heading in title and len(heading) * 2 > len(title))


def _find_title(blocks: Sequence[Block], title: str, first_index: int) -> tuple[int, int, int] | None:
    """Return the block index and the range of its lines that contain `title` with an optional number before it."""
    for index in range(first_index, len(blocks)):
        if blocks[index].kind == "code" or not title:
            continue
        lines = list(map(_normalize_text, blocks[index].text.split("\n")))
        for start in range(len(lines)):
            for end in range(start + 1, min(start + _MAX_HEADING_LINES, len(lines)) + 1):
                text = "".join(lines[start:end])
                if text.endswith(title) and _HEADING_NUMBER.fullmatch(text.removesuffix(title)):
                    return index, start, end
    return None


def _normalize_text(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def render_blocks(blocks: Sequence[Block], urls: Sequence[str]) -> str:
    """Render `blocks` as Markdown. Headings start at level 2, below the title of the note."""
    parts = []
    list_depth = -1
    for block in blocks:
        is_list_item = block.kind == "list_item"
        parts.append("\n" if is_list_item and list_depth >= 0 else "\n\n")
        list_depth = min(block.level, list_depth + 1) if is_list_item else -1
        if block.kind == "heading":
            title = render_inline(" ".join(strip_emphasis(block.text).split()), urls, is_line_start=False)
            parts.append(f"{'#' * min(block.level + 1, 6)} {title}")
        elif block.kind == "code":
            parts.append(format_code_block(strip_control_characters(strip_markers(block.text))))
        elif block.kind == "table":
            parts.append("\n".join(_render_rows(block.rows, urls)))
        else:
            prefix = f"{'    ' * list_depth}{block.list_marker} " if is_list_item else ""
            lines = (render_inline(line, urls) for line in _join_soft_wraps(block.text.split("\n")))
            parts.append(prefix + f"\n{' ' * len(prefix)}".join(lines))
    return "".join(parts).strip()


def _render_rows(rows: Sequence[Sequence[str]], urls: Sequence[str]) -> Iterator[str]:
    for index, row in enumerate(rows):
        cells = (render_inline(" ".join(cell.split()), urls, is_line_start=False) for cell in row)
        yield f"| {' | '.join(cell.replace('|', '\\|') for cell in cells)} |"
        if index == 0:
            yield "|" + " --- |" * len(row)


def _join_soft_wraps(lines: Sequence[str]) -> list[str]:
    """Join each line that ends only because it is full to the next. Addresses and verse keep their breaks."""
    plain_lines = list(map(strip_markers, lines))
    widths = [len(line) + len(_WIDE_CHARACTER.findall(line)) for line in plain_lines]
    # A much longer line is two lines that pdfium joined at a hyphenated word.
    max_width = 1.6 * median_low(widths)
    text_width = max(_MIN_TEXT_WIDTH, *(width for width in widths if width <= max_width))
    joined = [lines[0]]
    for index, (line, next_line) in enumerate(pairwise(plain_lines)):
        next_word_width = len(next_line.partition(" ")[0][:20])
        if next_line[:1].islower() or widths[index] + next_word_width >= text_width * _FULL_LINE_RATIO:
            is_inside_cjk = _CJK_CHARACTER.match(line[-1:]) and _CJK_CHARACTER.match(next_line)
            joined[-1] += ("" if is_inside_cjk else " ") + lines[index + 1]
        else:
            joined.append(lines[index + 1])
    return joined
