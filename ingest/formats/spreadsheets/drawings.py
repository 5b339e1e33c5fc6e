"""The charts, text boxes and images of an XLSX or XLSB sheet."""

from collections.abc import Sequence
from typing import Any

from ingest.formats.cell_formats import format_cell
from ingest.formats.spreadsheets.package import Package
from ingest.formats.spreadsheets.sheet import Sheet
from ingest.formats.tables import render_table
from vault.markdown.escape import escape_line


def read_drawings(package: Package, sheet_path: str, sheet: Sheet) -> None:
    """Add the charts and text boxes to `sheet`, and count the drawings that have no text form."""
    for path in package.find_parts(sheet_path, "drawing"):
        drawing = package.parse_part(path)
        for shape in drawing.iterfind("*/{*}sp"), drawing.iterfind(".//{*}grpSp/{*}sp"):
            sheet.drawings += [escape_line(_read_text(item)) for item in shape if not _is_hidden(item)]
        sheet.drawings += [
            _convert_chart(package.parse_part(part)) for part in package.find_parts(path, "chart")
        ]
        sheet.skipped_counts["images"] += len(drawing.findall(".//{*}pic"))
        sheet.skipped_counts["charts"] += len(package.find_parts(path, "chartEx"))
        sheet.skipped_counts["diagrams"] += len(package.find_parts(path, "diagramData"))


def render_chart(title: str, rows: Sequence[Sequence[str]]) -> str:
    caption = f"**Chart: {escape_line(title)}**" if title.strip() else "**Chart**"
    return f"{caption}\n\n{render_table(rows)}".rstrip()


def _is_hidden(shape: Any) -> bool:
    return any(element.get("hidden") in ("1", "true") for element in shape.iter("{*}cNvPr"))


def _read_text(element: Any) -> str:
    """Return the rich text or the cached cell text in `element`, which may be None."""
    if element is None:
        return ""
    return " ".join(
        "".join(paragraph.itertext("{*}t", "{*}v", with_tail=False))
        for paragraph in element.iter("{*}p", "{*}v")
    )


def _convert_chart(root: Any) -> str:
    """Render the cached data of a chart, with one column for each series, or else the ranges that it plots."""
    title = _read_text(root.find("{*}chart/{*}title"))
    axis_titles = [_read_text(element) for element in root.iterfind("{*}chart/{*}plotArea/*/{*}title")]
    if any(axis_titles):
        title += f" (axes: {', '.join(filter(None, axis_titles))})"
    names = []
    rows: dict[tuple[int, str], dict[int, str]] = {}  # values by series index, by point index and category
    for series_index, series in enumerate(root.iter("{*}ser")):
        names.append(_read_text(series.find("{*}tx")) or f"Series {series_index + 1}")
        categories = _read_points(next(series.iterchildren("{*}cat", "{*}xVal"), None))
        values = next(series.iterchildren("{*}val", "{*}yVal"), None)
        for point_index, value in _read_points(values).items():
            category = categories.get(point_index, str(point_index + 1))
            rows.setdefault((point_index, category), {})[series_index] = value
        if values is not None and values.find(".//{*}pt") is None:
            rows.setdefault((-1, "Range"), {})[series_index] = values.findtext(".//{*}f", "")
    data_rows = [
        [category, *(cells.get(index, "") for index in range(len(names)))]
        for (_, category), cells in sorted(rows.items(), key=lambda item: item[0][0])
    ]
    return render_chart(title, [["", *names], *data_rows] if data_rows else [])


def _read_points(element: Any) -> dict[int, str]:
    """Return the formatted cached values of a data reference, by point index. `element` may be None."""
    if element is None:
        return {}
    number_format = element.findtext(".//{*}formatCode")
    points: dict[int, str] = {}
    for point in element.iter("{*}pt"):
        text = point.findtext("{*}v", "")
        if number_format and text[-1:].isdigit():
            text = format_cell(float(text), point.get("formatCode", number_format))
        index = int(point.get("idx", 0))
        points[index] = f"{text} {points.get(index, '')}".strip()  # multi-level categories share an index
    return points
