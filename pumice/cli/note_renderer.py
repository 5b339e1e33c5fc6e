"""The output of `show` on a terminal: the note's unchanged source, with syntax highlighting."""

import re

from rich.console import Console
from rich.table import Table
from rich.text import Text

from index.browse import NoteContent, NoteLinks
from pumice.cli.terminal import format_count, sanitize_line, sanitize_text
from vault.markdown.parser import parse_note

_MAX_HIGHLIGHT_LENGTH = 200_000  # characters; Rich's layout is too slow above that
_BLOCK_STYLES = {"heading": "bold cyan", "code": "green", "math": "green", "quote": "italic", "html": "dim"}
_INLINE_STYLES = {
    r"`[^`\n]+`": "green",
    r"\*\*[^*\n]+\*\*": "bold",
    r"==[^=\n]+==": "yellow",
    r"(?s)%%.*?%%": "dim",
}


def render_note(note: NoteContent) -> None:
    console = Console(highlight=False, markup=False)
    console.width = min(console.width, 100)
    console.print(
        Text.assemble((sanitize_line(note.title), "bold"), "  ", (sanitize_line(note.path), "green"))
    )
    if note.properties:
        console.print(_build_property_table(note))
    console.rule(style="dim")
    body = sanitize_text(note.body).strip("\n")
    if len(body) > _MAX_HIGHLIGHT_LENGTH:
        console.out(body)
    else:
        console.print(_highlight_markdown(body))
    console.rule(style="dim")
    console.print(Text(_format_link_counts(note.links), "dim"))


def _build_property_table(note: NoteContent) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold")
    table.add_column(overflow="fold")
    for name, value in note.properties.items():
        table.add_row(Text(sanitize_line(name), "cyan"), Text(sanitize_line(_format_property(value))))
    return table


def _format_property(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return ", ".join(
        str(item).lower() if isinstance(item, bool) else str(item) for item in items if item is not None
    )


def _format_link_counts(links: NoteLinks) -> str:
    resolved = format_count(len(links.resolved), "link")
    backlinks = format_count(len(links.backlinks), "backlink")
    return f"{resolved} · {len(links.unresolved)} unresolved · {backlinks}"


def _highlight_markdown(body: str) -> Text:
    note = parse_note("body.md", body)
    text = Text(body)
    line_offsets = [0, *(match.end() for match in re.finditer("\n", body)), len(body)]
    for block in note.blocks:
        start, end = line_offsets[block.first_line - 1], line_offsets[block.last_line]
        text.stylize(_BLOCK_STYLES.get(block.kind, ""), start, end)
    for pattern, style in _INLINE_STYLES.items():
        text.highlight_regex(pattern, style)
    for link in note.links:
        text.stylize("bright_blue", *link.span)
    for tag in note.tags:
        text.stylize("magenta", *tag.span)
    return text
