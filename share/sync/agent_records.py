"""Deferring what an agent wrote until the user confirms it. A hook cannot prompt, so it never sends it."""

from collections.abc import Collection, Mapping

from share.blobs import ReadBlobs
from share.sync.plans import PushApproval, PushPlan
from vault.records import ID_KEY, SUPERSEDE, Event, Record


def defer_agent_records(
    plan: PushPlan,
    records: Mapping[str, Record],
    remote_files: Mapping[str, str],
    read_blobs: ReadBlobs,
    approval: PushApproval,
) -> None:
    """Move each agent-written record that is new to the remote and not approved to `plan.unconfirmed`.

    This is for a two-way destination. A publish destination defers every new path unless an opt-in confirmed it.
    """
    new_paths = [
        path
        for path in plan.uploads
        if path in records
        and records[path].is_agent_written
        and path not in remote_files
        and not _is_approved(path, approval)
    ]
    if not new_paths:
        return
    # A renamed record was confirmed under its old path. Deferring it would send only the removal.
    removed_contents = read_blobs([remote_files[path] for path in plan.removals]) if plan.removals else {}
    for path in new_paths:
        id_line = f"{ID_KEY}: {records[path].id}".encode()
        if not (records[path].id and any(id_line in data for data in removed_contents.values())):
            _defer_upload(plan, path)


def defer_agent_events(
    plan: PushPlan,
    records: Mapping[str, Record],
    remote_paths: Collection[str],
    events_folder: str,
    approval: PushApproval,
) -> None:
    """Defer the `supersede` event of each agent-written correction that is neither published nor being sent.

    Otherwise a hook would retire the old record for its readers, and give them no successor.
    """
    for path, record in records.items():
        if not record.is_agent_written or path in remote_paths or path in plan.uploads:
            continue
        event_path = f"{events_folder}/{Event(SUPERSEDE, record.supersedes, record.id).file_name}"
        if event_path not in plan.uploads:
            continue
        if path in plan.unconfirmed:
            del plan.uploads[event_path]  # confirming the record confirms its event
        elif not _is_approved(event_path, approval):
            _defer_upload(plan, event_path)


def _is_approved(path: str, approval: PushApproval) -> bool:
    return approval.new_paths is None or path in approval.new_paths


def _defer_upload(plan: PushPlan, path: str) -> None:
    del plan.uploads[path]
    plan.unconfirmed = sorted({*plan.unconfirmed, path})
