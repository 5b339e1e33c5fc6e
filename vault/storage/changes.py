"""`apply_changes`, through which every write to a vault goes: version check, backup, journal and dry run."""

import os
import stat
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from vault.errors import OperationError
from vault.paths import decode_os_name, encode_os_name, is_within
from vault.progress import Progress, ignore_progress
from vault.root import Vault
from vault.storage.atomic_write import (
    ConflictError,
    is_case_variant,
    is_symlink_free,
    move_path,
    remove_file,
    write_files,
)
from vault.storage.file_status import path_exists
from vault.storage.journal import Action, JournalChange, append_journal_entry

_PROGRESS_BATCH_SIZE = 200  # files written between two progress updates

# The contents that a file must have now; None if it must not exist; or a predicate that is given either of those.
type Expected = bytes | Callable[[bytes | None], bool] | None


class Write(NamedTuple):
    """Create or replace a file."""

    path: str
    data: bytes
    expected: Expected
    backup: bool = True  # False only if the replaced contents can be regenerated


class Delete(NamedTuple):
    """Delete a file, and the parent directories that become empty."""

    path: str
    expected: Expected
    backup: bool = True


class Move(NamedTuple):
    """Rename a file or folder. Never overwrites `destination`."""

    path: str
    destination: str


type FileChange = Write | Delete | Move


class ChangeResult(NamedTuple):
    operation_id: str
    applied: list[str]  # in input order; includes the paths that were already in the target state
    conflicts: dict[str, str]  # an error message for each path that was left unchanged

    def raise_on_conflict(self) -> None:
        if self.conflicts:
            raise ConflictError(next(iter(self.conflicts.values())))


def generate_operation_id() -> str:
    return os.urandom(8).hex()


def apply_changes(
    vault: Vault,
    changes: Iterable[FileChange],
    reason: str,
    *,
    dry_run: bool = False,
    follow_symlinks: bool = True,
    root: Path | None = None,
    operation_id: str | None = None,
    backup_reason: str | None = None,
    progress: Progress = ignore_progress,
) -> ChangeResult:
    """Apply `changes`: first the moves in order, then the writes, then the deletes.

    A change whose file differs from `expected` is a conflict: it is skipped, and the others are applied. Replaced
    and deleted contents are on disk in the backup store before the first write. An I/O error is raised, and leaves
    each file either unchanged or fully changed.

    Args:
        changes: At most one per path. A path is relative to `root`, or absolute. Writes and deletes name the path
            that a file has after the moves.
        reason: The command, for the journal and for `pumice rescue list`.
        dry_run: Check the changes and return the result without writing anything.
        follow_symlinks: If True, a write to a symlink changes its target and keeps the link. If False, a symlink
            anywhere in a path is a conflict; use that for paths from a remote.
        root: A directory to change instead of the vault. Backups and the journal are still those of `vault`.
        operation_id: From `generate_operation_id` or an earlier result, to journal several calls as one operation.
        backup_reason: Replaces `reason` in `pumice rescue list`.
    """
    changes = list(changes)
    operation_id = operation_id or generate_operation_id()
    batch = _Batch(vault, root, follow_symlinks=follow_symlinks, dry_run=dry_run)
    try:
        batch.apply_moves(change for change in changes if isinstance(change, Move))
    finally:
        if not dry_run:
            append_journal_entry(vault, operation_id, reason, batch.describe_moves())
    pending = batch.check_versions(change for change in changes if not isinstance(change, Move))
    if pending and not dry_run:
        backup_ids = _save_backups(vault, pending, backup_reason or reason)
        journal_changes = [_describe_change(item, backup_ids.get(item.stored_path, "")) for item in pending]
        append_journal_entry(vault, operation_id, reason, journal_changes)
        batch.apply_writes(pending, progress)
        batch.apply_deletes(pending)
    applied = [change.path for change in changes if change.path not in batch.conflicts]
    return ChangeResult(operation_id, applied, batch.conflicts)


def apply_change(
    vault: Vault, change: FileChange, reason: str, *, dry_run: bool = False, operation_id: str | None = None
) -> None:
    """Apply one change as `apply_changes` does, and raise `ConflictError` on a conflict."""
    apply_changes(vault, [change], reason, dry_run=dry_run, operation_id=operation_id).raise_on_conflict()


class _PendingChange(NamedTuple):
    """A write or delete that passed the version check."""

    change: Write | Delete
    file: Path
    stored_path: str  # as recorded in the backup store and the journal
    old_data: bytes | None


