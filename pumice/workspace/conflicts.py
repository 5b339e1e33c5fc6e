"""Listing and settling the conflicts of sync and ingest."""

from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.errors import RefusedError

if TYPE_CHECKING:
    from pumice.workspace.results.conflicts import ConflictList, ResolveReport


class ConflictOperations(WorkspaceBase):
    def list_conflicts(self, note: str | None = None) -> ConflictList:
        """List every conflict, or those of `note` with their diffs."""
        from pumice.edit.conflicts import compute_diff, find_conflicts, select_conflicts
        from pumice.workspace.results.conflicts import ConflictList

        conflicts = find_conflicts(self._load_graph())
        if note is None:
            return ConflictList(conflicts, {})
        selected = select_conflicts(self.vault, conflicts, note)
        return ConflictList(selected, {item.copy_path: compute_diff(self.vault, item) for item in selected})

    def resolve_conflict(self, note: str, *, keep_ours: bool, dry_run: bool = False) -> ResolveReport:
        """Keep our or their version of `note`, and delete its conflict copy."""
        from pumice.edit.conflicts import Side, find_conflicts, resolve_conflicts, select_conflicts
        from pumice.workspace.results.conflicts import ResolveReport

        conflicts = find_conflicts(self._load_graph())
        selected = select_conflicts(self.vault, conflicts, note)
        conflicted_paths = {conflict.path for conflict in conflicts}
        for conflict in selected:
            if conflict.copy_path in conflicted_paths:
                raise RefusedError(f"{conflict.copy_path} has a conflict of its own. Resolve that first.")
        side = Side.OURS if keep_ours else Side.THEIRS
        resolution = resolve_conflicts(self.vault, selected, side, dry_run=dry_run)
        if not dry_run:
            self._update_catalog()
        return ResolveReport(selected[0].path, side, resolution)
