"""The gate's rules for memory records: sensitivity, scope and opt-ins."""

from collections.abc import Iterator

from share.gate.context import Candidate, GateContext
from share.local_config import SELF
from share.opt_ins import OptIn
from share.reasons import Effect, Reason, ReasonCode
from vault.project import Project
from vault.records import FORGOTTEN, SENSITIVITIES, Record, RecordState

MAX_SENSITIVITY = {SELF: "pii", "team": "internal", "company": "internal", "global": "public"}


def check_synced_record(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Allow any valid record within the sensitivity limit. The user's own machines need no opt-in."""
    if record := context.records.get(file.path):
        yield from _check_sensitivity(record, context.record_states[file.path], file.bracket)


def check_published_record(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Require an opt-in. A label never shares a record, but a private or invalid one excludes it."""
    record = context.records.get(file.path)
    if record is None:
        return
    latest_entry = context.opt_ins.get((record.id, file.bracket))
    yield from check_opt_in(record, context.record_states[file.path], file.bracket, latest_entry)
    yield from check_project(record, context.destination_projects.get(file.bracket))
    if context.has_label(file.path) and context.get_label(file.path) in ("private", None):
        fix = "Remove its share: property; the opt-in then applies."
        yield Reason(ReasonCode.NOT_SHARED, "it is labelled private", fix, Effect.RETRACT)


def check_opt_in(
    record: Record, state: RecordState, bracket: str, latest_entry: OptIn | None
) -> Iterator[Reason]:
    """Yield the reasons against publishing `record` to `bracket`. `latest_entry` may be a withdrawal."""
    opt_in = latest_entry if latest_entry and not latest_entry.withdrawn else None
    # The opt-ins file can be lost, so only a recorded entry retracts a record for lack of an opt-in.
    no_opt_in_effect = Effect.RETRACT if latest_entry else Effect.EXCLUDE

    yield from _check_sensitivity(record, state, bracket)
    if record.error and opt_in:
        return
    if record.scope == "session":
        message = "a session record is never sent to another person"
        yield Reason(ReasonCode.SESSION_SCOPE, message, "Supersede it with another --scope.", Effect.RETRACT)
    if record.scope == "client":
        message = "a client record needs its own opt-in, and is never sent to global"
        if bracket == "global":
            fix = "Share it with team or company instead."
            yield Reason(ReasonCode.CLIENT_SCOPE, message, fix, Effect.RETRACT)
        elif not (opt_in and opt_in.client):
            fix = "Add --client-opt-in to `pumice memory share`."
            yield Reason(ReasonCode.CLIENT_SCOPE, message, fix, no_opt_in_effect)
    if state.status == FORGOTTEN:
        yield Reason(ReasonCode.FORGOTTEN, "it was forgotten", "Add a new record.", Effect.RETRACT)
    if not opt_in:
        message = "it has no opt-in, and neither a scope nor a label shares a record"
        fix = f"Run `pumice memory share {record.id} --to {bracket} --by WHO --reason WHY`."
        yield Reason(ReasonCode.NO_OPT_IN, message, fix, no_opt_in_effect)


def check_project(record: Record, project: Project | None) -> Iterator[Reason]:
    """Keep the record of one repository out of a directory destination in another, which is `project`."""
    is_restricted = record.scope == "project" and record.project_keys
    if is_restricted and project and project.keys and not project.matches_keys(record.project_keys):
        message = f"it belongs to the project {record.project}, and the destination is in another repository"
        fix = "Use a destination in its own repository, or supersede it with --scope team."
        yield Reason(ReasonCode.OTHER_PROJECT, message, fix, Effect.RETRACT)


def build_lost_opt_in_reason(record: Record, bracket: str) -> Reason:
    return Reason(
        ReasonCode.NO_OPT_IN,
        "it is published, but this machine has no opt-in for it",
        f"Sync self, or run `pumice memory share {record.id} --to {bracket}` with --by and --reason, or --withdraw.",
        Effect.HOLD,
    )


def format_confirmation_key(record: Record, bracket: str) -> str:
    """Return the entry of `LocalConfig.confirmed_records` that lets `record` be sent without a prompt.

    It includes the path, so that an opt-in does not confirm a copy with the same ID.
    """
    return f"{bracket} {record.id} {record.path}"


def _check_sensitivity(record: Record, state: RecordState, bracket: str) -> Iterator[Reason]:
    """Retract a record above the limit of `bracket`. Hold an invalid one, whose sensitivity is unknown."""
    limit = MAX_SENSITIVITY[bracket]
    if record.error:
        message = f"the record is invalid: {record.error}"
        yield Reason(ReasonCode.INVALID_FRONTMATTER, message, "Fix its frontmatter.", Effect.HOLD)
    elif SENSITIVITIES.index(state.sensitivity) > SENSITIVITIES.index(limit):
        message = f"its sensitivity is {state.sensitivity}, and the maximum for {bracket} is {limit}"
        fix = "Supersede it with text that is less sensitive, and share that."
        yield Reason(ReasonCode.SENSITIVITY, message, fix, Effect.RETRACT)