class _Batch:
    """The state of one call of `apply_changes`."""

    def __init__(self, vault: Vault, root: Path | None, *, follow_symlinks: bool, dry_run: bool) -> None:
        self._vault = vault
        self._root = root or vault.root
        self._is_vault = root is None
        self._follow_symlinks = follow_symlinks
        self._dry_run = dry_run
        self._moves: list[Move] = []  # those done, or in a dry run those that would be
        self.conflicts: dict[str, str] = {}

    def apply_moves(self, moves: Iterable[Move]) -> None:
        for change in moves:
            source, destination = self._locate_file(change.path), self._locate_file(change.destination)
            try:
                self._check_symlinks(source, allow_directory=True)
                self._check_symlinks(destination, allow_directory=True)
                if _needs_move(source, destination):
                    if not self._dry_run:
                        move_path(source, destination)
                    self._moves.append(change)
            except ConflictError as error:
                self.conflicts[change.path] = str(error)

    def describe_moves(self) -> list[JournalChange]:
        return [
            JournalChange(
                Action.MOVE,
                self._get_stored_path(change.path),
                destination=self._get_stored_path(change.destination),
            )
            for change in self._moves
        ]

    def check_versions(self, changes: Iterable[Write | Delete]) -> list[_PendingChange]:
        """Return the changes that are still to be applied, and record those that conflict."""
        pending = []
        for change in changes:
            file = self._locate_file(self._get_current_path(change.path))
            try:
                self._check_symlinks(file)
                old_data = _read_current_data(file)
                if old_data == (change.data if isinstance(change, Write) else None):
                    continue  # already in the target state, for example after a killed run
                _check_version(file, old_data, change.expected)
            except ConflictError as error:
                self.conflicts[change.path] = str(error)
            else:
                pending.append(_PendingChange(change, file, self._get_stored_path(change.path), old_data))
        return pending

    def apply_writes(self, pending: Sequence[_PendingChange], progress: Progress) -> None:
        writes = [
            (item.file, item.change.data, item.old_data) for item in pending if isinstance(item.change, Write)
        ]
        modified_files: set[Path] = set()
        with progress("Writing", len(writes)) as advance:
            for write_batch in batched(writes, _PROGRESS_BATCH_SIZE, strict=False):
                modified_files.update(write_files(write_batch))
                advance(len(write_batch))
        if modified_files:
            for item in pending:
                if item.file in modified_files:
                    self.conflicts[item.change.path] = str(ConflictError.create_for_modified(item.file))

    def apply_deletes(self, pending: Sequence[_PendingChange]) -> None:
        for item in pending:
            if isinstance(item.change, Delete) and item.old_data is not None:
                prune_to = self._root if item.file.is_relative_to(self._root) else item.file.parent
                try:
                    remove_file(item.file, expected=item.old_data, prune_to=prune_to)
                except ConflictError as error:
                    self.conflicts[item.change.path] = str(error)

    def _locate_file(self, path: str) -> Path:
        if self._is_vault and not os.path.isabs(path):
            return self._vault.get_file(path)
        return self._root / encode_os_name(path)

    def _get_stored_path(self, path: str) -> str:
        return path if self._is_vault else self._locate_file(path).as_posix()

    def _get_current_path(self, path: str) -> str:
        """Map `path` back through the moves that a dry run did not perform."""
        if self._dry_run:
            for change in reversed(self._moves):
                if is_within(path, change.destination):
                    path = change.path + path.removeprefix(change.destination)
        return path

    def _check_symlinks(self, file: Path, *, allow_directory: bool = False) -> None:
        if self._follow_symlinks:
            return
        # Derived from `file`, because the name on disk may be in another Unicode form than the vault path.
        relative_path = os.fspath(file).removeprefix(os.path.join(self._root, ""))
        if os.path.isabs(relative_path) or not is_symlink_free(
            self._root, decode_os_name(relative_path.replace(os.sep, "/")), allow_directory=allow_directory
        ):
            raise ConflictError(
                f"{file} is not a regular file below real directories, so it was left unchanged."
            )


def _needs_move(source: Path, destination: Path) -> bool:
    """Return False if `source` has already been moved. Raise `ConflictError` if another file is at `destination`."""
    source_exists = path_exists(source, follow_symlinks=False)
    if not path_exists(destination, follow_symlinks=False):
        if not source_exists:
            raise OperationError(f"{source} cannot be moved to {destination}: No such file or directory.")
        return True
    if not source_exists:
        return False
    if is_case_variant(source, destination):
        return destination.name not in os.listdir(destination.parent)
    raise ConflictError.create_for_existing(destination)


def _read_current_data(file: Path) -> bytes | None:
    """Return the contents of `file`, or None if it is missing. Raise `ConflictError` unless it is a regular file."""
    try:
        if stat.S_ISREG(file.stat().st_mode):
            return file.read_bytes()
    except FileNotFoundError, NotADirectoryError:
        if not file.is_symlink():
            return None
    except OSError as error:
        raise OperationError(f"{file} cannot be read: {error.strerror}. It is unchanged.") from error
    raise ConflictError.create_for_existing(file)


def _check_version(file: Path, data: bytes | None, expected: Expected) -> None:
    if expected is None:
        if data is not None:
            raise ConflictError.create_for_existing(file)
        return
    is_expected = expected(data) if callable(expected) else data == expected
    if not is_expected:
        raise ConflictError.create_for_modified(file)


def _save_backups(vault: Vault, pending: Sequence[_PendingChange], reason: str) -> dict[str, str]:
    """Back up the contents that `pending` replaces or deletes, and return the backup IDs by stored path."""
    files = [
        (item.stored_path, item.old_data)
        for item in pending
        if item.change.backup and item.old_data is not None
    ]
    if not files:
        return {}
    from vault.storage.backups import compute_backup_id, save_backups  # creating a file does not need SQLite

    save_backups(vault, files, reason)
    return {path: compute_backup_id(path, data) for path, data in files}


def _describe_change(item: _PendingChange, backup_id: str) -> JournalChange:
    if isinstance(item.change, Delete):
        return JournalChange(Action.DELETE, item.stored_path, backup_id)
    action = Action.CREATE if item.old_data is None else Action.REPLACE
    return JournalChange(action, item.stored_path, backup_id, sha256(item.change.data).hexdigest())
