"""Inline formatting of PDF text: the marker characters that carry it, and its rendering as escaped Markdown.

Markers are code points that are removed from the source text, so the source cannot produce formatting.
A style or link marker is a prefix of each word that it applies to.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from vault.markdown.escape import encode_link_url, escape_text

SUPERSCRIPT_START, SUPERSCRIPT_END, SUBSCRIPT_START, SUBSCRIPT_END = "\ufff0", "\ufff1", "\ufff2", "\ufff3"
BOLD, ITALIC = "\ufff4", "\ufff5"
MATH_DELIMITER, MATH_SPACE = "\ufff6", "\ufff7"
FIRST_LINK_MARKER = 0x100000  # plus the index of the URL in the page's list
MAX_LINK_COUNT = 0xFFFE
MARKER = re.compile("[\ufff0-\ufff7\U00100000-\U0010fffd]")
STYLE_PREFIX = re.compile("[\ufff4\ufff5\U00100000-\U0010fffd]*")
_SCRIPT_TAGS = str.maketrans(
    {SUPERSCRIPT_START: "<sup>", SUPERSCRIPT_END: "</sup>", SUBSCRIPT_START: "<sub>", SUBSCRIPT_END: "</sub>"}
)
_STYLED_WORD = re.compile(f"({STYLE_PREFIX.pattern})([^ ]+)")


def strip_markers(text: str) -> str:
    return MARKER.sub("", text)


def strip_emphasis(text: str) -> str:
    return text.replace(BOLD, "").replace(ITALIC, "")


def render_inline(text: str, urls: Sequence[str], *, is_line_start: bool = True) -> str:
    """Render one line of `text` as Markdown. `is_line_start` also escapes block syntax, such as `#` and `1.`."""
    if not MARKER.search(text):
        return _escape_run(text, is_line_start)
    runs: list[str] = []
    for style, words in groupby(_STYLED_WORD.findall(text), key=lambda word: word[0]):
        run = " ".join(word for _, word in words)
        link_marker = strip_emphasis(style)[:1]
        body = (run.rstrip(".,;:") or run) if link_marker else run
        markdown = _escape_run(body, is_line_start and not runs and not style)
        if link_marker:
            url = encode_link_url(urls[ord(link_marker) - FIRST_LINK_MARKER])
            if body.replace(" ", "") == url and escape_text(url) == url:
                markdown = url  # Obsidian renders a bare URL as a link
            else:
                markdown = f"[{markdown.replace(']', '\\]')}]({url})"
        delimiter = "**" * (BOLD in style) + "*" * (ITALIC in style)
        runs.append(f"{delimiter}{markdown}{run[len(body) :]}{delimiter}")
    return " ".join(runs)


def _escape_run(text: str, is_line_start: bool) -> str:
    parts = text.split(MATH_DELIMITER)
    for index, part in enumerate(parts):
        if index % 2:
            parts[index] = f"${part.replace(MATH_SPACE, ' ')}$"
        elif is_line_start and index == 0:
            parts[index] = escape_text(part)
        else:
            # The temporary prefix prevents the escaping of syntax that applies only at the start of a line.
            parts[index] = escape_text(f"x {part}")[2:]
    markdown = "".join(parts)
    return strip_markers(markdown.translate(_SCRIPT_TAGS)) if MARKER.search(markdown) else markdown
