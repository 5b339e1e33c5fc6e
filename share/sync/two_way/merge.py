"""Merging a file that changed on two machines. `ours` is the local version and `theirs` the remote one."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from share.blobs import compute_blob_id
from vault.config.settings import BRACKETS
from vault.errors import RefusedError
from vault.markdown.edits import detect_newline, set_properties
from vault.markdown.frontmatter import parse_frontmatter
from vault.markdown.merge import merge_frontmatter, merge_text
from vault.paths import ATTACHMENTS, CANVAS, get_extension, get_folder, get_name, get_stem, is_note, join_path
from vault.records import ID_KEY
from vault.root import decode_lossless, encode_lossless

_CONFLICT_MARKER = " (conflict "
_CONFLICT_NAME = re.compile(
    r"(?P<stem>.*) \(conflict (?P<blob_prefix>[0-9a-f]{7})\)(?P<suffix>(?:\.[^./]*)?)", re.S
)
_NO_LABEL = ""
# From narrow to wide. An opt-in can share a record without a label, but not one labelled `private`.
_LABEL_ORDER = ("private", _NO_LABEL, *BRACKETS[1:])
_MAX_STEM_BYTES = 200  # leaves room for the conflict suffix in a 255-byte name


class ConflictCopy(NamedTuple):
    path: str
    data: bytes


class MergeResult(NamedTuple):
    data: bytes  # the new contents of the file
    conflict_copy: ConflictCopy | None = None  # our version, if the two could not be merged


def merge_file(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> MergeResult:
    """Merge both versions. On a conflict, theirs keeps the path and ours becomes a private copy.

    If both sides changed a note, it gets the narrower of their labels: an edit was written for its side's readers.
    """
    merged = _merge_contents(path, base, ours, theirs)
    if merged is not None:
        return MergeResult(merged)
    copy_path = _build_conflict_path(path, ours)
    if is_note(path):
        our_label = _get_label(ours)
        if base is not None or our_label != _NO_LABEL:  # otherwise ours may be an unrelated note
            theirs = _narrow_label(theirs, our_label)
        # The opt-in of a record applies to its ID, which the copy has too, so only a label excludes the copy.
        if our_label in BRACKETS[1:] or ID_KEY in parse_frontmatter(decode_lossless(ours)).properties:
            ours = _set_label(ours, "private")
    return MergeResult(theirs, ConflictCopy(copy_path, ours))


def is_conflict_copy(path: str) -> bool:
    return bool(_CONFLICT_NAME.fullmatch(path))


def find_original_path(copy_path: str, paths: Collection[str]) -> str:
    """Return the path that the conflict copy at `copy_path` was made for. It need not be among `paths`."""
    name = _CONFLICT_NAME.fullmatch(copy_path)
    assert name, copy_path
    path = name["stem"] + name["suffix"]
    if path in paths:
        return path
    # The name of the copy has a truncated stem if the original's is long.
    candidates = (other for other in paths if other.startswith(name["stem"]) and other != copy_path)
    return next(
        (other for other in candidates if _format_conflict_path(other, name["blob_prefix"]) == copy_path),
        path,
    )


def restore_our_version(copy_path: str, copy_data: bytes, current_data: bytes | None) -> bytes:
    """Return the contents of a conflict copy for its original path, which holds `current_data`.

    A note gets back the label that it had before it was copied, unless `current_data` has a narrower one. The
    blob ID in `copy_path` identifies that label, so a copy that was edited since keeps its own.
    """
    if not is_note(copy_path) or current_data is None:
        return copy_data
    versions = (copy_data, *(_set_label(copy_data, label) for label in _LABEL_ORDER))
    original = next((data for data in versions if f"{compute_blob_id(data)[:7]})" in copy_path), copy_data)
    return _narrow_label(original, _get_label(current_data))


def _build_conflict_path(path: str, data: bytes) -> str:
    """Name the copy by its contents, so that repeating an interrupted run creates no second copy."""
    return _format_conflict_path(path, compute_blob_id(data)[:7])


def _format_conflict_path(path: str, blob_prefix: str) -> str:
    stem = get_stem(path)
    suffix = get_name(path).removeprefix(stem)
    short_stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    return join_path(get_folder(path), f"{short_stem}{_CONFLICT_MARKER}{blob_prefix}){suffix}")


def _merge_contents(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """Return the merged contents, or None on a conflict."""
    extension = get_extension(path)
    if extension in ATTACHMENTS or b"\0" in ours or b"\0" in theirs:
        return None
    if _convert_to_lf(ours) == _convert_to_lf(theirs):
        return theirs
    if base is not None and _convert_to_lf(ours) == _convert_to_lf(base):
        return theirs
    if extension == "jsonl":
        return _merge_json_lines(ours, theirs)
    if base is None:
        return None
    merge = _merge_note if is_note(path) else merge_text
    text = merge(decode_lossless(base), decode_lossless(ours), decode_lossless(theirs))
    if text is None or (extension == CANVAS and not _is_valid_canvas(text)):
        return None
    return encode_lossless(text)


def _merge_note(base: str, ours: str, theirs: str) -> str | None:
    """Merge the frontmatter by key and the body by line. The result has the line endings of `ours`."""
    (base_block, base_body), (our_block, our_body), (their_block, their_body) = map(
        _split_note, (base, ours, theirs)
    )
    block = merge_frontmatter(base_block, our_block, their_block, {"share": _select_narrower_block})
    if base_body in (our_body, their_body):
        body: str | None = their_body if our_body == base_body else our_body
    else:
        body = merge_text(base_body, our_body, their_body)
    if block is None or body is None:
        return None
    if body and block.rstrip(" \t").endswith("---"):  # the closing delimiter was the end of the file
        block += "\n"
    if _split_note(block + body)[0] != block:  # the merged body would be parsed as frontmatter
        return None
    return (block + body).replace("\n", detect_newline(ours))


def _split_note(text: str) -> tuple[str, str]:
    """Return the frontmatter block and the body, with LF line endings."""
    text = text.replace("\r\n", "\n")
    body_start = parse_frontmatter(text).body_start
    return text[:body_start], text[body_start:]


def _select_narrower_block(ours: str, theirs: str) -> str:
    return min(ours, theirs, key=lambda block: _LABEL_ORDER.index(_get_label(encode_lossless(block))))


def _is_valid_canvas(text: str) -> bool:
    """Return True for a canvas with content. A merge that yields an empty one is treated as a conflict."""
    from vault.markdown.canvas import Canvas

    try:
        return bool(Canvas.parse_json(text).data)
    except ValueError:
        return False


def _merge_json_lines(ours: bytes, theirs: bytes) -> bytes:
    """Return the union of the lines, in timestamp order."""
    lines = set(_convert_to_lf(ours + b"\n" + theirs).split(b"\n")) - {b""}
    return b"".join(line + b"\n" for line in sorted(lines, key=_get_line_sort_key))


def _get_line_sort_key(line: bytes) -> tuple[float, str, bytes]:
    timestamp = None
    with suppress(ValueError, AttributeError, RecursionError):
        entry = json.loads(line)
        timestamp = entry.get("timestamp") or entry.get("time") or entry.get("ts")
    numeric_timestamp = timestamp if isinstance(timestamp, int | float) else 0
    return numeric_timestamp, str(timestamp or ""), sha256(line).digest()


def _convert_to_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def _get_label(data: bytes) -> str:
    """Return the note's label, or `_NO_LABEL`. An invalid label or invalid frontmatter counts as private."""
    frontmatter = parse_frontmatter(decode_lossless(data))
    values = [value for name, value in frontmatter.properties.items() if name.lower() == "share"]
    if not values and not frontmatter.problem:
        return _NO_LABEL
    label = str(values[0]).strip().lower() if len(values) == 1 else "private"
    return label if label in BRACKETS else "private"


def _narrow_label(data: bytes, max_label: str) -> bytes:
    """Return the note with `max_label` if its own label is wider."""
    if _LABEL_ORDER.index(_get_label(data)) <= _LABEL_ORDER.index(max_label):
        return data
    return _set_label(data, max_label or "private")


def _set_label(data: bytes, label: str) -> bytes:
    """Return the note with `share: <label>`, or unchanged if its frontmatter cannot be edited."""
    with suppress(RefusedError):
        return encode_lossless(set_properties(decode_lossless(data), {"share": label or None}))
    return data
