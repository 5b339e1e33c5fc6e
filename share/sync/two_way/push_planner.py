"""Planning a two-way push by comparing each local file with its merge base and its remote version."""

from collections.abc import Collection
from typing import NamedTuple

from share.gate.evaluator import ShareGate
from share.local_config import SELF
from share.reasons import Effect, Reason, ReasonCode, get_hold_reasons
from share.remote_tree import RETRACTED_TOMBSTONE, RemoteTree, get_tombstone_path
from share.sync.plans import (
    MAX_UNCONFIRMED_REMOVALS,
    PushApproval,
    PushPlan,
    build_mass_removal_holds,
    build_self_retraction_reason,
)
from share.sync.state import TwoWayState
from share.sync.suspicious import SuspiciousChanges
from share.sync.two_way.merge import is_conflict_copy
from share.sync.two_way.rename_log import RenameLog
from vault.paths import get_extension, get_path_key

_NEEDS_PULL_REASON = Reason(
    ReasonCode.NEEDS_PULL,
    "it also changed on the remote",
    "Run `pumice sync`, which merges first.",
    Effect.HOLD,
)
_SUSPECTED_RENAME_REASON = Reason(
    ReasonCode.NEEDS_CONFIRMATION,
    "it is still on self, and may have been rewritten as a new file that a never-share rule covers",
    "To remove it from self, add --publish-removals. To leave it there, skip it with `pumice sync skip`.",
    Effect.HOLD,
)


class PushInputs(NamedTuple):
    approval: PushApproval
    publish_removals: bool
    suspicious_changes: SuspiciousChanges
    unpulled_renames: Collection[str]  # the old paths of files that another machine renamed
    rename_log: RenameLog


def plan_push(gate: ShareGate, tree: RemoteTree, state: TwoWayState, inputs: PushInputs) -> PushPlan:
    planner = _PushPlanner(gate, tree, state, inputs)
    planner.plan_local_files()
    deleted_paths = planner.plan_remote_only_files()
    planner.plan_deletions(deleted_paths)
    planner.plan_renames()
    planner.plan_tombstones()
    planner.plan_rename_tracking(deleted_paths)
    return planner.plan


