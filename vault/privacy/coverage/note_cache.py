"""What coverage depends on in each note: its private types and its attachment references. Cached by signature."""

import marshal
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from vault.errors import OperationError
from vault.paths import get_extension
from vault.privacy.rules import parse_note_types
from vault.root import UnreadableError, Vault
from vault.storage.atomic_write import write_private
from vault.storage.scan import is_racy

FORMAT = 1  # raise it with any change to the results of the `_extract_*` methods
_CACHE_FILE = "coverage"


class NoteCache:
    def __init__(self, vault: Vault, signatures: Mapping[str, int], extensions: Collection[str]) -> None:
        """`extensions` are those of the attachments in the vault."""
        self._vault = vault
        self._signatures = signatures
        self._extensions = sorted(extensions)
        self._key = (FORMAT, self._extensions)
        self._entries: dict[tuple[str, str], tuple[int, Any]] = {}  # by field name and path
        self._is_modified = False
        with suppress(OSError, ValueError, EOFError, TypeError):
            key, entries = marshal.loads((vault.cache_directory / _CACHE_FILE).read_bytes())
            if key == self._key:
                self._entries = entries

    def get_types(self, path: str) -> list[str]:
        return self._get_field("types", path, self._extract_types)

    def get_mentioned_targets(self, path: str) -> list[str]:
        """Return the attachment targets that `path` names in any syntax, also in code."""
        return self._get_field("mentions", path, self._extract_mentioned_targets)

    def get_used_targets(self, path: str) -> list[str]:
        """Return the attachment targets that `path` names outside code. A generated file uses none."""
        return self._get_field("uses", path, self._extract_used_targets)

    def save_entries(self) -> None:
        if self._is_modified:
            entries = {key: entry for key, entry in self._entries.items() if key[1] in self._signatures}
            with suppress(OSError, OperationError):
                data = marshal.dumps((self._key, entries))
                write_private(self._vault.cache_directory / _CACHE_FILE, data, durable=False)

    def _get_field(self, field: str, path: str, extract: Callable[[str, str], list[str]]) -> list[str]:
        signature, cached_values = self._entries.get((field, path), (None, []))
        if signature == self._signatures[path]:
            return list(cached_values)
        is_cacheable = not is_racy(self._vault, path)
        try:
            values = extract(path, self._vault.read_text(path))
        except UnreadableError:
            return list(cached_values)
        if is_cacheable:
            self._entries[field, path] = self._signatures[path], values
            self._is_modified = True
        return values

    def _extract_types(self, path: str, text: str) -> list[str]:
        return sorted(parse_note_types(text)) if "type" in text.lower() else []

    def _extract_mentioned_targets(self, path: str, text: str, *, include_code: bool = True) -> list[str]:
        lowercase_text = text.lower()
        if not any(f".{extension}" in lowercase_text for extension in self._extensions):
            return []
        from vault.links.references import find_references

        return [
            reference.target
            for reference in find_references(path, text)
            if get_extension(reference.target) in self._extensions and (include_code or not reference.in_code)
        ]

    def _extract_used_targets(self, path: str, text: str) -> list[str]:
        from vault.markdown.frontmatter import parse_frontmatter
        from vault.markdown.generated import is_generated

        targets = self._extract_mentioned_targets(path, text, include_code=False)
        return [] if targets and is_generated(parse_frontmatter(text).properties) else targets
