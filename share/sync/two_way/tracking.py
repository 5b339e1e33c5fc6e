"""Relating each synced file to its current local and remote path, before a pull or a push is planned."""

from functools import cached_property

from share.sync.renames.detection import detect_renames, is_private, match_by_blob
from share.sync.renames.retracted_copies import find_retracted_copies
from share.sync.renames.similarity import hash_bigrams
from share.sync.session import SyncSession
from share.sync.state import TwoWayState
from share.sync.suspicious import SuspiciousChanges, find_suspicious_changes
from share.sync.two_way.merge import is_conflict_copy
from share.sync.two_way.rename_log import RenameLog
from vault.paths import SHARED_FOLDER, get_path_key, is_under


class FileTracker:
    """Updates `local_renames`, `retracted_copies` and the keys of `merge_bases` in the state of a session."""

    def __init__(self, session: SyncSession[TwoWayState]) -> None:
        self._session = session
        self._gate, self._tree, self._state = session.gate, session.tree, session.state

    @cached_property
    def rename_log(self) -> RenameLog:
        return RenameLog(self._tree, self._session.remote.read_blobs)

    def follow_renames(self) -> dict[str, str]:
        """Update the state, and return the remote renames that a pull has yet to apply, by old path."""
        state = self._state
        state.local_renames = self._find_local_renames()
        removed_paths = sorted(
            state.merge_bases.keys() - self._tree.files.keys() - self._tree.skip_reasons.keys()
        )
        self._update_retracted_copies(removed_paths)
        unapplied_renames = {}
        for old_path, remote_path in self._find_remote_renames(removed_paths).items():
            local_path = state.local_renames.pop(old_path, old_path)
            if local_path == old_path and not (
                old_path in self._gate.files and is_private(self._gate, old_path)
            ):
                unapplied_renames[old_path] = remote_path
                continue
            # The local path wins, so the next push renames or retracts `remote_path`.
            state.merge_bases[remote_path] = state.merge_bases.pop(old_path)
            if local_path != remote_path:
                state.local_renames[remote_path] = local_path
        return unapplied_renames

    def find_suspicious_changes(self) -> SuspiciousChanges:
        """Classify the local changes since the merge bases. The result has local paths."""
        state = self._state
        base_blobs = {state.local_renames.get(path, path): blob for path, blob in state.merge_bases.items()}
        return find_suspicious_changes(self._session.vault, self._gate.files, base_blobs)

    def _find_local_renames(self) -> dict[str, str]:
        gate, state = self._gate, self._state
        old_blobs = {
            path: state.merge_bases[path]
            for path in state.merge_bases.keys() - gate.files.keys()
            if not gate.is_inaccessible(path)
        }
        if not old_blobs:
            return {}
        new_paths = {
            path
            for path in gate.files.keys() - state.merge_bases.keys() - state.retracted_copies.keys()
            if not is_under(path, SHARED_FOLDER)
        }
        # The planners handle a case-only rename, unless the file also became private.
        paths_by_key = {get_path_key(path): path for path in new_paths}
        case_renames = {path: new for path in old_blobs if (new := paths_by_key.get(get_path_key(path)))}
        renames = case_renames | {
            old: new for old, new in state.local_renames.items() if old in old_blobs and new in new_paths
        }

        def read_hashes(paths: list[str]) -> dict[str, set[int]]:
            contents = self._session.remote.read_blobs([old_blobs[path] for path in paths])
            return {path: hash_bigrams(contents.get(old_blobs[path], b"")) for path in paths}

        renames |= detect_renames(
            self._session.vault,
            gate,
            {path: blob for path, blob in old_blobs.items() if path not in renames},
            new_paths - set(renames.values()),
            # A conflict copy resembles its original, but is not a rename of it.
            {*state.one_sided_paths, *filter(is_conflict_copy, new_paths)},
            read_hashes,
        )
        return {
            old: new
            for old, new in renames.items()
            if is_private(gate, new) or (old not in case_renames and not self._is_path_taken(old, new))
        }

    def _is_path_taken(self, old_path: str, new_path: str) -> bool:
        """Return True if the remote has two files where the vault has one."""
        return old_path in self._tree.files and new_path in self._tree.files

    def _find_remote_renames(self, removed_paths: list[str]) -> dict[str, str]:
        tree, merge_bases = self._tree, self._state.merge_bases
        old_paths = [path for path in removed_paths if path in merge_bases]
        new_blobs = {path: tree.files[path] for path in tree.files.keys() - merge_bases.keys()}
        if not (old_paths and new_blobs):
            return {}
        renames = self.rename_log.resolve_paths(old_paths, new_blobs)
        # Release 0.1.0 logged no renames.
        renames |= match_by_blob(
            {path: merge_bases[path] for path in old_paths if path not in renames},
            {path: new_blobs[path] for path in new_blobs.keys() - renames.values()},
        )
        old_paths_by_new = {
            new: old for old, new in renames.items() if get_path_key(old) != get_path_key(new)
        }
        return {old: new for new, old in old_paths_by_new.items()}

    def _update_retracted_copies(self, removed_paths: list[str]) -> None:
        """Record the local copies of retracted files, and drop the merge bases of those in `removed_paths`."""
        gate, tree, state = self._gate, self._tree, self._state
        local_paths = {path for path in gate.files.keys() - tree.files.keys() if tree.get_tombstone(path)}
        retracted_paths = {path for path in removed_paths if tree.get_tombstone(path)}
        if removed_paths:
            retracted_paths.update(self.rename_log.select_retracted(removed_paths))
        for path in retracted_paths:
            if not gate.is_inaccessible(path):
                state.retracted_blobs[path] = state.merge_bases.pop(path)
                local_paths.add(state.local_renames.pop(path, path))
        local_paths = (local_paths & gate.files.keys()) - set(state.resendable_paths)
        state.retracted_blobs = {
            path: blob
            for path, blob in state.retracted_blobs.items()
            if tree.get_tombstone(path) or (path not in tree.files and path in gate.files)
        }
        state.retracted_copies = find_retracted_copies(self._session.vault, gate, state, local_paths)
