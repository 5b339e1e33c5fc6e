"""The record of covered files and folders from the previous scan, with which a rename is detected."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from vault.errors import OperationError
from vault.paths import SHARED_FOLDER, get_ancestor_folders, has_text, is_hidden, is_under
from vault.privacy.coverage.renames import (
    Fingerprint,
    compute_fingerprint,
    infer_renamed_folder,
    match_renamed_files,
)
from vault.privacy.coverage.store import (
    TRACKING_FILE,
    RuleSet,
    load_replicated_json,
    load_self_sync_state,
    save_replicated_json,
)
from vault.privacy.rules import PathRules
from vault.root import MAX_NOTE_BYTES, Vault
from vault.storage.file_identity import get_file_identity
from vault.storage.scan import UNTRUSTED_SIGNATURE, is_racy

_ATTACHMENT_PREFIX_BYTES = 1_000_000
_PROBE_NAME = "\x01.md"  # a rule that matches this name in a folder covers every new note there


class CoverageTracker:
    def __init__(self, vault: Vault, signatures: Mapping[str, int]) -> None:
        self._vault = vault
        self._signatures = signatures
        self._stored = load_replicated_json(vault, TRACKING_FILE)
        data = self._stored or _recover_tracking(vault)
        self._previous_signatures: dict[str, int] = data["signatures"]
        self._files = {path: Fingerprint(*fields) for path, fields in data["files"].items()}
        self._folder_identities: dict[str, str] = data["folders"]
        self._renamed_sources: set[str] = set()
        # For each attachment that only covered notes used: the kind and text of the rule.
        self.attachment_rules: dict[str, list[str]] = dict(data["attachments"])

    def follow_renames(self, rules: RuleSet, path_rules: PathRules) -> dict[str, str]:
        """Return `rules.renamed`, updated with the renames since the previous scan."""
        old_paths = self._match_files(path_rules)
        self._renamed_sources = set(old_paths.values())
        old_folders = self._match_folders(path_rules, old_paths)
        renamed = dict(rules.renamed)
        previous_matches = set()
        renames = [(f"/{new}/", f"{old}/{_PROBE_NAME}") for new, old in sorted(old_folders.items())]
        renames += [(f"/{new}", old) for new, old in old_paths.items()]
        renamed_folders: tuple[str, ...] = ()
        for new_path, old_path in renames:
            if not (match := path_rules.find_match(old_path)):
                if old_path in self.attachment_rules:
                    self.attachment_rules[new_path[1:]] = self.attachment_rules[old_path]
            elif not new_path.startswith(renamed_folders):
                previous_matches.add(match)
                renamed[new_path] = match if match in rules.paths else rules.renamed[match]
                if new_path.endswith("/"):
                    renamed_folders += (new_path,)
        for match in previous_matches & rules.renamed.keys():  # renamed a second time
            if not os.path.lexists(self._vault.locate_file(match.strip("/"))):
                del renamed[match]
        return renamed

    def save_tracking(self, rules: RuleSet, path_rules: PathRules) -> None:
        """Store the fingerprints of the covered files. That of a missing file is kept, since it may return."""
        signatures, files = dict(self._signatures), {}
        for path in self._signatures.keys() | self._files.keys():
            if not path_rules.find_match(path) and path not in self.attachment_rules:
                continue
            if path not in signatures:
                if path not in self._renamed_sources:
                    files[path] = self._files[path]._replace(shingles=[])
            elif path in self._files and not self._has_changed(path):
                files[path] = self._files[path]
            else:
                if is_racy(self._vault, path):
                    signatures[path] = UNTRUSTED_SIGNATURE
                files[path] = self._read_fingerprint(path).sample_shingles()
        # A scan lists no empty folder, so the rules are also tried as folder names.
        named_folders = {rule.strip("/") for rule in (*rules.paths, *rules.renamed)}
        folders = {
            folder: get_file_identity(self._vault.locate_file(folder))
            for folder in get_ancestor_folders(files) | named_folders
            if not is_hidden(folder)
            and path_rules.find_match(f"{folder}/{_PROBE_NAME}")
            and os.path.isdir(self._vault.locate_file(folder))
        }
        data = {
            "signatures": signatures,
            "files": {path: list(fingerprint) for path, fingerprint in files.items()},
            "folders": folders,
            "attachments": {path: rule for path, rule in self.attachment_rules.items() if path in files},
        }
        if any(self._stored.get(key) != value for key, value in data.items()):
            with suppress(OSError, OperationError):
                save_replicated_json(self._vault, TRACKING_FILE, data)

    def matches_missing_file(self, path: str) -> bool:
        """Return True if the file now at `path` may be a tracked file that was missing in this scan."""
        if not self._missing_files:
            return False
        candidates = {path: self._read_fingerprint(path)}
        return bool(match_renamed_files(self._missing_files, candidates, self._missing_files.keys(), set()))

    @cached_property
    def _missing_files(self) -> dict[str, Fingerprint]:
        return {
            path: fingerprint for path, fingerprint in self._files.items() if path not in self._signatures
        }

    def _match_files(self, path_rules: PathRules) -> dict[str, str]:
        sources = {
            path: fingerprint
            for path, fingerprint in self._files.items()
            if (path_rules.find_match(path) or path in self.attachment_rules) and self._is_replaced(path)
        }
        if not sources:
            return {}
        candidates = {
            path: self._read_fingerprint(path)
            for path in self._signatures
            if self._has_changed(path)
            and not path_rules.find_match(path)
            and not is_under(path, SHARED_FOLDER)
        }
        new_paths = candidates.keys() - self._previous_signatures.keys()
        recent_sources = sources.keys() & self._previous_signatures.keys()
        return match_renamed_files(sources, candidates, recent_sources, new_paths)

    def _match_folders(self, path_rules: PathRules, old_paths: Mapping[str, str]) -> dict[str, str]:
        """Return the old path of each covered folder that was renamed out of the rules, by its new path."""
        sources = {
            folder: identity
            for folder, identity in self._folder_identities.items()
            if path_rules.find_match(f"{folder}/{_PROBE_NAME}")
            and not (identity and identity == get_file_identity(self._vault.locate_file(folder)))
        }
        if not sources:
            return {}
        folders = {
            folder
            for folder in get_ancestor_folders(self._signatures)
            if not path_rules.find_match(f"{folder}/{_PROBE_NAME}")
        }
        folder_by_identity = {
            get_file_identity(self._vault.locate_file(folder)): folder for folder in folders
        }
        folder_by_identity.pop("", None)
        new_folders = folders - get_ancestor_folders(self._previous_signatures)
        return {
            target: folder
            for folder, identity in sources.items()
            if (
                target := folder_by_identity.get(identity)
                or infer_renamed_folder(folder, old_paths, new_folders)
            )
        }

    def _has_changed(self, path: str) -> bool:
        return self._previous_signatures.get(path) != self._signatures[path]

    def _is_replaced(self, path: str) -> bool:
        """Return True if the tracked file is missing from `path`, or another file may be there now."""
        if path not in self._signatures:
            return True
        if not self._has_changed(path):
            return False
        tracked, current = self._files[path], self._read_fingerprint(path)
        return not (tracked.identity and tracked.identity == current.identity) and (
            tracked.digest != current.digest
        )

    def _read_fingerprint(self, path: str) -> Fingerprint:
        os_path, data = self._vault.locate_file(path), b""
        with suppress(OSError), open(os_path, "rb") as stream:
            data = stream.read(MAX_NOTE_BYTES if has_text(path) else _ATTACHMENT_PREFIX_BYTES)
        return compute_fingerprint(path, data, get_file_identity(os_path))


def _recover_tracking(vault: Vault) -> dict[str, Any]:
    """Build the initial record from the last `self` sync, which lists the paths that it withheld."""
    state = load_self_sync_state(vault)
    withheld_paths: Collection[str] = state.get("one_sided", ())
    return {
        "signatures": dict.fromkeys((*state.get("base", ()), *withheld_paths), UNTRUSTED_SIGNATURE),
        "files": dict.fromkeys(withheld_paths, ()),
        "folders": dict.fromkeys(get_ancestor_folders(withheld_paths), ""),
        "attachments": {},
    }
