"""The status of each destination, computed offline against the last fetched tip."""

from contextlib import suppress
from typing import NamedTuple

from share.last_run import LastRun, load_last_run
from share.local_config import MODE_OFF, Destination, DestinationKind, load_local_config
from share.skips import SkipCause, SkipReason
from share.sync.report import SyncReport, SyncStatus
from share.sync.runner import run_sync
from share.sync.session import SyncOptions
from share.sync.state import get_state_directory, load_state
from share.sync.two_way.merge import is_conflict_copy
from vault.errors import OperationError
from vault.progress import Progress
from vault.root import Vault
from vault.storage.scan import scan_vault
from vault.storage.sync_warning import update_sync_warning


class DestinationStatus(NamedTuple):
    report: SyncReport  # of a dry-run push
    pending: list[str]  # the paths that a push would send, remove or retract
    last_pull: str | None
    last_push: str | None


def get_sync_statuses(vault: Vault, progress: Progress) -> list[DestinationStatus]:
    destinations = load_local_config(vault).destinations
    if not destinations:
        return []
    options = SyncOptions(pull=False, dry_run=True, offline=True, count_records=True, progress=progress)
    statuses = [
        _build_status(vault, destinations[report.destination], report)
        for report in run_sync(vault, [], options)
    ]
    # The user may have fixed the cause of a warning since the sync that stored it.
    warnings = {status.report.destination: status.report.get_warning() for status in statuses}
    with suppress(OSError, OperationError):
        update_sync_warning(vault, warnings, only_existing=True)
    return statuses


def _add_last_run(report: SyncReport, last_run: LastRun) -> None:
    """Add the holds and collisions of `last_run` to the dry-run `report`."""
    pending_paths = set(report.pushed)
    confirmation_holds = {
        path: reasons for path, reasons in last_run.confirmation_holds.items() if path in pending_paths
    }
    report.held = last_run.pull_holds | confirmation_holds | report.held
    for path, message in last_run.case_collisions.items():
        report.skip_reasons[path] = SkipReason(SkipCause.CASE_COLLISION, message)


def _build_status(vault: Vault, destination: Destination, report: SyncReport) -> DestinationStatus:
    """Combine the dry-run `report` with the result of the last real run."""
    state = load_state(vault, destination)
    if destination.kind is DestinationKind.TWO_WAY:
        report.conflicts = sorted(filter(is_conflict_copy, scan_vault(vault, all_extensions=True).signatures))
    if destination.mode != MODE_OFF:
        _add_last_run(report, load_last_run(get_state_directory(vault, destination.name)))
    if state.error:  # only the next real run can show that the error is resolved
        report.status, report.error = state.status, state.error
    elif report.held and not report.error:
        report.status = SyncStatus.HELD
    elif report.conflicts or report.case_collisions:
        report.status = SyncStatus.COLLISION
    elif report.status is SyncStatus.IDLE and state.status is not SyncStatus.IDLE:
        report.status = SyncStatus.OK
    pending_paths = [*report.pushed, *report.removed, *report.retracted]
    return DestinationStatus(report, pending_paths, state.last_pull, state.last_push)
