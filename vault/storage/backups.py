"""The backup store behind `pumice rescue`: the previous contents of files that Pumice replaced or deleted."""

import zlib
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from vault.dates import get_utc_timestamp
from vault.ids import resolve_id_prefix
from vault.root import Vault, decode_lossless, encode_lossless
from vault.storage.database import open_state_database

_DATABASE_NAME = "rescue"
_SCHEMA = "CREATE TABLE versions (id TEXT PRIMARY KEY, path BLOB, time TEXT, reason TEXT, data BLOB)"


class Backup(NamedTuple):
    id: str
    path: str  # vault-relative, or absolute for a file outside the vault
    time: str
    reason: str

    def to_json(self) -> dict[str, str]:
        return {"id": self.id, "path": self.path, "time": self.time, "reason": self.reason}


def compute_backup_id(path: str, data: bytes) -> str:
    return sha256(encode_lossless(path) + b"\0" + data).hexdigest()[:12]


def save_backups(vault: Vault, files: Iterable[tuple[str, bytes]], reason: str) -> None:
    """Store each `(path, data)`. The backups are on disk when this returns; change the files only after that."""
    timestamp = get_utc_timestamp()
    rows = (
        (
            compute_backup_id(path, data),
            encode_lossless(path),
            timestamp,
            reason,
            zlib.compress(data, level=1),
        )
        for path, data in files
    )
    with open_state_database(vault, _DATABASE_NAME, _SCHEMA) as connection:
        connection.executemany("REPLACE INTO versions VALUES (?, ?, ?, ?, ?)", rows)


def delete_backups(vault: Vault, paths: Iterable[str], reason: str) -> None:
    """Delete the backups of `paths` that were saved with `reason`, and overwrite their bytes in the database."""
    encoded_paths = set(map(encode_lossless, paths))
    with open_state_database(vault, _DATABASE_NAME, _SCHEMA) as connection:
        connection.execute("PRAGMA secure_delete = ON")
        rows = connection.execute("SELECT id, path FROM versions WHERE reason = ?", (reason,))
        backup_ids = [(backup_id,) for backup_id, path in rows if path in encoded_paths]
        connection.executemany("DELETE FROM versions WHERE id = ?", backup_ids)


def list_backups(vault: Vault) -> list[Backup]:
    """Return all backups, newest first."""
    with open_state_database(vault, _DATABASE_NAME, _SCHEMA) as connection:
        rows = connection.execute("SELECT id, path, time, reason FROM versions ORDER BY rowid DESC")
        return [
            Backup(backup_id, decode_lossless(path), time, reason) for backup_id, path, time, reason in rows
        ]


def read_backup(vault: Vault, prefix: str) -> tuple[Backup, bytes]:
    """Return the backup whose ID starts with `prefix`, and its contents."""
    with open_state_database(vault, _DATABASE_NAME, _SCHEMA) as connection:
        ids = (backup_id for (backup_id,) in connection.execute("SELECT id FROM versions"))
        backup_id = resolve_id_prefix(prefix, ids, noun="backup", hint="See `pumice rescue list`.")
        path, time, reason, compressed_data = connection.execute(
            "SELECT path, time, reason, data FROM versions WHERE id = ?", (backup_id,)
        ).fetchone()
    return Backup(backup_id, decode_lossless(path), time, reason), zlib.decompress(compressed_data)
