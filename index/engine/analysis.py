"""Conversion of text to terms. The index stores case- and accent-folded words; stemming is done per query."""

import re
import unicodedata
from functools import cache
from operator import add
from typing import Any

import snowballstemmer

from vault.errors import validate_choice

# Scripts written without spaces are indexed as overlapping character bigrams.
_UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0edf\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u309a\u30a1-\u30fa\u30fc"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff\u0f71-\u0fbc"  # combining marks that `\w` does not match
_SUFFIX = r"(\+\+|#(?!\w))?"  # C++, C#
_ASCII_TOKEN = re.compile(rf"([A-Za-z0-9]+){_SUFFIX}()")  # has the same groups as `_get_token_pattern()`
_IDENTIFIER_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_MAX_IDENTIFIER_PARTS = 8  # a word with more is a hash or a key, not an identifier
_SEPARATORS_TO_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"+#" else ord(" ") for byte in range(256)
)
# Characters that NFKD does not decompose, and punctuation that is typed as its ASCII form.
_REPLACEMENTS = {
    **dict(zip("øØłŁđĐıæÆœŒ", [*"oOlLdDi", "ae", "AE", "oe", "OE"], strict=True)),
    **dict.fromkeys("\u05be\u2010\u2012\u2013\u2014\u2015\u2212", "-"),
    **dict.fromkeys("\u05f3\u2018\u2019", "'"),
    **dict.fromkeys("\u05f4\u201c\u201d", '"'),
}
# Marks that are optional in spelling. The vowel signs of Indic scripts are not.
_OPTIONAL_MARKS = (
    "\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f"  # Latin, Greek and Cyrillic
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\ufb1e"  # Hebrew
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u08ca-\u08ff"  # Arabic
    "\u0711\u0730-\u074a"  # Syriac
)
# Soft hyphen, joiners, bidi controls and variation selectors. U+200B and U+200C are word separators instead.
_INVISIBLE_CHARACTERS = "\u00ad\u061c\u200d-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f\ufeff"

# Matches a chunk whose only index term is the chunk itself.
is_plain_term = re.compile(rb"[a-z]+|[0-9]+").fullmatch


def split_chunks(text: str) -> list[bytes]:
    """Split `text` at ASCII separators, in C. `extract_index_terms` then runs once per distinct chunk."""
    return text.encode("utf-8", "replace").translate(_SEPARATORS_TO_SPACES).split()


def extract_index_terms(text: str) -> list[str]:
    """Return every term that `text` is indexed under, including duplicates."""
    if text.isascii() and text.isalpha() and (text.islower() or text.istitle() or text.isupper()):
        return [text.lower()]
    terms: list[str] = []
    for word, suffix, unspaced in _tokenize_text(text):
        if unspaced:
            terms += map(add, unspaced, unspaced[1:], strict=False)
            terms.append(unspaced[-1])  # so that every character is the prefix of a term
            continue
        terms.append(word.casefold())
        if suffix:
            terms.append(terms[-1] + suffix)
        if len(parts := split_identifier(word)) > 1:
            terms += parts
            terms += ("".join(parts[start:]) for start in range(1, len(parts) - 1))
    return terms


def extract_query_terms(text: str) -> list[str]:
    """Return the whole words and character bigrams of `text`, in order."""
    terms: list[str] = []
    for word, suffix, unspaced in _tokenize_text(text):
        if len(unspaced) > 1:
            terms += map(add, unspaced, unspaced[1:], strict=False)
        else:
            terms.append(unspaced or word.casefold() + suffix)
    return terms


def split_identifier(word: str) -> list[str]:
    """Return the lower-cased parts of an ASCII identifier such as `getUser2`."""
    parts = _IDENTIFIER_PART.findall(word) if word.isascii() else []
    return [part.lower() for part in parts] if len(parts) <= _MAX_IDENTIFIER_PARTS else []


def fold_text(text: str) -> str:
    """Fold the case and strip the accents of `text`."""
    return text.lower() if text.isascii() else strip_accents(text).casefold()


def strip_accents(text: str) -> str:
    if text.isascii():
        return text
    # The trade mark sign would decompose to letters and join the preceding word.
    decomposed = unicodedata.normalize("NFKD", text.replace("™", "®"))
    stripped = _get_accent_pattern().sub(lambda match: _REPLACEMENTS.get(match[0], ""), decomposed)
    return unicodedata.normalize("NFC", stripped)


def normalize_name(text: str) -> str:
    """Fold `text` and collapse whitespace, for comparing names, aliases and property keys."""
    return " ".join(fold_text(text).split())


def is_unspaced(character: str) -> bool:
    """Return True if `character` belongs to a script that is written without spaces."""
    return (
        character >= "\u0e01"
        and _get_token_pattern().match(character + " ") is not None
        and not is_letter(character)
    )


def is_letter(character: str) -> bool:
    """Return True if `character` continues a word. Digits do; characters of unspaced scripts do not."""
    if character < "\u0900":
        return character.isalnum()
    match = _get_token_pattern().match(character)
    return bool(match and match[1])


@cache
def get_stemmer(language: str) -> Any:
    """Return the Snowball stemmer for `language`, or None for "none". Raise `InputError` for an unknown one."""
    if validate_choice(language, ["none", *snowballstemmer.algorithms()], "language") == "none":
        return None
    stemmer = snowballstemmer.stemmer(language)
    stemmer.maxCacheSize = 0  # each word is stemmed once, so a cache is only overhead
    return stemmer


def get_stems(words: list[str], language: str) -> list[str]:
    stemmer = get_stemmer(language)
    return list(map(strip_accents, stemmer.stemWords(words))) if stemmer else words


def find_accented_words(text: str) -> list[str]:
    """Return the lower-cased words that folding would change further. Stemmers need their accents."""
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", text).lower())
    return [word for word in words if not word.isascii() and word[0] < "\u0600" and fold_text(word) != word]


def _tokenize_text(text: str) -> list[tuple[str, str, str]]:
    """Return (word, suffix, unspaced) for each token. Exactly one of `word` and `unspaced` is non-empty."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return _get_token_pattern().findall(strip_accents(text))


@cache
def _get_token_pattern() -> re.Pattern[str]:
    """Compile on first use: the wide character classes take milliseconds, and ASCII queries do not need them."""
    return re.compile(rf"((?:[^\W_{_UNSPACED}]++|[{_VOWEL_SIGNS}])++){_SUFFIX}|([{_UNSPACED}]+)")


@cache
def _get_accent_pattern() -> re.Pattern[str]:
    return re.compile(f"[{_OPTIONAL_MARKS}{_INVISIBLE_CHARACTERS}{''.join(_REPLACEMENTS)}]")