class _PushPlanner:
    """Builds `plan`, and changes nothing else."""

    def __init__(self, gate: ShareGate, tree: RemoteTree, state: TwoWayState, inputs: PushInputs) -> None:
        self._gate = gate
        self._tree = tree
        self._state = state
        self._inputs = inputs
        self._private_paths: set[str] = set()  # local files that must not be on the remote
        self._renames: dict[str, str] = {}  # from a remote path to the local path that replaces it
        self.plan = PushPlan(resendable_paths=set(state.resendable_paths) - tree.files.keys())

    def plan_local_files(self) -> None:
        gate, tree, plan, merge_bases = self._gate, self._tree, self.plan, self._state.merge_bases
        for path, metadata in gate.files.items():
            remote_blob = tree.files.get(path)
            if metadata.blob == remote_blob == merge_bases.get(path) and not gate.may_need_retraction(path):
                continue
            reasons = gate.get_reasons(path, SELF)
            if any(reason.retracts for reason in reasons):
                self._private_paths.add(path)
                if remote_blob is not None:
                    plan.retractions.append(path)
                if tree.get_tombstone(path):
                    plan.resendable_paths.add(path)
            elif metadata.blob == remote_blob:
                plan.base_updates[path] = remote_blob
            # A synced generated file is still sent after the user has removed all of their text from it.
            elif reasons and not (metadata.is_fully_generated and remote_blob):
                if hold_reasons := get_hold_reasons(reasons):
                    plan.held[path] = hold_reasons
            else:
                self._plan_upload(path, metadata.blob, remote_blob)

    def plan_remote_only_files(self) -> list[str]:
        """Plan retractions, collect renames, and return the remaining paths that this machine deleted."""
        gate, tree, plan = self._gate, self._tree, self.plan
        new_paths_by_key = {get_path_key(path): path for path in plan.uploads if path not in tree.files}
        deleted_paths = []
        for path in sorted(tree.files.keys() - gate.files.keys()):
            if gate.is_inaccessible(path):
                continue
            is_remote_unchanged = self._state.merge_bases.get(path) == tree.files[path]
            case_variant = new_paths_by_key.get(get_path_key(path))
            new_path = case_variant or self._state.local_renames.get(path, "")
            if gate.never_share.paths.find_match(path) or new_path in self._private_paths:
                plan.retractions.append(path)
            elif new_path in plan.uploads and is_remote_unchanged:
                self._renames[path] = new_path
            elif new_path in plan.uploads:
                del plan.uploads[new_path]
                plan.held[new_path] = [_build_collision_reason(path) if case_variant else _NEEDS_PULL_REASON]
            elif is_remote_unchanged and new_path not in plan.held and not gate.is_skipped(path):
                deleted_paths.append(path)
        return deleted_paths

    def plan_deletions(self, deleted_paths: list[str]) -> None:
        """Plan `deleted_paths`, and hold the uploads that need confirmation. Emptied files count as removals."""
        plan, inputs = self.plan, self._inputs
        # Deleting a conflict copy resolves the conflict, so it does not need --publish-removals.
        removals = [path for path in deleted_paths if inputs.publish_removals or is_conflict_copy(path)]
        plan.missing = sorted(set(deleted_paths) - set(removals))
        changes = SuspiciousChanges(
            emptied=[path for path in inputs.suspicious_changes.emptied if path in plan.uploads],
            reverted=[path for path in inputs.suspicious_changes.reverted if path in plan.uploads],
        )
        for path, reasons in changes.build_holds(inputs.approval, len(removals)).items():
            del plan.uploads[path]
            plan.held[path] = reasons
        if len(removals) + len(changes.emptied) <= MAX_UNCONFIRMED_REMOVALS or inputs.approval.mass_removal:
            plan.removals += removals
        else:
            plan.held |= build_mass_removal_holds(removals)

    def plan_renames(self) -> None:
        """Remove the old path of each uploaded file. That loses nothing, so it does not need --publish-removals."""
        plan = self.plan
        renames = {old: new for old, new in self._renames.items() if new in plan.uploads}
        plan.removals += renames
        plan.control_files |= self._inputs.rename_log.encode_update(plan, renames)

    def plan_rename_tracking(self, deleted_paths: list[str]) -> None:
        """Record the paths that matched no rename, and hold the deleted ones that may now be private."""
        gate, plan, state = self._gate, self.plan, self._state
        previous_paths = set(state.one_sided_paths)
        new_private_paths = self._private_paths - self._tree.files.keys() - previous_paths
        new_private_paths -= {*state.local_renames.values(), *state.retracted_blobs}
        extensions = set(map(get_extension, new_private_paths))
        for path in plan.missing:
            is_new_suspect = path not in previous_paths and get_extension(path) in extensions
            if is_new_suspect or path in state.suspected_renames:
                plan.held[path] = [_SUSPECTED_RENAME_REASON]
                plan.suspected_renames.add(path)
        plan.missing = [path for path in plan.missing if path not in plan.suspected_renames]
        plan.one_sided_paths = {
            *self._private_paths,
            *deleted_paths,
            *(state.retracted_copies.keys() - gate.files.keys()),
        } - set(plan.removals)

    def plan_tombstones(self) -> None:
        plan = self.plan
        for path in plan.uploads:
            if self._tree.get_tombstone(path):
                plan.control_files[get_tombstone_path(path)] = None
        for path in plan.retractions:
            plan.control_files[get_tombstone_path(path)] = RETRACTED_TOMBSTONE
            plan.resendable_paths.add(path)

    def _plan_upload(self, path: str, local_blob: str, remote_blob: str | None) -> None:
        """Plan a file that passes the gate and differs from the remote."""
        plan = self.plan
        base_blob = self._state.merge_bases.get(path)
        has_tombstone = self._tree.get_tombstone(path) is not None
        if remote_blob is None and (has_tombstone or path in self._state.retracted_copies):
            if path in plan.resendable_paths:
                plan.uploads[path] = None
            elif local_blob not in (base_blob, self._state.retracted_blobs.get(path)):
                plan.held[path] = [build_self_retraction_reason(path)]  # only new content is reported
        elif remote_blob != base_blob:
            if local_blob == base_blob:
                return  # only the remote changed
            if remote_blob is None and path not in self._inputs.unpulled_renames:
                plan.uploads[path] = None  # a local edit wins over a remote deletion
            else:
                plan.held[path] = [_NEEDS_PULL_REASON]
        elif not has_tombstone or path in plan.resendable_paths:
            plan.uploads[path] = None


def _build_collision_reason(remote_path: str) -> Reason:
    message = f"the remote path {remote_path} differs from it only by case"
    return Reason(ReasonCode.CASE_COLLISION, message, "Rename one of them.", Effect.HOLD)
