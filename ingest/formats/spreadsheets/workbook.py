"""Convert a workbook to Markdown: a heading and a table for each visible sheet."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator

from ingest.errors import SourceError
from ingest.formats.archives import open_archive
from ingest.formats.registry import Origin
from ingest.formats.spreadsheets.package import Package
from ingest.formats.spreadsheets.sheet import Comment, Sheet, format_reference
from ingest.formats.tables import LinkedText, Row, check_cell_count, render_grid
from ingest.limits import check_note_size
from ingest.model import Content
from vault.markdown.escape import escape_line
from vault.markdown.plain_text import truncate_text

_ZIP_MAGIC = b"PK"
_MAX_LABEL_LENGTH = 40


def extract_content(data: bytes, origin: Origin) -> Content:
    sections = []
    note_length = 0
    hidden_names = []
    skipped_counts: Counter[str] = Counter()
    for sheet in _read_sheets(data):
        if not sheet.is_visible:
            hidden_names.append(sheet.name)
            continue
        if body := _render_sheet(sheet):
            sections.append(f"## {escape_line(sheet.name)}\n\n{body}\n")
            note_length += len(sections[-1])
            check_note_size(note_length)
        skipped_counts += sheet.skipped_counts
    notices = []
    if hidden_names:
        notices.append(f"hidden sheets were skipped: {', '.join(hidden_names)}")
    if skipped_counts:
        notices.append("skipped " + ", ".join(f"{noun}: {count:,}" for noun, count in skipped_counts.items()))
    skipped_counts += Counter({"hidden sheets": len(hidden_names)})
    if not sections and notices:
        raise SourceError(f"the file has no visible text ({'; '.join(notices)})")
    sections += [f"*{noun.capitalize()} left out: {count:,}.*\n" for noun, count in skipped_counts.items()]
    return Content(title="", body="\n".join(sections), notices=notices)


def _read_sheets(data: bytes) -> Iterable[Sheet]:
    """Select the reader by content, because exported workbooks often have the wrong extension."""
    if not data.startswith(_ZIP_MAGIC):
        from ingest.formats.spreadsheets import xls

        return xls.read_sheets(data)
    archive = open_archive(data)
    if "content.xml" in archive.namelist():
        from ingest.formats.spreadsheets import ods

        return ods.read_sheets(archive)
    package = Package(archive)
    if package.workbook_path.endswith(".bin"):
        from ingest.formats.spreadsheets import xlsb

        return xlsb.read_sheets(package)
    from ingest.formats.spreadsheets import xlsx

    return xlsx.read_sheets(package)


def _render_sheet(sheet: Sheet) -> str:
    row_indexes = sorted(sheet.rows)
    column_indexes = sorted(set().union(*sheet.rows.values()))
    check_cell_count(len(row_indexes) * len(column_indexes))
    sheet.skipped_counts["hidden rows"] = len(sheet.hidden_rows.intersection(row_indexes))
    sheet.skipped_counts["hidden columns"] = len(sheet.hidden_columns.intersection(column_indexes))
    _apply_links(sheet, row_indexes)
    _fill_merged_ranges(sheet, row_indexes, column_indexes)
    comments = [
        _render_comment(sheet, comment)
        for comment in sorted(sheet.comments, key=lambda comment: (comment.row, comment.column))
        if comment.row not in sheet.hidden_rows and comment.column not in sheet.hidden_columns
    ]
    blocks = [render_grid(_iter_visible_rows(sheet, row_indexes, column_indexes)), *comments, *sheet.drawings]
    return "\n\n".join(filter(None, blocks))


def _slice_indexes(sorted_indexes: list[int], first: int, last: int) -> list[int]:
    return sorted_indexes[bisect_left(sorted_indexes, first) : bisect_right(sorted_indexes, last)]


def _apply_links(sheet: Sheet, row_indexes: list[int]) -> None:
    for cell_range, url in sheet.links:
        for row in _slice_indexes(row_indexes, cell_range.first_row, cell_range.last_row):
            cells = sheet.rows[row]
            for column, text in cells.items():
                if cell_range.first_column <= column <= cell_range.last_column:
                    cells[column] = LinkedText(text, url)


def _fill_merged_ranges(sheet: Sheet, row_indexes: list[int], column_indexes: list[int]) -> None:
    """Repeat the text of each merged range in the non-empty rows and columns that it spans.

    Only a label is repeated across columns: not a title, which is alone in its row, and not a long text.
    """
    for first_row, last_row, first_column, last_column in sheet.merged_ranges:
        text = sheet.rows.get(first_row, {}).get(first_column)
        if text is None:
            continue
        columns = _slice_indexes(column_indexes, first_column, last_column)
        visible_columns = [column for column in columns if column not in sheet.hidden_columns]
        for row in _slice_indexes(row_indexes, first_row, last_row):
            cells = sheet.rows[row]
            for column in columns:
                cells.pop(column, None)
            is_label = bool(cells) and len(text) <= _MAX_LABEL_LENGTH
            for column in visible_columns if is_label else visible_columns[:1]:
                cells[column] = text


def _iter_visible_rows(sheet: Sheet, row_indexes: list[int], column_indexes: list[int]) -> Iterator[Row]:
    """Yield the visible cells of each visible row, and one empty row for each run of empty rows."""
    columns = [column for column in column_indexes if column not in sheet.hidden_columns]
    for row in row_indexes:
        if row in sheet.hidden_rows:
            continue
        if row - 1 not in sheet.rows:
            yield []
        cells = sheet.rows[row]
        yield [cells.get(column, "") for column in columns]


def _render_comment(sheet: Sheet, comment: Comment) -> str:
    """Render a callout. The table has no cell references, so the title quotes the row's label and the cell."""
    cells = sheet.rows.get(comment.row, {})
    label_column = min(cells.keys() - sheet.hidden_columns, default=comment.column)
    labels = [cells[column] for column in sorted({label_column, comment.column}) if column in cells]
    title = f"Comment on {format_reference(comment.row, comment.column)}"
    if labels:
        title += f" ({', '.join(truncate_text(label, _MAX_LABEL_LENGTH) for label in labels)})"
    if comment.author.strip():
        title += f" by {comment.author}"
    text = comment.text.removeprefix(f"{comment.author}:")  # Excel starts the text with the author's name
    lines = [f"[!note] {escape_line(title)}", *map(escape_line, text.strip().splitlines())]
    return "\n".join(f"> {line}".rstrip() for line in lines)
