"""A plain directory as a remote, such as one that is committed to a project's repo."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from share.blobs import MAX_FILE_BYTES, compute_blob_id
from share.directory_case import iter_case_renames
from share.errors import BlockedError, PushRejectedError
from share.local_config import Destination, DestinationKind
from share.placeholders import PLACEHOLDER_BLOB, format_placeholder_error
from share.remote_tree import (
    CONTROL_DIRECTORY,
    GIT_ATTRIBUTES_PATH,
    MARKER_PATH,
    RemoteEntry,
    RemoteTree,
    build_remote_tree,
)
from share.remotes.protocol import RemoteChange
from vault.errors import OperationError
from vault.paths import OS_METADATA_FILES, encode_os_name, get_path_key, normalize_nfc
from vault.storage.atomic_write import (
    ConflictError,
    is_symlink_free,
    move_path,
    read_if_exists,
    remove_file,
    write_file,
    write_files,
    write_private,
)
from vault.storage.file_status import path_exists
from vault.storage.walk import walk_files

_GIT_ATTRIBUTES = b"* -text\n"  # otherwise a checkout on Windows converts the line endings of every file
_TEMPORARY_NAME = re.compile(r"\.pumice-[0-9a-f]{12}\.tmp")
_PLACEHOLDER_PATH = re.compile(r"(?P<directory>.*/)?\.(?P<name>[^/]+)\.icloud")
_IGNORED_NAMES = (GIT_ATTRIBUTES_PATH, *OS_METADATA_FILES)


class DirectoryRemote:
    """Implements `Remote`. The tip is a hash of the paths, sizes and timestamps of all files."""

    def __init__(self, destination: Destination, state_directory: Path) -> None:
        self._destination = destination
        self._root = Path(destination.remote)
        self._is_two_way = destination.kind is DestinationKind.TWO_WAY
        self._merge_base_directory = state_directory / "bases"
        self._paths_by_blob: dict[str, str] = {}
        self._files_by_path: dict[str, Path] = {}  # paths are NFC, but a name from macOS can be NFD on disk
        self._placeholders: set[str] = set()  # the paths of the files that a cloud service has evicted
        self._temporary_files: list[Path] = []
        self._prepared_changes: list[RemoteChange] = []

    def fetch_tip(self, last_tip: str) -> str:
        if not self._root.parent.is_dir() or self._root.is_symlink():
            raise OperationError(f"{self._root} does not exist, or is a symbolic link. Is its drive mounted?")
        tip = self._compute_tip()
        for path in self._placeholders:
            if path == MARKER_PATH or path.endswith((CONTROL_DIRECTORY, f"{CONTROL_DIRECTORY}/gone")):
                raise OperationError(format_placeholder_error(path))
        if last_tip and self._is_two_way and not path_exists(self._root / MARKER_PATH):
            raise BlockedError(
                "the directory has been emptied. If that was intended, run "
                f"`pumice sync init {self._destination.name} FOLDER --reset`."
            )
        # A killed push leaves temporary files. They would be committed, and nothing could retract them.
        for file in self._temporary_files:
            if file.is_relative_to(self._root / self._destination.member):
                file.unlink(missing_ok=True)
        return tip

    def is_ancestor(self, commit: str, tip: str) -> bool:
        return False  # there is no history; the planners recognize pushed files by their blob IDs

    def read_tree(self, tip: str) -> RemoteTree:
        entries = []
        for path, status in self._scan_files():
            if path in self._placeholders:
                entries.append(RemoteEntry(path, PLACEHOLDER_BLOB, size=0, is_regular=True))
                continue
            is_regular = stat.S_ISREG(status.st_mode)
            blob = ""
            if is_regular and status.st_size <= MAX_FILE_BYTES:
                blob = compute_blob_id(self._locate_file(path).read_bytes())
            self._paths_by_blob[blob] = path
            entries.append(RemoteEntry(path, blob, status.st_size, is_regular))
        return build_remote_tree(entries)

    def read_blobs(self, blobs: Iterable[str]) -> dict[str, bytes]:
        contents = {}
        for blob in blobs:
            path = self._paths_by_blob.get(blob)
            data = read_if_exists(self._locate_file(path) if path else self._merge_base_directory / blob)
            if data is not None and compute_blob_id(data) == blob:
                self._save_merge_base(data)
                contents[blob] = data
        return contents

    def prepare_commit(self, tip: str, changes: Iterable[RemoteChange]) -> str:
        self._prepared_changes = list(changes)
        blobs = [(path, data and compute_blob_id(data)) for path, data in self._prepared_changes]
        return _compute_id([tip, *blobs])

    def push_commit(self, tip: str, commit: str) -> str:
        if self._compute_tip() != tip:
            raise PushRejectedError
        # The only placeholders that a plan overwrites are tombstones, which are effective as they are.
        self._prepared_changes = [
            (path, data)
            for path, data in self._prepared_changes
            if data is None or path not in self._placeholders
        ]
        for path, _ in self._prepared_changes:
            if not is_symlink_free(self._root, path):
                raise BlockedError(f"{self._root / path} is behind a symbolic link or a file. Remove that.")
        old_contents = {
            path: read_if_exists(self._locate_file(path))
            for path, _ in self._prepared_changes
            if path in self._files_by_path
        }
        try:
            self._write_changes(old_contents)
        except ConflictError as error:
            raise PushRejectedError from error
        return self._compute_tip()

    def _write_changes(self, old_contents: Mapping[str, bytes | None]) -> None:
        writes = {path: data for path, data in self._prepared_changes if data is not None}
        removals = {
            path: data for path, data in old_contents.items() if path not in writes and data is not None
        }
        # The marker is first, so that the files of a failed push never look like an emptied directory.
        if marker := writes.pop(MARKER_PATH, None):
            write_file(self._root / MARKER_PATH, marker, expected=old_contents.get(MARKER_PATH))
        attributes_names = (GIT_ATTRIBUTES_PATH, f".{GIT_ATTRIBUTES_PATH}.icloud")
        if not any(os.path.lexists(self._root / name) for name in attributes_names):
            write_file(self._root / GIT_ATTRIBUTES_PATH, _GIT_ATTRIBUTES, expected=None)

        # On a case-insensitive file system, a path is available only after its case variant is removed.
        write_keys = set(map(get_path_key, writes))
        for path in list(removals):
            if get_path_key(path) in write_keys:
                remove_file(self._locate_file(path), expected=removals.pop(path), prune_to=self._root)
        for old_path, new_path in iter_case_renames(self._root, writes.keys() - old_contents.keys()):
            move_path(self._root / encode_os_name(old_path), self._root / encode_os_name(new_path))

        # Tombstones are written before any removal, so that a killed retraction never looks like a deletion.
        for data in writes.values():
            self._save_merge_base(data)
        conflicts = write_files(
            [(self._locate_file(path), data, old_contents.get(path)) for path, data in writes.items()]
        )
        if conflicts:
            raise PushRejectedError
        for path, data in removals.items():
            remove_file(self._locate_file(path), expected=data, prune_to=self._root)

    def _compute_tip(self) -> str:
        signatures = [
            (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            for path, status in self._scan_files()
        ]
        return _compute_id(signatures) if signatures else ""

    def _save_merge_base(self, data: bytes) -> None:
        """Keep a copy of a text file for later three-way merges, because a directory has no history."""
        if self._is_two_way and b"\0" not in data:
            write_private(self._merge_base_directory / compute_blob_id(data), data, durable=False)

    def _locate_file(self, path: str) -> Path:
        return self._files_by_path.get(path) or self._root / encode_os_name(path)

    def _scan_files(self) -> list[tuple[str, os.stat_result]]:
        """Return the path and status of each file, sorted, and refresh the attributes that list files.

        A cloud placeholder is listed under the path of its file, unless that file is present too.
        """
        self._files_by_path = {}
        self._placeholders = set()
        self._temporary_files = []
        statuses = {}
        for file in walk_files(self._root, include_hidden=True):
            name = file.entry.name
            path = normalize_nfc(file.path)
            if placeholder := name.endswith(".icloud") and _PLACEHOLDER_PATH.fullmatch(path):
                name = placeholder["name"]
                path = (placeholder["directory"] or "") + name
            if _TEMPORARY_NAME.fullmatch(name):
                self._temporary_files.append(file.os_path)
            elif name not in _IGNORED_NAMES and not name.startswith("._"):
                if placeholder:
                    if os.path.lexists(file.os_path.with_name(file.entry.name[1:].removesuffix(".icloud"))):
                        continue
                    self._placeholders.add(path)
                self._files_by_path[path] = file.os_path
                statuses[path] = file.entry.stat(follow_symlinks=False)
        return sorted(statuses.items())


def _compute_id(value: object) -> str:
    """Return a hash of `value` with the length of a commit ID."""
    return sha256(ascii(value).encode()).hexdigest()[:40]
