"""File tests that raise on a permission or I/O error.

`Path.exists`, `Path.is_file`, `Path.is_dir` and their `os.path` equivalents return False on any `OSError`, so an
inaccessible file looks deleted. Use these functions wherever the result decides a delete or an overwrite.
"""

import os
import stat


def path_exists(path: str | os.PathLike[str], *, follow_symlinks: bool = True) -> bool:
    return _get_mode(path, follow_symlinks) != 0


def is_regular_file(path: str | os.PathLike[str], *, follow_symlinks: bool = True) -> bool:
    return stat.S_ISREG(_get_mode(path, follow_symlinks))


def is_directory(path: str | os.PathLike[str]) -> bool:
    return stat.S_ISDIR(_get_mode(path, True))


def is_known_missing(path: str | os.PathLike[str]) -> bool:
    """Return True only if the system reports that `path` does not exist. Never raises."""
    try:
        return not path_exists(path)
    except OSError:
        return False


def _get_mode(path: str | os.PathLike[str], follow_symlinks: bool) -> int:
    """Return `st_mode`, or 0 if `path` does not exist."""
    try:
        return os.stat(path, follow_symlinks=follow_symlinks).st_mode
    except FileNotFoundError, NotADirectoryError:
        return 0
