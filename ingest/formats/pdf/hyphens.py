"""Decide whether a hyphen at the end of a line belongs to the word, from the rest of the document."""

import re
from collections.abc import Iterable
from functools import cached_property

from ingest.formats.pdf.lines import LINE_END_HYPHEN

_WORD = re.compile(rf"[\w{LINE_END_HYPHEN}]+")
_FIRST_WORD = re.compile(r"\w*")
_MAX_WORD_LENGTH = 40


class HyphenResolver:
    def __init__(self, page_texts: Iterable[str]) -> None:
        self._page_texts = page_texts

    @cached_property
    def _vocabulary(self) -> tuple[set[str], set[tuple[str, str]], set[str]]:
        """The words of the document, the adjacent parts of its compounds, and the first of each of those pairs."""
        tokens = {token for text in self._page_texts for token in text.lower().split()}
        words = set(_WORD.findall(" ".join(tokens)))
        pairs = {
            (_get_last_word(left), _get_first_word(right))
            for token in tokens
            if "-" in token
            for left, right in zip(token.split("-"), token.split("-")[1:], strict=False)
        }
        return words, pairs, {left for left, _ in pairs}

    def resolve_hyphens(self, text: str) -> str:
        """Replace each `LINE_END_HYPHEN` in `text` with a hyphen in a compound, and remove the others."""
        return re.sub(LINE_END_HYPHEN, self._get_replacement, text)

    def _get_replacement(self, marker: re.Match[str]) -> str:
        left = _get_last_word(marker.string[max(0, marker.start() - _MAX_WORD_LENGTH) : marker.start()])
        right = _get_first_word(marker.string[marker.end() : marker.end() + _MAX_WORD_LENGTH])
        words, pairs, prefixes = self._vocabulary
        if (left.lower(), right.lower()) in pairs:
            return "-"
        if (left + right).lower() in words:
            return ""
        is_compound = (
            left[-1:].isdigit()
            or right[:1].isdigit()
            or left[-1:].isupper() != right[:1].isupper()
            or (len(left) > 3 and left.lower() in prefixes and right.lower() in words)
        )
        return "-" if is_compound else ""


def _get_last_word(text: str) -> str:
    return _get_first_word(text[::-1])[::-1]


def _get_first_word(text: str) -> str:
    match = _FIRST_WORD.match(text)
    return match[0] if match else ""
