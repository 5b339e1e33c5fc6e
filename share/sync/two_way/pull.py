"""Applying what the user's other machines have pushed."""

from collections.abc import Mapping

from share.blobs import MAX_FILE_BYTES, apply_blob_updates, compute_blob_id, iter_size_batches
from share.directory_case import iter_case_renames
from share.gate.metadata import FileMetadata, strip_generated_content
from share.skips import SkipCause, SkipReason
from share.sync.plans import LocalChange
from share.sync.session import SyncSession
from share.sync.state import PendingWrite, TwoWayState
from share.sync.two_way.merge import merge_file
from share.sync.two_way.pull_guards import confirm_removals, confirm_reverted_merges, confirm_wider_labels
from share.sync.two_way.pull_planner import PullPlan, plan_pull
from share.sync.two_way.tracking import FileTracker
from vault.paths import get_path_key


def pull_changes(session: SyncSession[TwoWayState]) -> None:
    state, report, tree = session.state, session.report, session.tree
    tracker = FileTracker(session)
    plan = plan_pull(session.gate, tree, state, tracker.follow_renames())
    report.skip_reasons |= tree.skip_reasons | plan.skip_reasons
    apply_blob_updates(state.merge_bases, plan.base_updates)
    if not (plan.renames or plan.downloads or plan.merges or plan.deletions):
        return

    held_paths = confirm_removals(session, plan) | confirm_reverted_merges(session, plan)
    files = session.gate.files  # by the local paths before the renames
    held_paths |= _apply_renames(session, plan)
    sizes = {
        path: tree.sizes[tree.files[path]]
        for path in (*plan.downloads, *plan.merges)
        if path not in held_paths
    }
    for paths in iter_size_batches(sizes):
        _pull_batch(session, plan, paths, files)
    report.pulled = list(dict.fromkeys(report.pulled))

    deleted_paths = session.apply_local_changes(
        [LocalChange(path, None, files[path].blob) for path in plan.deletions if path not in held_paths]
    )
    report.deleted += deleted_paths
    apply_blob_updates(state.merge_bases, dict.fromkeys(deleted_paths))
    if not session.options.dry_run:
        session.invalidate_scan()


def _apply_renames(session: SyncSession[TwoWayState], plan: PullPlan) -> set[str]:
    """Apply `plan.renames`, and return the new paths of those that failed."""
    if not plan.renames:
        return set()
    from vault.storage.changes import Move

    state, report = session.state, session.report
    result = session.apply_file_changes([Move(old, new) for old, new in plan.renames.items()])
    failed_paths, case_renames = set(), []
    for old_path, new_path in plan.renames.items():
        if error := result.conflicts.get(old_path):
            report.skip_reasons[new_path] = SkipReason(SkipCause.CONCURRENT_CHANGE, error)
            failed_paths.add(new_path)
            continue
        state.merge_bases[new_path] = state.merge_bases.pop(old_path)
        report.pulled.append(new_path)
        if get_path_key(old_path) == get_path_key(new_path):
            case_renames.append(new_path)
        else:
            report.deleted.append(old_path)
    if not session.options.dry_run:
        for old_path, new_path in iter_case_renames(session.vault.root, case_renames):
            session.apply_file_changes([Move(old_path, new_path)]).raise_on_conflict()
    return failed_paths


def _pull_batch(
    session: SyncSession[TwoWayState], plan: PullPlan, paths: list[str], files: Mapping[str, FileMetadata]
) -> None:
    """Download or merge `paths`. A file that this machine renamed is written at its new path."""
    state, remote_blobs = session.state, session.tree.files
    merge_paths = set(plan.merges).intersection(paths)
    base_blobs = {path: state.merge_bases[path] for path in merge_paths if path in state.merge_bases}
    contents = session.remote.read_blobs([*(remote_blobs[path] for path in paths), *base_blobs.values()])
    local_files = {
        path: files[plan.get_local_path(path)] for path in paths if plan.get_local_path(path) in files
    }
    targets = {path: state.local_renames.get(path, path) for path in paths}
    new_contents: dict[str, bytes] = {}
    conflict_copies: dict[str, LocalChange] = {}  # by the path of the conflicting file
    for path in paths:
        data = contents.get(remote_blobs[path])
        if data is None:
            continue
        if path in merge_paths:
            base_data = contents.get(base_blobs[path]) if path in base_blobs else None
            # A dry run has not applied the renames.
            local_path = plan.get_local_path(path) if session.options.dry_run else targets[path]
            local_data = strip_generated_content(path, session.vault.read_bytes(local_path, MAX_FILE_BYTES))
            data, copy = merge_file(targets[path], base_data, local_data, data)
            if copy:
                conflict_copies[path] = LocalChange(copy.path, copy.data, expected_blob=None)
        new_contents[path] = data

    for path in confirm_wider_labels(session, local_files, new_contents):
        del new_contents[path]
        conflict_copies.pop(path, None)

    # The local version is replaced only after its conflict copy exists.
    written_copies = set(session.apply_local_changes(list(conflict_copies.values())))
    for path, change in conflict_copies.items():
        if change.path not in written_copies:
            del new_contents[path]

    state.pending_writes = {
        path: PendingWrite(compute_blob_id(data), remote_blobs[path]) for path, data in new_contents.items()
    }
    session.save_state()
    written_paths = session.apply_local_changes(
        [
            LocalChange(targets[path], data, local_files[path].blob if path in local_files else None)
            for path, data in new_contents.items()
        ]
    )
    remote_paths = {target: path for path, target in targets.items()}
    for target in written_paths:
        state.merge_bases[remote_paths[target]] = remote_blobs[remote_paths[target]]
    state.pending_writes = {}
    session.report.pulled += written_paths
    session.report.conflicts += sorted(written_copies)
