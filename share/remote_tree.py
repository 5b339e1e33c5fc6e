"""The layout of a destination, and validation of its file listing. Nothing on a remote is trusted."""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from share.blobs import MAX_FILE_BYTES, ReadBlobs, compute_blob_id
from share.errors import BlockedError
from share.skips import SkipCause, SkipReason
from vault.filenames import get_portability_error
from vault.paths import get_path_key, join_path, normalize_nfc
from vault.storage.json_state import decode_json_line, encode_json_line

# At the root and in each member's directory. It is the only hidden path that sync reads.
CONTROL_DIRECTORY = ".pumice-sync"
MARKER_PATH = f"{CONTROL_DIRECTORY}/destination.json"
SETTINGS_PATH = f"{CONTROL_DIRECTORY}/settings.json"
GATE_CHOICES_PATH = f"{CONTROL_DIRECTORY}/gate.json"
OPT_INS_PATH = f"{CONTROL_DIRECTORY}/opt-ins.jsonl"
GIT_ATTRIBUTES_PATH = ".gitattributes"  # only in a directory destination
RETRACTED_TOMBSTONE = encode_json_line({"gone": "retracted"})
REMOVED_TOMBSTONE = encode_json_line({"gone": "removed"})

_REMOVED_TOMBSTONE_BLOB = compute_blob_id(REMOVED_TOMBSTONE)
_TOMBSTONE_PREFIX = f"{CONTROL_DIRECTORY}/gone/"
_CONTROL_PATH = re.compile(
    rf"([^/.][^/]*/)?{re.escape(CONTROL_DIRECTORY)}/(gone/[0-9a-f]{{24}}|[a-z-]+\.jsonl?)"
)
# Hidden or empty components, Windows device names, 8.3 aliases such as `GIT~1` for `.git`, overlong names,
# backslashes, control characters and surrogates.
_UNSAFE_PATH = re.compile(
    r"(?:^|/)(?:[./]|(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:[./]|$)"
    r"|(?:git|pumice|obsidi)~\d/|[^/]{256})|[\\\x00-\x1f\ud800-\udfff]",
    re.I,
)
_MAX_NAME_BYTES = 255


class RemoteEntry(NamedTuple):
    path: str
    blob: str
    size: int
    is_regular: bool


class RemoteTree(NamedTuple):
    files: dict[str, str]  # blob ID by path
    sizes: dict[str, int]  # by blob ID
    control_files: dict[str, str]  # blob ID by path, for the files in a `CONTROL_DIRECTORY`
    skip_reasons: dict[str, SkipReason]  # the entries that failed validation

    def get_tombstone(self, path: str, member: str = "") -> bytes | None:
        """Return `REMOVED_TOMBSTONE`, `RETRACTED_TOMBSTONE` or None. Unknown contents count as a retraction."""
        if len(self.control_files) <= 1:  # only the marker, so hashing the path is unnecessary
            return None
        blob = self.control_files.get(get_tombstone_path(path, member))
        if blob is None:
            return None
        return REMOVED_TOMBSTONE if blob == _REMOVED_TOMBSTONE_BLOB else RETRACTED_TOMBSTONE

    def get_member_files(self, member: str) -> dict[str, str]:
        """Return the blob IDs of the files of `member`, by path relative to that member's directory."""
        prefix = member + "/"
        return {
            path.removeprefix(prefix): blob for path, blob in self.files.items() if path.startswith(prefix)
        }


