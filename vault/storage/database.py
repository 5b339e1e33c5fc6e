"""Versioned SQLite databases with owner-only permissions."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from vault.errors import OperationError, PumiceError
from vault.root import Vault
from vault.storage.atomic_write import create_private_directory

FORMAT = 1


@contextmanager
def open_sqlite(
    file: Path,
    schema: str,
    *,
    use_wal: bool = False,
    timeout: float = 30,
    recovery_hint: str = "Free some disk space, or if the file is damaged, move it away.",
    error_type: type[PumiceError] = OperationError,
) -> Iterator[sqlite3.Connection]:
    """Open or create the database `file`, and commit on exit unless the block raises.

    `schema` holds the `CREATE TABLE` statements, run once. `use_wal` avoids an fsync per commit, at the risk of
    losing the last commits in a power failure. Any `sqlite3.Error`, also from the block, is raised as `error_type`
    with `recovery_hint`.
    """
    create_private_directory(file.parent)
    try:
        if not file.exists():
            file.touch(mode=0o600)
        with closing(sqlite3.connect(file, timeout=timeout)) as connection, connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise OperationError(f"{file} is format {version}, from a newer Pumice. Upgrade Pumice.")
            if not version:
                # Another process may be creating the tables at the same time.
                statements = re.sub("CREATE TABLE (?!IF NOT EXISTS)", "CREATE TABLE IF NOT EXISTS ", schema)
                connection.executescript(
                    f"BEGIN IMMEDIATE; {statements}; PRAGMA user_version = {FORMAT}; COMMIT"
                )
            if use_wal:
                connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            yield connection
    except sqlite3.Error as error:
        raise error_type(f"{file} cannot be used: {error}. {recovery_hint}") from error


def open_state_database(
    vault: Vault, name: str, schema: str, *, use_wal: bool = False
) -> AbstractContextManager[sqlite3.Connection]:
    """Open `<name>.sqlite` in the state directory with `open_sqlite`."""
    return open_sqlite(vault.state_directory / f"{name}.sqlite", schema, use_wal=use_wal)
