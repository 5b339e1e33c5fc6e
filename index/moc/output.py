"""Writing generated files to the vault while preserving everything that the user wrote."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vault.markdown.canvas import Canvas
from vault.markdown.edits import detect_newline
from vault.markdown.frontmatter import parse_frontmatter, render_frontmatter
from vault.markdown.generated import (
    GENERATED_PROPERTIES,
    GENERATED_YAML_MARKER,
    find_region,
    has_newer_format,
    is_generated,
    is_region_unmodified,
    render_region,
)
from vault.paths import CANVAS, get_extension
from vault.root import Vault, decode_lossless, encode_lossless
from vault.storage.atomic_write import read_if_exists
from vault.storage.changes import Delete, FileChange, Write, apply_changes

NOT_GENERATED_REASON = "a file that Pumice did not generate has this path"
_DIGEST_KEY = "generated_digest"


class GeneratedFile(NamedTuple):
    path: str
    body: str  # Markdown, canvas JSON or YAML, according to the extension
    properties: Mapping[str, Any] = {}  # for the frontmatter of a new note


class GenerationResult(NamedTuple):
    written: list[str]
    unchanged: list[str]
    removed: list[str]
    skipped: dict[str, str]  # the reason for each path

    def to_json(self) -> dict[str, Any]:
        return {
            "written": self.written,
            "unchanged": self.unchanged,
            "removed": self.removed,
            "skipped": [{"path": path, "reason": reason} for path, reason in self.skipped.items()],
        }


class _SkipFile(Exception):
    """The existing file must not be overwritten. The message is the reason."""


def write_generated_files(
    vault: Vault,
    files: Sequence[GeneratedFile],
    reason: str,
    *,
    obsolete_paths: Sequence[str] = (),
    dry_run: bool = False,
) -> GenerationResult:
    """Create or update `files`, and delete those of `obsolete_paths` that the user has not edited.

    A file is backed up only if its generated part was edited. `reason` names the command in the journal.
    """
    changes: list[FileChange] = []
    unchanged: list[str] = []
    skipped: dict[str, str] = {}
    for file in files:
        try:
            if write := _plan_write(vault, file):
                changes.append(write)
            else:
                unchanged.append(file.path)
        except _SkipFile as error:
            skipped[file.path] = str(error)
    for path in obsolete_paths:
        data = vault.read_bytes(path)
        if _is_fully_generated(path, decode_lossless(data)):
            changes.append(Delete(path, expected=data, backup=False))
        else:
            skipped[path] = "the map is obsolete, but it has been edited, so it was not deleted"
    conflicts = apply_changes(
        vault, changes, reason, dry_run=dry_run, backup_reason="edited inside the generated region"
    ).conflicts
    skipped |= dict.fromkeys(conflicts, "another process modified it during the run")
    applied = [change for change in changes if change.path not in conflicts]
    return GenerationResult(
        written=[change.path for change in applied if isinstance(change, Write)],
        unchanged=unchanged,
        removed=[change.path for change in applied if isinstance(change, Delete)],
        skipped=skipped,
    )


def _plan_write(vault: Vault, file: GeneratedFile) -> Write | None:
    """Return the change that brings `file` up to date, or None if it already is."""
    os_path = vault.get_file(file.path)
    if os_path.is_dir():
        raise _SkipFile(NOT_GENERATED_REASON)
    old_data = read_if_exists(os_path)
    old_text = None if old_data is None else decode_lossless(old_data)
    new_data = encode_lossless(_render_file(file, old_text))
    if new_data == old_data:
        return None
    needs_backup = old_text is not None and _is_generated_part_edited(file.path, old_text)
    return Write(file.path, new_data, expected=old_data, backup=needs_backup)


def _render_file(file: GeneratedFile, old_text: str | None) -> str:
    extension = get_extension(file.path)
    if extension == "yaml":
        if old_text is not None and not old_text.startswith(GENERATED_YAML_MARKER):
            raise _SkipFile(NOT_GENERATED_REASON)
        return file.body
    if extension == CANVAS:
        return _render_canvas(Canvas(json.loads(file.body), file.body), old_text)
    return _render_note(file, old_text)


def _render_note(file: GeneratedFile, old_text: str | None) -> str:
    """Return a new note, or `old_text` with its generated region replaced."""
    new_region = render_region(file.body)
    if old_text is None:
        return f"{render_frontmatter({**GENERATED_PROPERTIES, **file.properties})}{new_region}\n"
    _require_generated(parse_frontmatter(old_text).properties)
    old_region = find_region(old_text)
    if old_region is None:
        raise _SkipFile("a %% pumice %% marker line is missing; delete the file to regenerate it")
    new_region = new_region.replace("\n", detect_newline(old_text))
    return old_text[: old_region.start()] + new_region + old_text[old_region.end() :]


def _render_canvas(generated: Canvas, old_text: str | None) -> str:
    """Return `generated` merged with the user's nodes, edges and other keys from `old_text`."""
    try:
        old = Canvas(dict(GENERATED_PROPERTIES)) if old_text is None else Canvas.parse_json(old_text)
    except ValueError as error:
        raise _SkipFile(NOT_GENERATED_REASON) from error
    _require_generated(old.data)
    user_part = old.exclude_generated()
    data = {
        **old.data,
        _DIGEST_KEY: generated.compute_generated_digest(),
        "nodes": generated.nodes + user_part.nodes,
        "edges": generated.edges + user_part.edges,
    }
    if old_text is not None and data == old.data:
        return old_text  # keeps the formatting that Obsidian saved
    return Canvas(data).format_json()


def _require_generated(properties: Mapping[str, Any]) -> None:
    if not is_generated(properties):
        raise _SkipFile(NOT_GENERATED_REASON)
    if has_newer_format(properties):
        raise _SkipFile("a newer Pumice generated it; upgrade Pumice")


def _is_generated_part_edited(path: str, text: str) -> bool:
    if get_extension(path) == CANVAS:
        canvas = Canvas.parse_json(text)
        return canvas.data.get(_DIGEST_KEY) != canvas.compute_generated_digest()
    region = find_region(text)
    return region is not None and not is_region_unmodified(region)


def _is_fully_generated(path: str, text: str) -> bool:
    """Return True if the file holds no addition or edit by the user, so that deleting it loses nothing."""
    if get_extension(path) == CANVAS:
        return Canvas.parse_json(text).exclude_generated().is_empty and not _is_generated_part_edited(
            path, text
        )
    region = find_region(text)
    if region is None or not is_region_unmodified(region):
        return False
    frontmatter = parse_frontmatter(text)
    if not all(key.startswith(("generated", "moc")) for key in frontmatter.properties):
        return False
    user_text = text[frontmatter.body_start : region.start()] + text[region.end() :]
    return not user_text.strip()
