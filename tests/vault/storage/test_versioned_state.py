import sqlite3
from contextlib import closing
from operator import itemgetter

import pytest

from vault.errors import InputError, OperationError
from vault.storage.database import open_sqlite
from vault.storage.json_log import append_log_entry, read_log_entries, read_log_lines
from vault.storage.json_state import CorruptStateError, NewerFormatError, load_json_as, save_json

SCHEMA = "CREATE TABLE items (name TEXT)"


def test_json_state_round_trips(tmp_path):
    file = tmp_path / "state.json"
    assert load_json_as(file, itemgetter("key")) is None
    save_json(file, {"key": 1})
    assert load_json_as(file, itemgetter("key")) == 1


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b'{"key": 1}', b'{"version": "1"}', b'{"version": 1}'])
def test_corrupt_json_state_raises_with_the_recovery_hint(tmp_path, data):
    (file := tmp_path / "state.json").write_bytes(data)
    with pytest.raises(CorruptStateError, match=r"is damaged\. Delete it"):
        load_json_as(file, itemgetter("key"), recovery_hint="Delete it.")


def test_newer_json_state_is_rejected(tmp_path):
    (file := tmp_path / "state.json").write_bytes(b'{"version": 2}')
    with pytest.raises(NewerFormatError):
        load_json_as(file, dict)


@pytest.mark.parametrize(("discard", "line_count"), [(False, 3), (True, 2)])
def test_log_recovers_from_a_partial_last_line(tmp_path, discard, line_count):
    file = tmp_path / "log.jsonl"
    first_line = append_log_entry(file, {"number": 1})
    file.write_bytes(first_line + b'\n{"vers')
    assert read_log_lines(file) == [first_line]
    append_log_entry(file, {"number": 2}, discard_partial_line=discard)
    assert read_log_entries(file) == [{"number": 1}, {"number": 2}]
    assert (len(read_log_lines(file)), file.stat().st_mode & 0o777) == (line_count, 0o600)


def test_unversioned_database_keeps_its_rows_and_a_newer_one_is_rejected(tmp_path):
    file = tmp_path / "items.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(f"{SCHEMA}; INSERT INTO items VALUES ('a')")
    with open_sqlite(file, SCHEMA, use_wal=True) as connection:
        assert connection.execute("SELECT name FROM items").fetchall() == [("a",)]
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(OperationError, match="newer"), open_sqlite(file, SCHEMA):
        pass


def test_corrupt_database_raises_the_requested_error(tmp_path):
    (file := tmp_path / "items.sqlite").write_bytes(b"not a database" * 100)
    with (
        pytest.raises(InputError, match="Delete it"),
        open_sqlite(file, SCHEMA, recovery_hint="Delete it.", error_type=InputError),
    ):
        pass
