"""Find the running headers, running footers and page numbers of a document."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from heapq import nsmallest
from statistics import median
from typing import NamedTuple

from ingest.formats.pdf.inline import strip_markers
from ingest.formats.pdf.lines import Line

_MARGIN_RATIO = 0.13  # of the page height
_MIN_GAP_RATIO = 1.7  # of the line height, between a running head and the body
_MAX_HEIGHT_RATIO = 1.15  # of the body's line height; a larger line is a title
_MAX_ROW_COUNT = 2  # at each edge of a page
_MIN_PAGE_COUNT = 3
_Y_TOLERANCE = 3.0  # points
_NUMBER = re.compile(r"\b[0-9]{1,5}\b")
_PAGE_NUMBER = re.compile(r"[-– ]*(?:page )?([0-9]{1,5})(?: ?(?:/|of) ?[0-9]+)?[-– ]*", re.I)


class PageLines(NamedTuple):
    lines: list[Line]
    bottom: float
    top: float
    is_rotated: bool = False


class _Row(NamedTuple):
    page_index: int
    lines: list[Line]
    is_header: bool


def find_running_heads(pages: Sequence[PageLines]) -> dict[int, set[Line]]:
    """Return, by page index, the lines at a page edge that repeat at the same position or count the pages."""
    if len(pages) < 2:
        return {}
    rows_by_key: dict[Hashable, list[_Row]] = defaultdict(list)
    heads: dict[int, set[Line]] = defaultdict(set)
    for page_index, page in enumerate(pages):
        if page.is_rotated:
            continue
        lowest_lines = nsmallest(2, page.lines, key=lambda line: line.start_y)
        if (
            len(lowest_lines) == 2
            and lowest_lines[0].text == str(page_index + 1)
            and lowest_lines[1].start_y - lowest_lines[0].start_y > _MIN_GAP_RATIO * lowest_lines[0].height
        ):
            heads[page_index].add(lowest_lines[0])
        for row in (*_find_edge_rows(page, page_index, True), *_find_edge_rows(page, page_index, False)):
            for key in set(_build_keys(row)):
                rows_by_key[row.is_header, key].append(row)
    min_page_count = min(_MIN_PAGE_COUNT, len(pages))
    for rows in rows_by_key.values():
        rows.sort(key=lambda row: row.lines[0].start_y)
        for index in range(len(rows) - min_page_count + 1):
            window = rows[index : index + min_page_count]
            if window[-1].lines[0].start_y - window[0].lines[0].start_y < _Y_TOLERANCE:
                for row in window:
                    heads[row.page_index].update(row.lines)
    return heads


def _find_edge_rows(page: PageLines, page_index: int, is_header: bool) -> list[_Row]:
    """Return the rows in the top or bottom margin that a gap separates from the body."""
    groups: list[list[Line]] = []
    for line in sorted(page.lines, key=lambda line: line.start_y, reverse=is_header):
        if groups and abs(groups[-1][0].start_y - line.start_y) < _Y_TOLERANCE:
            groups[-1].append(line)
        elif len(groups) > _MAX_ROW_COUNT:
            break
        else:
            groups.append([line])
    rows: list[_Row] = []
    for index, group in enumerate(groups[:-1]):
        line = group[0]
        edge_distance = page.top - line.start_y if is_header else line.start_y - page.bottom
        is_in_margin = edge_distance < _MARGIN_RATIO * (page.top - page.bottom)
        body_height = median(other.height for other in page.lines if other not in group)
        is_page_number = index == 0 and len(group) == 1 and _PAGE_NUMBER.fullmatch(line.text)
        if not is_page_number and (not is_in_margin or line.height > _MAX_HEIGHT_RATIO * body_height):
            break
        if abs(groups[index + 1][0].start_y - line.start_y) > _MIN_GAP_RATIO * line.height:
            rows = [_Row(page_index, lines, is_header) for lines in groups[: index + 1]]
    return rows


def _build_keys(row: _Row) -> Iterator[Hashable]:
    """Yield the values that `row` has in common with the same running head on other pages."""
    text = strip_markers(" ".join(line.text for line in row.lines))
    if any(map(str.isalpha, text)):
        yield text
    for number in _NUMBER.finditer(text):
        page_offset = int(number[0]) - row.page_index
        before, after = text[: number.start()].strip(), text[number.end() :].strip()
        yield page_offset, before + after
        # A header's text changes with the section. In a footer, that pattern is a footnote.
        if row.is_header and not (before and after) and not after.startswith((".", ")")):
            yield page_offset
