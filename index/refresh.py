"""The entry point to the index. Every reader gets its snapshot here, so none can see stale data."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from index.engine import schema
from index.engine.segment import collect_signatures
from index.engine.store import IndexStore
from index.snapshot import Snapshot
from vault.paths import has_text
from vault.progress import Progress, ignore_progress
from vault.root import Vault
from vault.storage.scan import Scan, scan_vault


class IndexChanges(NamedTuple):
    """The notes and canvases whose content a refresh added, changed or removed."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class SnapshotSource(Protocol):
    def refresh_snapshot(self, vault: Vault, progress: Progress) -> tuple[Snapshot, IndexChanges]: ...


# By vault root. A long-lived process adds a `ResidentIndex`, which then replaces the scan for all of its readers.
resident_indexes: dict[Path, SnapshotSource] = {}


def load_snapshot(
    vault: Vault, progress: Progress = ignore_progress, previous: Snapshot | None = None
) -> Snapshot:
    """Return an up-to-date snapshot: `previous`, with its caches, if the vault and settings are unchanged."""
    snapshot, _ = refresh_index(vault, progress, previous=previous)
    return snapshot


def refresh_index(
    vault: Vault,
    progress: Progress = ignore_progress,
    *,
    full: bool = False,
    previous: Snapshot | None = None,
) -> tuple[Snapshot, IndexChanges]:
    """Index the files that changed, or with `full` all files."""
    if not full and (resident_index := resident_indexes.get(vault.root)):
        return resident_index.refresh_snapshot(vault, progress)
    return refresh_by_scan(vault, progress, full=full, previous=previous)


def refresh_by_scan(
    vault: Vault,
    progress: Progress,
    *,
    full: bool = False,
    previous: Snapshot | None = None,
    scan: Scan | None = None,
) -> tuple[Snapshot, IndexChanges]:
    """Bring the stored index up to date with `scan`, by default a new scan of the vault."""
    store = IndexStore(vault)
    if previous:
        scan = scan or scan_vault(vault)
        if previous.scan == scan and previous.has_settings(vault):
            return previous, IndexChanges([], [], [])
    segments = [] if full else store.open_segments()
    indexed = collect_signatures(segments)
    scan = scan or scan_vault(vault)  # last, because a child process may still be running it
    before = Snapshot(vault, segments, scan)
    if indexed == scan.signatures and not full:
        return before, IndexChanges([], [], [])
    from index.engine.update import update_segments

    stale_paths = [path for path, signature in scan.signatures.items() if indexed.get(path) != signature]
    segments = update_segments(vault, store, scan.signatures, len(stale_paths), progress, full=full)
    # The index has the untrusted signature for a racy file, so this snapshot will not pass as `previous` above.
    after = Snapshot(vault, segments, scan._replace(signatures=collect_signatures(segments)))
    return after, compare_snapshots(before, after, stale_paths, indexed.keys() - scan.signatures.keys())


def compare_snapshots(
    before: Snapshot, after: Snapshot, indexed_paths: Iterable[str], removed_paths: Iterable[str]
) -> IndexChanges:
    """Classify `indexed_paths`, which `after` has read again, by comparing their checksums."""
    changes = IndexChanges([], [], list(filter(has_text, removed_paths)))
    for path in filter(has_text, indexed_paths):
        if path not in before.doc_by_path:
            changes.added.append(path)
        elif _get_checksum(before, path) != _get_checksum(after, path):
            changes.changed.append(path)
    return changes


def get_skipped_files(snapshot: Snapshot) -> dict[str, str]:
    """Return the reason for each path that could not be read or listed, in path order."""
    reasons = {
        snapshot.paths[doc]: snapshot.get_problems(doc)[0].message
        for doc in snapshot.get_flagged(schema.SKIPPED)
    }
    return dict(sorted((reasons | snapshot.scan_errors).items()))


def get_partially_indexed_files(snapshot: Snapshot) -> dict[str, str]:
    """Return the parse problems of each file that was read but has any, in path order."""
    docs = snapshot.get_flagged(schema.HAS_PROBLEMS) - snapshot.get_flagged(schema.SKIPPED)
    return {
        snapshot.paths[doc]: "; ".join(problem.message for problem in snapshot.get_problems(doc))
        for doc in snapshot.sort_by_path(docs)
    }


def _get_checksum(snapshot: Snapshot, path: str) -> int:
    return snapshot.get_summary(snapshot.doc_by_path[path]).checksum
