"""Page references: Obsidian's `#page=12` fragment, and the `*Page 12*` markers that ingest writes."""

import re

from vault.model import Note, normalize_newlines


def parse_page_fragment(fragment: str) -> int | None:
    """Return the page number of a fragment such as `page=12` or `page=12&selection=1,0,2,5`, else None."""
    match = re.fullmatch(r"page=([0-9]{1,9})(?:&.*)?", fragment, re.I)
    return int(match[1]) if match else None


def format_page_marker(page: int) -> str:
    return f"*Page {page}*"


def find_page_lines(note: Note, page: int) -> tuple[int, int] | None:
    """Return the first and last line of `page` in an ingested note, or None if `note` lacks its marker."""
    lines = normalize_newlines(note.text).split("\n")
    marker_lines = [
        block.first_line
        for block in note.blocks
        if re.fullmatch(r"\*Page \d+\*", lines[block.first_line - 1])
    ]
    for line, next_line in zip(marker_lines, [*marker_lines[1:], len(lines) + 1], strict=False):
        if lines[line - 1] == format_page_marker(page):
            return line, next_line - 1
    return None
