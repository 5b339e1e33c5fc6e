"""One sync with one destination: its inputs, its cached views, and the steps that depend on the kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from share.blobs import BlobUpdates, apply_blob_updates, compute_blob_id
from share.local_config import Destination, LocalConfig
from share.placeholders import PLACEHOLDER_BLOB, resolve_placeholders
from share.remote_tree import SETTINGS_PATH, RemoteTree, check_control_files, check_member_case
from share.remotes.protocol import Remote
from share.skips import SkipCause, SkipReason
from share.sync.plans import LocalChange, PushApproval, PushPlan
from share.sync.report import SyncReport
from share.sync.state import PendingPush, SyncState, get_state_directory, load_state_as, save_state
from vault.errors import format_os_error
from vault.paths import join_path
from vault.progress import Progress, Status, ignore_progress
from vault.root import Vault
from vault.storage.atomic_write import create_private_directory
from vault.storage.json_state import decode_json_line
from vault.storage.scan import Scan, scan_vault
from vault.urls import strip_credentials

if TYPE_CHECKING:
    from share.gate.evaluator import ShareGate
    from share.gate.metadata_cache import MetadataCache
    from vault.storage.changes import ChangeResult, FileChange

Confirm = Callable[[str, Sequence[str]], bool]  # called with a question and the paths that it concerns

_WRITE_CONFLICT = SkipReason(
    SkipCause.CONCURRENT_CHANGE,
    "it changed during the sync, or a symbolic link or folder blocks its path; the next run retries",
)


class SyncOptions(NamedTuple):
    pull: bool = True
    push: bool = True
    dry_run: bool = False
    offline: bool = False  # plan against the last fetched tip
    is_restore: bool = False  # accept the gate choices of the other machines without confirmation
    count_records: bool = False
    publish_removals: bool = False
    scopes: Collection[str] = ()  # if set, publish only memory records of these scopes
    pulled_destinations: Collection[str] = ()  # set by the runner: those already pulled in this run
    confirm: Confirm = lambda question, paths: False
    progress: Progress = ignore_progress
    status: Status = nullcontext
    timeout: float = 120.0  # seconds


class SyncSession[State: SyncState](ABC):
    """Each `DestinationKind` has one subclass, which the runner selects.

    An idle run uses only `fetch_tip` and `scan`, so the gate and the planners are imported lazily.
    """

    state_type: type[State]

    def __init__(
        self, vault: Vault, config: LocalConfig, destination: Destination, options: SyncOptions
    ) -> None:
        self.vault = vault
        self.config = config
        self.destination = destination
        self.options = options
        self.state = load_state_as(self.state_type, vault, destination)
        self.report = SyncReport(destination.name)
        self.remote = _open_remote(vault, destination, options.timeout)
        self.tip = ""
        self._operation_id: str | None = None  # groups the writes of this session in the journal

    @cached_property
    def tree(self) -> RemoteTree:
        """The remote files at `tip`. Raises `BlockedError` if the remote does not belong to this destination."""
        tree = self.remote.read_tree(self.tip)
        if PLACEHOLDER_BLOB in tree.sizes:
            tree = resolve_placeholders(tree, self.state.get_remote_blobs(self.destination.member))
        check_control_files(tree, self.remote.read_blobs, self.destination.name)
        check_member_case(tree, self.destination.member)
        return tree

    @cached_property
    def scan(self) -> Scan:
        return scan_vault(self.vault, all_extensions=True)

    @cached_property
    def metadata_cache(self) -> MetadataCache:
        from share.gate.metadata_cache import MetadataCache

        return MetadataCache(self.vault, self.scan, self.options.progress, self.get_extra_allowed_paths())

    @cached_property
    def gate(self) -> ShareGate:
        return self.metadata_cache.create_gate(self.config)

    @property
    def publishes_removals(self) -> bool:
        return self.options.publish_removals or self.vault.settings.sync_publish_removals

    def fetch_tip(self) -> None:
        with self.options.status(f"Fetching from {self.destination.name}"):
            self.tip = self.state.tip if self.options.offline else self.remote.fetch_tip(self.state.tip)
        self.invalidate_tree()
        self.invalidate_scan()

    def invalidate_tree(self) -> None:
        """Discard the listing of the remote. Call this after `tip` has changed."""
        self._clear_cached_properties("tree")

    def invalidate_scan(self) -> None:
        """Discard everything derived from the vault. Call this after the vault may have changed."""
        self._clear_cached_properties("scan", "metadata_cache", "gate")

    def save_state(self) -> None:
        if not self.options.dry_run:
            save_state(self.vault, self.destination, self.state)

    def apply_local_changes(
        self, changes: Sequence[LocalChange], *, backup_reason: str | None = None
    ) -> list[str]:
        """Apply `changes` and return the paths that are in the target state. Report the others as skipped."""
        if not changes or self.options.dry_run:
            return [change.path for change in changes]
        result = self.apply_file_changes(map(_to_file_change, changes), backup_reason=backup_reason)
        self.report.skip_reasons |= dict.fromkeys(result.conflicts, _WRITE_CONFLICT)
        return result.applied

    def apply_file_changes(
        self, changes: Iterable[FileChange], *, backup_reason: str | None = None
    ) -> ChangeResult:
        """Change the vault. The paths come from a remote, so symlinks are never followed."""
        from vault.storage.changes import apply_changes

        result = apply_changes(
            self.vault,
            changes,
            f"sync {self.destination.name}",
            dry_run=self.options.dry_run,
            follow_symlinks=False,
            operation_id=self._operation_id,
            backup_reason=backup_reason,
            progress=self.options.progress,
        )
        self._operation_id = result.operation_id
        return result

    # The policy of a destination kind: subclasses implement or extend the methods below.

    @abstractmethod
    def pull_changes(self) -> None: ...

    @abstractmethod
    def plan_push(self, approval: PushApproval) -> PushPlan: ...

    def get_extra_allowed_paths(self) -> Container[str]:
        """Return the paths to read although the allowlist does not match them."""
        return ()

    def get_fingerprint_inputs(self) -> object:
        """Return any other value whose change means that a run is not idle."""
        return None

    def start_exchange(self) -> None:
        """Prepare to pull and push. Adopt what an interrupted push wrote to the remote."""
        push = self.state.pending_push
        if push and self.destination.is_directory:
            self.state.adopt_push(self._select_written_changes(push))
        elif push and self.remote.is_ancestor(push.commit, self.tip):
            self.state.adopt_push(push)
        self.state.pending_push = None

    def start_push(self, plan: PushPlan, commit: str, base_updates: BlobUpdates) -> PendingPush:
        """Return the record to save before `commit` is sent."""
        return PendingPush(commit, base_updates, settings={})

    def finish_push(self, plan: PushPlan, push: PendingPush) -> None:
        """Update the state after `push` was accepted."""
        self.update_merge_bases(push.base_updates)

    def update_merge_bases(self, updates: BlobUpdates) -> None:
        state = self.state
        apply_blob_updates(state.merge_bases, updates)
        state.resendable_paths = [path for path in state.resendable_paths if not updates.get(path)]

    def update_rename_tracking(self, plan: PushPlan) -> None:
        self.state.one_sided_paths = sorted(plan.one_sided_paths)

    def _select_written_changes(self, push: PendingPush) -> PendingPush:
        """Return the part of `push` that is at a directory destination, where a push is not atomic."""
        tree, member = self.tree, self.destination.member
        base_updates = {
            path: blob
            for path, blob in push.base_updates.items()
            if tree.files.get(join_path(member, path)) == blob
        }
        settings_blob = tree.control_files.get(SETTINGS_PATH, "")
        settings_data = (
            self.remote.read_blobs([settings_blob]).get(settings_blob, b"") if settings_blob else b""
        )
        has_settings = decode_json_line(settings_data, SETTINGS_PATH) == push.settings
        return push._replace(base_updates=base_updates, settings=push.settings if has_settings else {})

    def _clear_cached_properties(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)


def format_error(error: Exception) -> str:
    """Return the message of `error` for the user, without any credentials of a remote URL."""
    return format_os_error(error) or strip_credentials(str(error))


def _open_remote(vault: Vault, destination: Destination, timeout: float) -> Remote:
    state_directory = create_private_directory(get_state_directory(vault, destination.name))
    if destination.is_directory:
        from share.remotes.directory import DirectoryRemote

        return DirectoryRemote(destination, state_directory)
    from share.remotes.git import GitRemote

    return GitRemote(destination, state_directory, timeout)


def _to_file_change(change: LocalChange) -> FileChange:
    from vault.storage.changes import Delete, Write

    is_expected = partial(_has_expected_blob, change)
    if change.data is None:
        return Delete(change.path, is_expected, change.backup)
    return Write(change.path, change.data, is_expected, change.backup)


def _has_expected_blob(change: LocalChange, current_data: bytes | None) -> bool:
    if current_data is None:
        return change.expected_blob is None
    from share.gate.metadata import strip_generated_content

    return compute_blob_id(strip_generated_content(change.path, current_data)) == change.expected_blob
