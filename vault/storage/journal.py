"""The journal of changes to a vault: paths, hashes and backup IDs, never file contents."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from vault.dates import get_utc_timestamp
from vault.errors import OperationError
from vault.root import Vault
from vault.storage.json_log import append_log_entry, read_log_entries

JOURNAL_FILE = "journal.jsonl"
ROTATED_JOURNAL_FILE = "journal.1.jsonl"
# A journal of this size is rotated before the next entry, which drops the previously rotated file. An entry is never
# split, so each of the two files can exceed the limit by one entry.
MAX_JOURNAL_BYTES = 4_000_000


class Action(StrEnum):
    CREATE = "create"
    REPLACE = "replace"
    DELETE = "delete"
    MOVE = "move"


class JournalChange(NamedTuple):
    action: Action
    path: str  # vault-relative, or absolute for a file outside the vault
    backup_id: str = ""  # of the previous contents; empty if no backup was made
    new_hash: str = ""  # SHA-256 of the new contents, for CREATE and REPLACE
    destination: str = ""  # for MOVE

    def to_json(self) -> dict[str, str]:
        fields = {
            "action": self.action.value,
            "path": self.path,
            "backup": self.backup_id,
            "sha256": self.new_hash,
            "to": self.destination,
        }
        return {key: value for key, value in fields.items() if value}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> JournalChange:
        return cls(
            action=Action(fields["action"]),
            path=fields["path"],
            backup_id=fields.get("backup", ""),
            new_hash=fields.get("sha256", ""),
            destination=fields.get("to", ""),
        )


class JournalEntry(NamedTuple):
    """One batch of changes. All batches of one operation have the same `operation_id`.

    Moves are recorded after they are done. Writes and deletes are recorded before they start, so that a killed run
    is covered too: compare the file with `new_hash` before reverting one.
    """

    operation_id: str
    time: str
    reason: str
    changes: list[JournalChange]


def append_journal_entry(
    vault: Vault, operation_id: str, reason: str, changes: Sequence[JournalChange]
) -> None:
    """Record `changes`, without an fsync.

    A failure is ignored: backups protect the data, and creating a note must work with a read-only state directory.
    """
    if not changes:
        return
    file = vault.state_directory / JOURNAL_FILE
    with suppress(OSError):
        if file.stat().st_size >= MAX_JOURNAL_BYTES:
            os.replace(file, file.with_name(ROTATED_JOURNAL_FILE))
    fields = {
        "operation": operation_id,
        "time": get_utc_timestamp(),
        "reason": reason,
        "changes": [change.to_json() for change in changes],
    }
    with suppress(OperationError):
        append_log_entry(file, fields)


def read_journal_entries(vault: Vault) -> list[JournalEntry]:
    """Return the entries, oldest first. Rotation may have dropped the first entries of the oldest operation."""
    entries = []
    for name in (ROTATED_JOURNAL_FILE, JOURNAL_FILE):
        for fields in read_log_entries(vault.state_directory / name):
            with suppress(KeyError, TypeError, ValueError):  # a corrupt entry is skipped
                changes = [JournalChange.from_json(change) for change in fields["changes"]]
                entries.append(JournalEntry(fields["operation"], fields["time"], fields["reason"], changes))
    return entries
