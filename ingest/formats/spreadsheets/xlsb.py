"""XLSB workbooks: an XLSX package whose sheets are binary records, as specified in [MS-XLSB]."""

from collections.abc import Iterator
from enum import IntEnum
from struct import unpack_from

from ingest.formats.cell_formats import BUILTIN_FORMATS, ERROR_NAMES
from ingest.formats.spreadsheets.drawings import read_drawings
from ingest.formats.spreadsheets.package import Package
from ingest.formats.spreadsheets.sheet import CellRange, Comment, Sheet

_NULL_STRING_LENGTH = 0xFFFFFFFF
_HIDDEN_ROW_FLAG = 0x10
_RK_SCALED_FLAG = 1
_RK_INTEGER_FLAG = 2


class _Record(IntEnum):
    ROW = 0
    RK_NUMBER = 2
    ERROR = 3
    BOOLEAN = 4
    NUMBER = 5
    STRING = 6
    SHARED_STRING = 7
    FORMULA_STRING = 8
    FORMULA_NUMBER = 9
    FORMULA_BOOLEAN = 10
    FORMULA_ERROR = 11
    STRING_TABLE_ITEM = 19
    NUMBER_FORMAT = 44
    STYLE = 47
    COLUMN = 60
    RICH_STRING = 62
    WORKBOOK_PROPERTIES = 153
    SHEET = 156
    MERGED_RANGE = 176
    HYPERLINK = 494
    BEGIN_CELL_STYLES = 617
    COMMENT_AUTHOR = 632
    BEGIN_COMMENT = 635
    COMMENT_TEXT = 637


def read_sheets(package: Package) -> Iterator[Sheet]:
    relationships = package.read_relationships(package.workbook_path)
    number_formats = _read_number_formats(package)
    strings = [
        _read_string(body, 1)[0]
        for path in package.find_workbook_parts("sharedStrings")
        for record, body in _iter_records(package.read_part(path))
        if record == _Record.STRING_TABLE_ITEM
    ]
    uses_1904_epoch = False
    for record, body in _iter_records(package.read_part(package.workbook_path)):
        if record == _Record.WORKBOOK_PROPERTIES:
            uses_1904_epoch = bool(body[0] & 1)
        elif record == _Record.SHEET:
            relationship_id, name_offset = _read_string(body, 8)
            sheet = Sheet(_read_string(body, name_offset)[0], body[0] == 0, uses_1904_epoch)
            if sheet.is_visible:
                path = relationships[relationship_id].target
                _read_sheet(package, path, strings, number_formats, sheet)
                sheet.comments = list(_iter_comments(package, path))
                read_drawings(package, path, sheet)
            yield sheet


def _iter_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the body of each record."""
    offset = 0
    while offset < len(data):
        record, offset = _read_varint(data, offset)
        size, offset = _read_varint(data, offset)
        yield record, data[offset : offset + size]
        offset += size


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """Return the integer of 1 to 4 bytes at `offset`, and the offset after it."""
    value = 0
    for shift in (0, 7, 14, 21):
        byte = data[offset]
        offset += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value, offset


def _read_string(body: bytes, offset: int) -> tuple[str, int]:
    """Return the length-prefixed UTF-16 string at `offset`, and the offset after it."""
    (length,) = unpack_from("<I", body, offset)
    end = offset + 4 + (0 if length == _NULL_STRING_LENGTH else 2 * length)
    return body[offset + 4 : end].decode("utf-16-le", "replace"), end


def _read_number_formats(package: Package) -> dict[int, str]:
    """Return the number format of each cell style, by style index."""
    formats = dict(BUILTIN_FORMATS)
    style_formats: list[str] = []
    for path in package.find_workbook_parts("styles"):
        for record, body in _iter_records(package.read_part(path)):
            if record == _Record.NUMBER_FORMAT:
                formats[unpack_from("<H", body)[0]] = _read_string(body, 2)[0]
            elif record == _Record.BEGIN_CELL_STYLES:
                style_formats.clear()  # the preceding records are named styles
            elif record == _Record.STYLE:
                style_formats.append(formats.get(unpack_from("<H", body, 2)[0], "General"))
    return dict(enumerate(style_formats))


def _read_sheet(
    package: Package, path: str, strings: list[str], number_formats: dict[int, str], sheet: Sheet
) -> None:
    relationships = package.read_relationships(path)
    row = 0
    for record, body in _iter_records(package.read_part(path)):
        if (value := _read_value(record, body, strings)) is not None:
            column, style = unpack_from("<II", body)
            sheet.set_value(row, column, value, number_formats.get(style & 0xFFFFFF, "General"))
        elif record == _Record.ROW:
            (row,) = unpack_from("<I", body)
            if body[11] & _HIDDEN_ROW_FLAG:
                sheet.hidden_rows.add(row)
        elif record == _Record.COLUMN and body[16] & 1:
            sheet.hide_columns(*unpack_from("<II", body))
        elif record == _Record.MERGED_RANGE:
            sheet.merged_ranges.append(CellRange(*unpack_from("<4I", body)))
        elif record == _Record.HYPERLINK:
            relationship_id, location_offset = _read_string(body, 16)
            if relationship := relationships.get(relationship_id):
                url = "#".join(filter(None, (relationship.target, _read_string(body, location_offset)[0])))
                sheet.links.append((CellRange(*unpack_from("<4I", body)), url))


def _read_value(record: int, body: bytes, strings: list[str]) -> str | float | None:
    """Return the value of a cell record, which follows its column and style, or None for another record."""
    match record:
        case _Record.RK_NUMBER:
            (bits,) = unpack_from("<i", body, 8)
            high_bytes = (bits & ~3).to_bytes(4, "little", signed=True)
            number: float = (
                bits >> 2 if bits & _RK_INTEGER_FLAG else unpack_from("<d", bytes(4) + high_bytes)[0]
            )
            return number / 100 if bits & _RK_SCALED_FLAG else number
        case _Record.SHARED_STRING:
            return strings[int.from_bytes(body[8:12], "little")]
        case _Record.NUMBER | _Record.FORMULA_NUMBER:
            return float(unpack_from("<d", body, 8)[0])
        case _Record.STRING | _Record.FORMULA_STRING:
            return _read_string(body, 8)[0]
        case _Record.RICH_STRING:
            return _read_string(body, 9)[0]
        case _Record.BOOLEAN | _Record.FORMULA_BOOLEAN:
            return "TRUE" if body[8] else "FALSE"
        case _Record.ERROR | _Record.FORMULA_ERROR:
            return ERROR_NAMES.get(body[8], "#N/A")
    return None


def _iter_comments(package: Package, sheet_path: str) -> Iterator[Comment]:
    for path in package.find_parts(sheet_path, "comments"):
        authors: dict[int, str] = {}
        author_index = row = column = 0
        for record, body in _iter_records(package.read_part(path)):
            if record == _Record.COMMENT_AUTHOR:
                authors[len(authors)] = _read_string(body, 0)[0]
            elif record == _Record.BEGIN_COMMENT:
                author_index, row, _, column = unpack_from("<4I", body)
            elif record == _Record.COMMENT_TEXT:
                yield Comment(row, column, authors.get(author_index, ""), _read_string(body, 1)[0])
