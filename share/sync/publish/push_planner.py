"""Planning what one member publishes: the member's directory on the remote is made equal to the gate's output."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from share.blobs import ReadBlobs, compute_blob_id
from share.gate.evaluator import ShareGate
from share.gate.record_rules import build_lost_opt_in_reason, format_confirmation_key
from share.local_config import Destination
from share.reasons import Effect, Reason, ReasonCode, get_hold_reasons
from share.remote_tree import RETRACTED_TOMBSTONE, RemoteTree, get_tombstone_path
from share.sync.plans import (
    MAX_UNCONFIRMED_REMOVALS,
    PushApproval,
    PushPlan,
    Retractions,
    build_mass_removal_holds,
    build_self_retraction_reason,
)
from share.sync.publish.conflict_copies import is_cloud_conflict_copy
from share.sync.publish.local_paths import EVENTS_FOLDER
from share.sync.state import PublishState
from share.sync.suspicious import EMPTY_BLOB, SuspiciousChanges
from vault.links.resolver import Resolver
from vault.markdown.frontmatter import render_frontmatter
from vault.markdown.merge import merge_text
from vault.paths import SHARED_FOLDER, get_path_key, is_note, is_under, join_path
from vault.privacy.rules import iter_conflict_originals
from vault.progress import Progress, track_progress
from vault.records import RAISE, SUPERSEDE, Event
from vault.root import decode_lossless

_NOT_IN_VAULT_REASON = Reason(
    ReasonCode.NOT_IN_VAULT,
    "it is published under your name, but this machine never had it",
    "To retract it, run `pumice sync` in a terminal, or add --yes.",
    Effect.HOLD,
)
_SELF_NOT_PULLED_REASON = Reason(
    ReasonCode.NEEDS_PULL,
    _NOT_IN_VAULT_REASON.message,
    "Run `pumice sync`, which pulls self first, and then offers to retract it if it is still missing.",
    Effect.HOLD,
)


class PublishOptions(NamedTuple):
    approval: PushApproval
    scopes: Collection[str]  # if set, only records of these scopes are added, and no notes
    confirmed_records: Collection[str]  # see `format_confirmation_key`
    self_retractions: Retractions
    needs_self_pull: bool  # `self` may have notes that this vault lacks
    suspicious_changes: SuspiciousChanges


class _MissingNotes(NamedTuple):
    """The published notes that are not in the vault."""

    deleted: list[str]  # this machine had them; retracted, subject to the mass removal guard
    unknown: list[str]  # this machine never had them; retracted on confirmation
    forbidden: list[str]  # covered by a never-share rule, or cloud conflict copies; always retracted


def plan_push(
    gate: ShareGate,
    destination: Destination,
    tree: RemoteTree,
    state: PublishState,
    options: PublishOptions,
    read_blobs: ReadBlobs,
    progress: Progress,
) -> PushPlan:
    planner = _PushPlanner(gate, destination, tree, state, options, read_blobs)
    outputs = planner.render_outputs(planner.select_notes(progress), progress)
    planner.plan_uploads(outputs)
    planner.plan_events()
    planner.retract_missing_notes()
    planner.drop_obsolete_bases()
    planner.retract_former_directories()
    planner.plan_tombstones()
    planner.retract_unused_attachments(outputs)  # attachments have no tombstones
    return planner.plan


class _PushPlanner:
    """Builds `plan`, and changes nothing else. Paths are vault paths."""

    def __init__(
        self,
        gate: ShareGate,
        destination: Destination,
        tree: RemoteTree,
        state: PublishState,
        options: PublishOptions,
        read_blobs: ReadBlobs,
    ) -> None:
        self._gate = gate
        self._destination = destination
        self._bracket = destination.bracket
        self._tree = tree
        self._state = state
        self._options = options
        self._read_blobs = read_blobs
        self._published = tree.get_member_files(destination.member)  # remote blob by path
        self._own_paths = [path for path in gate.files if not is_under(path, SHARED_FOLDER)]
        self._retracted_from_self = self._find_self_retractions()
        self._missing_notes = self._classify_missing_notes()
        self._suspicious_holds = options.suspicious_changes.build_holds(
            options.approval, len(self._missing_notes.deleted)
        )
        self.plan = PushPlan(resendable_paths=set(state.resendable_paths))

    def select_notes(self, progress: Progress) -> list[str]:
        """Return the notes that pass the gate. Retract or hold the others as their reasons require."""
        gate, plan = self._gate, self.plan
        resendable_keys = set(map(get_path_key, plan.resendable_paths))  # tombstones ignore case
        selected_paths = []
        for path in track_progress(list(filter(is_note, self._own_paths)), progress, "Checking"):
            if self._is_unpublished_private_note(path):  # most notes; the rules need not run
                self._allow_resend(path)
                continue
            if path in self._suspicious_holds and self._is_emptied(path):  # it has lost its label too
                plan.held[path] = self._suspicious_holds[path]
                continue
            reasons = gate.get_reasons(path, self._bracket)
            is_event = is_under(path, EVENTS_FOLDER)
            if any(reason.retracts for reason in reasons) and not is_event:
                self._retract_if_published(path)
                self._allow_resend(path)
            elif path in self._retracted_from_self and not is_event:
                self._retract_if_published(path)
                reasons = reasons or [build_self_retraction_reason(path)]
            elif path in self._published and any(reason.name is ReasonCode.NO_OPT_IN for reason in reasons):
                reasons = [build_lost_opt_in_reason(gate.records[path], self._bracket)]
            elif reasons and not (is_event or get_hold_reasons(reasons) or self._is_unavailable(path)):
                self._retract_if_published(path)

            if hold_reasons := get_hold_reasons(reasons):
                plan.held[path] = hold_reasons
            elif reasons:
                continue
            elif self._has_tombstone(path) and get_path_key(path) not in resendable_keys:
                plan.held[path] = [_build_retracted_reason(path)]
            else:
                selected_paths.append(path)
        return selected_paths

    def render_outputs(self, notes: list[str], progress: Progress) -> dict[str, bytes]:
        """Return the redacted contents of the confirmed `notes`, and their attachments, by path."""
        gate, plan = self._gate, self.plan
        unconfirmed_paths = {
            path for path in notes if self._is_in_scope(path) and not self._is_confirmed(path)
        }
        out_of_scope_paths = [
            path for path in notes if not self._is_in_scope(path) and path not in self._published
        ]
        pending_paths = {*unconfirmed_paths, *plan.held, *self._retracted_from_self, *out_of_scope_paths}
        outputs: dict[str, bytes] = {}
        for path in track_progress(
            [path for path in notes if path not in pending_paths], progress, "Filtering"
        ):
            decision = gate.evaluate_file(path, self._bracket, pending_paths=pending_paths)
            if new_attachments := {file for file in decision.attachments if not self._is_confirmed(file)}:
                unconfirmed_paths |= new_attachments
                decision = gate.evaluate_file(
                    path, self._bracket, pending_paths=pending_paths | new_attachments
                )
            if decision.reasons:
                plan.held[path] = decision.reasons
            elif self._check_overwrite(
                path, decision.data
            ):  # a stale version's attachments are not sent either
                outputs[path] = decision.data
                for attachment in set(decision.attachments) - outputs.keys():
                    outputs[attachment] = gate.evaluate_file(
                        attachment, self._bracket, as_if_labelled=True
                    ).data
        plan.unconfirmed = sorted(unconfirmed_paths)
        return outputs

    def plan_uploads(self, outputs: Mapping[str, bytes]) -> None:
        for path, data in outputs.items():
            blob = compute_blob_id(data)
            if blob == self._published.get(path):
                self.plan.base_updates[path] = blob
            elif is_note(path) or self._check_overwrite(path, data):  # `render_outputs` has checked the notes
                self.plan.uploads[path] = data

    def plan_events(self) -> None:
        for event in self._iter_relevant_events():
            path = join_path(EVENTS_FOLDER, event.file_name)
            if path not in self._published:
                self.plan.uploads[path] = render_frontmatter(event.to_properties()).encode()

    def retract_missing_notes(self) -> None:
        """Retract the published notes that are not in the vault, whether they were deleted or renamed."""
        plan, options = self.plan, self._options
        removal_count = len(self._missing_notes.deleted) + len(options.suspicious_changes.emptied)
        may_remove = removal_count <= MAX_UNCONFIRMED_REMOVALS or options.approval.mass_removal
        upload_keys = set(map(get_path_key, plan.uploads))  # a case variant would hide the uploaded file
        plan.retractions += self._missing_notes.forbidden
        held_paths = []
        for path in self._missing_notes.deleted:
            if may_remove or get_path_key(path) in upload_keys:
                plan.retractions.append(path)
            else:
                held_paths.append(path)
        plan.held |= build_mass_removal_holds(held_paths)
        for path in self._missing_notes.unknown:
            if get_path_key(path) in upload_keys or self._check_unknown_path(path):
                plan.retractions.append(path)

    def drop_obsolete_bases(self) -> None:
        """Forget each path that exists on neither side, so that a later note there does not look deleted."""
        for path in self._state.merge_bases.keys() - self._published.keys() - self._gate.files.keys():
            if self._has_tombstone(path):
                self.plan.base_updates[path] = None

    def retract_former_directories(self) -> None:
        """Retract the files that are published under an earlier `--member` name."""
        for member, merge_bases in self._state.former_members.items():
            for path in self._tree.get_member_files(member):
                remote_path = join_path(member, path)
                is_own_file = path in merge_bases or is_cloud_conflict_copy(path)
                if is_own_file or self._check_unknown_path(remote_path):
                    self.plan.former_retractions.append(remote_path)
                    if is_note(path):
                        self.plan.control_files[get_tombstone_path(path, member)] = RETRACTED_TOMBSTONE

    def plan_tombstones(self) -> None:
        plan, member = self.plan, self._destination.member
        plan.control_files |= {
            get_tombstone_path(path, member): RETRACTED_TOMBSTONE for path in plan.retractions
        }
        # An upload uses up the permission to resend, also if that was recorded for a case variant.
        uploads_by_key = {get_path_key(path): path for path in plan.uploads}
        plan.resendable_paths = {
            uploads_by_key.get(get_path_key(path), path)
            for path in (*plan.resendable_paths, *plan.retractions)
        }
        for path in plan.uploads:
            tombstone_path = get_tombstone_path(path, member)
            plan.control_files.pop(tombstone_path, None)  # after a case-only rename, both paths map to it
            if self._has_tombstone(path):
                plan.control_files[tombstone_path] = None

    def retract_unused_attachments(self, outputs: Mapping[str, bytes]) -> None:
        """Retract the attachments that no published note will link to, and those that are now private."""
        plan, published = self.plan, self._published
        unused_paths = {path for path in published if not is_note(path) and path not in outputs}
        if not unused_paths:
            return
        upload_keys = set(map(get_path_key, plan.uploads))
        forced_paths = {
            path for path in unused_paths if self._is_private_path(path) or get_path_key(path) in upload_keys
        }
        # A note whose remote version stays, for example because it is held, can link to other attachments.
        stale_notes = {
            path: published[path]
            for path in published.keys() - {*plan.retractions, *plan.uploads}
            if is_note(path) and (path not in outputs or compute_blob_id(outputs[path]) != published[path])
        }
        contents = self._read_blobs(stale_notes.values())
        unused_paths -= self._find_link_targets(
            (path, contents.get(blob, b"")) for path, blob in stale_notes.items()
        )
        # The gate redacts a link to an unavailable file, so only the source notes show that it is still used.
        if unavailable_paths := set(filter(self._is_unavailable, unused_paths)):
            sources = ((path, self._gate.read_outgoing_bytes(path)) for path in outputs if is_note(path))
            unused_paths -= unavailable_paths & self._find_link_targets(sources)
        plan.retractions += sorted(unused_paths | forced_paths)

    def _classify_missing_notes(self) -> _MissingNotes:
        notes = _MissingNotes([], [], [])
        paths = sorted(filter(is_note, self._published.keys() - self._own_paths))
        source_blobs = self._state.source_blobs
        covered_blobs = self._find_covered_blobs(
            {source_blobs[path] for path in paths if path in source_blobs}
        )
        for path in paths:
            if (
                self._is_private_path(path)
                or source_blobs.get(path) in covered_blobs
                or self._is_conflict_copy(path)
            ):
                notes.forbidden.append(path)
            elif self._is_unavailable(path) or is_under(path, EVENTS_FOLDER):
                continue
            elif path in self._state.merge_bases or self._was_reverted(path):
                notes.deleted.append(path)
            else:
                notes.unknown.append(path)
        return notes

    def _find_covered_blobs(self, blobs: Collection[str]) -> set[str]:
        """Return those of `blobs` that are the contents of a file under a never-share rule, as after a move."""
        files, never_share = self._gate.files, self._gate.never_share
        return {
            files[path].blob
            for path in self._own_paths
            if files[path].blob in blobs and never_share.is_covered(path)
        }

    def _is_conflict_copy(self, path: str) -> bool:
        """Return True if cloud storage created the published `path`.

        Names such as `Plan 2.md` are ambiguous, so they count only with contents that this machine published as the
        original, and only if no other machine has retracted the original, as it would for a rename.
        """
        state = self._state
        if path in state.merge_bases:
            return False
        return is_cloud_conflict_copy(path) or any(
            self._published[path] in state.version_history.get(original, ())
            and (original in self._published or original in state.resendable_paths)
            for original in iter_conflict_originals(path)
        )

    def _is_private_path(self, path: str) -> bool:
        return path in self._retracted_from_self or bool(self._gate.never_share.paths.find_match(path))

    def _is_emptied(self, path: str) -> bool:
        """Return True if `path` is published, has 0 bytes now, and is not private for another reason."""
        return (
            path in self._published
            and self._gate.files[path].blob == EMPTY_BLOB
            and not self._is_private_path(path)
        )

    def _is_unavailable(self, path: str) -> bool:
        """Return True if `path` is unreadable or skipped on this machine, so that its published copy stays."""
        gate = self._gate
        has_read_error = path in gate.files and bool(gate.files[path].read_error)
        return has_read_error or gate.is_inaccessible(path) or gate.is_skipped(path)

    def _check_unknown_path(self, path: str) -> bool:
        """Return True if `path`, which another of the user's machines published, may be retracted. Else hold it."""
        if self._options.needs_self_pull:
            self.plan.held[path] = [_SELF_NOT_PULLED_REASON]
        elif path not in self._options.approval.unknown_paths:
            self.plan.held[path] = [_NOT_IN_VAULT_REASON]
        return path not in self.plan.held

    def _find_self_retractions(self) -> set[str]:
        retractions = self._options.self_retractions
        tombstones = set(retractions.tombstones)
        if not tombstones:
            return set()
        resendable_paths = self._gate.files.keys() & retractions.resendable_paths
        paths = {*self._own_paths, *self._published} - resendable_paths
        return {path for path in paths if get_tombstone_path(path) in tombstones}

    def _has_tombstone(self, path: str) -> bool:
        return self._tree.get_tombstone(path, self._destination.member) is not None

    def _is_unpublished_private_note(self, path: str) -> bool:
        gate = self._gate
        return (
            gate.get_label(path) == "private"
            and path not in self._published
            and path not in gate.records
            and not gate.files[path].parse_error
        )

    def _retract_if_published(self, path: str) -> None:
        if path in self._published:
            self.plan.retractions.append(path)

    def _allow_resend(self, path: str) -> None:
        """Record that this machine agrees with the retraction of `path`, so that a later label publishes it."""
        if self._has_tombstone(path):
            self.plan.resendable_paths.add(path)

    def _is_confirmed(self, path: str) -> bool:
        """Return True if `path` was published before, is approved in this run, or was opted in on this machine."""
        if path in self._published or (path in self._state.merge_bases and not self._has_tombstone(path)):
            return True
        approved_paths = self._options.approval.new_paths
        if approved_paths is None or path in approved_paths:
            return True
        record = self._gate.records.get(path)
        return (
            record is not None
            and format_confirmation_key(record, self._bracket) in self._options.confirmed_records
        )

    def _is_in_scope(self, path: str) -> bool:
        if not self._options.scopes:
            return True
        record = self._gate.records.get(path)
        return record is not None and record.scope in self._options.scopes

    def _check_overwrite(self, path: str, data: bytes) -> bool:
        """Return True if `data` may replace the remote copy. Otherwise hold `path` if there is anything to report.

        It must not undo a change from another of the user's machines, which may have hidden something.
        """
        blob = compute_blob_id(data)
        remote_blob, base_blob = self._published.get(path), self._state.merge_bases.get(path)
        if remote_blob is None or remote_blob == blob:
            return True
        if path in self._suspicious_holds:
            self.plan.held[path] = self._suspicious_holds[path]
            return False
        if remote_blob == base_blob or path in self._state.forced_paths or self._was_reverted(path):
            return True
        if not is_note(path) and remote_blob == self._gate.files[path].blob:
            return True  # release 0.1.0 published attachments unfiltered
        if (
            base_blob
            and blob != base_blob
            and is_note(path)
            and self._contains_remote_changes(data, base_blob, remote_blob)
        ):
            return True
        # A git remote only moves forward, so without a local change there is nothing to report.
        if blob != base_blob or self._destination.is_directory:
            self.plan.held[path] = [_build_needs_pull_reason(path)]
        return False

    def _contains_remote_changes(self, data: bytes, base_blob: str, remote_blob: str) -> bool:
        """Return True if `data` already contains every change from `base_blob` to `remote_blob`."""
        contents = self._read_blobs([base_blob, remote_blob])
        if base_blob not in contents or remote_blob not in contents:
            return False
        text = decode_lossless(data)
        return (
            merge_text(decode_lossless(contents[base_blob]), text, decode_lossless(contents[remote_blob]))
            == text
        )

    def _was_reverted(self, path: str) -> bool:
        """Return True if a directory remote has a version that this machine published earlier, as after a checkout."""
        return self._published[path] in self._state.version_history.get(path, ())

    def _iter_relevant_events(self) -> Iterator[Event]:
        """Yield the user's events for records sent to this bracket, and their `raise` events for imported ones."""
        records = self._gate.records
        own_records = {path: record for path, record in records.items() if not record.author}
        sent_ids = {
            record.id
            for path, record in own_records.items()
            if path in self._published or path in self.plan.uploads or self._has_tombstone(path)
        }
        shared_folder = join_path(SHARED_FOLDER, self._bracket)
        imported_ids = {record.id for path, record in records.items() if is_under(path, shared_folder)}
        events = {event for event in self._gate.events if not event.author}
        for record in own_records.values():
            if record.supersedes and record.id:
                events.add(Event(SUPERSEDE, record.supersedes, record.id))
        for event in events:
            if event.record in sent_ids or (event.record in imported_ids and event.kind == RAISE):
                yield event

    def _find_link_targets(self, notes: Iterable[tuple[str, bytes]]) -> set[str]:
        """Return the published paths that `notes`, given as `(path, contents)`, link to."""
        from vault.markdown.parser import parse_note

        resolver = Resolver(self._published)
        return {
            target
            for path, data in notes
            for link in parse_note(path, decode_lossless(data)).links
            if (target := resolver.resolve_target(link.target, path))
        }


def _build_needs_pull_reason(path: str) -> Reason:
    return Reason(
        ReasonCode.NEEDS_PULL,
        "the remote copy has changes that this machine lacks",
        f"Sync self first. To publish this machine's version as it is, run `pumice sync unskip '{path}'`.",
        Effect.HOLD,
    )


def _build_retracted_reason(path: str) -> Reason:
    return Reason(
        ReasonCode.RETRACTED,
        "another of your machines retracted it",
        f"Sync self first. To publish it again, run `pumice sync unskip '{path}'`.",
        Effect.HOLD,
    )
