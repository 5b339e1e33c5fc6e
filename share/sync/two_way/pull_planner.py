"""Planning a two-way pull by comparing each remote file with its merge base and its local version."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from share.blobs import BlobUpdates
from share.gate.evaluator import ShareGate
from share.remote_tree import RemoteTree
from share.skips import SkipCause, SkipReason
from share.sync.renames.detection import is_private
from share.sync.state import TwoWayState
from share.sync.suspicious import EMPTY_BLOB
from vault.paths import SHARED_FOLDER, get_path_key, is_under

_UNSAFE_TARGET = SkipReason(SkipCause.UNSAFE_PATH, f"it would be written into {SHARED_FOLDER}/")
_INACCESSIBLE_TARGET = SkipReason(
    SkipCause.UNSAFE_PATH, "its local path is a cloud placeholder, unreadable, or behind a symbolic link"
)


@dataclass
class PullPlan:
    """Paths are remote paths."""

    renames: dict[str, str] = field(default_factory=dict)  # from the local path to the remote path
    local_paths: dict[str, str] = field(default_factory=dict)  # the path before the pull, where it differs
    downloads: list[str] = field(default_factory=list)  # changed only on the remote
    merges: list[str] = field(default_factory=list)  # changed on both sides
    deletions: list[str] = field(default_factory=list)
    base_updates: BlobUpdates = field(default_factory=dict)  # for files that need no local change
    skip_reasons: dict[str, SkipReason] = field(default_factory=dict)

    def get_local_path(self, path: str) -> str:
        return self.local_paths.get(path, path)


def plan_pull(
    gate: ShareGate, tree: RemoteTree, state: TwoWayState, remote_renames: Mapping[str, str]
) -> PullPlan:
    """`remote_renames` maps the old paths of files that another machine renamed to their new paths."""
    plan = PullPlan(local_paths=dict(state.local_renames))
    changed_paths = [path for path, blob in tree.files.items() if state.merge_bases.get(path) != blob]
    if changed_paths:
        _plan_changed_files(plan, gate, tree, state.merge_bases, changed_paths, remote_renames)
    _plan_deleted_files(plan, gate, tree, state.merge_bases)
    return plan


def _plan_changed_files(
    plan: PullPlan,
    gate: ShareGate,
    tree: RemoteTree,
    merge_bases: Mapping[str, str],
    changed_paths: list[str],
    remote_renames: Mapping[str, str],
) -> None:
    files = gate.files
    local_paths_by_key = {get_path_key(path): path for path in files}
    old_paths = {
        new: old for old, new in remote_renames.items() if old in files and not _is_excluded(gate, old)
    }
    for path in changed_paths:
        local_path = plan.get_local_path(path)
        is_renamed_locally = local_path != path
        if local_path not in files:
            local_path = local_paths_by_key.get(get_path_key(path)) or old_paths.get(path, path)
        needs_rename = local_path != path and not is_renamed_locally
        local, base_blob = files.get(local_path), merge_bases.get(local_path if needs_rename else path)
        if is_under(path, SHARED_FOLDER):
            plan.skip_reasons[path] = _UNSAFE_TARGET
        elif gate.is_inaccessible(path):
            plan.skip_reasons[path] = _INACCESSIBLE_TARGET
        elif local and local.blob == tree.files[path] and not needs_rename:
            plan.base_updates[path] = tree.files[path]
        elif gate.is_skipped(path) or _is_excluded(gate, local_path):
            continue
        elif needs_rename and (base_blob is None or local_path in tree.files):
            if path not in merge_bases:  # otherwise this machine renamed the file, and its push resolves that
                message = f"{local_path} differs from it only by case; rename one of them"
                plan.skip_reasons[path] = SkipReason(SkipCause.CASE_COLLISION, message)
        else:
            if needs_rename:
                plan.renames[local_path] = path
                plan.local_paths[path] = local_path
                if base_blob == tree.files[path]:
                    continue
            # A file that was truncated to 0 bytes has no edit to merge.
            if local is None or local.blob in (base_blob, EMPTY_BLOB) or local.is_fully_generated:
                plan.downloads.append(path)
            else:
                plan.merges.append(path)


def _plan_deleted_files(
    plan: PullPlan, gate: ShareGate, tree: RemoteTree, merge_bases: Mapping[str, str]
) -> None:
    deleted_paths = merge_bases.keys() - tree.files.keys() - tree.skip_reasons.keys() - plan.renames.keys()
    for path in sorted(deleted_paths):
        if gate.is_inaccessible(path):
            continue
        is_unmodified = path in gate.files and gate.files[path].blob == merge_bases[path]
        if is_unmodified and not _is_excluded(gate, path):
            plan.deletions.append(path)
        else:  # a local edit wins over a deletion
            plan.base_updates[path] = None


def _is_excluded(gate: ShareGate, path: str) -> bool:
    """Return True if a pull must not change `path`, because it is skipped, private or was not read."""
    if gate.is_skipped(path) or gate.never_share.paths.find_match(path):
        return True
    return path in gate.files and (not gate.files[path].blob or is_private(gate, path))
