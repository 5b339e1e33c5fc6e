"""XLSX workbooks, Transitional and Strict, read in one pass over each sheet.

calamine exposes no number formats or hidden rows, and anydoc no cell coordinates, comments or links. openpyxl
cannot read Strict, and its streaming mode omits merged ranges, comments and links.
"""

import io
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from ingest.formats.cell_formats import BUILTIN_FORMATS
from ingest.formats.date_formats import parse_iso_date
from ingest.formats.spreadsheets.drawings import read_drawings
from ingest.formats.spreadsheets.package import Package, get_relationship_id
from ingest.formats.spreadsheets.sheet import CellRange, Comment, Sheet, parse_column, parse_range
from ingest.formats.tables import check_cell_count

_TRUE_VALUES = ("1", "true")
_CHARACTER_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_HYPERLINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"#][^"]*)"\s*[,)]', re.I)


def read_sheets(package: Package) -> Iterator[Sheet]:
    workbook = package.parse_part(package.workbook_path)
    relationships = package.read_relationships(package.workbook_path)
    uses_1904_epoch = any(item.get("date1904") in _TRUE_VALUES for item in workbook.iterfind("{*}workbookPr"))
    number_formats = _read_number_formats(package)
    strings = [
        _read_string(item)
        for path in package.find_workbook_parts("sharedStrings")
        for item in package.parse_part(path).iterchildren("{*}si")
    ]
    authors = {
        person.get("id"): person.get("displayName", "")
        for path in package.find_workbook_parts("person")
        for person in package.parse_part(path).iter("{*}person")
    }
    for element in workbook.iterfind("{*}sheets/{*}sheet"):
        is_visible = element.get("state", "visible") == "visible"
        sheet = Sheet(_unescape_text(element.get("name", "")), is_visible, uses_1904_epoch)
        if is_visible:
            path = relationships[get_relationship_id(element)].target
            root = _read_rows(package.read_part(path), strings, number_formats, sheet)
            _read_layout(package, path, root, sheet)
            sheet.comments = _read_comments(package, path, authors)
            read_drawings(package, path, sheet)
        yield sheet


def _read_number_formats(package: Package) -> dict[str, str]:
    """Return the number format of each cell style, by the `s` attribute that refers to it."""
    for path in package.find_workbook_parts("styles"):
        styles = package.parse_part(path)
        formats = BUILTIN_FORMATS | {
            int(element.get("numFmtId")): element.get("formatCode") or "General"
            for element in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(index): formats.get(int(style.get("numFmtId", 0)), "General")
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }
    return {}


def _read_string(element: Any) -> str:
    """Return the text of a rich string, without its phonetic runs."""
    if len(element) == 1 and element[0].text and not len(element[0]):
        return _unescape_text(element[0].text)
    runs = [*element.iterfind("{*}t"), *element.iterfind("{*}r/{*}t")]
    return _unescape_text("".join(run.text or "" for run in runs))


def _unescape_text(text: str) -> str:
    """Decode escapes such as `_x000D_`. They are UTF-16 code units, so two may form a surrogate pair."""
    if "_x" not in text:
        return text
    code_units = _CHARACTER_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return code_units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read_rows(xml: bytes, strings: list[str], number_formats: dict[str, str], sheet: Sheet) -> Any:
    """Stream the cells in `xml` into `sheet`. Return the root element, whose rows have been cleared."""
    check_cell_count(xml.count(b"</v>") + xml.count(b"</is>"))  # much faster than parsing up to the limit
    events = etree.iterparse(io.BytesIO(xml), tag="{*}row", resolve_entities=False, remove_comments=True)
    row = -1
    for _, element in events:
        row = int(element.get("r", row + 2)) - 1
        if element.get("hidden") in _TRUE_VALUES or element.get("ht") == "0":
            sheet.hidden_rows.add(row)
        column = -1
        for cell in element:
            reference = cell.get("r")
            column = parse_column(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell):
                _read_cell(
                    cell, row, column, strings, number_formats.get(cell.get("s", "0"), "General"), sheet
                )
        element.clear()
    return events.root


def _read_cell(
    cell: Any, row: int, column: int, strings: list[str], number_format: str, sheet: Sheet
) -> None:
    text = formula = None
    for child in cell:
        tag = child.tag.rpartition("}")[2]
        if tag == "v":
            text = child.text
        elif tag == "f":
            formula = child.text or "…"  # only the first cell of a shared formula has its text
        elif tag == "is":
            sheet.set_value(row, column, _read_string(child), number_format)
            return
    if formula and (link := _HYPERLINK_FORMULA.match(formula)):
        sheet.links.append((CellRange(row, row, column, column), link[1]))
    cell_type = cell.get("t", "n")
    if text is None:
        if formula and cell_type != "str":  # scripts write formulas without a cached result
            sheet.set_value(row, column, f"={formula}", number_format)
    elif cell_type == "n":
        sheet.set_value(row, column, _parse_number(text), number_format)
    elif cell_type == "s":
        sheet.set_value(row, column, strings[int(text)], number_format)
    elif cell_type == "b":
        sheet.set_text(row, column, "TRUE" if text in _TRUE_VALUES else "FALSE")
    elif cell_type == "d" and number_format != "General":
        sheet.set_value(
            row, column, parse_iso_date(text, uses_1904_epoch=sheet.uses_1904_epoch), number_format
        )
    else:
        sheet.set_value(row, column, _unescape_text(text), number_format)


def _parse_number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _read_layout(package: Package, path: str, root: Any, sheet: Sheet) -> None:
    """Read the hidden columns, merged ranges and external links of the sheet at `path`."""
    for element in root.iterfind("{*}cols/{*}col"):
        if element.get("hidden") in _TRUE_VALUES or element.get("width") == "0":
            sheet.hide_columns(int(element.get("min")) - 1, int(element.get("max")) - 1)
    sheet.merged_ranges = [
        parse_range(item.get("ref")) for item in root.iterfind("{*}mergeCells/{*}mergeCell")
    ]
    relationships = package.read_relationships(path)
    for element in root.iterfind("{*}hyperlinks/{*}hyperlink"):
        if relationship := relationships.get(get_relationship_id(element)):
            url = "#".join(filter(None, (relationship.target, element.get("location"))))
            sheet.links.append((parse_range(element.get("ref")), url))


def _read_comments(package: Package, sheet_path: str, thread_authors: dict[str, str]) -> list[Comment]:
    """Return the threaded comments and the notes, without the placeholder note that duplicates each thread."""
    comments = []
    for path in package.find_parts(sheet_path, "threadedComment"):
        for element in package.parse_part(path).iter("{*}threadedComment"):
            row, _, column, _ = parse_range(element.get("ref"))
            author = thread_authors.get(element.get("personId"), "")
            comments.append(Comment(row, column, author, _unescape_text(element.findtext("{*}text", ""))))
    thread_cells = {(comment.row, comment.column) for comment in comments}
    for path in package.find_parts(sheet_path, "comments"):
        root = package.parse_part(path)
        authors = {str(index): author.text or "" for index, author in enumerate(root.iter("{*}author"))}
        for element in root.iter("{*}comment"):
            row, _, column, _ = parse_range(element.get("ref"))
            if (row, column) not in thread_cells:
                text = "".join(map(_read_string, element.iterfind("{*}text")))
                comments.append(Comment(row, column, authors.get(element.get("authorId"), ""), text))
    return comments
