"""Terminal output. Results go to stdout and diagnostics to stderr. Control characters from notes are replaced."""

import io
import json
import os
import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TextIO
from unicodedata import east_asian_width

if TYPE_CHECKING:
    from vault.model import Span

_MAX_EMBEDDING_NOTES = 5
_DEFAULT_WIDTH = 100  # columns, for a terminal that reports 0
_ANSI_COLORS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
# These two patterns are compiled on first use, which most commands never reach.
_CONTROL_CHARACTER = "[\x00-\x08\x0b-\x1f\x7f-\x9f]"
_ESCAPE_SEQUENCE = r"\x1b\[[\d;]*m|\x1b\]8;;[^\x1b]*\x1b\\"
_DELETE_BIDI_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])  # for `str.translate`


class StyledText(str):
    """Sanitized text with escape sequences that this module added. It is not sanitized again."""


class JsonResult(Protocol):
    def to_json(self) -> Mapping[str, Any]: ...


def print_result[Result: JsonResult](
    result: Result, render: Callable[[Result], None], *, as_json: bool
) -> None:
    """Print the result of a command: as JSON if `as_json` is set, and otherwise by calling `render`."""
    if as_json:
        print_json(result.to_json())
    else:
        render(result)


def configure_streams() -> None:
    if sys.platform == "win32":  # the classic console prints escape sequences literally by default
        import colorama

        colorama.just_fix_windows_console()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def supports_color(stream: TextIO | None = None) -> bool:
    """Return True if colors and hyperlinks may be written to `stream`, by default stdout."""
    return (
        (stream or sys.stdout).isatty()
        and not os.environ.get("NO_COLOR")
        and os.environ.get("TERM") != "dumb"
    )


def get_terminal_width(stream: TextIO) -> int:
    return os.get_terminal_size(stream.fileno()).columns or _DEFAULT_WIDTH


def sanitize_text(text: str) -> str:
    """Replace control characters other than tab and newline, and remove bidirectional overrides."""
    if isinstance(text, StyledText) or text.isprintable():
        return text
    return re.sub(_CONTROL_CHARACTER, "\ufffd", text.replace("\r\n", "\n")).translate(_DELETE_BIDI_CONTROLS)


def sanitize_line(text: str) -> str:
    """Sanitize `text`, and replace its tabs and line breaks with spaces."""
    if isinstance(text, StyledText) or text.isprintable():
        return text
    return sanitize_text(re.sub(r"[\t\r\n]", " ", text))


def style_text(text: str, color: str | None = None, *, bold: bool = False, dim: bool = False) -> StyledText:
    text = sanitize_line(text)
    if supports_color():
        text = _add_style_codes(text, color, bold=bold, dim=dim)
    return StyledText(text)


