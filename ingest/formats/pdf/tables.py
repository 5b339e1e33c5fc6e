"""Correct the tables that liteparse detects, some of which are justified text or the labels of a chart."""

import re
from collections.abc import Sequence

from ingest.formats.pdf.blocks import Block
from ingest.formats.pdf.inline import strip_markers

type Rows = Sequence[Sequence[str]]

_FIGURE_CAPTION = re.compile(r"(?:Figure|Fig\.|Chart) \d+\b(?![.\d]*$)")
_TABLE_NOTE = re.compile(r"(?:Sources?|Notes?) ?:|Table \d")
_MIN_CHART_EMPTY_CELL_RATIO = 0.3
_MIN_LOWERCASE_WORD_RATIO = 0.6


def build_table(rows: Rows) -> list[Block]:
    """Return `rows` as a table, or as paragraphs if they are not tabular data. Notes at its edges are paragraphs."""
    rows = [row for row in rows if any(row)]
    start, end = 0, len(rows)
    while start < end and _is_note(rows[start]):
        start += 1
    while start < end and _is_note(rows[end - 1]):
        end -= 1
    body = _remove_empty_columns(rows[start:end])
    if not body or (len(body[0]) < 2 and len(body) < 3) or _is_chart(body):
        return _build_paragraphs(rows)
    if _is_justified_text(body):
        return _build_paragraphs([[cell for row in rows for cell in row]])
    return [*_build_paragraphs(rows[:start]), Block("table", rows=body), *_build_paragraphs(rows[end:])]


def _build_paragraphs(rows: Rows) -> list[Block]:
    return [Block("paragraph", " ".join(" ".join(row).split())) for row in rows]


def _remove_empty_columns(rows: Rows) -> Rows:
    columns = sorted({index for row in rows for index, cell in enumerate(row) if cell})
    return [[row[index] if index < len(row) else "" for index in columns] for row in rows]


def _is_note(row: Sequence[str]) -> bool:
    """Return whether `row` is a caption or a source line. Such a row has one text, perhaps repeated in each column."""
    texts = {strip_markers(cell) for cell in row if cell}
    return len(texts) == 1 and bool(_TABLE_NOTE.match(texts.pop()))


def _is_chart(rows: Rows) -> bool:
    cells = [cell for row in rows for cell in row]
    return cells.count("") > _MIN_CHART_EMPTY_CELL_RATIO * len(cells) and any(
        map(_FIGURE_CAPTION.search, cells)
    )


def _is_justified_text(rows: Rows) -> bool:
    """Return whether the cells are the words of a few justified lines, whose wide spaces look like columns."""
    cells = [cell for row in rows for cell in row if cell]
    lowercase_word_count = sum(cell.islower() and cell.strip("(),.").isalpha() for cell in cells)
    has_punctuation = any(cell.rstrip(")").endswith((".", ",")) for cell in cells)
    is_prose = has_punctuation and lowercase_word_count > _MIN_LOWERCASE_WORD_RATIO * len(cells)
    return len(rows) <= 4 <= len(rows[0]) and is_prose
