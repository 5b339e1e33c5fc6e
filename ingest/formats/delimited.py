"""CSV and TSV. Cells are never parsed as numbers or dates, so their text is preserved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

from ingest.errors import SourceError
from ingest.formats.registry import Origin
from ingest.formats.tables import render_grid
from ingest.model import Content
from vault.root import MAX_NOTE_BYTES

_DELIMITERS = "\t;,|"  # the first wins a tie, because files with decimal commas use semicolons
_SINGLE_COLUMN_DELIMITER = "\x1f"  # not expected in text, so that a comma remains part of its cell
_EXCEL_DELIMITER_HINT = re.compile(r'"?sep=(.)"?\n')
_SAMPLE_ROW_COUNT = 200
_SAMPLE_LENGTH = 1_000_000  # characters


def extract_content(data: bytes, origin: Origin) -> Content:
    text = origin.decode_text(data)
    csv.field_size_limit(MAX_NOTE_BYTES)
    if hint := _EXCEL_DELIMITER_HINT.match(text):
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = _detect_delimiter(text[:_SAMPLE_LENGTH])
    return Content(title="", body=_render_text(text, delimiter) + "\n")


def _render_text(text: str, delimiter: str) -> str:
    """Stream the rows into a table, so that an oversized file is not parsed to its end."""
    with suppress(csv.Error):
        return render_grid(_create_reader(text, delimiter))
    reader = _create_reader(_normalize_quotes(text, delimiter), delimiter)
    row_numbers = count(1)
    try:
        return render_grid(row for row, _ in zip(reader, row_numbers, strict=False))
    except csv.Error as error:
        if delimiter == "\t":  # most programs write TSV without quoting
            return render_grid(line.split("\t") for line in text.split("\n"))
        raise SourceError(f"a quoted cell in row {next(row_numbers)} is not closed correctly") from error


def _create_reader(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)


def _normalize_quotes(text: str, delimiter: str) -> str:
    """Strip spaces after a closing quote, and quote each cell that only starts with one: `"Weird Al" Live`."""
    boundary = rf"\n{re.escape(delimiter)}"
    quoted_cell = rf'"(?:[^"]++|"")*+"(?: *(?=[{boundary}]|$))'
    unquoted_cell = rf'"[^"{boundary}]*+"[^{boundary}]+'

    def normalize_cell(match: re.Match[str]) -> str:
        if match["unquoted"]:
            return '"' + match["unquoted"].replace('"', '""') + '"'
        return match[0].rstrip(" ")

    return re.sub(rf"(?<![^{boundary}])(?:{quoted_cell}|(?P<unquoted>{unquoted_cell}))", normalize_cell, text)


def _detect_delimiter(text: str) -> str:
    """Return the delimiter with the best score. Unlike `csv.Sniffer`, this tolerates title rows."""
    scores = {delimiter: _score_delimiter(text, delimiter) for delimiter in _DELIMITERS}
    best_delimiter = max(scores, key=lambda delimiter: scores[delimiter])
    return best_delimiter if scores[best_delimiter] else _SINGLE_COLUMN_DELIMITER


def _score_delimiter(text: str, delimiter: str) -> int:
    """Return the number of sample rows that `delimiter` splits into the most common cell count, or 0."""
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    cell_counts = list(islice((_count_cells(row) for row in rows if any(row)), _SAMPLE_ROW_COUNT))
    split_rows = Counter(cell_count for cell_count in cell_counts if cell_count > 1)
    splits_most_rows = split_rows.total() * 2 > len(cell_counts)
    splits_last_rows = len(cell_counts) >= 2 and cell_counts[-2] == cell_counts[-1] > 1
    return max(split_rows.values()) if splits_most_rows or splits_last_rows else 0


def _count_cells(row: list[str]) -> int:
    """Return the number of cells, or 1 if the row was split inside quotes."""
    unbalanced_cell_count = sum(cell.count('"') % 2 for cell in row)
    return 1 if unbalanced_cell_count > 1 else len(row)