def _add_style_codes(text: str, color: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """The equivalent of `typer.style`, which a reading command must not import."""
    codes = (color and 30 + _ANSI_COLORS.index(color), bold and 1, dim and 2)
    return "".join(f"\x1b[{code}m" for code in codes if code) + text + "\x1b[0m"


def make_hyperlink(text: str, file: Path, page: int | None = None) -> StyledText:
    text = sanitize_line(text)
    if supports_color():
        uri = f"{file.as_uri()}#page={page}" if page else file.as_uri()
        text = f"\x1b]8;;{uri}\x1b\\{text}\x1b]8;;\x1b\\"
    return StyledText(text)


def make_attachment_link(path: str, file: Path, page: int | None) -> StyledText:
    """Return a hyperlink to `page` of `file`, labelled with the reference that `show` and `open` accept."""
    return make_hyperlink(style_text(f"{path}#page={page}" if page else path, "green"), file, page)


def print_embedding_notes(paths: list[str] | None) -> None:
    if paths:
        omitted_count = len(paths) - _MAX_EMBEDDING_NOTES
        suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
        print_wrapped(sanitize_line(f"Embedded in {', '.join(paths[:_MAX_EMBEDDING_NOTES])}{suffix}"))


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def print_line(*parts: str) -> None:
    """Print `parts` with no separator. Pass each `StyledText` as a part of its own, or it loses its style."""
    sys.stdout.write("".join(map(sanitize_text, parts)) + "\n")


def print_side_by_side(left: Sequence[str], right: Sequence[str]) -> None:
    """Print the parts of `left` and `right` on one line, or on two if the terminal would wrap `right`."""
    widths = (len(re.sub(_ESCAPE_SEQUENCE, "", part)) for part in (*left, "  ", *right))
    fits = not sys.stdout.isatty() or sum(widths) <= get_terminal_width(sys.stdout)
    print_line(*left, "  " if fits else "\n", *right)


def print_wrapped(text: str, highlights: Sequence[Span] = ()) -> None:
    """Print `text` indented, with the spans `highlights` in color. On a terminal, wrap it between words."""
    # A character is at most two columns wide, so nothing is wrapped in a pipe.
    max_width = max(20, get_terminal_width(sys.stdout) - 3) if sys.stdout.isatty() else 2 * len(text)
    columns = [0, *accumulate(2 if east_asian_width(character) in "WF" else 1 for character in text)]
    start = 0
    while start < len(text):
        end = bisect_right(columns, columns[start] + max_width) - 1
        if end < len(text) and (space_index := text.rfind(" ", (start + end) // 2, end + 1)) > 0:
            end = space_index + 1
        print_line("  ", *_highlight_range(text, start, end, highlights))
        start = end


def _highlight_range(text: str, start: int, end: int, highlights: Sequence[Span]) -> list[str]:
    """Split `text[start:end]` into plain and highlighted parts."""
    parts = []
    for highlight_start, highlight_end in highlights:
        if highlight_start < end and highlight_end > start:
            parts.append(sanitize_line(text[start:highlight_start]))
            highlighted = text[max(highlight_start, start) : min(highlight_end, end)]
            parts.append(style_text(highlighted, "yellow", bold=True))
            start = min(highlight_end, end)
    return [*parts, sanitize_line(text[start:end]).rstrip()]


def print_json(value: Any) -> None:
    """Print `value` on one line. Printable Unicode is kept, and every other character is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else _escape_json_character(char) for char in text)
    sys.stdout.write(text + "\n")


def _escape_json_character(character: str) -> str:
    """Return the JSON escape sequence for `character`, or `?` for a lone surrogate."""
    return json.dumps(character.encode(errors="replace").decode())[1:-1]


def print_table(
    rows: Iterable[Sequence[str]], colors: Sequence[str | None] = (), headings: Sequence[str] = ()
) -> None:
    """Print aligned columns on a terminal. In a pipe, print tab-separated rows without `headings`."""
    sanitized_rows = [[sanitize_line(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty() or not sanitized_rows:
        for row in sanitized_rows:
            print_line("\t".join(row))
        return
    from rich.cells import cell_len

    max_column_width = get_terminal_width(sys.stdout) * 3 // 5
    all_rows = [list(headings), *sanitized_rows] if headings else sanitized_rows
    widths = [min(max(map(cell_len, column)), max_column_width) for column in zip(*all_rows, strict=True)]
    color_by_column = dict(enumerate(colors))
    for row_index, row in enumerate(all_rows):
        parts: list[str] = []
        for column, cell in enumerate(row):
            if headings and row_index == 0:
                parts.append(style_text(cell, bold=True))
            else:
                parts.append(style_text(cell, color_by_column.get(column)))
            parts.append(" " * max(2, widths[column] + 2 - cell_len(cell)))
        print_line(*parts[:-1])


def print_hint(message: str) -> None:
    message = sanitize_text(message)
    _write_stderr(_add_style_codes(message, dim=True) if supports_color(sys.stderr) else message)


def print_warning(message: str) -> None:
    _print_diagnostic("warning: ", message, "yellow")


def print_error(message: str) -> None:
    _print_diagnostic("error: ", message, "red")


def _print_diagnostic(label: str, message: str, color: str) -> None:
    if supports_color(sys.stderr):
        label = _add_style_codes(label, color, bold=True)
    _write_stderr(label + sanitize_text(message))


def _write_stderr(line: str) -> None:
    sys.stdout.flush()  # keeps the order of the two streams when they share a pipe
    sys.stderr.write(line + "\n")
