"""Running a sync: for each destination, fetch, pull and push, and retry after a concurrent change."""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from share.errors import BlockedError, FileChangedError, PushRejectedError
from share.local_config import MODE_OFF, Destination, DestinationKind, LocalConfig, load_local_config
from share.opt_ins import OPT_INS_FILE
from share.placeholders import select_placeholders
from share.reasons import Reason, ReasonCode
from share.remote_tree import CONTROL_DIRECTORY, GIT_ATTRIBUTES_PATH
from share.remotes.authentication import reuse_authentication
from share.sync.publish.session import PublishSession
from share.sync.report import SyncReport, SyncStatus
from share.sync.session import SyncOptions, SyncSession, format_error
from share.sync.state import SyncState, get_state_directory, lock_sync_state
from share.sync.two_way.session import TwoWaySession
from share.sync.vault_identity import verify_vault_identity
from vault.config.discovery import check_nested_vault_rules
from vault.dates import get_utc_timestamp
from vault.errors import InputError, OperationError, PumiceError, RefusedError
from vault.git import run_git
from vault.privacy.coverage.store import load_rules
from vault.project import find_repo
from vault.root import Vault
from vault.storage.atomic_write import read_if_exists
from vault.storage.json_state import NewerFormatError
from vault.storage.sync_warning import update_sync_warning

MAX_ATTEMPTS = 4
GATE_VERSION = (
    3  # raise it when the gate yields other bytes for the same vault, so that the next run is not idle
)

_SESSION_TYPES: dict[DestinationKind, type[SyncSession[Any]]] = {
    DestinationKind.TWO_WAY: TwoWaySession,
    DestinationKind.PUBLISH: PublishSession,
}
# `SyncState.idle_key` is one of these, a space, and the fingerprint of the run that left nothing to do.
_IDLE_BOTH_DIRECTIONS = "both"
_IDLE_PUSH_ONLY = "push"


def run_sync(vault: Vault, names: Sequence[str], options: SyncOptions) -> list[SyncReport]:
    """Sync with the destinations in `names`, or with all if it is empty. One failure does not stop the others."""
    config = load_local_config(vault)
    destinations = _select_destinations(vault, config, names)
    check_nested_vault_rules(vault, ())
    with lock_sync_state(vault), reuse_authentication():
        # An empty directory is usually an unmounted drive, which each destination reports.
        if os.listdir(vault.root) and not verify_vault_identity(vault, config):
            from share.sync.relocate import format_replaced_error

            raise RefusedError(format_replaced_error(vault))
        reports: list[SyncReport] = []
        for destination in destinations:
            pulled_names = [report.destination for report in reports if options.pull and not report.error]
            reports.append(
                _sync_destination(vault, destination, options._replace(pulled_destinations=pulled_names))
            )
        if not options.dry_run:
            update_sync_warning(vault, {report.destination: report.get_warning() for report in reports})
    return reports


def stage_destination(destination: Destination) -> None:
    """Run `git add` on this member's part of a directory destination, in the repo that contains it."""
    if Path(os.environ.get("GIT_INDEX_FILE", "")).name.startswith("next-index-"):
        return  # `git commit FILE` gives its hooks a temporary index, and should commit only FILE
    directory = Path(destination.remote)
    repo = find_repo(directory)
    if repo and (directory / CONTROL_DIRECTORY).is_dir():
        paths = [directory / name for name in (CONTROL_DIRECTORY, GIT_ATTRIBUTES_PATH, destination.member)]
        existing_paths = [str(path) for path in paths if path.exists()]
        run_git("--literal-pathspecs", "add", "--all", "--", *existing_paths, cwd=repo.root)


def _select_destinations(vault: Vault, config: LocalConfig, names: Sequence[str]) -> list[Destination]:
    if not config.destinations:
        from share.sync.relocate import format_setup_hint

        raise InputError(format_setup_hint(vault))
    for name in names:
        if name not in config.destinations:
            raise InputError(f"'{name}' is not set up on this machine. Run `pumice sync init {name} REMOTE`.")
    return [destination for name, destination in config.destinations.items() if name in names or not names]


def _sync_destination(vault: Vault, destination: Destination, options: SyncOptions) -> SyncReport:
    if destination.mode == MODE_OFF:
        return SyncReport(destination.name)
    config = load_local_config(vault)  # an earlier destination can have pulled a waiver
    session: SyncSession[SyncState] = _SESSION_TYPES[destination.kind](vault, config, destination, options)
    report, state = session.report, session.state
    try:
        _sync_with_retries(session)
        if destination.stage and options.push and not options.dry_run:
            stage_destination(destination)
    except (PumiceError, OSError) as error:
        report.error = format_error(error)
        if isinstance(error, BlockedError | NewerFormatError):
            report.status = SyncStatus.BLOCKED
        elif report.status is not SyncStatus.PUSH_FAILED:
            report.status = SyncStatus.ERROR
    else:
        report.status = _classify_result(report)
        if options.pull:
            state.last_pull = get_utc_timestamp()
        if options.push:
            state.last_push = get_utc_timestamp()
    state.status, state.error = report.status, report.error
    session.save_state()
    return report


