"""Correcting the letter case of directories on a case-insensitive file system."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from vault.paths import (
    decode_os_name,
    encode_os_name,
    get_ancestor_folders,
    get_folder,
    get_name,
    join_path,
    match_folder_case,
    normalize_nfc,
)


def iter_case_renames(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield `(old, new)` for each ancestor of `paths` that exists under `root` in another letter case.

    Without the rename, a file written to `notes/` is stored in `Notes/` and appears renamed on every run.
    Parents come first. Apply each rename before requesting the next one.
    """
    for path in sorted(get_ancestor_folders(paths)):
        directory = root / encode_os_name(path)
        if not directory.is_dir():
            continue
        stored_names = {
            normalize_nfc(name): name for name in map(decode_os_name, os.listdir(directory.parent))
        }
        existing_name = match_folder_case(get_name(path), stored_names)
        if existing_name != get_name(path):
            yield join_path(get_folder(path), stored_names[existing_name]), path
