"""Reduce Markdown to its words, so that the outputs of different converters are comparable."""

import re
from html import unescape

# Scripts without spaces are split by character.
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u9fff]+")
_MARKUP = re.compile(
    r"!\[(?:\\.|[^\[\]\n])*+\]\([^)\n]*+\)"  # image
    r"|(?<=\])\((?:[^()\s]|\([^()\s]*+\))*+(?: \"[^\"\n]*+\")?\)"  # link destination
    r"|\[\[[^\[\]|\n]*+\|"  # wikilink target
    r"|\[\^[^\[\]\s]++\]|\[![\w-]++\]"  # footnote label, callout type
    r"|</?(?:br|su[bp]|u|mark)>"
    r"|^[> \t]*+(?:\d{1,9}\\?[.)] |```.*)",  # list number, code fence
    re.M,
)


def strip_markup(body: str) -> str:
    """Remove the Markdown syntax of `body` that contains letters or digits."""
    return _MARKUP.sub(" ", unescape(body))
