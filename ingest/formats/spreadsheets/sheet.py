"""The format-independent model of a worksheet. Row and column indexes start at 0."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ingest.formats.cell_formats import format_cell
from ingest.formats.tables import check_cell_count
from ingest.limits import check_note_size

MAX_COLUMNS = 16_384
_CELL_REFERENCE = re.compile(r"([A-Z]+)\$?(\d+)")


class CellRange(NamedTuple):
    """A rectangle of cells. The bounds are inclusive."""

    first_row: int
    last_row: int
    first_column: int
    last_column: int


class Comment(NamedTuple):
    row: int
    column: int
    author: str
    text: str


@dataclass
class Sheet:
    name: str
    is_visible: bool = True  # the cells of a hidden sheet are not read
    uses_1904_epoch: bool = False
    rows: dict[int, dict[int, str]] = field(default_factory=dict)  # displayed text, without empty cells
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged_ranges: list[CellRange] = field(default_factory=list)
    links: list[tuple[CellRange, str]] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    drawings: list[str] = field(default_factory=list)  # charts and text boxes, as Markdown
    skipped_counts: Counter[str] = field(default_factory=Counter)  # by plural noun, such as "images"
    cell_count: int = 0
    text_length: int = 0

    def set_text(self, row: int, column: int, text: str) -> None:
        """Store `text` unless it is blank. Raise SourceError as soon as the sheet exceeds a size limit."""
        if text.strip():
            self.rows.setdefault(row, {})[column] = text
            self.cell_count += 1
            self.text_length += len(text)
            check_cell_count(self.cell_count)
            check_note_size(self.text_length)

    def set_value(self, row: int, column: int, value: str | float, number_format: str) -> None:
        """Store `value` as `number_format` displays it. A format such as `;;;` hides the value."""
        text = format_cell(value, number_format, uses_1904_epoch=self.uses_1904_epoch)
        if value and not text:
            self.skipped_counts["hidden cells"] += 1
        self.set_text(row, column, text)

    def hide_columns(self, first_column: int, last_column: int) -> None:
        self.hidden_columns.update(range(first_column, min(last_column + 1, MAX_COLUMNS)))


@cache
def parse_column(letters: str) -> int:
    """Return the index of a column name: 0 for `A`, 26 for `AA`."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def parse_range(reference: str) -> CellRange:
    """Parse `B2` or `B2:C5`."""
    cells = [
        (int(row) - 1, parse_column(letters)) for letters, row in _CELL_REFERENCE.findall(reference.upper())
    ]
    return CellRange(cells[0][0], cells[-1][0], cells[0][1], cells[-1][1])


def format_reference(row: int, column: int) -> str:
    """Return the A1 reference of a cell."""
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{row + 1}"
