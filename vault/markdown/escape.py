"""Escaping untrusted text, so that Markdown renders it literally."""

import re
from urllib.parse import quote

_MARKDOWN_SYNTAX = re.compile(
    r"\\(?=[!-/:-@\[-`{-~]|$)|[*`\[$]|<(?=\S)|(?<![^\W_])_|_(?![^\W_])|(?<![^\W_])#(?=[^\s\d]|\d+[^\s\d.,;:!?)])|%(?=%)|(?<=%)%|=(?==)|~(?=~)"
    r"|&(?=#?\w+;)|(?<= )\^(?=[\w-]+$)|^(?:[#>]|[-+](?= |$)|-(?=--))|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )",
    re.M,
)
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# ECMA-48 control sequences, operating system commands such as hyperlinks, and short escape sequences.
_TERMINAL_SEQUENCE = re.compile(
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-B]|[78=>M])"
)
_SEPARATOR_CONTROL = re.compile("[\x0b\x0c\x1c-\x1f\x85]")
_SCRIPT_FENCE = re.compile(
    r"((?:```|~~~)[ \t]*)(?:dataviewjs|datacore|templater|js-engine|meta-bind|run-|button)\S*", re.I
)
WORD_JOINER = "\u2060"  # invisible; it splits a marker where a backslash would be rendered


def strip_control_characters(text: str) -> str:
    """Convert line endings to LF, and remove surrogates and control characters other than tab and LF.

    A terminal escape sequence is removed whole. A control character that separates words becomes a space.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not _CONTROL_CHARACTER.search(text):
        return text
    return _CONTROL_CHARACTER.sub("", _SEPARATOR_CONTROL.sub(" ", _TERMINAL_SEQUENCE.sub("", text)))


def disable_scripts(text: str) -> str:
    """Disable the syntax that plugins execute: Templater's `<% %>`, even in code, and script fences and spans."""
    text = _SCRIPT_FENCE.sub(r"\1text", text.replace("<%", f"<{WORD_JOINER}%"))
    return re.sub(r"(` *)(?=\$=)", rf"\1{WORD_JOINER}", text)


def escape_text(text: str) -> str:
    """Escape plain text, so that Obsidian renders it literally."""
    return _MARKDOWN_SYNTAX.sub(
        lambda match: "&lt;" if match[0] == "<" else "\\" + match[0], strip_control_characters(text)
    )


def escape_line(text: str) -> str:
    return escape_text(" ".join(text.split()))


def format_code_block(code: str, language: str = "") -> str:
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest_run + 1)
    info_string = re.sub(r"[^A-Za-z0-9+#-]", "", language)
    return f"{fence}{info_string}\n{code.rstrip()}\n{fence}"


def encode_link_path(target: str) -> str:
    """Percent-encode a vault path for use as the destination of a Markdown link."""
    return re.sub(r"[\s%()<>#&\\]", lambda match: quote(match[0], safe=""), target)


def encode_link_url(url: str) -> str:
    """Percent-encode the characters of `url` that Markdown would interpret. Existing escapes are kept."""
    return re.sub(r'[\s()<>\\`$|\[\]"]|%(?=%)', lambda match: quote(match[0], safe=""), url)
