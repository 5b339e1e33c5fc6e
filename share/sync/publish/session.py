"""The policy of a publish destination."""

from collections.abc import Collection
from functools import cached_property
from typing import override

from share.blobs import BlobUpdates
from share.local_config import MODE_OFF
from share.sync.plans import PushApproval, PushPlan
from share.sync.session import SyncSession
from share.sync.state import PendingPush, PublishState, TwoWayState, load_state_as


class PublishSession(SyncSession[PublishState]):
    state_type = PublishState

    @cached_property
    def self_state(self) -> TwoWayState:
        destination = self.config.self_destination
        if destination is None or destination.mode == MODE_OFF:
            return TwoWayState()
        return load_state_as(TwoWayState, self.vault, destination)

    @override
    def get_fingerprint_inputs(self) -> object:
        state = self.self_state
        return state.tombstones, state.resendable_paths, sorted(state.retracted_copies)

    @override
    def start_exchange(self) -> None:
        super().start_exchange()
        self._forget_empty_directories(())

    @override
    def pull_changes(self) -> None:
        from share.sync.publish.pull import pull_changes

        pull_changes(self)

    @override
    def plan_push(self, approval: PushApproval) -> PushPlan:
        from share.sync.agent_records import defer_agent_events
        from share.sync.publish.local_paths import EVENTS_FOLDER
        from share.sync.publish.push_planner import PublishOptions, plan_push
        from share.sync.renames.retracted_copies import build_retractions
        from share.sync.suspicious import find_suspicious_changes

        options = PublishOptions(
            approval=approval,
            scopes=self.options.scopes,
            confirmed_records=set(self.config.confirmed_records),
            self_retractions=build_retractions(self.vault, self.gate, self.self_state),
            needs_self_pull=self._needs_self_pull(),
            suspicious_changes=find_suspicious_changes(self.vault, self.gate.files, self.state.source_blobs),
        )
        plan = plan_push(
            self.gate,
            self.destination,
            self.tree,
            self.state,
            options,
            self.remote.read_blobs,
            self.options.progress,
        )
        published_paths = self.tree.get_member_files(self.destination.member)
        defer_agent_events(plan, self.gate.records, published_paths, EVENTS_FOLDER, approval)
        return plan

    @override
    def start_push(self, plan: PushPlan, commit: str, base_updates: BlobUpdates) -> PendingPush:
        self._extend_version_history(base_updates)  # before the push, which can be interrupted between files
        return super().start_push(plan, commit, base_updates)

    @override
    def finish_push(self, plan: PushPlan, push: PendingPush) -> None:
        super().finish_push(plan, push)
        self._forget_empty_directories(plan.former_retractions)

    @override
    def update_merge_bases(self, updates: BlobUpdates) -> None:
        super().update_merge_bases(updates)
        state, files = self.state, self.gate.files
        for path, blob in updates.items():
            if blob and path in files:
                state.source_blobs[path] = files[path].blob
            else:
                state.source_blobs.pop(path, None)
        state.forced_paths = [path for path in state.forced_paths if path not in updates]
        self._extend_version_history(updates)

    def _needs_self_pull(self) -> bool:
        destination = self.config.self_destination
        if destination is None or destination.mode == MODE_OFF:
            return False
        return destination.name not in self.options.pulled_destinations

    def _forget_empty_directories(self, removed_paths: Collection[str]) -> None:
        """Drop each former member whose directory is empty without `removed_paths`. Another user may reuse the name."""
        if self.state.former_members:
            members = {path.partition("/")[0] for path in self.tree.files.keys() - removed_paths}
            self.state.former_members = {
                member: bases for member, bases in self.state.former_members.items() if member in members
            }

    def _extend_version_history(self, updates: BlobUpdates) -> None:
        """Record published blobs for a directory, which has no history that identifies an old version."""
        if not self.destination.is_directory:
            return
        for path, blob in updates.items():
            if blob and blob not in self.state.version_history.get(path, ()):
                self.state.version_history.setdefault(path, []).append(blob)
