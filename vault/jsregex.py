"""User-supplied regular expressions in JavaScript syntax, as in Obsidian, with limits on size and run time."""

import re
from functools import lru_cache

import regex

from vault.errors import InputError

SEARCH_TIMEOUT = 2.0  # seconds per text
MAX_EXPANDED_SIZE = 100_000

Pattern = regex.Pattern[str]
# Group 1 is the minimum count of a counted repeat such as `{3,5}`.
_TOKEN = re.compile(
    r"\[\^?\]|\[(?:\\.|[^\]\\])*\]|\\k<\w+>|\\c[A-Za-z]|\{(?=,)|\\.|\{(\d+)(?:,\d*)?\}|.", re.S
)
# In JavaScript, \w, \d and \b are ASCII-only.
_CLASS_MEMBER_TRANSLATIONS = {r"\w": "A-Za-z0-9_", r"\d": "0-9", "[": r"\["}
_TOKEN_TRANSLATIONS = {
    "[^]": r"[\s\S]",
    "[]": "(?!)",
    **{rf"\{letter}": rf"(?a:\{letter})" for letter in "bB"},
    # Case does not affect these classes, and a case-insensitive scan is several times slower.
    "[0-9]": "(?-i:[0-9])",
    r"\d": "(?-i:[0-9])",
    r"\D": "(?-i:[^0-9])",
    r"\w": "(?-i:[A-Za-z0-9_])",
    r"\W": "(?-i:[^A-Za-z0-9_])",
}


@lru_cache(maxsize=64)
def compile_regex(source: str, match_case: bool) -> Pattern:
    """Compile the JavaScript pattern `source`. Raise `re.error`, with the position of a syntax error."""
    if _compute_expanded_size(source) > MAX_EXPANDED_SIZE:
        raise re.error(f"its counted repeats multiply to more than {MAX_EXPANDED_SIZE:,}")
    flags = regex.MULTILINE if match_case else regex.MULTILINE | regex.IGNORECASE
    try:
        return regex.compile(_TOKEN.sub(_translate_token, source), flags)
    except regex.error as error:
        raise re.error(str(error)) from error
    except (RecursionError, OverflowError, ValueError, KeyError) as error:
        raise re.error("it is nested too deeply or uses an unsupported feature") from error


def find_regex(pattern: Pattern, text: str, start: int = 0) -> tuple[int, int] | None:
    """Return the span of the first match at or after `start`. Raise `InputError` after `SEARCH_TIMEOUT`."""
    try:
        match = pattern.search(text, start, timeout=SEARCH_TIMEOUT)
    except (TimeoutError, MemoryError) as error:
        raise InputError(
            f"The regex was stopped after {SEARCH_TIMEOUT:g} s on one note. Avoid nested repeats like (a+)+."
        ) from error
    return match.span() if match else None


def _translate_token(match: re.Match[str]) -> str:
    """Translate one token of a JavaScript pattern to the syntax of the `regex` package."""
    token = match[0]
    if token in _TOKEN_TRANSLATIONS:
        return _TOKEN_TRANSLATIONS[token]
    if token.startswith("\\c") and len(token) == 3:  # a control character
        return re.escape(chr(ord(token[2]) % 32))
    if token in ("{", r"\A", r"\Z"):  # literals in JavaScript
        return re.escape(token[-1])
    if token.startswith("\\k<"):
        return f"(?P={token[3:-1]})"
    if token.startswith("[") and len(token) > 1:
        return "[" + re.sub(r"\\.|\[", _translate_class_member, token[1:])
    return token


def _translate_class_member(match: re.Match[str]) -> str:
    return _CLASS_MEMBER_TRANSLATIONS.get(match[0], match[0])


def _compute_expanded_size(source: str) -> int:
    """Return the token count of `source` with counted repeats unrolled. Compiling does that with no timeout."""
    group_sizes = [0]  # one per open group, outermost first
    operand_size = 0  # of the token or group that a following repeat applies to
    for match in _TOKEN.finditer(source):
        token, repeat_count = match[0], match[1]
        if token == "(":
            group_sizes.append(0)
        elif repeat_count:
            repeated_size = operand_size * max(1, int(repeat_count[:9]))
            group_sizes[-1] += repeated_size - operand_size
            operand_size = repeated_size
        else:
            closes_group = token == ")" and len(group_sizes) > 1
            operand_size = group_sizes.pop() if closes_group else 1
            group_sizes[-1] += operand_size
    return sum(group_sizes)
