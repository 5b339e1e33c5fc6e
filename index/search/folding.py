"""Folding of whole notes. Most have only a few non-ASCII characters, and need no Unicode normalization."""

import unicodedata
from functools import lru_cache

from index.engine.analysis import fold_text

_ASCII_BYTES = bytes(range(128))
_MAX_DISTINCT_CHARACTERS = 32  # each replacement is a pass over the text
# Marks, surrogates and caseless letters such as Hangul jamo can combine with an adjacent character.
_CONTEXT_DEPENDENT_CATEGORIES = frozenset({"Mn", "Mc", "Me", "Lo", "Cs"})


def fold_long_text(text: str) -> str:
    """Return `fold_text(text)`, by replacing individual characters if their context does not matter."""
    if text.isascii():
        return text.lower()
    data = text.encode("utf-8", "surrogatepass").lower()
    characters = set(data.translate(None, _ASCII_BYTES).decode("utf-8", "surrogatepass"))
    if len(characters) > _MAX_DISTINCT_CHARACTERS:
        return fold_text(text)
    result = data.decode("utf-8", "surrogatepass")
    for character in characters:
        folded = _fold_character(character)
        if folded is None:
            return fold_text(text)
        if folded != character:
            result = result.replace(character, folded)
    return result


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str | None:
    """Return the folded `character`, or None if the result can depend on context or on replacement order."""
    folded = fold_text(character)
    categories = map(unicodedata.category, unicodedata.normalize("NFD", folded))
    if _CONTEXT_DEPENDENT_CATEGORIES.isdisjoint(categories) and fold_text(folded) == folded:
        return folded
    return None
