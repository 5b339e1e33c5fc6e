"""The per-machine cache of earlier ingests. Losing it costs a download or a merge, never a note."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any

from vault.root import Vault
from vault.storage.database import open_state_database

_SCHEMA = "CREATE TABLE records (kind TEXT, key TEXT, value BLOB, PRIMARY KEY (kind, key))"


class EntryKind(Enum):
    """The stored values of the `kind` column. Unless noted, an entry's key is a source key."""

    LAST_CHECK = "check"  # the time of the last probe
    PAGE_VERSION = "page"  # the version, body hash and HTTP validators of a single URL
    MERGE_BASE = "base"  # a note as it was generated; the key also has its `ingest_hash`
    CONFLICT = "conflict"  # the `ingest_hash` of a note, and that of its "(new version)" note
    CRAWLED_PAGE = "crawled"  # an extracted docs page, so that a crawl resumes and a rerun extracts nothing
    CRAWL_START = "crawl"  # the start time of an unfinished crawl, or 0
    FILE_ID = "file"  # the file object that had a version; the key also has that version
    EQUIVALENT_VERSION = "equivalent"  # the current converter's hash of a version that an earlier one hashed
    LAST_WRITER = "writer"  # the ID of the run that last wrote to the vault; the key is empty


class FetchCache:
    """A key-value store of compressed JSON. If `read_only`, writes are discarded."""

    def __init__(self, connection: sqlite3.Connection, *, read_only: bool) -> None:
        self._connection = connection
        self._read_only = read_only

    def load_entry(self, kind: EntryKind, key: str) -> Any:
        """Return the stored value, or None."""
        row = self._connection.execute(
            "SELECT value FROM records WHERE kind = ? AND key = ?", (kind.value, ascii(key))
        ).fetchone()
        return json.loads(zlib.decompress(row[0])) if row else None

    def save_entry(self, kind: EntryKind, key: str, value: Any) -> None:
        if self._read_only:
            return
        compressed = zlib.compress(json.dumps(value).encode(), level=1)
        self._connection.execute(
            "REPLACE INTO records VALUES (?, ?, ?)", (kind.value, ascii(key), compressed)
        )
        self._connection.commit()


@contextmanager
def open_fetch_cache(vault: Vault, *, read_only: bool = False) -> Iterator[FetchCache]:
    # A crawl commits once per page. WAL mode avoids an fsync for each commit.
    with open_state_database(vault, "ingest", _SCHEMA, use_wal=True) as connection:
        yield FetchCache(connection, read_only=read_only)
