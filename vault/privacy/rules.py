"""Matching of paths and note types against never-share rules. `vault.privacy.coverage` applies them to a vault."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from vault.errors import InputError
from vault.paths import normalize_nfc

PRIVATE_LINK_PLACEHOLDER = "(private link)"

# The suffixes that sync tools add to the name of a conflict copy, before the extension.
_CONFLICT_SUFFIX = (
    r"(?i)(?:\.sync-conflict-\d{8}-\d{6}(?:-\w+)?"  # Syncthing
    r"|[ _]conflict-[\d-]+"  # ownCloud
    # Dropbox, Nextcloud, Obsidian Sync and Pumice. Dropbox translates the words, but keeps the date.
    r"| ?\((?:[^()]|\([^()]*\))*?(?:[ck]onfli|\d{4}-\d\d-\d\d)(?:[^()]|\([^()]*\))*\)"
    r"|(?P<number> ?\(\d{1,3}\)| \d{1,2})"  # Google Drive, iCloud
    # OneDrive appends the host name, which is recognized by its default forms or by its upper case.
    r"|-(?:(?:desktop|laptop)-\w+|(?:[\w'\u2019]+[ -])?(?:macbook|imac|mac[ -](?:mini|studio|pro))[\w ()-]*"
    r"|(?-i:[A-Z][A-Z\d-]{2,14}))(?:-\d+)?"
    r")$"
)
_INLINE_TYPE_FIELD = r"(?im)(?:^[ \t>*+\-\ufeff]*|[\[(])[*_]*type[*_]*[ \t]*::((?:\[\[.*?\]\]|[^\])\r\n])*)"
_TYPE_PROPERTY = r"""(?im)^["']?type["']?[ \t]*:(.*(?:\n(?:[ \t#-].*|\r?$))*)"""


def iter_conflict_originals(path: str, *, include_numbered: bool = True) -> Iterator[str]:
    """Yield each path of which `path` may be a conflict copy, judging by the name of the file or of a folder."""
    *folders, name = path.split("/")
    stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
    parts = [*folders, stem]
    for index, part in enumerate(parts):
        while (match := _find_conflict_suffix(part)) and match.start():
            if match["number"] and not include_numbered:
                break
            part = part[: match.start()]
            yield "/".join((*parts[:index], part, *parts[index + 1 :])) + dot + extension


@lru_cache(maxsize=1024)  # folder names recur
def _find_conflict_suffix(name: str) -> re.Match[str] | None:
    return re.search(_CONFLICT_SUFFIX, name)


def parse_property_types(properties: Mapping[str, Any]) -> set[str]:
    """Return the type names in `properties`, from every case variant of the key and every nested list item."""
    names: set[str] = set()
    values = [value for key, value in properties.items() if key.lower() == "type"]
    while values:
        value = values.pop()
        if isinstance(value, list):
            values += value
        else:
            names |= _split_type_names(str(value))
    return names


def parse_note_types(text: str) -> set[str]:
    """Return the type names that a note declares in its frontmatter or in Dataview inline fields."""
    from vault.markdown.frontmatter import parse_frontmatter

    frontmatter = parse_frontmatter(text)
    values = re.findall(_INLINE_TYPE_FIELD, text) if "::" in text else []
    # YAML parses an unquoted `#diary` as a comment, so it is absent from the properties.
    for raw_value in re.findall(_TYPE_PROPERTY, text[: frontmatter.body_start]):
        values += re.findall(r"#[\w/-]+", raw_value)
    return parse_property_types(frontmatter.properties).union(*map(_split_type_names, values))


def _split_type_names(value: str) -> set[str]:
    """Return the normalized names in `value`: a name, a wikilink, a tag, or a list of them."""
    parts = [value, *re.split(r"[,;#]|\]\]", value)]
    for tag in re.findall(r"#([\w/-]+)", value):
        parts += tag.split("/")
    return {normalize_type_name(part.strip(" \t\"'*_")) for part in parts} - {""}


class PathPatterns:
    """Vault-relative gitignore patterns that ignore case and Unicode normalization form."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = list(patterns)
        self._matchers = [_compile_pattern(pattern) for pattern in self.patterns]

    def find_match(self, path: str) -> str | None:
        """Return the first pattern that matches `path`."""
        if not self.patterns:
            return None
        folded_path = _fold_case(path)
        for pattern, matches_path in zip(self.patterns, self._matchers, strict=True):
            if matches_path(folded_path):
                return pattern
        return None


class PathRules:
    """The path rules of a vault. They also match conflict copies, and the paths in `renamed_paths`."""

    def __init__(self, patterns: Iterable[str], renamed_paths: Iterable[str] = ()) -> None:
        """Each renamed path is literal, and has the form `/Folder/` or `/Folder/Note.md`."""
        self._patterns = PathPatterns(patterns)
        self._renamed_paths = {_fold_case(path): path for path in renamed_paths}
        self._match_cache: dict[str, str | None] = {}

    def find_match(self, path: str) -> str | None:
        """Return the pattern or renamed path that matches `path`, or the file of which it is a conflict copy."""
        if not self._patterns.patterns:
            return None
        if path not in self._match_cache:
            matches = map(self._find_direct_match, (path, *iter_conflict_originals(path)))
            self._match_cache[path] = next(filter(None, matches), None)
        return self._match_cache[path]

    def _find_direct_match(self, path: str) -> str | None:
        if (pattern := self._patterns.find_match(path)) or not self._renamed_paths:
            return pattern
        key = "/" + _fold_case(path)
        prefixes = (key[: separator.end()] for separator in re.finditer("/|$", key))
        return next(filter(None, map(self._renamed_paths.get, prefixes)), None)


def normalize_type_name(name: str) -> str:
    """Reduce a `type` value to a comparable name. It may be a wikilink to a note for that type."""
    return _fold_case(name.strip().strip("[]").lstrip("#").partition("|")[0].rpartition("/")[2])


def _compile_pattern(pattern: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    glob = re.sub(r"^\./", "/", _fold_case(pattern.strip().replace("\\", "/")))
    if glob.startswith(("#", "!")):
        glob = "\\" + glob  # literal: rules have no comments, and no rule negates another
    literal_brackets = re.sub(r"[\[\]]", r"\\\g<0>", glob)  # a folder may be named "[Work]"
    try:
        return GitIgnoreSpec.from_lines({glob, literal_brackets}).match_file
    except ValueError as error:
        raise InputError(f"'{pattern}' is not a valid path pattern.") from error


def _fold_case(text: str) -> str:
    return text.lower() if text.isascii() else normalize_nfc(normalize_nfc(text).casefold())
