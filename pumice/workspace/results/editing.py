"""Results of changing notes."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pumice.edit.move.executor import MoveResult
    from vault.storage.backups import Backup


class MoveReport(NamedTuple):
    moves: list[MoveResult]  # the last is the requested one; one before it completes an interrupted run

    @property
    def has_conflicts(self) -> bool:
        return any(move.conflicted_paths for move in self.moves)

    def to_json(self) -> dict[str, Any]:
        return self.moves[-1].to_json()


class BackupList(NamedTuple):
    backups: list[Backup]

    def to_json(self) -> dict[str, Any]:
        return {"versions": [backup.to_json() for backup in self.backups]}


class RestoredBackup(NamedTuple):
    backup: Backup
    path: str

    def to_json(self) -> dict[str, Any]:
        return {"id": self.backup.id, "path": self.path}
