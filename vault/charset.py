"""Decoding of bytes to text, with the algorithm of web browsers."""

import re
from typing import NamedTuple

from w3lib.encoding import (
    html_body_declared_encoding,
    html_to_unicode,
    http_content_type_encoding,
    read_bom,
    resolve_encoding,
    to_unicode,
)

from vault.errors import InputError

UTF8_CONTENT_TYPE = "text/plain; charset=utf-8"
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a]")
_BINARY_SAMPLE_LENGTH = 100_000
_MAX_CONTROL_RATIO = 0.02


class DecodedText(NamedTuple):
    text: str
    guessed_encoding: str = ""  # empty if the encoding was declared or the bytes are valid UTF-8


def decode_bytes(data: bytes, content_type: str = "", encoding: str = "") -> DecodedText:
    """Decode `data` and strip a BOM. Raise InputError if it is binary.

    The precedence is `encoding`, a BOM, the charset in `content_type`, an HTML or XML declaration, UTF-8, a guess.
    """
    if encoding:
        return DecodedText(to_unicode(data, encoding).removeprefix("\ufeff"))
    if not http_content_type_encoding(content_type) and _has_quoted_declaration(data):
        content_type = UTF8_CONTENT_TYPE
    encoding, text = html_to_unicode(content_type, data)
    if _is_binary(text[:_BINARY_SAMPLE_LENGTH]):
        raise InputError("it holds binary data, or text in an encoding that `ingest --encoding` must name")
    is_known = (
        encoding == "utf-8"
        or read_bom(data)[0]
        or http_content_type_encoding(content_type)
        or html_body_declared_encoding(data)
    )
    return DecodedText(text, "" if is_known or text.isascii() else encoding)


def _has_quoted_declaration(data: bytes) -> bool:
    """Return whether `data` is UTF-8 text that only quotes a `<meta charset>` tag, as Markdown about HTML does."""
    if data.lstrip().startswith(b"<") or not html_body_declared_encoding(data):
        return False
    return "\ufffd" not in to_unicode(data, "utf-8")


def _is_binary(text: str) -> bool:
    """Return whether `text` has a NUL and many control characters. Database exports have an occasional NUL."""
    return "\0" in text and len(_CONTROL_CHARACTER.findall(text)) > _MAX_CONTROL_RATIO * len(text)


def decode_text(data: bytes, content_type: str = "", encoding: str = "") -> str:
    """Return the text of `decode_bytes`, for a caller that does not report a guessed encoding."""
    return decode_bytes(data, content_type, encoding).text


def validate_encoding(encoding: str) -> None:
    """Raise InputError unless `encoding` is a WHATWG label or the name of a Python text codec."""
    try:
        b"a".decode(resolve_encoding(encoding) or encoding, "replace")
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"Unknown encoding {encoding!r}. Examples: utf-8, windows-1252, shift_jis."
        ) from error
