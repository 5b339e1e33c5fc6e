"""Confirming a push plan and sending it: one new commit, a receipt, then a push with a lease."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from share.blobs import BlobUpdates, compute_blob_id
from share.errors import FileChangedError
from share.local_config import Destination
from share.placeholders import PLACEHOLDER_HOLD, select_placeholders
from share.reasons import Effect, Reason, ReasonCode
from share.remote_tree import MARKER_PATH, RETRACTED_TOMBSTONE, encode_marker, get_tombstone_path
from share.remotes.protocol import PushTooLargeError, RemoteChange
from share.sync import batches
from share.sync.plans import PushApproval, PushPlan
from share.sync.receipts import append_receipt
from share.sync.report import SyncReport, SyncStatus
from share.sync.session import SyncSession
from share.sync.state import SyncState
from vault.paths import get_path_key, join_path
from vault.progress import track_progress
from vault.urls import strip_credentials

_UNCONFIRMED_REASON = Reason(
    ReasonCode.NEEDS_CONFIRMATION,
    "it has not been sent to this destination before",
    "Run `pumice sync` in a terminal, or add --yes.",
    Effect.HOLD,
)


def push_changes(session: SyncSession[SyncState]) -> None:
    dry_run, report = session.options.dry_run, session.report
    plan = session.plan_push(PushApproval(new_paths=None)) if dry_run else _build_confirmed_plan(session)
    _hold_placeholder_changes(session, plan)
    report.held |= plan.held
    report.held |= {path: [_UNCONFIRMED_REASON] for path in plan.unconfirmed}
    report.missing = plan.missing
    session.state.resendable_paths = sorted(plan.resendable_paths)
    session.update_merge_bases(plan.base_updates)
    if dry_run:
        _report_changes(report, plan)
    elif not plan.is_empty():
        _send_in_batches(session, plan)
    session.update_rename_tracking(plan)  # after the push, so that a failed push detects a rename again


def _report_changes(report: SyncReport, plan: PushPlan) -> None:
    report.pushed = sorted({*report.pushed, *plan.uploads})
    report.removed += plan.removals
    report.retracted += [*plan.retractions, *plan.former_retractions]


def _hold_placeholder_changes(session: SyncSession[SyncState], plan: PushPlan) -> None:
    """Hold each upload or removal of a remote file that cannot be read. A retraction is not held."""
    placeholders, member = select_placeholders(session.tree), session.destination.member
    if not placeholders:
        return
    unmerged_paths = [path for path, reasons in plan.held.items() if reasons[0].name is ReasonCode.NEEDS_PULL]
    for path in (*plan.uploads, *plan.removals, *unmerged_paths):
        if join_path(member, path) in placeholders:
            plan.held[path] = [PLACEHOLDER_HOLD]
            plan.uploads.pop(path, None)
            plan.control_files.pop(get_tombstone_path(path, member), None)
    plan.removals = [path for path in plan.removals if join_path(member, path) not in placeholders]


def _build_confirmed_plan(session: SyncSession[SyncState]) -> PushPlan:
    """Plan a push, ask about new paths and mass removals, and plan again with what the user approved."""
    confirm, label = session.options.confirm, _format_destination(session.destination)
    plan = session.plan_push(PushApproval())
    approved_paths = set(plan.unconfirmed)
    if not session.state.is_confirmed:
        new_paths = sorted({*plan.unconfirmed, *plan.uploads})
        suffix = f", and send {_format_new_file_count(new_paths)}" if new_paths else ""
        if not confirm(f"Start syncing with {label}{suffix}?", new_paths):
            return _keep_only_retractions(plan, unconfirmed=new_paths)
        session.state.is_confirmed = True
    elif plan.unconfirmed:
        question = f"Send {_format_new_file_count(plan.unconfirmed)} to {label}?"
        if not confirm(question, plan.unconfirmed):
            approved_paths.clear()

    removals = [path for path, reasons in plan.held.items() if reasons[0].name is ReasonCode.MASS_REMOVAL]
    may_remove = bool(removals) and confirm(
        f"Remove or empty {len(removals):,} files from {label}?", removals
    )
    reverts = [path for path, reasons in plan.held.items() if reasons[0].name is ReasonCode.REVERTED]
    may_revert = bool(reverts) and confirm(f"Send the older git version of these files to {label}?", reverts)
    unknown_paths = [
        path for path, reasons in plan.held.items() if reasons[0].name is ReasonCode.NOT_IN_VAULT
    ]
    question = f"This machine never had these files. Retract them from {label}?"
    if unknown_paths and not confirm(question, unknown_paths):
        unknown_paths.clear()
    if not (approved_paths or unknown_paths or may_remove or may_revert):
        return plan
    while True:
        plan = session.plan_push(
            PushApproval(
                approved_paths, mass_removal=may_remove, unknown_paths=set(unknown_paths), reverts=may_revert
            )
        )
        # The attachments of a note enter the plan only after the note is approved.
        attachments = sorted(set(plan.unconfirmed) - approved_paths)
        if not (approved_paths and attachments and confirm("Also send these attachments?", attachments)):
            return plan
        approved_paths.update(attachments)


def _keep_only_retractions(plan: PushPlan, unconfirmed: list[str]) -> PushPlan:
    """Return the part of `plan` that needs no confirmation. A retraction is always safe."""
    tombstones: dict[str, bytes | None] = {
        path: data for path, data in plan.control_files.items() if data == RETRACTED_TOMBSTONE
    }
    return replace(
        plan, uploads={}, removals=[], missing=[], control_files=tombstones, unconfirmed=unconfirmed
    )


def _format_destination(destination: Destination) -> str:
    return f"{destination.name} ({strip_credentials(destination.remote)})"


def _format_new_file_count(paths: Sequence[str]) -> str:
    return "1 new file" if len(paths) == 1 else f"{len(paths):,} new files"


def _send_in_batches(session: SyncSession[SyncState], plan: PushPlan) -> None:
    """Send `plan` as one or more commits. The batch size is halved whenever the host refuses a push as too large."""
    # A directory has no size limit, and size 0 keeps an upload in the first batch.
    sizes = (
        dict.fromkeys(plan.uploads, 0)
        if session.destination.is_directory
        else _measure_uploads(session, plan)
    )
    max_bytes = batches.MAX_BATCH_BYTES
    while True:
        batch, remainder = batches.split_plan(plan, sizes, max_bytes, session.destination.member)
        try:
            _send_plan(session, batch)
        except PushTooLargeError as error:
            divisible_paths = [path for path in batch.uploads if sizes[path]]
            if len(divisible_paths) == 1:
                raise PushTooLargeError(f"{divisible_paths[0]} is too large for the host: {error}") from error
            if not divisible_paths:
                raise
            max_bytes = sum(sizes[path] for path in divisible_paths) // 2
            continue
        _report_changes(session.report, batch)
        if remainder.is_empty():
            return
        plan = remainder
        session.invalidate_tree()


def _measure_uploads(session: SyncSession[SyncState], plan: PushPlan) -> dict[str, int]:
    """Return the size of each upload. It is 0 for the target of a rename, which must share its removal's commit."""
    removed_paths = (*plan.removals, *plan.retractions)
    removed_keys = set(map(get_path_key, removed_paths))
    removed_blobs = {
        session.tree.files.get(join_path(session.destination.member, path)) for path in removed_paths
    }
    sizes = {}
    for path, data in plan.uploads.items():
        if removed_paths and get_path_key(path) in removed_keys:
            sizes[path] = 0
        elif data is not None:
            sizes[path] = len(data)
        elif session.gate.files[path].blob in removed_blobs:
            sizes[path] = 0
        else:
            try:
                sizes[path] = session.vault.get_file(path).stat().st_size
            except OSError as error:
                raise FileChangedError from error
    return sizes


