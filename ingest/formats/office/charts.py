"""Rewrite DrawingML charts as dense tables of formatted text.

anydoc ignores point indexes, number formats, scatter data and the categories of all but one series.
"""

from collections import Counter

from ingest.formats.cell_formats import format_cell
from ingest.formats.office.package import Element, Package, append_element

C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"

type RowKey = tuple[str, int]  # a category label, and its occurrence number in the series


def normalize_charts(package: Package, part_name: str) -> None:
    """Rewrite each chart that the part `part_name` refers to."""
    for chart_name in package.find_related_parts(part_name, "chart").values():
        _normalize_chart(package.load_part(chart_name))


def _normalize_chart(root: Element) -> None:
    is_1904 = any(flag.get("val", "1") in ("1", "true") for flag in root.iter(f"{C}date1904"))
    title = _read_title(root.find(f"{C}chart/{C}title"))
    value_titles = [_read_title(element) for element in root.iterfind(f".//{C}valAx/{C}title")]
    caption = f"Chart: {title}" if title else "Chart"
    if any(value_titles):
        caption += f" ({', '.join(filter(None, value_titles))})"
    for element in root.findall(f"{C}chart/{C}title"):
        element.getparent().remove(element)
    root.insert(0, root.makeelement(f"{C}title"))
    append_element(root[0], f"{C}tx", f"{C}rich", f"{A}p", f"{A}r", f"{A}t", text=caption)

    columns = {series: _read_series(series, is_1904) for series in root.iter(f"{C}ser")}
    row_keys = dict.fromkeys(key for column in columns.values() for key in column)
    for series, column in columns.items():
        series[:] = series.findall(f"{C}tx")
        categories, values = append_element(series, f"{C}cat"), append_element(series, f"{C}val")
        for key in row_keys:
            append_element(categories, f"{C}v", text=key[0])
            append_element(values, f"{C}v", text=column.get(key, ""))


def _read_title(title: Element | None) -> str:
    if title is None:
        return ""
    lines = title.iter(f"{A}p", f"{C}v")
    return " ".join("".join(line.itertext(f"{A}t", f"{C}v", with_tail=False)) for line in lines).strip()


def _read_series(series: Element, is_1904: bool) -> dict[RowKey, str]:
    labels = _read_points(next(series.iterchildren(f"{C}cat", f"{C}xVal"), None), is_1904)
    values = _read_points(next(series.iterchildren(f"{C}val", f"{C}yVal"), None), is_1904)
    for index, size in _read_points(series.find(f"{C}bubbleSize"), is_1904).items():
        values[index] = f"{values.get(index, '')} (size {size})"
    occurrence_counts: Counter[str] = Counter()
    column = {}
    for index in sorted(labels.keys() | values.keys()):
        label = labels.get(index, "" if labels else str(index + 1))
        occurrence_counts[label] += 1
        column[label, occurrence_counts[label]] = values.get(index, "")
    return column


def _read_points(source: Element | None, is_1904: bool) -> dict[int, str]:
    """Return the formatted points of `source` by index. The levels of a category are joined, outermost first."""
    if source is None:
        return {}
    series_format = source.findtext(f".//{C}formatCode") or "General"
    points: dict[int, str] = {}
    for point in source.iter(f"{C}pt"):
        index, text = int(point.get("idx", 0)), point.findtext(f"{C}v") or ""
        if point.getparent().tag in (f"{C}numCache", f"{C}numLit"):
            text = _format_number(text, point.get("formatCode", series_format), is_1904)
        points[index] = f"{text} / {points[index]}" if index in points else text
    return points


def _format_number(text: str, format_code: str, is_1904: bool) -> str:
    try:
        number = float(text)
    except ValueError:
        return text  # an error value such as #N/A
    return format_cell(number, format_code, uses_1904_epoch=is_1904)
