"""Parsing the text of a Markdown or canvas file into a `Note`."""

import re
from typing import NamedTuple

from vault.markdown.blocks import MAX_NESTING, Layout
from vault.markdown.canvas import Canvas
from vault.markdown.frontmatter import Frontmatter, has_misplaced_frontmatter, parse_frontmatter
from vault.markdown.inline import InlineScanner, parse_tag_name
from vault.markdown.plain_blocks import read_plain_blocks
from vault.markdown.quoting import build_span_mapper, map_link_to_source
from vault.model import Link, Note, Problem, Tag, normalize_newlines
from vault.paths import is_note

_POSSIBLE_BLOCK_ID = re.compile(r"\^[A-Za-z0-9-]+[ \t]*$", re.M)
_BLOCK_ID = re.compile(r"\^(?<![^\s\]]\^)([A-Za-z0-9-]+)[ \t]*$")


class MarkdownScan(NamedTuple):
    layout: Layout
    inline: InlineScanner
    first_line: int  # the line number at the start offset


def parse_note(path: str, text: str) -> Note:
    """Parse a Markdown note or a canvas. It never raises: parse errors are listed in `Note.problems`."""
    note = _parse_markdown(path, text) if is_note(path) else _parse_canvas(path, text)
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:  # invalid bytes were decoded to surrogates
            line = text.count("\n", 0, error.start) + 1
            message = "the file is not UTF-8, so some characters cannot be decoded"
            note.problems.append(Problem("encoding", line, message))
    return note


def scan_markdown(
    text: str, start: int = 0, *, include_web_links: bool = False, include_code_spans: bool = True
) -> MarkdownScan:
    """Parse the blocks and inline syntax of `text` from the offset `start`.

    Without `include_code_spans`, a block that cannot contain a link or tag is skipped, so
    `inline.verbatim_spans` is incomplete.
    """
    # Line endings are replaced with text of the same length, which preserves offsets.
    source = text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text
    first_line = source.count("\n", 0, start) + 1
    layout = _parse_blocks(source[start:], first_line, start)
    inline = InlineScanner(source, include_web_links=include_web_links)
    find = source.find
    for kind, leaf_start, leaf_end, line in layout.leaves:
        if kind == "text" or kind == "row":
            if (
                include_code_spans
                or find("[", leaf_start, leaf_end) >= 0
                or find("#", leaf_start, leaf_end) >= 0
                or find("<", leaf_start, leaf_end) >= 0
            ):
                inline.scan_block(leaf_start, leaf_end, line, in_table=kind == "row")
        elif kind == "definition":
            inline.scan_definition(leaf_start, leaf_end, line)
    return MarkdownScan(layout, inline, first_line)


def find_property_links(text: str, frontmatter: Frontmatter) -> list[Link]:
    """Return the property values that consist of exactly one link. Obsidian ignores links in other values."""
    links = []
    for string in frontmatter.strings:
        value = string.value.strip()
        if value.startswith("[") and value.endswith(("]]", ")")):
            inline = InlineScanner(string.value)
            inline.scan_block(0, len(string.value), string.line)
            if len(inline.links) == 1 and string.value[slice(*inline.links[0].span)] == value:
                map_span = build_span_mapper(text, string.span, string.value, string.quote)
                links.append(map_link_to_source(inline.links[0], map_span, string.line, string.quote))
    return links


def _parse_blocks(source: str, first_line: int, offset: int) -> Layout:
    """Parse `source`, which has LF line endings and starts at `first_line` and `offset` of its file."""
    layout = Layout([], [], [], is_too_deep=False)
    position, line = read_plain_blocks(source, 0, first_line, offset, layout)
    if position == len(source):
        return layout
    # Importing markdown-it takes longer than a search, and many notes have only plain blocks.
    from vault.markdown.block_rules import read_remaining_blocks

    return read_remaining_blocks(source, position, line, offset, layout)


def _parse_markdown(path: str, text: str) -> Note:
    frontmatter = parse_frontmatter(text)
    layout, inline, body_line = scan_markdown(text, frontmatter.body_start, include_code_spans=False)
    problems = [frontmatter.problem] if frontmatter.problem else []
    if not frontmatter.is_present and has_misplaced_frontmatter(text):
        message = "the frontmatter is ignored: it must start on line 1 and end with ---"
        problems.append(Problem("stray-header", 1, message))
    if layout.is_too_deep:
        message = f"lists or quotes are nested deeper than {MAX_NESTING} levels"
        problems.append(Problem("nesting", body_line, message))
    property_tags = [
        Tag(name, string.line, string.span)
        for string in frontmatter.strings
        if string.key.lower() == "tags" and (name := parse_tag_name(string.value))
    ]
    return Note(
        path=path,
        text=text,
        properties=frontmatter.properties,
        property_locations=frontmatter.locations,
        body_start=frontmatter.body_start,
        body_line=body_line,
        tags=property_tags + inline.tags,
        headings=layout.headings,
        blocks=layout.blocks,
        block_ids=_find_block_ids(inline.text, layout),
        links=find_property_links(text, frontmatter) + inline.links,
        app_links=inline.app_links,
        problems=problems,
    )


def _find_block_ids(source: str, layout: Layout) -> dict[str, int]:
    """Map each lower-cased `^id` at the end of a block to its line."""
    if not _POSSIBLE_BLOCK_ID.search(source):
        return {}
    block_ids = {}
    for leaf in layout.leaves:
        caret = source.rfind("^", leaf.start, leaf.end) if leaf.kind in ("text", "row") else -1
        if caret >= 0 and (match := _BLOCK_ID.match(source, caret, leaf.end)):
            block_ids[match[1].lower()] = leaf.line + source.count("\n", leaf.start, caret)
    return block_ids


def _parse_canvas(path: str, text: str) -> Note:
    """Parse a canvas. Links and tags get file lines; blocks and headings get `render_markdown()` lines."""
    note = Note(
        path=path,
        text=text,
        properties={},
        property_locations=[],
        body_start=0,
        body_line=1,
        tags=[],
        headings=[],
        blocks=[],
        block_ids={},
        links=[],
        app_links=[],
        problems=[],
    )
    try:
        canvas = Canvas.parse_json(text)
    except ValueError as error:
        line = getattr(error, "lineno", 1)
        note.problems.append(Problem("json", line, f"the canvas is not valid JSON ({error})"))
        return note
    if '"generated"' in text:
        note.properties["generated"] = canvas.data.get("generated")
    line_offset = 0
    for string in canvas.list_content():
        layout, inline, _ = scan_markdown(string.value)
        note.blocks.extend(
            block._replace(first_line=block.first_line + line_offset, last_line=block.last_line + line_offset)
            for block in layout.blocks
        )
        if string.key == "file":
            note.links.append(string.to_link())
        elif string.key == "text":
            map_span = build_span_mapper(text, string.span, string.value, '"')
            note.headings.extend(
                heading._replace(line=heading.line + line_offset) for heading in layout.headings
            )
            note.links.extend(map_link_to_source(link, map_span, string.line, '"') for link in inline.links)
            note.app_links.extend(
                map_link_to_source(link, map_span, string.line, '"') for link in inline.app_links
            )
            note.tags.extend(Tag(tag.name, string.line, map_span(tag.span)) for tag in inline.tags)
        line_offset += normalize_newlines(string.value).count("\n") + 2
    return note