def _send_plan(session: SyncSession[SyncState], plan: PushPlan) -> None:
    state, destination = session.state, session.destination
    builder = _CommitBuilder(session, plan)
    commit = session.remote.prepare_commit(session.tip, builder.iter_changes())
    append_receipt(session.vault, destination, commit, builder.content_hashes)
    push = session.start_push(plan, commit, builder.base_updates)
    state.pending_push = push
    session.save_state()

    session.report.status = SyncStatus.PUSH_FAILED  # remains if `push_commit` raises
    with session.options.status(f"Pushing to {destination.name}"):
        state.tip = session.tip = session.remote.push_commit(session.tip, commit)
    session.report.status = SyncStatus.OK
    session.finish_push(plan, push)
    state.pending_push = None


class _CommitBuilder:
    """Streams the changes of a plan, one file in memory at a time, and records their hashes as it does."""

    def __init__(self, session: SyncSession[SyncState], plan: PushPlan) -> None:
        self._session = session
        self._plan = plan
        self.base_updates: BlobUpdates = {}  # by vault path
        self.content_hashes: dict[str, str | None] = {}  # SHA-256 by remote path; None for a removal

    def iter_changes(self) -> Iterator[RemoteChange]:
        session, plan, destination = self._session, self._plan, self._session.destination
        for path in dict.fromkeys((*plan.removals, *plan.retractions)):
            self.base_updates[path] = None
            yield self._track_change(join_path(destination.member, path), None)
        for path in plan.former_retractions:
            yield self._track_change(path, None)
        for path, data in plan.control_files.items():
            yield self._track_change(path, data)
        if MARKER_PATH not in session.tree.control_files:
            yield self._track_change(MARKER_PATH, encode_marker(destination.name))
        for path, data in track_progress(plan.uploads.items(), session.options.progress, "Packing"):
            if data is None:
                data = session.gate.read_outgoing_bytes(path)
            self.base_updates[path] = compute_blob_id(data)
            yield self._track_change(join_path(destination.member, path), data)

    def _track_change(self, remote_path: str, data: bytes | None) -> RemoteChange:
        self.content_hashes[remote_path] = None if data is None else sha256(data).hexdigest()
        return remote_path, data
