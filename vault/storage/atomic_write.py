"""Atomic file operations with a compare-and-swap check. Vault files go through `changes.apply_changes` instead."""

import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from vault.errors import OperationError, RefusedError
from vault.paths import encode_os_name

_WRITER_THREAD_COUNT = 8
_STALE_TEMPORARY_FILE_AGE = 600  # seconds; a newer temporary file may belong to a running process


class ConflictError(RefusedError):
    """The file is not in the state that the caller expected."""

    @classmethod
    def create_for_existing(cls, file: Path) -> ConflictError:
        return cls(f"{file} already exists, so it was not overwritten.")

    @classmethod
    def create_for_modified(cls, file: Path) -> ConflictError:
        return cls(
            f"{file} changed while Pumice was working, so that version was kept. Run the command again."
        )


def read_if_exists(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError, NotADirectoryError:
        return None


def write_file(file: Path, data: bytes, *, expected: bytes | None) -> None:
    """Write `data` to `file` atomically and durably.

    Raise `ConflictError` unless the file contains `expected`, or does not exist if `expected` is None.
    """
    if expected is not None and file.is_symlink():
        file = file.resolve()  # keep the link and replace its target
    _replace_file(file, data, durable=True, check_version=lambda: _check_contents(file, expected))


def write_files(writes: Sequence[tuple[Path, bytes, bytes | None]]) -> list[Path]:
    """Call `write_file` for each `(file, data, expected)`, and return the files that had a conflict.

    The writes run in threads, so that their fsync calls overlap.
    """

    def try_write(write: tuple[Path, bytes, bytes | None]) -> Path | None:
        file, data, expected = write
        try:
            write_file(file, data, expected=expected)
        except ConflictError:
            return file
        return None

    if len(writes) <= 1:
        return list(filter(None, map(try_write, writes)))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_WRITER_THREAD_COUNT) as pool:
        return list(filter(None, pool.map(try_write, writes)))


def write_private(file: Path, data: bytes, *, durable: bool = True) -> None:
    """Write a cache or state file atomically, with owner-only permissions and no version check."""
    create_private_directory(file.parent)
    _replace_file(file, data, durable=durable, mode=0o600)


def create_private_directory(directory: Path) -> Path:
    """Create `directory` and its missing parents with owner-only permissions, and return it."""
    if not directory.is_dir():
        create_private_directory(directory.parent)
        directory.mkdir(mode=0o700, exist_ok=True)
    return directory


def remove_file(file: Path, *, expected: bytes, prune_to: Path) -> None:
    """Delete `file` if it contains `expected`, then its parent directories below `prune_to` that are empty."""
    _check_contents(file, expected)
    file.unlink()
    with suppress(OSError):  # the first non-empty directory ends the loop
        for directory in file.parents:
            if directory == prune_to:
                break
            directory.rmdir()


def move_path(source: Path, destination: Path) -> None:
    """Rename a file or directory. Raise `ConflictError` if `destination` exists, unless only the case changes."""
    if not is_case_variant(source, destination):
        _check_contents(destination, None)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
    except OSError as error:
        raise OperationError(f"{source} cannot be moved to {destination}: {error.strerror}.") from error


def is_case_variant(first: Path, second: Path) -> bool:
    """Return True if both paths name one existing file on a case-insensitive file system."""
    return str(first).lower() == str(second).lower() and os.path.lexists(second) and first.samefile(second)


def is_symlink_free(root: Path, path: str, *, allow_directory: bool = False) -> bool:
    """Return True if a write to `path` under `root` would not go through a symlink or special file.

    Each existing parent must be a real directory. The last part must be missing, a regular file, or with
    `allow_directory` a directory.
    """
    *parent_names, name = encode_os_name(path).split("/")
    directory = os.fspath(root)
    try:
        for parent_name in parent_names:
            directory = os.path.join(directory, parent_name)
            if not stat.S_ISDIR(os.lstat(directory).st_mode):
                return False
        mode = os.lstat(os.path.join(directory, name)).st_mode
    except FileNotFoundError:
        return True
    return stat.S_ISREG(mode) or (allow_directory and stat.S_ISDIR(mode))


def _check_contents(file: Path, expected: bytes | None) -> None:
    if expected is None:
        if os.path.lexists(file):
            raise ConflictError.create_for_existing(file)
    elif read_if_exists(file) != expected:
        raise ConflictError.create_for_modified(file)


def _replace_file(
    file: Path,
    data: bytes,
    *,
    durable: bool,
    mode: int = 0o666,
    check_version: Callable[[], None] | None = None,
) -> None:
    """Write a temporary file and rename it to `file`. `check_version` runs immediately before the rename."""
    # The leading dot hides a temporary file of a killed run from Obsidian, search and sync.
    temporary_file = file.with_name(f".pumice-{os.urandom(6).hex()}.tmp")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        _remove_stale_temporary_files(file.parent)
        with open(temporary_file, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            _copy_metadata(file, temporary_file)
        if check_version:
            check_version()
        os.replace(temporary_file, file)
    except BaseException as error:
        with suppress(OSError):
            temporary_file.unlink()
        if isinstance(error, OSError):
            raise OperationError(f"{file} cannot be written: {error.strerror}. It is unchanged.") from error
        raise


def _copy_metadata(source: Path, destination: Path) -> None:
    """Copy the permissions, and where the platform allows, the extended attributes and the creation time."""
    if sys.platform == "linux":
        shutil.copystat(source, destination)
    else:
        shutil.copymode(source, destination)
    if sys.platform == "darwin":
        # Setting an earlier mtime lowers the birth time too, and a later mtime does not raise it again.
        birth_time = source.stat().st_birthtime
        os.utime(destination, (birth_time, birth_time))
    os.utime(destination)


@cache  # once per directory and process
def _remove_stale_temporary_files(directory: Path) -> None:
    for file in directory.glob(f".pumice-{'[0-9a-f]' * 12}.tmp"):
        with suppress(OSError):
            # Uses ctime, because `_copy_metadata` briefly sets an old mtime.
            if time.time() - file.lstat().st_ctime > _STALE_TEMPORARY_FILE_AGE:
                file.unlink()
