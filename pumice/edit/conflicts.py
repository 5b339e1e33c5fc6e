"""Finding, comparing and settling the conflict copies of sync and ingest."""

import difflib
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from index.engine import schema
from index.graph import LinkGraph
from ingest.note_merge import resolve_version_conflict
from ingest.source_index import CONFLICT_KEY
from share.sync.two_way.merge import find_original_path, is_conflict_copy, restore_our_version
from vault.errors import InputError, RefusedError
from vault.links.resolver import Resolver
from vault.markdown.frontmatter import parse_frontmatter
from vault.model import get_text_property, normalize_newlines
from vault.paths import ATTACHMENTS, SHARED_FOLDER, get_extension, is_note, is_under
from vault.root import Vault, decode_lossless, encode_lossless
from vault.storage.atomic_write import read_if_exists
from vault.storage.changes import Delete, Write, apply_changes
from vault.storage.scan import scan_vault


class ConflictKind(StrEnum):
    SYNC = "sync"  # the copy is ours: the version of the machine that found the conflict
    INGEST = "ingest"  # the copy is theirs: the source's new version


class Side(StrEnum):
    OURS = "ours"
    THEIRS = "theirs"


class Conflict(NamedTuple):
    path: str
    copy_path: str
    kind: ConflictKind

    @property
    def our_path(self) -> str:
        return self.copy_path if self.kind is ConflictKind.SYNC else self.path

    @property
    def their_path(self) -> str:
        return self.path if self.kind is ConflictKind.SYNC else self.copy_path


class Resolution(NamedTuple):
    changes: list[Write | Delete]
    old_label: str
    new_label: str


def find_conflicts(graph: LinkGraph) -> list[Conflict]:
    """Return the vault's conflicts, sorted by path. The copies are the only record of them."""
    snapshot = graph.snapshot
    paths = scan_vault(snapshot.vault, all_extensions=True).signatures
    conflicts = [
        Conflict(find_original_path(path, paths), path, ConflictKind.SYNC)
        for path in filter(is_conflict_copy, paths)
    ]
    # Hidden documents have no property postings.
    for doc in {
        *snapshot.get_postings(schema.PROPERTY_KEY, CONFLICT_KEY),
        *snapshot.get_flagged(schema.HIDDEN),
    }:
        copy_path = snapshot.paths[doc]
        link = get_text_property(snapshot.get_properties(doc), CONFLICT_KEY)
        path = link and graph.resolve_target(link.removeprefix("[[").removesuffix("]]"), copy_path)
        if path and path != copy_path and not is_conflict_copy(copy_path):
            conflicts.append(Conflict(path, copy_path, ConflictKind.INGEST))
    return sorted(conflict for conflict in conflicts if not is_under(conflict.copy_path, SHARED_FOLDER))


def select_conflicts(vault: Vault, conflicts: Sequence[Conflict], reference: str) -> list[Conflict]:
    """Return the conflicts of the file or copy that `reference` names, by path or as a wikilink would."""
    paths = {path for conflict in conflicts for path in (conflict.path, conflict.copy_path)}
    path = vault.resolve_argument(
        reference, lambda path: path in paths or vault.get_file(path).is_file(), try_note_extension=True
    )
    target = reference.removeprefix("[[").removesuffix("]]")
    candidates = [path] if path else Resolver(paths, extensionless=True).find_candidates(target)
    if len(candidates) > 1:
        raise InputError(
            f"'{reference}' is ambiguous: it could be {' or '.join(sorted(candidates))}. Give the path."
        )
    selected = [conflict for conflict in conflicts if conflict.path in candidates]
    selected = selected or [conflict for conflict in conflicts if conflict.copy_path in candidates]
    if not selected:
        raise InputError(f"'{reference}' has no conflict. `pumice resolve` lists the conflicts.")
    return selected


def compute_diff(vault: Vault, conflict: Conflict) -> list[str]:
    """Return the lines of a unified diff from our version to theirs."""
    ours, theirs = (
        read_if_exists(vault.get_file(path)) or b"" for path in (conflict.our_path, conflict.their_path)
    )
    our_name, their_name = f"ours: {conflict.our_path}", f"theirs: {conflict.their_path}"
    if get_extension(conflict.path) in ATTACHMENTS or b"\0" in ours + theirs:
        return [f"--- {our_name} ({len(ours):,} bytes)", f"+++ {their_name} ({len(theirs):,} bytes)"]
    our_lines, their_lines = (
        normalize_newlines(data.decode(errors="replace")).removesuffix("\n").split("\n")
        for data in (ours, theirs)
    )
    return list(difflib.unified_diff(our_lines, their_lines, our_name, their_name, lineterm=""))


def resolve_conflicts(
    vault: Vault, conflicts: Sequence[Conflict], side: Side, *, dry_run: bool
) -> Resolution:
    """Keep `side` of the `conflicts`, which have one `path`, and delete their copies."""
    path = conflicts[0].path
    if len(conflicts) > 1 and not (
        side is Side.THEIRS and all(item.kind is ConflictKind.SYNC for item in conflicts)
    ):
        copy_paths = ", ".join(conflict.copy_path for conflict in conflicts)
        raise InputError(f"{path} has {len(conflicts)} conflict copies. Give the path of one: {copy_paths}.")
    old_data = new_data = read_if_exists(vault.get_file(path))
    deletes = []
    for conflict in conflicts:
        copy_data = read_if_exists(vault.get_file(conflict.copy_path))
        if copy_data is None:
            raise RefusedError(f"{conflict.copy_path} was deleted by another process.")
        deletes.append(Delete(conflict.copy_path, copy_data))
        new_data = _build_resolved_data(conflict, old_data, copy_data, side)
    writes = [] if new_data is None or new_data == old_data else [Write(path, new_data, old_data)]
    # Two calls, so that the copy is deleted only after the write has succeeded.
    result = apply_changes(vault, writes, "resolve", dry_run=dry_run)
    result.raise_on_conflict()
    apply_changes(
        vault, deletes, "resolve", dry_run=dry_run, operation_id=result.operation_id
    ).raise_on_conflict()
    return Resolution([*writes, *deletes], _read_label(path, old_data), _read_label(path, new_data))


def _build_resolved_data(
    conflict: Conflict, data: bytes | None, copy_data: bytes, side: Side
) -> bytes | None:
    """Return the contents for `conflict.path`, which now has `data`. None is a missing file."""
    if conflict.kind is ConflictKind.SYNC:
        return restore_our_version(conflict.copy_path, copy_data, data) if side is Side.OURS else data
    if data is None:
        raise RefusedError(f"{conflict.path} was deleted by another process.")
    text, copy_text = decode_lossless(data), decode_lossless(copy_data)
    try:
        return encode_lossless(resolve_version_conflict(text, copy_text, use_new_body=side is Side.THEIRS))
    except RefusedError as error:
        raise RefusedError(f"{conflict.path}: {error}.") from error


def _read_label(path: str, data: bytes | None) -> str:
    properties = parse_frontmatter(decode_lossless(data)).properties if data and is_note(path) else {}
    return get_text_property(properties, "share") or "private"