def _classify_result(report: SyncReport) -> SyncStatus:
    if report.held:
        return SyncStatus.HELD
    if report.conflicts or report.case_collisions:
        return SyncStatus.COLLISION
    if report.pulled or report.deleted or report.pushed or report.removed or report.retracted:
        return SyncStatus.OK
    return SyncStatus.IDLE


def _sync_with_retries(session: SyncSession[SyncState]) -> None:
    for _ in range(MAX_ATTEMPTS):
        session.fetch_tip()
        if _is_idle(session):
            return
        try:
            _exchange_changes(session)
        except PushRejectedError, FileChangedError:
            session.report.held.clear()
        else:
            return
    raise OperationError(
        f"the remote or the vault changed during each of {MAX_ATTEMPTS} attempts. Try again."
    )


def _is_idle(session: SyncSession[SyncState]) -> bool:
    """Return True if nothing has changed since a run that left nothing to do in the requested directions."""
    directions, _, fingerprint = session.state.idle_key.partition(" ")
    return (
        fingerprint == _compute_fingerprint(session)
        and (directions == _IDLE_BOTH_DIRECTIONS or not session.options.pull)
        and not session.options.count_records
    )


def _exchange_changes(session: SyncSession[SyncState]) -> None:
    from share.sync.push import push_changes

    state, options, report = session.state, session.options, session.report
    if state.has_synced_files and not os.listdir(session.vault.root):
        raise BlockedError("the vault directory is empty. Is its drive mounted?")
    placeholders = select_placeholders(session.tree)  # also validates the remote before its tip is recorded
    state.tip = session.tip
    state.idle_key = ""
    session.start_exchange()
    if options.pull:
        session.pull_changes()
    pull_holds = dict(report.held)
    if options.push:
        push_changes(session)
    report.skip_reasons |= placeholders
    if not options.dry_run:
        _save_last_run(session, pull_holds)
    if options.count_records:
        report.records = _count_records(session)
    is_complete = options.push and not (
        report.held or report.pending_choices or report.skip_reasons or report.missing or options.scopes
    )
    if is_complete and state.is_confirmed and not session.metadata_cache.has_racy_files:
        directions = _IDLE_BOTH_DIRECTIONS if options.pull else _IDLE_PUSH_ONLY
        state.idle_key = f"{directions} {_compute_fingerprint(session)}"


def _save_last_run(session: SyncSession[SyncState], pull_holds: dict[str, list[Reason]]) -> None:
    """Store what `sync status` cannot recompute, for the directions that ran."""
    from share.last_run import update_last_run

    report = session.report
    fields: dict[str, object] = {}
    if session.options.pull:
        fields |= {"pull_holds": pull_holds, "case_collisions": report.case_collisions}
    if session.options.push:
        fields["confirmation_holds"] = {
            path: reasons
            for path, reasons in report.held.items()
            if reasons[0].name is ReasonCode.NEEDS_CONFIRMATION
        }
    update_last_run(get_state_directory(session.vault, session.destination.name), **fields)


def _compute_fingerprint(session: SyncSession[SyncState]) -> str:
    """Hash every input of a run, without reading any note."""
    vault, scan = session.vault, session.scan
    inputs = (
        GATE_VERSION,
        "\0".join(sorted(scan.signatures)),
        sum(scan.signatures.values()),
        scan.skipped,
        scan.symlinks,
        session.tip,
        vault.settings,
        load_rules(vault),
        session.config,
        read_if_exists(vault.state_directory / OPT_INS_FILE),
        session.state.resendable_paths,
        session.get_fingerprint_inputs(),
    )
    return sha256(repr(inputs).encode(errors="replace")).hexdigest()


def _count_records(session: SyncSession[SyncState]) -> dict[str, int]:
    """Return the `records` object of `pumice sync status --json`."""
    gate, state, report = session.gate, session.state, session.report
    own_paths = {path for path, record in gate.records.items() if not record.author}
    imported_paths = gate.records.keys() & state.list_imported_paths()
    record_ids = [record.id for record in gate.records.values() if record.id]
    duplicate_count = len(record_ids) - len(set(record_ids))
    forked_ids = {
        record.id for path, record in gate.records.items() if len(gate.record_states[path].successors) > 1
    }
    return {
        "local": len(own_paths),
        "remote": len(own_paths & state.merge_bases.keys()) + len(imported_paths),
        "unsynced": len(own_paths & {*report.pushed, *report.retracted, *report.held}),
        "conflicts": duplicate_count + len(forked_ids),
    }
