"""Escapes and offsets inside the quoted strings of YAML frontmatter and JSON canvases."""

import json
import re
from collections.abc import Callable

from vault.model import Link, Span

_LINE_FOLD = r"[ \t]*\r?\n\s*"
_ENCODED_CHARACTER = {
    '"': re.compile(rf"\\u[dD][89abAB]..\\u....|\\u....|\\U.{{8}}|\\x..|\\.|{_LINE_FOLD}|.", re.S),
    "'": re.compile(rf"''|{_LINE_FOLD}|.", re.S),
    "": re.compile(rf"{_LINE_FOLD}|.", re.S),
}


def escape_quoted(text: str, quote: str) -> str:
    """Escape `text` for a string delimited by `quote`, which is empty for an unquoted string."""
    if quote == '"':
        return json.dumps(text, ensure_ascii=False)[1:-1]
    return text.replace("'", "''") if quote else text


def build_span_mapper(source: str, span: Span, value: str, quote: str) -> Callable[[Span], Span]:
    """Return a function from spans in a decoded `value` to spans in `source`, which encodes it at `span`."""
    start, end = span
    if (shift := source.find(value.rstrip("\n"), start, end)) >= 0:
        return lambda value_span: (value_span[0] + shift, value_span[1] + shift)
    offsets = [match.start() for match in _ENCODED_CHARACTER[quote].finditer(source, start, end)] + [end]
    last_index = len(offsets) - 1
    return lambda value_span: (
        offsets[min(value_span[0], last_index)],
        offsets[min(value_span[1], last_index)],
    )


def map_link_to_source(link: Link, map_span: Callable[[Span], Span], line: int, quote: str) -> Link:
    """Convert a link found in a decoded string to the offsets and line of the file that contains the string."""
    return link._replace(
        line=line, span=map_span(link.span), target_span=map_span(link.target_span), quote=quote
    )
