"""Plain text. A text file with an unknown extension becomes one code block."""

import re

from ingest.errors import SourceError
from ingest.formats.registry import FORMATS, Origin
from ingest.model import Content
from ingest.source_text import sanitize_source_text
from vault.errors import InputError
from vault.markdown.escape import escape_text, format_code_block, strip_control_characters
from vault.paths import get_extension

_UNDERLINED_HEADING = re.compile(r"^(?:[=#*-]{3,}\n)?(\S.{0,120})\n([=#*~^-])\2{2,} *$", re.M)
_BLANK_LINES = re.compile(r"(\n(?:[ \t]*\n)+)")
_INDENTED_CODE = re.compile(r"(?:(?: {4}|\t).*\n?)+")
_MAX_TITLE_OFFSET = 200  # characters; a later first heading is not the title


def extract_content(data: bytes, origin: Origin) -> Content:
    try:
        text = origin.decode_text(data)
    except SourceError:
        raise  # the size limit
    except InputError as error:
        raise SourceError(
            f"the file is neither text nor in a supported format ({', '.join(sorted(FORMATS))})"
        ) from error
    text = strip_control_characters(text.replace("\f", "\n\n"))  # a form feed is a page break
    extension = get_extension(origin.file_name)
    if extension and extension not in FORMATS and extension != "adoc":
        body = sanitize_source_text(format_code_block(text, extension)) if text.strip() else ""
        return Content(origin.file_name, body)
    return _convert_sections(text)


def _convert_sections(text: str) -> Content:
    """Convert underlined headings, the only structure that plain text has."""
    preamble, *parts = _UNDERLINED_HEADING.split(text)
    headings, underlines, sections = parts[0::3], parts[1::3], parts[2::3]
    underline_order = list(dict.fromkeys(underlines))  # the order of first use determines the level
    body = _escape_paragraphs(preamble)
    for heading, underline, section in zip(headings, underlines, sections, strict=True):
        level = min(underline_order.index(underline) + 1, 6)
        body += f"{'#' * level} {escape_text(heading)}{_escape_paragraphs(section)}"
    title = headings[0].strip() if headings and len(preamble) < _MAX_TITLE_OFFSET else ""
    return Content(title, sanitize_source_text(body))


def _escape_paragraphs(text: str) -> str:
    """Escape all but indented paragraphs. Markdown renders those as code, where an escape would be visible."""
    return "".join(
        part if _INDENTED_CODE.fullmatch(part) else escape_text(part) for part in _BLANK_LINES.split(text)
    )
