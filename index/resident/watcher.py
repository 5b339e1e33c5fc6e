"""Finding the changed files of a vault with inotify, which queues an event before the write returns. Linux only."""

import errno
import os
import stat
from contextlib import suppress
from itertools import chain
from pathlib import Path

from inotify_simple import INotify, flags

from index.resident.delta import ScanDelta
from index.resident.mounts import is_local_tree, read_mount_table
from vault.paths import decode_os_name, has_text, is_document, normalize_nfc
from vault.root import Vault
from vault.storage.scan import PLACEHOLDER_SUFFIX, Scan, scan_directory, scan_vault

_DIRECTORY_EVENTS = (
    flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.ATTRIB | flags.MOVE_SELF
)
# Each file has its own watch, because its directory gets no event for a write through another hard link.
_FILE_EVENTS = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.DONT_FOLLOW | flags.MASK_ADD

type _Entry = tuple[str, str]  # the vault path of a directory with its trailing slash, and a name on disk


def read_watch_budget() -> int:
    """Return half of the user's limit on watches. The other half is left to other programs."""
    return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 2


class VaultWatcher:
    """Every method raises `OSError` if notifications cannot be relied on. The caller must then close it."""

    def __init__(self) -> None:
        self._watch_budget = read_watch_budget()
        self._inotify = INotify()
        self._prefix_by_watch: dict[int, str] = {}
        self._entries_by_watch: dict[int, list[_Entry]] = {}  # more than one for a hard link
        self._entries: set[_Entry] = set()  # of every extension, without hidden ones
        self._aliased_paths: set[str] = set()  # those that a placeholder or a name that is not NFC maps to
        self._symlinks: set[str] = set()
        self._mount_table = b""
        self._polled_state: object = None

    def close(self) -> None:
        self._inotify.close()

    def scan_and_watch(self, vault: Vault) -> Scan:
        """Scan the whole vault. Each file is watched before its stat call, so no later write is missed."""
        self._inotify.read(timeout=0)
        old_watches = self._prefix_by_watch.keys() | self._entries_by_watch.keys()
        self._prefix_by_watch, self._entries_by_watch = {}, {}
        self._entries, self._aliased_paths = set(), set()
        self._mount_table = read_mount_table()
        # Read before the scan. If the scan finds other symlinks, the state differs and the next call scans again.
        self._polled_state = self._read_polled_state(vault)
        errors: list[OSError] = []

        def watch_directory(prefix: str, directory: str) -> None:
            try:
                if not errors:
                    self._watch_directory(prefix, directory)
            except OSError as error:
                errors.append(error)

        scan = scan_vault(vault, before_listing=watch_directory)
        if errors:
            raise errors[0]
        self._symlinks = set(scan.symlinks)
        for watch in old_watches - self._prefix_by_watch.keys() - self._entries_by_watch.keys():
            self._remove_watch(watch)
        return scan

    def read_delta(self, vault: Vault, previous: Scan) -> ScanDelta | None:
        """Drain the queue and return the changes since `previous`, or None if they need `scan_and_watch`."""
        events = self._drain_events()
        if (
            events is None
            or self._mount_table != read_mount_table()
            or self._polled_state != self._read_polled_state(vault)
        ):
            return None
        entries, subtrees = events
        paths = self._forget_subtrees(subtrees, previous) if subtrees else set()
        has_same_paths = not subtrees
        names_by_prefix: dict[str, set[str]] = {}
        for entry in entries:
            prefix, name = entry
            if prefix.startswith(subtrees):
                continue
            if name.startswith(".") or _get_alias(name):
                return None
            paths.add(path := prefix + decode_os_name(name))
            os_path = vault.locate_file(path)
            self._watch_file(entry, os_path)
            exists = os.path.lexists(os_path)
            has_same_paths &= exists == (entry in self._entries)
            if exists:
                self._entries.add(entry)
                names_by_prefix.setdefault(prefix, set()).add(name)
            else:
                self._entries.discard(entry)
        scan = Scan(signatures={}, skipped={}, symlinks=[], documents={})
        pending = []
        for prefix, names in names_by_prefix.items():
            pending += scan_directory(vault, scan, prefix, names=names)
        while pending and not scan.symlinks:
            prefix = pending.pop()
            self._watch_directory(prefix, vault.locate_file(prefix.removesuffix("/")))
            pending += scan_directory(vault, scan, prefix)
        # Whether a scan lists one of these paths depends on other entries.
        irregular_paths = (*previous.symlinks, *previous.skipped, *self._aliased_paths)
        if (
            scan.symlinks
            or scan.skipped
            or any(path in paths or path.startswith(subtrees) for path in irregular_paths)
        ):
            return None
        return ScanDelta(paths.union(scan.signatures, scan.documents), scan, has_same_paths)

    def _drain_events(self) -> tuple[set[_Entry], tuple[str, ...]] | None:
        """Return the entries that have events, and the prefixes of the directories among them.

        Return None after an overflow, or an event on the root or on a symlinked directory.
        """
        entries: set[_Entry] = set()
        subtrees: set[str] = set()
        for watch, mask, _, name in self._inotify.read(timeout=0):
            if mask & (flags.Q_OVERFLOW | flags.UNMOUNT):
                return None
            prefix = self._prefix_by_watch.get(watch)
            if prefix is None:
                entries.update(self._entries_by_watch.get(watch, ()))
                if mask & flags.IGNORED:
                    self._entries_by_watch.pop(watch, None)
            elif not name:  # the parent of any other directory gets an event too
                if not prefix or prefix.removesuffix("/") in self._symlinks:
                    return None
            elif not name.startswith(".") or name.endswith(PLACEHOLDER_SUFFIX):
                entries.add((prefix, name))
                if mask & flags.ISDIR:
                    subtrees.add(f"{prefix}{decode_os_name(name)}/")
        return entries, tuple(subtrees)

    def _forget_subtrees(self, subtrees: tuple[str, ...], previous: Scan) -> set[str]:
        """Stop watching the directories under the prefixes `subtrees`, and return their files in `previous`."""
        for watch, prefix in list(self._prefix_by_watch.items()):
            if prefix.startswith(subtrees):
                del self._prefix_by_watch[watch]
                self._remove_watch(watch)
        self._entries -= {entry for entry in self._entries if entry[0].startswith(subtrees)}
        return {path for path in chain(previous.signatures, previous.documents) if path.startswith(subtrees)}

    def _remove_watch(self, watch: int) -> None:
        with suppress(OSError):  # the kernel has already removed the watch of a deleted file
            self._inotify.rm_watch(watch)

    def _watch_directory(self, prefix: str, directory: str) -> None:
        is_tree_root = not prefix or os.path.islink(directory.rstrip("/"))
        if is_tree_root and not is_local_tree(self._mount_table, os.path.realpath(directory)):
            raise OSError(errno.ENOTSUP, "not on a local file system", directory)
        try:
            watch = self._add_watch(directory, _DIRECTORY_EVENTS)
            names = os.listdir(directory)
        except FileNotFoundError, NotADirectoryError, PermissionError:
            if is_tree_root:
                raise
            return  # the parent directory gets an event when this changes
        if self._prefix_by_watch.setdefault(watch, prefix) != prefix:
            raise OSError(errno.ENOTSUP, "mounted at two paths in the vault", directory)
        directory = os.path.join(directory, "")
        for name in names:
            if alias := _get_alias(name):
                self._aliased_paths.add(prefix + alias)
            if name[0] != ".":
                self._entries.add(entry := (prefix, name))
                self._watch_file(entry, directory + name)

    def _watch_file(self, entry: _Entry, os_path: str) -> None:
        _, name = entry
        if name.endswith(".md") or has_text(name) or is_document(name):
            try:
                watch = self._add_watch(os_path, _FILE_EVENTS)
            except FileNotFoundError, NotADirectoryError, PermissionError:
                return  # the directory gets an event when this changes
            if entry not in (entries := self._entries_by_watch.setdefault(watch, [])):
                entries.append(entry)

    def _add_watch(self, os_path: str, mask: int) -> int:
        if len(self._prefix_by_watch) + len(self._entries_by_watch) >= self._watch_budget:
            raise OSError(errno.ENOSPC, f"more than {self._watch_budget} watches are needed")
        return int(self._inotify.add_watch(os_path, mask))

    def _read_polled_state(self, vault: Vault) -> dict[str, object]:
        """Return what the root and each symlink resolve to. A rename outside the vault changes it without an event."""
        return {path: _read_target_state(vault.locate_file(path)) for path in ("", *self._symlinks)}


def _read_target_state(os_path: str) -> object:
    try:
        status = os.stat(os_path)
    except OSError as error:
        return error.errno
    if stat.S_ISDIR(status.st_mode):
        return status.st_dev, status.st_ino, os.path.realpath(os_path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _get_alias(name: str) -> str | None:
    """Return the other name under which a scan may list `name`, depending on which siblings exist."""
    if name[0] == "." and name.endswith(PLACEHOLDER_SUFFIX):
        return normalize_nfc(decode_os_name(name[1:].removesuffix(PLACEHOLDER_SUFFIX)))
    if name.isascii():
        return None
    name = decode_os_name(name)
    return nfc_name if (nfc_name := normalize_nfc(name)) != name else None
