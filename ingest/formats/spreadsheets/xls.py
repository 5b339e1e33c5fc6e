"""XLS workbooks, read with xlrd."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd

from ingest.errors import SourceError
from ingest.formats.cell_formats import BUILTIN_FORMATS, ERROR_NAMES, LOCALE_FORMATS
from ingest.formats.spreadsheets.sheet import CellRange, Comment, Sheet

_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")  # an encrypted XLSX is an OLE file too
_CHART_HEADER = bytes.fromhex("0908100000062000")  # the BIFF8 record that begins a chart, which xlrd skips


def read_sheets(data: bytes) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error) or _ENCRYPTED_STREAM_NAME in data:
            raise SourceError("the file is password-protected. Save an unprotected copy") from error
        raise
    formats = {key: item.format_str for key, item in book.format_map.items() if item.format_str}
    formats = BUILTIN_FORMATS | formats | LOCALE_FORMATS
    number_formats = [formats.get(style.format_key, "General") for style in book.xf_list]
    chart_count = data.count(_CHART_HEADER)
    for index in range(book.nsheets):
        source = book.sheet_by_index(index)
        sheet = Sheet(source.name, source.visibility == 0, uses_1904_epoch=bool(book.datemode))
        if sheet.is_visible:
            _read_cells(source, number_formats, sheet)
            _read_layout(source, sheet)
            sheet.skipped_counts["charts"], chart_count = chart_count, 0
        book.unload_sheet(index)
        yield sheet


def _read_cells(source: Any, number_formats: list[str], sheet: Sheet) -> None:
    for row in range(source.nrows):
        for column, (cell_type, value) in enumerate(
            zip(source.row_types(row), source.row_values(row), strict=True)
        ):
            if cell_type == xlrd.XL_CELL_BOOLEAN:
                sheet.set_text(row, column, "TRUE" if value else "FALSE")
            elif cell_type == xlrd.XL_CELL_ERROR:
                sheet.set_text(row, column, ERROR_NAMES.get(value, "#N/A"))
            elif value != "":
                sheet.set_value(row, column, value, number_formats[source.cell_xf_index(row, column)])


def _read_layout(source: Any, sheet: Sheet) -> None:
    sheet.hidden_rows = {row for row, info in source.rowinfo_map.items() if info.hidden}
    sheet.hidden_columns = {column for column, info in source.colinfo_map.items() if info.hidden}
    sheet.merged_ranges = [
        CellRange(first_row, end_row - 1, first_column, end_column - 1)
        for first_row, end_row, first_column, end_column in source.merged_cells
    ]
    sheet.comments = [
        Comment(note.rowx, note.colx, note.author, note.text) for note in source.cell_note_map.values()
    ]
    for link in source.hyperlink_list:
        if target := link.url_or_path:
            target = target.decode("cp1252", "replace") if isinstance(target, bytes) else target
            url = "#".join(filter(None, (target, link.textmark)))
            sheet.links.append((CellRange(link.frowx, link.lrowx, link.fcolx, link.lcolx), url))
