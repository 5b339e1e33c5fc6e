"""Render cells as Markdown tables."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import Self

from ingest.errors import SourceError
from vault.markdown.escape import encode_link_url, escape_line

MAX_CELLS = 2_000_000
_PLAIN_TEXT = re.compile(
    r"(?:[-+/:,.()@'0-9A-Za-z]++|[^\W_]++|%(?!%)|(?<=[^/ ]) (?=[^/ ]))*+"
)  # needs no escaping
_QUANTITY = re.compile(r"(?!(?:19|20)\d\d$)[-+($€£]*\d[\d.,]*[%)]?")  # a year may be a column name
_LINK_SCHEMES = ("http://", "https://", "mailto:")

type Row = Sequence[str]


class LinkedText(str):
    """The text of a cell that has a hyperlink."""

    url: str

    def __new__(cls, text: str, url: str) -> Self:
        instance = super().__new__(cls, text)
        instance.url = url
        return instance


def check_cell_count(cell_count: int) -> None:
    """Raise SourceError if `cell_count` is above MAX_CELLS."""
    if cell_count > MAX_CELLS:
        raise SourceError(f"a table exceeds the limit of {MAX_CELLS:,} cells")


def render_grid(rows: Iterable[Row]) -> str:
    """Render `rows` as a table without its empty rows and columns. Title rows above the header become paragraphs."""
    nonempty_rows: list[Row] = []
    filled_columns: list[
        tuple[int, ...]
    ] = []  # the indexes of the non-blank cells in each of `nonempty_rows`
    gap_indexes = set()  # of the rows in `nonempty_rows` that follow an empty row
    cell_count = 0
    for row in rows:
        if indexes := tuple(compress(count(), map(str.strip, row))):
            nonempty_rows.append(row)
            filled_columns.append(indexes)
            cell_count += len(indexes)
            check_cell_count(cell_count)
        else:
            gap_indexes.add(len(nonempty_rows))
    header_index = _find_header_index(nonempty_rows, list(map(len, filled_columns)), gap_indexes)
    titles = [
        _render_link(text, escape_line(text))
        for row in nonempty_rows[:header_index]
        for text in row
        if text.strip()
    ]
    columns = sorted(set().union(*filled_columns[header_index:]))
    check_cell_count(len(nonempty_rows) * len(columns))
    table_rows = [_select_columns(row, columns) for row in nonempty_rows[header_index:]]
    return "\n\n".join([*titles, render_table(table_rows)])


def _select_columns(row: Row, sorted_columns: Sequence[int]) -> Row:
    if len(row) == len(sorted_columns) == sorted_columns[-1] + 1:
        return row
    return [row[column] if column < len(row) else "" for column in sorted_columns]


def _find_header_index(rows: Sequence[Row], cell_counts: Sequence[int], gap_indexes: set[int]) -> int:
    """Return the index of the first row with several cells if it is a header under titles, or else 0.

    The alternative is a list whose other columns are sparse. If in doubt, every row stays in the table.
    """
    index = next((index for index, cell_count in enumerate(cell_counts) if cell_count > 1), 0)
    if index in gap_indexes and index + 1 not in gap_indexes and index + 1 < len(rows):
        return index
    if index == 0 or any(map(_QUANTITY.fullmatch, rows[index])):
        return 0
    wide_row_count = sum(cell_count > 1 for cell_count in cell_counts)
    is_dense = wide_row_count > max(index, (len(rows) - index) / 2)
    is_wide = wide_row_count > 1 and cell_counts[index] > 2
    return index if is_dense or is_wide else 0


def render_table(rows: Sequence[Row]) -> str:
    """Render `rows` as a Markdown table whose header is the first row."""
    if not rows:
        return ""
    lines = [f"| {' | '.join(row if _is_plain(row) else map(_escape_cell, row))} |" for row in rows]
    lines.insert(1, "|" + " --- |" * len(rows[0]))
    return "\n".join(lines)


def _is_plain(row: Row) -> bool:
    """Return whether no cell of `row` needs escaping. One test for the whole row is several times faster."""
    return bool(_PLAIN_TEXT.fullmatch("/".join(row))) and LinkedText not in map(type, row)


def _escape_cell(text: str) -> str:
    if _PLAIN_TEXT.fullmatch(text):
        return _render_link(text, text)
    # The temporary prefix prevents the escaping of syntax that applies only at the start of a line.
    lines = (escape_line(f"x {line}")[2:] for line in text.strip().splitlines())
    return _render_link(text, "<br>".join(lines).replace("|", "\\|"))


def _render_link(text: str, escaped_text: str) -> str:
    """Add the hyperlink of `text`, if any. A target that is not a web or e-mail address stays plain text."""
    if not isinstance(text, LinkedText):
        return escaped_text
    if text.url.lower().startswith(_LINK_SCHEMES):
        return f"[{escaped_text}]({encode_link_url(text.url).replace('|', '%7C')})"
    if text.url.startswith("#") or text.url == text:
        return escaped_text
    return f"{escaped_text} ({_escape_cell(text.url)})"
