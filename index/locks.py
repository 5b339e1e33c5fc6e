"""An interprocess file lock. The OS releases it when the holding process exits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whoosh.util.filelock import FileLock, try_for

from vault.storage.atomic_write import create_private_directory


@contextmanager
def acquire_lock(file: Path, timeout: float) -> Iterator[bool]:
    """Hold the lock for the `with` block. Yield False if it was not acquired within `timeout` seconds."""
    create_private_directory(file.parent)
    lock = FileLock(str(file))
    is_acquired = try_for(lock.acquire, timeout=timeout, delay=0.01)
    try:
        yield is_acquired
    finally:
        if is_acquired:
            lock.release()
