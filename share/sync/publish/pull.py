"""Updating `_shared/<bracket>/` to match what the other members have published."""

from collections.abc import Container, Sequence

from share.blobs import compute_blob_id, iter_size_batches
from share.skips import SkipCause, SkipReason
from share.sync.plans import MAX_UNCONFIRMED_REMOVALS, LocalChange, build_mass_removal_holds
from share.sync.publish.importer import Importer
from share.sync.publish.local_paths import FileKey, parse_remote_path
from share.sync.publish.pull_planner import PullPlan, plan_deletions, plan_pull
from share.sync.session import SyncSession
from share.sync.state import ImportedFile, PublishState, load_state_as
from vault.errors import RefusedError
from vault.progress import track_progress

_MISSING_BLOB = SkipReason(SkipCause.CONCURRENT_CHANGE, "it changed while it was being read")


def pull_changes(session: SyncSession[PublishState]) -> None:
    state, tree = session.state, session.tree
    plan = plan_pull(session.gate.files, session.destination, tree, state, _load_other_imports(session))
    session.report.skip_reasons |= plan.skip_reasons
    # Deletions come first: they free names and disk space, and must not depend on a write that can fail.
    _delete_copies(session, plan)
    if plan.downloads:
        own_members = {
            destination.bracket: destination.member for destination in session.config.destinations.values()
        }
        importer = Importer(plan.link_targets, own_members)
        for paths in iter_size_batches({path: tree.sizes[tree.files[path]] for path in plan.downloads}):
            _import_batch(session, importer, {path: plan.local_paths[path] for path in paths})
    state.layout_hash = plan.layout_hash
    if (plan.downloads or session.report.deleted) and not session.options.dry_run:
        session.invalidate_scan()


def _load_other_imports(session: SyncSession[PublishState]) -> dict[FileKey, ImportedFile]:
    imports = {}
    for destination in session.config.destinations.values():
        if destination.kind is session.destination.kind and destination.name != session.destination.name:
            state = load_state_as(PublishState, session.vault, destination)
            for remote_path, file in state.imported_files.items():
                imports[parse_remote_path(destination.bracket, remote_path)] = file
    return imports


def _delete_copies(session: SyncSession[PublishState], plan: PullPlan) -> None:
    """Delete the copies of files that were retracted, removed or assigned another local path."""
    imports, files, notes = session.state.imported_files, session.gate.files, plan.unretracted_notes
    question = f"Delete {len(notes):,} teammates' notes that are no longer on {session.destination.name}?"
    is_declined = len(notes) > MAX_UNCONFIRMED_REMOVALS and not session.options.confirm(question, notes)
    if is_declined:
        session.report.held |= build_mass_removal_holds([imports[path].local_path for path in notes])
    deletions = plan_deletions(plan, files, session.state, keep_unretracted=is_declined)
    deleted_paths = _apply_copy_changes(
        session,
        [LocalChange(path, None, files[path].blob) for path in deletions.local_paths],
        _find_unedited_copies(session),
        recoverable_paths=deletions.recoverable_paths,
    )
    session.report.deleted += deleted_paths
    retracted_paths = {imports[path].local_path for path in deletions.remote_paths}
    retracted_paths = retracted_paths.union(plan.untracked_copies) - deletions.recoverable_paths
    if retracted_paths and not session.options.dry_run:
        from vault.storage.backups import delete_backups

        delete_backups(session.vault, retracted_paths, _format_unedited_reason(session))
    # A copy that could not be deleted stays in the state, so that the next run retries.
    skipped_paths = set(deletions.local_paths).difference(deleted_paths)
    for remote_path in deletions.remote_paths:
        if imports[remote_path].local_path not in skipped_paths:
            del imports[remote_path]


def _import_batch(
    session: SyncSession[PublishState], importer: Importer, local_paths: dict[str, str]
) -> None:
    """Import the files of `local_paths`, which maps remote paths to vault paths."""
    remote_blobs, files, report = session.tree.files, session.gate.files, session.report
    contents = session.remote.read_blobs(remote_blobs[path] for path in local_paths)
    changes = []
    new_imports = {}
    for remote_path, local_path in track_progress(local_paths.items(), session.options.progress, "Receiving"):
        remote_blob = remote_blobs[remote_path]
        if remote_blob not in contents:
            report.skip_reasons[remote_path] = _MISSING_BLOB
            continue
        key = parse_remote_path(session.destination.bracket, remote_path)
        try:
            converted = importer.convert_file(key, contents[remote_blob])
        except RefusedError as error:
            report.skip_reasons[remote_path] = SkipReason(SkipCause.INVALID_CONTENT, str(error))
            continue
        new_blob = compute_blob_id(converted.data)
        new_imports[remote_path] = ImportedFile(local_path, remote_blob, new_blob, converted.has_links)
        current_blob = files[local_path].blob if local_path in files else None
        if current_blob != new_blob:
            changes.append(LocalChange(local_path, converted.data, current_blob))
            if converted.has_script:
                report.flagged.append(local_path)

    # New files are recorded before they are written, so that a crash leaves no copy that a retraction would miss.
    imports, unedited_paths = session.state.imported_files, _find_unedited_copies(session)
    for remote_path, file in new_imports.items():
        imports.setdefault(remote_path, file)
    session.save_state()
    report.pulled += _apply_copy_changes(session, changes, unedited_paths, recoverable_paths=unedited_paths)
    imports |= {
        path: file for path, file in new_imports.items() if file.local_path not in report.skip_reasons
    }


def _find_unedited_copies(session: SyncSession[PublishState]) -> set[str]:
    """Return the vault paths of the copies that still have the contents that a pull wrote."""
    files = session.gate.files
    return {
        file.local_path
        for file in session.state.imported_files.values()
        if file.local_path in files and files[file.local_path].blob == file.local_blob
    }


def _apply_copy_changes(
    session: SyncSession[PublishState],
    changes: Sequence[LocalChange],
    unedited_paths: Container[str],
    *,
    recoverable_paths: Container[str],
) -> list[str]:
    """Apply `changes`, report the edits that they replace, and return the paths in the target state.

    An edited copy is always backed up. An unedited one is backed up only if it is in `recoverable_paths`, and with
    a separate reason, by which a later retraction finds and deletes the backup.
    """
    edited_changes, other_changes = [], []
    for change in changes:
        if change.expected_blob is not None and change.path not in unedited_paths:
            edited_changes.append(change)
        else:
            other_changes.append(change._replace(backup=change.path in recoverable_paths))
    rescued_paths = session.apply_local_changes(edited_changes)
    session.report.rescued += rescued_paths
    other_paths = session.apply_local_changes(other_changes, backup_reason=_format_unedited_reason(session))
    return sorted([*rescued_paths, *other_paths])


def _format_unedited_reason(session: SyncSession[PublishState]) -> str:
    """Return the backup reason of an unedited copy. It is stored and matched exactly, so it must not change."""
    return f"sync {session.destination.name} (unedited copy)"
