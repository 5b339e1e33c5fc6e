"""An identifier of a file or directory that survives a rename and an in-place edit."""

import os
import sys
from functools import cache
from typing import Any

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_STATX_BTIME_OFFSET = 80


def get_file_identity(os_path: str) -> str:
    """Return the inode number and birth time of `os_path`, or an empty string if either is unavailable.

    The inode number alone is insufficient, because a new file often reuses that of a deleted file.
    """
    try:
        status = os.stat(os_path)
    except OSError:
        return ""
    birth_time = getattr(status, "st_birthtime", None) or _read_linux_birth_time(os_path)
    return f"{status.st_ino}:{birth_time}" if status.st_ino and birth_time else ""


def _read_linux_birth_time(os_path: str) -> str:
    """Call statx(2) through libc, because `os.statx` requires Python 3.15."""
    import ctypes
    import struct

    statx = _load_statx()
    buffer = ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(os_path), 0, _STATX_BTIME, buffer) != 0:
        return ""
    (result_mask,) = struct.unpack_from("I", buffer)
    seconds, nanoseconds = struct.unpack_from("qI", buffer, _STATX_BTIME_OFFSET)
    return f"{seconds}.{nanoseconds:09}" if result_mask & _STATX_BTIME and seconds else ""


@cache
def _load_statx() -> Any:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
