"""The searchable text of a file. Indexing and confirming a match must use the same text."""

import re

from vault.markdown.generated import extract_user_text
from vault.model import normalize_newlines
from vault.paths import is_note

# A pattern string, which `re` compiles on first use. Base64 may be wrapped into lines of 60 characters or more.
_DATA_URI = (
    r"(data:[\w.+/-]{0,100}+(?:;[\w.=-]{1,40}+){0,4}+,)(?:"
    r"(?<=;base64,)(?:\s*+[A-Za-z0-9+/]{60,}+(?=\n))++\s*+[A-Za-z0-9+/=]*+(?=[)\"'>])"
    r"|(?<=;base64,)[A-Za-z0-9+/=%_-]{32,}+"
    r"|%3[Cc][^\s\"<>)]{32,}+)"  # percent-encoded SVG
)


def extract_searchable_text(path: str, text: str, generated_body_line: int | None) -> str:
    """Return the text of a note or canvas with LF line endings, without generated content or data URI payloads.

    `generated_body_line` is the line on which the body of a generated file starts, and None for other files.
    """
    if not is_note(path):
        return strip_data_payloads(_extract_canvas_text(text, is_generated=generated_body_line is not None))
    text = normalize_newlines(text).removeprefix("\ufeff")
    if generated_body_line is not None:
        text = extract_user_text(text, generated_body_line)
    return strip_data_payloads(text)


def strip_data_payloads(text: str) -> str:
    """Replace the encoded payload of each `data:` URI with an ellipsis. Line numbers are preserved."""
    if "data:" not in text:
        return text
    return re.sub(_DATA_URI, lambda match: match[1] + "..." + "\n" * match[0].count("\n"), text)


def _extract_canvas_text(text: str, *, is_generated: bool) -> str:
    from vault.markdown.canvas import Canvas

    try:
        canvas = Canvas.parse_json(text)
        if is_generated:
            canvas = canvas.exclude_generated()
        return canvas.render_markdown()
    except ValueError:
        return ""
