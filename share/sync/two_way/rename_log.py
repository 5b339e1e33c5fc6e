"""The renames that were pushed to a two-way remote, so that other machines need not infer them.

The log maps the digest of each old path to the digest of its current path, so it reveals no name.
"""

from collections.abc import Collection, Iterable, Mapping

from share.blobs import ReadBlobs
from share.remote_tree import CONTROL_DIRECTORY, RemoteTree, get_tombstone_path, select_root_tombstones
from share.sync.plans import PushPlan
from vault.paths import get_name
from vault.storage.json_state import decode_json_line, encode_json_line

RENAME_LOG_PATH = f"{CONTROL_DIRECTORY}/renames.json"


class RenameLog:
    def __init__(self, tree: RemoteTree, read_blobs: ReadBlobs) -> None:
        self._tree = tree
        self._entries: dict[str, str] = {}
        if blob := tree.control_files.get(RENAME_LOG_PATH):
            fields = decode_json_line(read_blobs([blob]).get(blob, b""), RENAME_LOG_PATH) or {}
            if isinstance(entries := fields.get("renames"), dict):
                self._entries = {old: new for old, new in entries.items() if isinstance(new, str)}

    def resolve_paths(self, old_paths: Iterable[str], new_paths: Iterable[str]) -> dict[str, str]:
        """Map each of `old_paths` that was renamed to one of `new_paths`."""
        paths_by_digest = {_compute_digest(path): path for path in new_paths}
        return {
            path: paths_by_digest[digest]
            for path in old_paths
            if (digest := self._entries.get(_compute_digest(path), "")) in paths_by_digest
        }

    def select_retracted(self, old_paths: Iterable[str]) -> list[str]:
        """Return those of `old_paths` that were renamed and then retracted."""
        digests = self._list_tombstone_digests(())
        return [path for path in old_paths if self._entries.get(_compute_digest(path)) in digests]

    def encode_update(self, plan: PushPlan, renames: Mapping[str, str]) -> dict[str, bytes]:
        """Return the control file to push with `plan` and its `renames`, or nothing if the log is unchanged."""
        if not (self._entries or renames):
            return {}
        added = {_compute_digest(old): _compute_digest(new) for old, new in renames.items()}
        entries = {old: added.get(new, new) for old, new in self._entries.items()} | added
        paths = {*self._tree.files, *plan.uploads} - {*plan.removals, *plan.retractions}
        live_digests = set(map(_compute_digest, paths))
        valid_targets = live_digests | self._list_tombstone_digests(plan.retractions)
        entries = {
            old: new
            for old, new in sorted(entries.items())
            if old not in live_digests and new in valid_targets
        }
        return {} if entries == self._entries else {RENAME_LOG_PATH: encode_json_line({"renames": entries})}

    def _list_tombstone_digests(self, retractions: Collection[str]) -> set[str]:
        tombstones = select_root_tombstones(self._tree.control_files)
        return {*map(get_name, tombstones), *map(_compute_digest, retractions)}


def _compute_digest(path: str) -> str:
    return get_name(get_tombstone_path(path))
