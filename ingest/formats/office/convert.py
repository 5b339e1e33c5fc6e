"""Convert a word-processor document or a presentation: preprocess it, parse it with anydoc, and render it."""

from collections.abc import Sequence
from importlib import import_module
from itertools import filterfalse

import anydoc

from ingest.errors import SourceError
from ingest.formats.office.model import SECTION_MARKER, Loss, PreparedDocument, Section, is_page_label
from ingest.formats.office.render import Renderer, format_plain_text, format_quote
from ingest.formats.registry import Origin
from ingest.model import Content
from ingest.source_text import sanitize_source_text
from vault.markdown.escape import escape_line

# The module with `prepare_document(data)` for each format.
_PREPROCESSORS = {
    "docx": "docx",
    "pptx": "pptx",
    "odt": "opendocument",
    "odp": "opendocument",
    "rtf": "rtf",
    "doc": "doc",
    "ppt": "ppt",
}


def extract_content(data: bytes, origin: Origin) -> Content:
    # The content takes precedence, because many .doc files are RTF or DOCX.
    file_format = anydoc.format_from_bytes(data) or anydoc.format_from_path(origin.file_name)
    if file_format not in _PREPROCESSORS:
        raise SourceError(f"the content is in {file_format} format. Rename the file to end in .{file_format}")
    prepared = import_module(f"{__package__}.{_PREPROCESSORS[file_format]}").prepare_document(data)
    if not prepared.data:
        raise SourceError("the presentation has no visible slide")
    try:
        document = anydoc.to_document(prepared.data, file_format)
    except anydoc.ResourceLimitError as error:
        raise SourceError(f"the file exceeds the parser's limit {error.limit}") from error
    return _render_document(document, prepared)


def _render_document(document: anydoc.Document, prepared: PreparedDocument) -> Content:
    renderer = Renderer(document.notes, prepared.loss_counts)
    body_blocks, *section_blocks = _split_sections(document.blocks, len(prepared.sections))
    parts = [renderer.render_blocks(body_blocks)]
    title = prepared.title
    for index, (section, blocks) in enumerate(zip(prepared.sections, section_blocks, strict=True)):
        if section.is_slide:
            if index == 0 and blocks and blocks[0].kind == "heading":
                title = title or _get_text(blocks[0].content)
            parts += _render_slide(renderer, section, blocks)
        else:
            content = filterfalse(_is_page_number_paragraph, blocks)
            if (callout := _format_callout(section.label, renderer.render_blocks(content))) not in parts:
                parts.append(callout)
    for label, paragraphs in prepared.appendices.items():
        parts.append(_format_callout(label, "\n\n".join(map(escape_line, paragraphs))))
    parts.append(renderer.render_footnotes())
    if set(parts) <= {"", *(f"## {section.label}" for section in prepared.sections)}:
        is_presentation = any(section.is_slide for section in prepared.sections)
        raise SourceError("the slides have no text" if is_presentation else "the document is empty")
    notices = [f"{loss}: {count}" for loss in Loss if (count := prepared.loss_counts[loss])]
    if prepared.hidden_slide_numbers:
        notices.append(f"hidden slides were skipped: {', '.join(map(str, prepared.hidden_slide_numbers))}")
    body = sanitize_source_text("\n\n".join(filter(None, parts)), keep_math=True)
    return Content(
        format_plain_text(title), body, "document", prepared.properties, notices + prepared.notices
    )


def _split_sections(blocks: Sequence[anydoc.Block], section_count: int) -> list[list[anydoc.Block]]:
    """Split `blocks` at the section markers. The first list has the blocks before the first marker."""
    sections: list[list[anydoc.Block]] = [[]]
    for block in blocks:
        if len(sections) <= section_count and _get_text(block.content) == SECTION_MARKER:
            sections.append([])
        else:
            sections[-1].append(block)
    return sections


def _is_page_number_paragraph(block: anydoc.Block) -> bool:
    inlines = block.content or ()
    is_text = block.kind == "paragraph" and all(inline.kind != "image" for inline in inlines)
    return is_text and is_page_label(_get_text(inlines))


def _render_slide(renderer: Renderer, section: Section, blocks: list[anydoc.Block]) -> list[str]:
    heading = f"## {section.label}"
    if blocks and blocks[0].kind == "heading":
        heading += f": {renderer.render_line(blocks[0].content)}"
        blocks = blocks[1:]
    note_blocks: Sequence[anydoc.Block] = ()
    if blocks and blocks[-1].kind == "block_quote":  # anydoc's representation of speaker notes
        note_blocks = list(filterfalse(_is_page_number_paragraph, blocks.pop().blocks or []))
    return [
        heading,
        renderer.render_blocks(blocks),
        _format_callout("Speaker notes", renderer.render_blocks(note_blocks)),
        _format_callout("Comments", "\n\n".join(map(escape_line, section.comments))),
    ]


def _format_callout(label: str, markdown: str) -> str:
    return format_quote(f"[!note] {label}\n{markdown}") if markdown else ""


def _get_text(inlines: Sequence[anydoc.Inline] | None) -> str:
    return "".join(
        " " if inline.kind == "line_break" else inline.text or _get_text(inline.content)
        for inline in inlines or ()
    )
