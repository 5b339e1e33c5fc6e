"""Executing a move: save the plan, move the file or folder, then rewrite the links."""

import os
from typing import Any, NamedTuple

from index.graph import LinkGraph
from index.locks import acquire_lock
from index.refresh import load_snapshot
from pumice.edit.move.journal import MoveJournal, load_move_journal, save_move_journal
from pumice.edit.move.planner import MovePlan, Rewrite, plan_move
from vault.errors import InputError, OperationError, RefusedError
from vault.paths import SHARED_FOLDER, is_under
from vault.progress import Progress
from vault.root import Vault, decode_lossless, encode_lossless
from vault.storage.atomic_write import read_if_exists
from vault.storage.changes import Move, Write, apply_change, apply_changes, generate_operation_id

_LOCK_TIMEOUT = 5  # seconds


class MoveResult(NamedTuple):
    plan: MovePlan
    conflicted_paths: list[str]  # notes not rewritten, because a concurrent edit could not be merged
    resumed: bool = False

    @property
    def link_count(self) -> int:
        return sum(rewrite.link_count for rewrite in self.plan.rewrites)

    def to_json(self) -> dict[str, Any]:
        return {
            "from": self.plan.old_path,
            "to": self.plan.new_path,
            "updated": [rewrite.path for rewrite in self.plan.rewrites],
            "links": self.link_count,
            "unmended": self.conflicted_paths,
            "warnings": self.plan.warnings,
        }


def move_with_links(
    vault: Vault, source: str, destination: str, progress: Progress, *, dry_run: bool
) -> list[MoveResult]:
    """Move a file or folder and rewrite the affected links. `source` and `destination` are raw arguments.

    An interrupted earlier move is finished first, and its result comes first.
    """
    arguments = [source, destination]
    with acquire_lock(vault.state_directory / "move.lock", _LOCK_TIMEOUT) as is_acquired:
        if not is_acquired:
            raise RefusedError("Another mv is running in this vault. Try again when it has finished.")
        results = []
        previous = load_move_journal(vault)
        if previous and not previous.is_finished:
            conflicted_paths = [] if dry_run else _execute_plan(vault, previous)
            results.append(MoveResult(previous.plan, conflicted_paths, resumed=True))
            if dry_run or previous.arguments == arguments:
                return results
        try:
            plan = plan_move(LinkGraph(load_snapshot(vault, progress)), source, destination)
        except InputError:
            if (
                previous
                and previous.arguments == arguments
                and os.path.lexists(vault.get_file(previous.plan.new_path))
            ):
                # The same command has already completed: it was run twice, or killed after its last step.
                return [MoveResult(previous.plan, [], resumed=True)]
            raise
        if dry_run:
            return [MoveResult(plan, [])]
        journal = MoveJournal(arguments, plan, is_finished=False)
        save_move_journal(vault, journal)
        return [*results, MoveResult(plan, _execute_plan(vault, journal))]


def _execute_plan(vault: Vault, journal: MoveJournal) -> list[str]:
    """Apply the steps of the saved plan that are not done yet, and return the conflicted paths."""
    plan = journal.plan
    operation_id = generate_operation_id()
    try:
        apply_change(vault, Move(plan.old_path, plan.new_path), "mv", operation_id=operation_id)
    except OperationError, RefusedError:
        # Nothing has changed, so the next run must neither resume this move nor report it as done.
        save_move_journal(vault, MoveJournal([], plan, is_finished=True))
        raise
    writes, conflicted_paths = [], []
    for rewrite in plan.rewrites:
        current_data = read_if_exists(vault.get_file(rewrite.path))
        if current_data is None:
            continue
        new_text = _merge_rewrite(rewrite, decode_lossless(current_data))
        if new_text is None:
            conflicted_paths.append(rewrite.path)
            continue
        # A backup of a teammate's note would outlive its retraction.
        backup = not is_under(rewrite.path, SHARED_FOLDER)
        writes.append(Write(rewrite.path, encode_lossless(new_text), expected=current_data, backup=backup))
    try:
        result = apply_changes(vault, writes, "mv", operation_id=operation_id)
    except OperationError as error:
        raise OperationError(
            f"{error} {plan.old_path} has moved; run this mv again to rewrite the remaining links."
        ) from error
    save_move_journal(vault, journal._replace(is_finished=True))
    return [*conflicted_paths, *result.conflicts]


def _merge_rewrite(rewrite: Rewrite, current_text: str) -> str | None:
    """Return the rewritten text, merged with any edit made since planning, or None if they conflict."""
    if current_text in (rewrite.old_text, rewrite.new_text):
        return rewrite.new_text
    from vault.markdown.merge import merge_text

    return merge_text(rewrite.old_text, current_text, rewrite.new_text)
