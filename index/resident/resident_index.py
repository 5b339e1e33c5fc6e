"""The snapshot of one vault in a long-lived process."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from index.engine import schema
from index.engine.segment import collect_signatures
from index.engine.update import build_memory_segments
from index.refresh import IndexChanges, compare_snapshots, refresh_by_scan
from index.resident.delta import ScanDelta
from index.snapshot import Snapshot
from vault.paths import has_text
from vault.progress import Progress, ignore_progress
from vault.root import UnreadableError, Vault
from vault.storage.scan import UNTRUSTED_SIGNATURE, Scan

if TYPE_CHECKING:
    from index.resident.watcher import VaultWatcher

# Edits are indexed in memory, one segment for each refresh. Above either limit they are merged and committed.
MAX_MEMORY_SEGMENTS = 24
MAX_MEMORY_BATCH = 100  # files


class ResidentIndex:
    """Keeps the snapshot of one vault, with its caches, between requests. Not thread-safe.

    It scans the vault only if notifications are unavailable or incomplete. Commits by other processes do not affect
    it, since a mapped segment stays valid. Assign it to `index.refresh.resident_indexes[vault.root]` to serve every
    reader in the process.
    """

    def __init__(self) -> None:
        self._snapshot: Snapshot | None = None
        self._watcher: VaultWatcher | None = None
        self._can_watch = sys.platform == "linux"
        self._memory_segment_count = 0

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None

    def refresh_snapshot(
        self, vault: Vault, progress: Progress = ignore_progress
    ) -> tuple[Snapshot, IndexChanges]:
        """Return a snapshot with every write that has returned. `vault` must have the current settings."""
        previous = self._snapshot if self._snapshot and self._snapshot.has_settings(vault) else None
        self._snapshot = None  # after an exception the drained events are lost, so the next call must scan
        if previous and (delta := self._read_delta(vault, previous)):
            snapshot, changes = self._apply_delta(vault, progress, previous, delta)
        else:
            snapshot, changes = self._commit_scan(vault, progress, previous, self._scan_and_watch(vault))
        self._snapshot = snapshot
        return snapshot, changes

    def close(self) -> None:
        """Release the snapshot and the watches. The next refresh scans the vault."""
        self._snapshot = None
        self._close_watcher()

    def _close_watcher(self) -> None:
        if self._watcher:
            self._watcher.close()
            self._watcher = None

    def _scan_and_watch(self, vault: Vault) -> Scan | None:
        """Return None if the vault cannot be watched. It is then not tried again."""
        if self._can_watch:
            from index.resident.watcher import VaultWatcher

            try:
                self._watcher = self._watcher or VaultWatcher()
                return self._watcher.scan_and_watch(vault)
            except OSError:
                self._close_watcher()
                self._can_watch = False
        return None

    def _read_delta(self, vault: Vault, previous: Snapshot) -> ScanDelta | None:
        if self._watcher and not _has_unreported_change(vault, previous):
            with suppress(OSError):
                return self._watcher.read_delta(vault, previous.scan)
        return None

    def _apply_delta(
        self, vault: Vault, progress: Progress, previous: Snapshot, delta: ScanDelta
    ) -> tuple[Snapshot, IndexChanges]:
        if not delta.paths:
            return previous, IndexChanges([], [], [])
        stale_paths = sorted(delta.scan.signatures)
        if len(stale_paths) > MAX_MEMORY_BATCH or self._memory_segment_count >= MAX_MEMORY_SEGMENTS:
            return self._commit_scan(vault, progress, previous=None, scan=None)
        scan = delta.apply_to_scan(previous.scan)
        segments = build_memory_segments(vault, stale_paths, signatures=delta.scan.signatures)
        self._memory_segment_count += len(segments)
        scan.signatures.update(collect_signatures(segments))
        previous.fill_caches()
        snapshot = previous.replace_documents(delta.paths, segments, vault, scan)
        removed_paths = [path for path in delta.paths.difference(stale_paths) if path in previous.signatures]
        changes = compare_snapshots(previous, snapshot, stale_paths, removed_paths)
        has_same_paths = delta.has_same_paths and not changes.added and not removed_paths
        if has_same_paths and all(map(has_text, stale_paths)) and not delta.scan.documents:
            snapshot.mark_as_edit(previous, stale_paths)
        return snapshot, changes

    def _commit_scan(
        self, vault: Vault, progress: Progress, previous: Snapshot | None, scan: Scan | None
    ) -> tuple[Snapshot, IndexChanges]:
        snapshot, changes = refresh_by_scan(vault, progress, previous=previous, scan=scan)
        if snapshot is not previous:
            self._memory_segment_count = 0
        return snapshot, changes


def _has_unreported_change(vault: Vault, snapshot: Snapshot) -> bool:
    """Return True if a file may differ from its document although it has no event and the same stat signature."""
    signatures = snapshot.signatures
    if any(signatures.get(path) == UNTRUSTED_SIGNATURE for path in snapshot.scan.symlinks):
        return True
    for doc in snapshot.get_flagged(schema.SKIPPED):
        if (
            signatures[path := snapshot.paths[doc]] == UNTRUSTED_SIGNATURE
        ):  # an I/O error, which may be transient
            with suppress(UnreadableError):
                vault.read_bytes(path)
                return True
    return False
