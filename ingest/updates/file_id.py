"""Identify a file object, to tell an edit in place from another file at the same path."""

import os
import struct
import sys
from pathlib import Path

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_STATX_LAYOUT = struct.Struct("=I76xqI")  # stx_mask, stx_btime.tv_sec and stx_btime.tv_nsec


def read_file_id(file: Path) -> str:
    """Return the inode number and birth time of `file`, or "" if the file system has no birth time.

    The inode number alone is insufficient, because a new file often reuses that of a deleted one.
    """
    status = file.stat()
    birth_time = getattr(status, "st_birthtime", None) or _read_linux_birth_time(file)
    return f"{status.st_ino} {birth_time}" if status.st_ino and birth_time else ""


def _read_linux_birth_time(file: Path) -> int | None:
    """Return the birth time in nanoseconds. This calls libc, because `os.statx` requires Python 3.15."""
    if sys.platform != "linux":
        return None
    import ctypes

    statx = getattr(ctypes.CDLL(None), "statx", None)
    buffer = ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(file), 0, _STATX_BTIME, buffer) != 0:
        return None
    mask, seconds, nanoseconds = _STATX_LAYOUT.unpack_from(buffer)
    return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else None
