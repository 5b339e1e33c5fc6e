"""The policy of a two-way destination."""

from collections.abc import Container
from typing import override

from share.blobs import BlobUpdates
from share.remote_tree import GATE_CHOICES_PATH, SETTINGS_PATH, select_root_tombstones
from share.sync.plans import PushApproval, PushPlan
from share.sync.session import SyncSession
from share.sync.state import PendingPush, TwoWayState
from vault.storage.json_state import decode_json_line


class TwoWaySession(SyncSession[TwoWayState]):
    state_type = TwoWayState
    _outgoing_control_files: dict[str, bytes]  # set by `start_exchange`

    @override
    def get_extra_allowed_paths(self) -> Container[str]:
        return self.tree.files  # a file that another machine's allowlist admitted keeps syncing

    @override
    def start_exchange(self) -> None:
        from share.sync.two_way.control_files import exchange_control_files

        self.state.tombstones = select_root_tombstones(self.tree.control_files)
        super().start_exchange()
        self._recover_pending_writes()
        # This precedes every push, so that a never-share rule from another machine already applies.
        self._outgoing_control_files = exchange_control_files(self)

    @override
    def pull_changes(self) -> None:
        from share.sync.two_way.pull import pull_changes

        pull_changes(self)

    @override
    def plan_push(self, approval: PushApproval) -> PushPlan:
        from share.sync.agent_records import defer_agent_records
        from share.sync.two_way.push_planner import PushInputs, plan_push
        from share.sync.two_way.shared_directory import build_own_file_holds
        from share.sync.two_way.tracking import FileTracker

        tracker = FileTracker(self)
        unpulled_renames = tracker.follow_renames()
        inputs = PushInputs(
            approval=approval,
            publish_removals=self.publishes_removals,
            suspicious_changes=tracker.find_suspicious_changes(),
            unpulled_renames=unpulled_renames,
            rename_log=tracker.rename_log,
        )
        plan = plan_push(self.gate, self.tree, self.state, inputs)
        # The reason why the pull held a path is more specific than the resulting `needs_pull`.
        plan.held = {path: reasons for path, reasons in plan.held.items() if path not in self.report.held}
        plan.held |= build_own_file_holds(self.vault, self.gate)
        defer_agent_records(plan, self.gate.records, self.tree.files, self.remote.read_blobs, approval)
        plan.control_files |= self._outgoing_control_files
        return plan

    @override
    def start_push(self, plan: PushPlan, commit: str, base_updates: BlobUpdates) -> PendingPush:
        settings = self.state.settings
        if data := plan.control_files.get(SETTINGS_PATH):
            settings = decode_json_line(data, SETTINGS_PATH) or {}
        return PendingPush(commit, base_updates, settings)

    @override
    def finish_push(self, plan: PushPlan, push: PendingPush) -> None:
        super().finish_push(plan, push)
        self.state.settings = push.settings
        if GATE_CHOICES_PATH in plan.control_files:
            from share.sync.two_way.choice_exchange import record_pushed_choices

            record_pushed_choices(self)
        control_files = {**self.tree.control_files, **plan.control_files}
        self.state.tombstones = select_root_tombstones(
            path for path, contents in control_files.items() if contents
        )

    @override
    def update_rename_tracking(self, plan: PushPlan) -> None:
        super().update_rename_tracking(plan)
        state = self.state
        state.suspected_renames = sorted(plan.suspected_renames)
        state.local_renames = {
            old: new for old, new in state.local_renames.items() if old in state.merge_bases
        }

    def _recover_pending_writes(self) -> None:
        """Advance the merge bases of the files that an interrupted pull wrote."""
        for path, write in self.state.pending_writes.items():
            metadata = self.gate.files.get(self.state.local_renames.get(path, path))
            if metadata and metadata.blob == write.local_blob:
                self.state.merge_bases[path] = write.remote_blob
        self.state.pending_writes = {}
