"""Changing notes: moves, lint fixes, generated maps and restored backups."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.errors import InputError

if TYPE_CHECKING:
    from index.moc.output import GenerationResult
    from pumice.edit.lint.runner import LintReport
    from pumice.workspace.results.editing import BackupList, MoveReport, RestoredBackup


class EditOperations(WorkspaceBase):
    def move_note(self, source: str, destination: str, *, dry_run: bool = False) -> MoveReport:
        """Move a note, attachment or folder, and rewrite the links that the move affects."""
        from pumice.edit.move.executor import move_with_links
        from pumice.workspace.results.editing import MoveReport

        return MoveReport(
            move_with_links(self.vault, source, destination, self._reporter.progress, dry_run=dry_run)
        )

    def lint_notes(
        self, rules: Sequence[str] = (), *, fix: bool = False, dry_run: bool = False
    ) -> LintReport:
        from pumice.edit.lint.runner import lint_vault

        return lint_vault(self.vault, self._reporter.progress, rules=rules, fix=fix, dry_run=dry_run)

    def generate_maps(
        self,
        *,
        folder: str | None = None,
        tag: str | None = None,
        query: str | None = None,
        canvas: bool = False,
        dry_run: bool = False,
    ) -> GenerationResult:
        """Write the Maps of Content for one of `folder`, `tag` and `query`; by default for the whole vault."""
        from index.moc.generate import generate_maps
        from index.moc.model import FOLDER, QUERY, TAG, MapSubject
        from index.search.filters import find_folder

        if sum(selector is not None for selector in (folder, tag, query)) > 1:
            raise InputError("Give only one of FOLDER, --tag and --query.")
        snapshot = self._load_snapshot()
        if tag:
            subject = MapSubject(TAG, tag)
        elif query:
            subject = MapSubject(QUERY, query)
        else:
            subject = MapSubject(FOLDER, find_folder(snapshot, folder or ""))
        result = generate_maps(snapshot, subject, self._reporter.progress, canvas=canvas, dry_run=dry_run)
        if not dry_run and (result.written or result.removed):
            self._update_catalog()
        return result

    def list_backups(self, path_substring: str = "") -> BackupList:
        """List the backups whose path contains `path_substring` in any letter case, newest first."""
        from pumice.workspace.results.editing import BackupList
        from vault.storage.backups import list_backups

        substring = path_substring.lower()
        return BackupList([backup for backup in list_backups(self.vault) if substring in backup.path.lower()])

    def restore_backup(self, id_prefix: str, destination: str | None = None) -> RestoredBackup:
        """Write a backup to its original path, after backing up the file there, or to a new file `destination`.

        `destination` is an OS path if it is absolute or starts with `~`, `./` or `../`, and otherwise a vault path.
        """
        from pumice.workspace.results.editing import RestoredBackup
        from vault.storage.atomic_write import read_if_exists
        from vault.storage.backups import read_backup
        from vault.storage.changes import Write, apply_change

        backup, data = read_backup(self.vault, id_prefix)
        path = destination or backup.path
        if os.path.isabs(path) or (destination and destination.startswith(("~", "./", "../"))):
            file = self._resolve_os_path(path)
            path = file.as_posix()
        else:
            file = self.vault.get_file(path)
        if file.is_dir():
            raise InputError(f"{file} is a directory. Pass a file name to --to.")
        expected = None if destination else read_if_exists(file)
        apply_change(self.vault, Write(path, data, expected), "rescue restore")
        return RestoredBackup(backup, destination or backup.path)
