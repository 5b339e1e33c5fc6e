"""OpenDocument spreadsheets. These store the formatted text of each cell, so number formats are not needed."""

import posixpath
import zipfile
from collections.abc import Iterator
from itertools import product
from typing import Any

from ingest.errors import SourceError
from ingest.formats.archives import read_optional_entry, read_xml
from ingest.formats.spreadsheets.drawings import render_chart
from ingest.formats.spreadsheets.sheet import CellRange, Comment, Sheet
from ingest.formats.tables import check_cell_count
from vault.markdown.escape import escape_line

_TABLE_NS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_STYLE_NS = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_OFFICE_NS = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_DRAWING_NS = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_VALUE_ATTRIBUTES = (
    *(_OFFICE_NS + name for name in ("value", "date-value", "time-value", "boolean-value", "string-value")),
    _TABLE_NS + "formula",
)


def read_sheets(archive: zipfile.ZipFile) -> Iterator[Sheet]:
    if b"encryption-data" in read_optional_entry(archive, "META-INF/manifest.xml"):
        raise SourceError("the file is password-protected. Save an unprotected copy")
    root = read_xml(archive, "content.xml")
    for whitespace in root.iter("{*}s", "{*}tab", "{*}line-break"):
        whitespace.text = "\n" if whitespace.tag.endswith("line-break") else " "
    hidden_styles = {
        properties.getparent().get(_STYLE_NS + "name")
        for properties in root.iter(_STYLE_NS + "table-properties")
        if properties.get(_TABLE_NS + "display") == "false"
    }
    for table in root.iter(_TABLE_NS + "table"):
        is_visible = table.get(_TABLE_NS + "style-name", "") not in hidden_styles
        sheet = Sheet(table.get(_TABLE_NS + "name", ""), is_visible)
        if is_visible:
            _read_table(table, sheet)
            _read_drawings(archive, table, sheet)
        yield sheet


def _iter_repeated(elements: Iterator[Any], dimension: str) -> Iterator[tuple[range, Any]]:
    """Yield each element with the indexes that it covers. `dimension` is "rows" or "columns"."""
    attribute = f"{_TABLE_NS}number-{dimension}-repeated"
    start = 0
    for element in elements:
        stop = start + int(element.get(attribute, 1))
        yield range(start, stop), element
        start = stop


def _is_hidden(element: Any) -> bool:
    return element.get(_TABLE_NS + "visibility") in ("collapse", "filter")


def _read_table(table: Any, sheet: Sheet) -> None:
    for columns, element in _iter_repeated(table.iter(_TABLE_NS + "table-column"), "columns"):
        if _is_hidden(element):
            sheet.hide_columns(columns.start, columns.stop - 1)
    for rows, element in _iter_repeated(table.iter(_TABLE_NS + "table-row"), "rows"):
        previous_cell_count = sheet.cell_count
        for columns, cell in _iter_repeated(element.iterchildren("{*}*"), "columns"):
            if cell.tag == _TABLE_NS + "table-cell":  # not a cell that a merged range covers
                _read_cell(cell, rows, columns, sheet)
        if _is_hidden(element):
            sheet.hidden_rows.update(rows if sheet.cell_count > previous_cell_count else rows[:1])


def _read_cell(cell: Any, rows: range, columns: range, sheet: Sheet) -> None:
    paragraphs = []
    for child in cell.iterchildren("{*}p", "{*}annotation"):
        if child.tag.endswith("annotation"):
            author = child.findtext("{*}creator", "")
            sheet.comments.append(Comment(rows.start, columns.start, author, _read_text(child)))
        else:
            paragraphs.append("".join(child.itertext()))
            for link in child.iter("{*}a") if len(child) else ():
                if (url := link.get(_HREF, "#")) and not url.startswith("#"):
                    sheet.links.append((CellRange(rows[0], rows[-1], columns[0], columns[-1]), url))
    # Scripts write a value or a formula without the formatted text.
    text = "\n".join(paragraphs) if paragraphs else next(filter(None, map(cell.get, _VALUE_ATTRIBUTES)), "")
    if not text.strip():
        sheet.skipped_counts["hidden cells"] += float(cell.get(_OFFICE_NS + "value", 0)) != 0
        return
    check_cell_count(len(rows) * len(columns))
    for row, column in product(rows, columns):
        sheet.set_text(row, column, text)
    row_span = int(cell.get(_TABLE_NS + "number-rows-spanned", 1))
    column_span = int(cell.get(_TABLE_NS + "number-columns-spanned", 1))
    if row_span * column_span > 1:
        row, column = rows.start, columns.start
        sheet.merged_ranges.append(CellRange(row, row + row_span - 1, column, column + column_span - 1))


def _read_text(element: Any) -> str:
    return "\n".join("".join(paragraph.itertext()) for paragraph in element.iterchildren("{*}p"))


def _read_drawings(archive: zipfile.ZipFile, table: Any, sheet: Sheet) -> None:
    for element in table.iter(
        *(_DRAWING_NS + name for name in ("object", "image", "text-box", "custom-shape"))
    ):
        path = posixpath.normpath(element.get(_HREF, ""))
        if element.tag == _DRAWING_NS + "image":
            sheet.skipped_counts["images"] += not path.startswith("ObjectReplacements/")  # previews of charts
        elif element.tag != _DRAWING_NS + "object":
            sheet.drawings.append(escape_line(_read_text(element)))
        elif b"plot-area" in read_optional_entry(archive, f"{path}/content.xml"):
            sheet.drawings.append(_convert_chart(read_xml(archive, f"{path}/content.xml")))
        else:
            sheet.skipped_counts["embedded objects"] += 1


def _convert_chart(root: Any) -> str:
    """Render the title of a chart and its copy of the plotted data."""
    title = " ".join(map(_read_text, root.iterfind(".//{*}chart/{*}title")))
    rows = [list(map(_read_text, row)) for row in root.iter(_TABLE_NS + "table-row")]
    return render_chart(title, rows)
