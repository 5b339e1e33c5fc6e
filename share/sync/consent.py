"""Recording opt-ins for memory records, and previewing which records would be published."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from share.gate.evaluator import ShareGate
from share.gate.metadata_cache import open_gate
from share.gate.record_rules import check_opt_in, format_confirmation_key
from share.local_config import load_local_config, save_local_config
from share.opt_ins import OptIn, get_active_opt_ins, get_latest_opt_ins, load_opt_ins, save_opt_ins
from share.reasons import Reason, ReasonCode
from share.sync.state import CONFIG_LOCK_TIMEOUT, lock_sync_state
from vault.dates import get_utc_timestamp
from vault.errors import InputError, RefusedError
from vault.progress import ignore_progress
from vault.records import ACTIVE, SENSITIVITIES, Record, RecordState
from vault.root import Vault

# The reasons that depend on the file of a record, and so would not apply to the file of its successor.
_FILE_REASON_CODES = (
    ReasonCode.PRIVATE_PATH,
    ReasonCode.PRIVATE_TYPE,
    ReasonCode.NOT_SHARED,
    ReasonCode.NOT_SHAREABLE,
    ReasonCode.ORIGIN_BRACKET,
)


class OptInRequest(NamedTuple):
    to: str  # the bracket
    by: str
    reason: str
    client: bool = False
    withdrawn: bool = False


class RecordCheck(NamedTuple):
    record: Record
    reasons: list[Reason]


def apply_opt_in(vault: Vault, records: Sequence[tuple[Record, RecordState]], request: OptInRequest) -> None:
    """Record an opt-in or a withdrawal for each record. If the gate would reject any opt-in, record nothing."""
    if not request.withdrawn and not (request.by.strip() and request.reason.strip()):
        raise InputError("An opt-in needs --by WHO and --reason WHY.")
    with lock_sync_state(vault, CONFIG_LOCK_TIMEOUT):
        entries, config = load_opt_ins(vault), load_local_config(vault)
        latest_entries = get_latest_opt_ins(entries)
        confirmed_keys = set(config.confirmed_records)
        for record, state in records:
            entry = _build_entry(record, request, latest_entries.get((record.id, request.to)))
            _validate_entry(record, state, entry)
            entries.add(entry)
            if request.withdrawn:
                key_prefix = format_confirmation_key(record._replace(path=""), request.to)  # for any path
                confirmed_keys = {key for key in confirmed_keys if not key.startswith(key_prefix)}
            elif not record.is_agent_written:  # the next manual sync lists it and prompts
                confirmed_keys.add(format_confirmation_key(record, request.to))
        save_opt_ins(vault, entries)
        save_local_config(vault, config._replace(confirmed_records=tuple(sorted(confirmed_keys))))


def copy_opt_in(vault: Vault, opt_in: OptIn, successor: Record) -> None:
    """Give the newly created `successor` the `opt_in` of the record that it supersedes."""
    state = RecordState(ACTIVE, successor.sensitivity, successors=())
    request = OptInRequest(opt_in.to, opt_in.by, opt_in.reason, client=opt_in.client)
    apply_opt_in(vault, [(successor, state)], request)


def inherit_opt_ins(vault: Vault, record: Record, state: RecordState, successor: Record) -> None:
    """Copy the opt-ins of `record` to `successor`, unless it is more sensitive than `record` was in `state`.

    An opt-in is omitted if the user withholds the file of `record`, or if `apply_opt_in` refuses it.
    """
    opt_ins = [
        entry for entry in get_active_opt_ins(load_opt_ins(vault)).values() if entry.record == record.id
    ]
    is_more_sensitive = SENSITIVITIES.index(successor.sensitivity) > SENSITIVITIES.index(state.sensitivity)
    if not opt_ins or record.author or is_more_sensitive:
        return
    gate = open_gate(vault, ignore_progress)
    for opt_in in opt_ins:
        reasons = gate.get_reasons(record.path, opt_in.to)
        if not any(reason.name in _FILE_REASON_CODES for reason in reasons):
            with suppress(RefusedError):
                copy_opt_in(vault, opt_in, successor)


def preview_records(gate: ShareGate, to: str) -> list[RecordCheck]:
    """Return the user's own records, oldest first, each with the reasons against publishing it to `to`."""
    records = [record for record in gate.records.values() if not record.author]
    records.sort(key=lambda record: (record.created, record.path))
    return [RecordCheck(record, gate.get_reasons(record.path, to)) for record in records]


def _build_entry(record: Record, request: OptInRequest, previous_entry: OptIn | None) -> OptIn:
    return OptIn(
        record=record.id,
        to=request.to,
        revision=previous_entry.revision + 1 if previous_entry else 0,
        withdrawn=request.withdrawn,
        client=request.client,
        by=request.by,
        reason=request.reason,
        time=get_utc_timestamp(),
    )


def _validate_entry(record: Record, state: RecordState, entry: OptIn) -> None:
    if record.author:
        raise RefusedError(
            f"{ReasonCode.ORIGIN_BRACKET}: {record.id} is {record.author}'s, and only they can share it."
        )
    if not entry.withdrawn and (reason := next(check_opt_in(record, state, entry.to, entry), None)):
        raise RefusedError(f"{reason.name}: {reason.message}. {reason.fix}")
