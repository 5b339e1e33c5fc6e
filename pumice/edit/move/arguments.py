"""Resolving the arguments of `mv` to vault paths."""

import os
from typing import NamedTuple

from index.graph import LinkGraph
from index.search.filters import find_folder
from index.snapshot import Snapshot
from vault.errors import InputError, RefusedError
from vault.filenames import get_link_error, get_portability_error
from vault.paths import (
    encode_os_name,
    get_ancestor_folders,
    get_extension,
    get_folder,
    get_name,
    get_path_key,
    get_stem,
    is_hidden,
    is_note,
    is_under,
    is_within,
    join_path,
    match_folder_case,
    normalize_argument,
    normalize_nfc,
)
from vault.root import Vault


class MoveSource(NamedTuple):
    path: str
    is_folder: bool
    is_given_as_path: bool  # the argument is the full vault path, not just a name


def resolve_source(graph: LinkGraph, argument: str) -> MoveSource:
    snapshot = graph.snapshot
    try:
        folder = find_folder(snapshot, argument)
    except InputError:
        folder = ""
    is_folder = bool(folder) and argument not in snapshot.doc_by_path
    if is_folder and not argument.endswith(("/", "\\")):
        note_key = get_path_key(f"{folder}.md")
        if note := next((path for path in snapshot.signatures if get_path_key(path) == note_key), None):
            raise InputError(f"'{argument}' is both a note and a folder. Write '{note}' or '{folder}/'.")
    path = folder if is_folder else graph.find_unique_file(argument)
    return MoveSource(path, is_folder, is_given_as_path=_normalize_separators(argument).strip("/") == path)


def resolve_destination(snapshot: Snapshot, source: MoveSource, argument: str) -> str:
    """Return the new path of `source`, or raise if it is invalid or taken.

    A bare name renames `source` within its folder. If `source` was given by its full path, then a bare folder name
    or a name with the same extension is relative to the vault root, as in a shell.
    """
    argument = _normalize_separators(argument)
    path = _parse_destination(snapshot.vault, argument)
    is_directory = snapshot.vault.get_file(path).is_dir() and get_path_key(path) != get_path_key(source.path)
    is_shell_style = source.is_given_as_path and (
        source.is_folder or get_extension(path) == get_extension(source.path)
    )
    if argument.endswith("/") or is_directory:
        path = join_path(path, get_name(source.path))
    elif "/" not in argument and not is_shell_style:
        path = join_path(get_folder(source.path), path)
    if not source.is_folder and get_extension(path) != get_extension(source.path):
        path = f"{path}.{get_extension(source.path)}"
    for name in set(path.split("/")) - set(source.path.split("/")):
        if error := _get_name_error(name):
            raise InputError(f"'{name}' is not a safe name: {error}.")
    if folder := get_folder(path):
        folder = match_folder_case(folder, get_ancestor_folders(snapshot.signatures))
        path = join_path(folder, get_name(path))
    _check_destination(snapshot, source.path, path)
    return path


def _normalize_separators(argument: str) -> str:
    """Convert to NFC and `/`. A trailing slash is significant, so it is kept."""
    return normalize_nfc(argument).replace("\\", "/")


def _parse_destination(vault: Vault, argument: str) -> str:
    """Convert `argument` to a vault path. It is an OS path if it is absolute or starts with `.` or `~`."""
    is_absolute = os.path.isabs(encode_os_name(argument))
    path = vault.to_vault_path(argument) if is_absolute or argument.startswith((".", "~")) else None
    if path is None:
        if is_absolute or not argument.strip():
            raise InputError(f"'{argument}' is not a path inside the vault.")
        path = normalize_argument(argument)
    if is_hidden(path):
        raise InputError(f"'{argument}' is outside the vault or starts with a dot, which Obsidian hides.")
    return path


def _check_destination(snapshot: Snapshot, old_path: str, new_path: str) -> None:
    old_key, new_key = get_path_key(old_path), get_path_key(new_path)
    if new_path == old_path or is_under(new_key, old_key):
        raise InputError(f"{old_path} cannot be moved onto or into itself.")
    new_file = snapshot.vault.get_file(new_path)
    exists_on_disk = os.path.lexists(new_file) and new_key != old_key
    other_paths = (path for path in snapshot.signatures if not is_within(path, old_path))
    if exists_on_disk or any(is_within(get_path_key(path), new_key) for path in other_paths):
        raise RefusedError(f"{new_path} already exists, and mv never overwrites. Choose another name.")
    if parent_file := next((parent for parent in new_file.parents if parent.is_file()), None):
        raise InputError(f"{parent_file} is a file, so it cannot contain {get_name(new_path)}.")


def _get_name_error(name: str) -> str:
    # Link targets are trimmed, and omit a note's extension.
    link_target = get_stem(name) if is_note(name) else name
    if link_target != link_target.strip():
        return "a space at its start or end breaks links"
    if error := get_link_error(name) or get_portability_error(name):
        return error
    return "a name cannot end in ]" if name.endswith("].md") else ""
