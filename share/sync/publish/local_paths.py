"""Where teammates' files are stored in the vault. Their names must not capture the user's links."""

import re
from typing import NamedTuple

from vault.filenames import make_unique_stem
from vault.paths import SHARED_FOLDER, get_folder, get_name, get_path_key, get_stem, is_under, join_path

EVENTS_FOLDER = "Memory/events"  # in each member's directory on the remote
_MAX_STEM_BYTES = 180  # leaves room for the member suffix in a 255-byte name


class FileKey(NamedTuple):
    """Identifies a teammate's file across all brackets."""

    bracket: str
    member: str
    path: str  # in that member's vault


def parse_remote_path(bracket: str, remote_path: str) -> FileKey:
    member, _, path = remote_path.partition("/")
    return FileKey(bracket, member, path)


def get_name_key(path: str) -> str:
    return get_path_key(get_name(path))


def choose_local_path(
    key: FileKey, current_path: str | None, own_names: set[str], imported_names: set[str]
) -> str:
    """Return a vault path whose name key is in neither set, by appending ` (<member>)` if necessary.

    An imported file keeps `current_path` unless one of the user's own files has taken its name.
    """
    if current_path and get_name_key(current_path) not in own_names:
        return current_path
    stem = get_stem(key.path)
    suffix = get_name(key.path).removeprefix(stem)
    is_event = is_under(key.path, EVENTS_FOLDER)

    def is_taken(candidate_stem: str) -> bool:
        name_key = get_path_key(candidate_stem + suffix)
        return not is_event and (name_key in own_names or name_key in imported_names)

    short_stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    name = make_unique_stem(short_stem, is_taken, key.member) + suffix
    return join_path(SHARED_FOLDER, key.bracket, key.member, get_folder(key.path), name)


def strip_member_suffix(path: str, member: str) -> str:
    """Remove the suffix that `choose_local_path` appends."""
    return re.sub(rf" \({re.escape(member)}\)(?=\.\w+$)", "", path)
