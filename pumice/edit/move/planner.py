"""Planning a move: the new path, and the new text of every file whose links it affects."""

import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from index.engine import schema
from index.graph import LinkGraph
from index.snapshot import Snapshot
from pumice.edit.move.arguments import resolve_destination, resolve_source
from pumice.edit.move.path_mapping import PathMapping
from pumice.edit.move.stale_references import describe_stale_references
from vault.errors import RefusedError
from vault.links.references import REWRITABLE_KINDS, find_references
from vault.links.rewrite import build_target_edit
from vault.markdown.edits import apply_edits
from vault.paths import has_text, is_note, is_within
from vault.privacy.coverage.resolver import load_coverage
from vault.root import Vault
from vault.storage.file_status import is_known_missing
from vault.storage.scan import scan_vault


class Rewrite(NamedTuple):
    path: str  # after the move
    old_text: str
    new_text: str
    link_count: int


class MovePlan(NamedTuple):
    old_path: str
    new_path: str
    rewrites: list[Rewrite]
    warnings: list[str]  # about the references that the user must update manually


def plan_move(graph: LinkGraph, source_argument: str, destination_argument: str) -> MovePlan:
    """Return the plan without changing any file. Raise `InputError` or `RefusedError` if the move is not allowed."""
    snapshot = graph.snapshot
    source = resolve_source(graph, source_argument)
    old_path = source.path
    new_path = resolve_destination(snapshot, source, destination_argument)
    all_paths = scan_vault(snapshot.vault, all_extensions=True).signatures.keys()
    unindexed_paths = all_paths - snapshot.signatures.keys()
    moved = {
        path: new_path + path.removeprefix(old_path)
        for path in (*snapshot.signatures, *unindexed_paths)
        if is_within(path, old_path)
    }
    _check_never_share_rules(snapshot.vault, moved, f"/{new_path}/" if source.is_folder else f"/{new_path}")
    _check_symlinks(snapshot, old_path, new_path)
    mapping = PathMapping(graph, unindexed_paths, moved)
    warnings = list(describe_stale_references(snapshot, mapping, old_path))

    # Symbolic links give one file several paths. It is written once, with the links that suit its real path.
    rewrite_by_real_path: dict[str, Rewrite] = {}
    for path in sorted(_find_files_to_rewrite(graph, mapping), key=snapshot.scan.is_behind_symlink):
        if rewrite := _plan_rewrite(snapshot.vault, mapping, path):
            first = rewrite_by_real_path.setdefault(
                os.path.realpath(snapshot.vault.locate_file(path)), rewrite
            )
            if first.new_text != rewrite.new_text:
                warnings.append(
                    f"{rewrite.path} is the same file as {first.path}, and its links are rewritten for that path."
                )
    return MovePlan(old_path, new_path, sorted(rewrite_by_real_path.values()), warnings)


def _check_never_share_rules(vault: Vault, moved: Mapping[str, str], suggested_pattern: str) -> None:
    """Refuse a move that takes a file out of every never-share path rule."""
    patterns = load_coverage(vault).paths
    for old_path, new_path in sorted(moved.items()):
        if (rule := patterns.find_match(old_path)) and not patterns.find_match(new_path):
            raise RefusedError(
                f"The never-share rule '{rule}' covers {old_path} but not {new_path}, so nothing was moved. "
                "To keep it private, first run "
                f"`pumice share set --add-private-path {shlex.quote(suggested_pattern)}`. "
                f"To drop the rule, run `pumice share set --remove-private-path {shlex.quote(rule)}`."
            )


def _check_symlinks(snapshot: Snapshot, old_path: str, new_path: str) -> None:
    """Refuse a move after which a symbolic link in the vault would no longer point to its file."""
    source = _resolve_parent(snapshot.vault, old_path)
    destination = _resolve_parent(snapshot.vault, new_path)

    def map_file(file: Path) -> Path:
        return destination / file.relative_to(source) if file.is_relative_to(source) else file

    for path in snapshot.scan.symlinks:
        symlink = _resolve_parent(snapshot.vault, path)
        raw_target = os.readlink(symlink)
        old_target = Path(os.path.normpath(symlink.parent / raw_target))
        new_target = Path(os.path.normpath(map_file(symlink).parent / raw_target))
        if not is_known_missing(symlink) and new_target != map_file(old_target):
            raise RefusedError(
                f"{path} is a symbolic link that this move would break, so nothing was moved. "
                "Remove the link, run the move, then recreate the link."
            )


def _resolve_parent(vault: Vault, path: str) -> Path:
    """Return the OS path of `path` with symbolic links resolved in every component but the last."""
    file = vault.get_file(path)
    return Path(os.path.realpath(file.parent), file.name)


def _find_files_to_rewrite(graph: LinkGraph, mapping: PathMapping) -> Iterator[str]:
    """Yield, in path order, the files that may contain an affected link, judging from the index alone."""
    snapshot = graph.snapshot
    linking_docs = graph.find_link_candidates([*mapping.moved, *mapping.moved.values()])
    for path in sorted(filter(has_text, snapshot.signatures)):
        doc = snapshot.doc_by_path[path]
        is_readable_canvas = not is_note(path) and doc not in snapshot.get_flagged(schema.SKIPPED)
        if is_readable_canvas or doc in snapshot.get_flagged(schema.GENERATED):
            yield path  # the index omits canvas backgrounds and the links in generated regions
        elif doc in linking_docs or path in mapping.moved:
            links = snapshot.get_links(doc)
            if any(mapping.find_affected_path(link.target, link.style, path) for link in links):
                yield path


def _plan_rewrite(vault: Vault, mapping: PathMapping, path: str) -> Rewrite | None:
    text = vault.read_text(path)
    edits = []
    for reference in find_references(path, text, REWRITABLE_KINDS):
        link = reference.link
        if link and (new_target := mapping.compute_new_target(link, path)) != link.target:
            edits.append(build_target_edit(link, new_target, text))
    if not edits:
        return None
    return Rewrite(mapping.map_path(path), text, apply_edits(text, edits), len(edits))
