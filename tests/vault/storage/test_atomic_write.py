import os
import time

import pytest

from vault.storage.atomic_write import ConflictError, write_file


def test_write_requires_the_expected_contents(notes):
    file = notes.write({"a.md": "current"}).root / "a.md"
    file.chmod(0o640)
    for expected in (None, b"stale"):
        with pytest.raises(ConflictError):
            write_file(file, b"new", expected=expected)
    write_file(file, b"new", expected=b"current")
    assert (notes.read_files(), file.stat().st_mode & 0o777) == ({"a.md": b"new"}, 0o640)


@pytest.mark.parametrize(("elapsed_seconds", "is_kept"), [(0, True), (3600, False)])
def test_temporary_file_is_removed_only_when_stale(tmp_path, monkeypatch, elapsed_seconds, is_kept):
    temporary_file = tmp_path / f".pumice-{'a' * 12}.tmp"
    user_file = tmp_path / ".pumice-mine.tmp"
    for file in (temporary_file, user_file):
        file.write_bytes(b"")
        os.utime(file, (0, 0))  # the mtime that it has while the metadata of an old note is copied
    current_time = time.time() + elapsed_seconds
    monkeypatch.setattr(time, "time", lambda: current_time)
    write_file(tmp_path / "a.md", b"", expected=None)
    assert (temporary_file.exists(), user_file.exists()) == (is_kept, True)


def test_replaced_file_keeps_its_mode_and_gets_a_new_mtime(tmp_path):
    file = tmp_path / "a.md"
    file.write_bytes(b"old")
    file.chmod(0o640)
    os.utime(file, (0, 0))
    old_status = file.stat()
    write_file(file, b"new", expected=b"old")
    assert file.stat().st_mode == old_status.st_mode
    assert file.stat().st_mtime > old_status.st_mtime