def build_remote_tree(entries: Iterable[RemoteEntry]) -> RemoteTree:
    """Classify `entries` as files, control files or skipped entries."""
    tree = RemoteTree(files={}, sizes={}, control_files={}, skip_reasons={})
    path_keys = set()
    for path, blob, size, is_regular in entries:
        if not is_regular:
            message = "it is a symbolic link or a submodule"
            tree.skip_reasons[path] = SkipReason(SkipCause.UNSUPPORTED_TYPE, message)
        elif size > MAX_FILE_BYTES:
            message = f"it is over the limit of {MAX_FILE_BYTES / 1e6:.0f} MB"
            tree.skip_reasons[path] = SkipReason(SkipCause.TOO_LARGE, message)
        elif CONTROL_DIRECTORY in path and _CONTROL_PATH.fullmatch(path):
            tree.control_files[path] = blob
            tree.sizes[blob] = size
        elif message := get_path_error(path):
            tree.skip_reasons[path] = SkipReason(SkipCause.UNSAFE_PATH, message)
        elif (path_key := get_path_key(path)) in path_keys:
            message = "another remote path differs from it only by case"
            tree.skip_reasons[path] = SkipReason(SkipCause.CASE_COLLISION, message)
        else:
            path_keys.add(path_key)
            tree.files[path] = blob
            tree.sizes[blob] = size
    return tree


def get_path_error(path: str) -> str:
    """Return why `path` cannot be synced, or an empty string."""
    if _UNSAFE_PATH.search(path) or not (path.isascii() or _is_portable_unicode(path)):
        return "its path is hidden, leaves the vault, or has a name that some file systems cannot store"
    if os.name == "nt":
        for name in path.split("/"):
            if error := get_portability_error(name):
                return error
    return ""


def get_tombstone_path(path: str, member: str = "") -> str:
    """Return the remote path of the tombstone of `path`.

    One file per tombstone lets two branches merge without conflict, and the hash does not reveal the name.
    """
    digest = sha256(get_path_key(path).encode(errors="replace")).hexdigest()[:24]
    return join_path(member, _TOMBSTONE_PREFIX + digest)


def select_root_tombstones(paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that are tombstones outside any member's directory, as on `self`."""
    return sorted(path for path in paths if path.startswith(_TOMBSTONE_PREFIX))


def encode_marker(destination_name: str) -> bytes:
    return encode_json_line({"destination": destination_name})


def check_control_files(tree: RemoteTree, read_blobs: ReadBlobs, destination_name: str) -> None:
    """Raise if the remote serves another destination, or if its marker or a tombstone has a newer format.

    Only the files whose blob IDs differ from what this version writes are read.
    """
    expected_contents = (encode_marker(destination_name), RETRACTED_TOMBSTONE, REMOVED_TOMBSTONE)
    expected_blobs = set(map(compute_blob_id, expected_contents))
    unexpected_files = {
        path: blob
        for path, blob in tree.control_files.items()
        if blob not in expected_blobs and (path == MARKER_PATH or _TOMBSTONE_PREFIX in path)
    }
    contents = read_blobs(unexpected_files.values())
    fields_by_path = {
        path: decode_json_line(contents.get(blob, b""), path) or {} for path, blob in unexpected_files.items()
    }
    if MARKER_PATH not in fields_by_path:
        return
    owner = fields_by_path[MARKER_PATH].get("destination")
    if not owner:
        raise BlockedError(f"its {MARKER_PATH} is corrupt. Restore that file from the history.")
    if owner != destination_name:  # readers of the wider bracket would see the notes of the narrower one
        raise BlockedError(f"that remote already serves '{owner}'. Each destination needs a separate remote.")


def check_member_case(tree: RemoteTree, member: str) -> None:
    """Raise if `member` differs only by case from an existing member.

    The two directories would hide each other's files, which then could not be retracted.
    """
    if not member:
        return
    members = {path.partition("/")[0] for path in tree.files if "/" in path}
    if member in members:
        return
    for other_member in members:
        if get_path_key(other_member) == get_path_key(member):
            raise BlockedError(
                f"it has a member '{other_member}'. Run `pumice sync init` with exactly that --member "
                "if it is you, or with a different name."
            )


def _is_portable_unicode(path: str) -> bool:
    return normalize_nfc(path) == path and max(map(len, path.encode().split(b"/"))) <= _MAX_NAME_BYTES
