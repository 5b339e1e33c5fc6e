"""Recursive directory listing that raises on errors, so that an unreadable directory never looks empty."""

import os
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from vault.paths import decode_os_name


class WalkedFile(NamedTuple):
    path: str  # relative to the root of the walk, with `/`; not Unicode-normalized
    entry: os.DirEntry[str]

    @property
    def os_path(self) -> Path:
        return Path(self.entry.path)

    @property
    def is_regular(self) -> bool:
        """False for a symlink, FIFO, socket or device."""
        return self.entry.is_file(follow_symlinks=False)


def walk_files(
    root: Path, *, include_hidden: bool = False, skip_directory: Callable[[Path], bool] | None = None
) -> Iterator[WalkedFile]:
    """Yield every entry under `root` that is not a directory: files by name, then each subdirectory by name.

    Symlinks are yielded and never followed. Names that start with a dot are omitted unless `include_hidden` is
    set. A directory that does not exist, `root` included, yields nothing; any other `OSError` is raised.
    """
    pending = [(root, "")]
    while pending:
        directory, prefix = pending.pop()
        try:
            with os.scandir(directory) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except FileNotFoundError:
            continue
        subdirectories = []
        for entry in entries:
            if entry.name.startswith(".") and not include_hidden:
                continue
            path = prefix + decode_os_name(entry.name)
            if not entry.is_dir(follow_symlinks=False):
                yield WalkedFile(path, entry)
            elif skip_directory is None or not skip_directory(Path(entry.path)):
                subdirectories.append((Path(entry.path), path + "/"))
        pending += reversed(subdirectories)
