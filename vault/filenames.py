"""Validation and generation of file names that are valid in links and on every operating system."""

import re
from collections.abc import Callable

from vault.paths import normalize_nfc

MAX_NAME_BYTES = 255
_MAX_STEM_BYTES = 150  # leaves room for a suffix, and for parent directories within Windows' 260 characters
_LINK_SYNTAX = re.compile(r"[#|^:]|%%|\[\[|\]\]")
_NOT_PORTABLE = re.compile(r'[\\*?"<>|:\x00-\x1f\x7f\ud800-\udfff]|[. ]$')
_WINDOWS_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)", re.I)
_UNSAFE = re.compile(r'[#|^:\\/*?"<>\x00-\x1f\x7f-\x9f\ud800-\udfff`$\u202a-\u202e\u2066-\u2069]|%%+')


def get_link_error(name: str) -> str:
    """Return why a file or folder named `name` cannot be a link target, or "" if it can."""
    match = _LINK_SYNTAX.search(name)
    return f"'{match[0]}' in a name breaks links" if match else ""


def get_portability_error(name: str) -> str:
    """Return why `name` is invalid on some operating system, or "" if it is portable."""
    if match := _NOT_PORTABLE.search(name):
        return f"Windows does not allow {match[0]!r} at that position"
    if _WINDOWS_DEVICE_NAME.match(name):
        return "Windows reserves this name"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"the name is over {MAX_NAME_BYTES} bytes"
    return ""


def sanitize_stem(title: str) -> str:
    """Convert `title` to a non-empty file stem that is portable and valid in a link."""
    stem = re.sub(r"\s*(?:[:|] |\|)", " - ", normalize_nfc(title))
    stem = stem.replace("[", "(").replace("]", ")")
    stem = " ".join(_UNSAFE.sub(" ", stem).split())
    stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    stem = stem.strip(". -") or "Untitled"
    return f"_{stem}" if _WINDOWS_DEVICE_NAME.match(stem) else stem


def make_unique_stem(stem: str, is_taken: Callable[[str], bool], qualifier: str = "") -> str:
    """Return the first unused name of `stem`, `stem (qualifier)`, `stem 2`, `stem 3` and so on."""
    if not is_taken(stem):
        return stem
    if qualifier and not is_taken(f"{stem} ({qualifier})"):
        return f"{stem} ({qualifier})"
    number = 2
    while is_taken(f"{stem} {number}"):
        number += 1
    return f"{stem} {number}"
