"""One-way mirroring between an agent's memory directory and a directory of the repository."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from share.blobs import MAX_FILE_BYTES, compute_blob_id
from share.local_config import load_local_config
from share.reasons import build_secret_reason
from vault.errors import InputError
from vault.paths import is_hidden
from vault.privacy.rules import PathPatterns
from vault.root import Vault, decode_lossless
from vault.storage.file_status import is_directory
from vault.storage.json_state import load_json, save_json
from vault.storage.walk import walk_files

_NEW_FILE_REASON = "it is new. Send it with `pumice mirror push`, or name it there with --exclude."
_RECOVERY_HINT = "Move it away and run `pumice mirror` again; no file is lost."


class MirrorRequest(NamedTuple):
    repo_directory: Path
    agent_directory: Path
    is_push: bool  # from the agent's directory to the repository
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    # Set by hooks. Changes at the destination are preserved, and a push sends no new file.
    is_unattended: bool = False
    dry_run: bool = False

    @property
    def source_directory(self) -> Path:
        return self.agent_directory if self.is_push else self.repo_directory

    @property
    def destination_directory(self) -> Path:
        return self.repo_directory if self.is_push else self.agent_directory


class MirrorResult(NamedTuple):
    written: list[str]
    deleted: list[str]
    conflicts: list[str]  # changed on both sides; each is also in one of the other fields
    skipped: list[str]  # changed at the destination, and not overwritten
    held: dict[str, str]  # the reason for each path that was not pushed

    def to_json(self) -> dict[str, object]:
        return {
            "written": self.written,
            "deleted": self.deleted,
            "both_changed": self.conflicts,
            "kept": self.skipped,
            "held": [{"path": path, "reason": reason} for path, reason in self.held.items()],
        }


def run_mirror(vault: Vault, request: MirrorRequest) -> MirrorResult:
    """Make the destination directory match the source. `vault` stores the backups and the mirror state."""
    source, destination = request.source_directory, request.destination_directory
    if source.is_relative_to(destination) or destination.is_relative_to(source):
        raise InputError(f"{source} and {destination} overlap, so they cannot be mirrored.")
    state_file = _get_state_file(vault, request)
    state = load_json(state_file, recovery_hint=_RECOVERY_HINT)
    exclude_key = "push_exclude" if request.is_push else "pull_exclude"
    # A hook takes no options, so it reuses the exclusions of the last manual mirror in this direction.
    exclude = list(state.get(exclude_key, ()) if request.is_unattended else request.exclude)
    is_selected = _build_path_filter(request.include, exclude)

    source_files = _read_files(source, is_selected)
    if not source_files:
        raise InputError(f"{source} is missing or has no files to mirror, so nothing was changed.")
    destination_files = _read_files(destination, is_selected)
    source_blobs = _compute_blob_ids(source_files)
    # A missing agent directory was reset as a whole: that is not a deletion of each file.
    base: dict[str, str] = state.get("base", {}) if is_directory(request.agent_directory) else {}

    result = plan_mirror(
        source_blobs, _compute_blob_ids(destination_files), base, is_unattended=request.is_unattended
    )
    if request.is_push and request.is_unattended:
        _hold_new_files(result, base)
    if request.is_push and result.written:
        _hold_secrets(vault, result, source_files)
    if request.dry_run:
        return result
    if result.written or result.deleted:
        _apply_plan(vault, result, destination, source_files, destination_files)
    _remove_empty_directories(destination)

    unmirrored = {*result.skipped, *result.held}
    new_base = {path: blob for path, blob in base.items() if path in unmirrored or not is_selected(path)}
    new_base |= {path: blob for path, blob in source_blobs.items() if path not in unmirrored}
    new_state = {**state, "base": new_base, exclude_key: exclude}
    if new_state != state:
        save_json(state_file, new_state)
    return result


def plan_mirror(
    source: Mapping[str, str], destination: Mapping[str, str], base: Mapping[str, str], *, is_unattended: bool
) -> MirrorResult:
    """Decide what to write and delete. The mappings give blob ids by path; `base` is from the last mirror."""
    plan = MirrorResult(written=[], deleted=[], conflicts=[], skipped=[], held={})
    for path in sorted(source.keys() | destination.keys()):
        source_blob, destination_blob, base_blob = source.get(path), destination.get(path), base.get(path)
        if source_blob == destination_blob:
            continue
        # A manual mirror ignores a deletion at the destination, since undoing it loses no data.
        destination_changed = destination_blob != base_blob and (
            is_unattended or destination_blob is not None
        )
        if destination_changed and source_blob != base_blob:
            plan.conflicts.append(path)
        if destination_changed and is_unattended:
            plan.skipped.append(path)
        elif source_blob:
            plan.written.append(path)
        else:
            plan.deleted.append(path)
    return plan


def describe_first_secret(data: bytes, waived_fingerprints: Sequence[str]) -> str:
    """Return the message and fix for the first secret in `data` that is not waived, or an empty string."""
    from vault.privacy.secrets import find_secrets

    for secret in find_secrets(decode_lossless(data)):
        if secret.fingerprint not in waived_fingerprints:
            reason = build_secret_reason(secret.rule, secret.line, secret.fingerprint)
            return f"{reason.message}. {reason.fix}"
    return ""


def _hold_new_files(plan: MirrorResult, base: Mapping[str, str]) -> None:
    for path in list(plan.written):
        if path not in base:
            plan.written.remove(path)
            plan.held[path] = _NEW_FILE_REASON


def _hold_secrets(vault: Vault, plan: MirrorResult, source_files: Mapping[str, bytes]) -> None:
    waived_fingerprints = load_local_config(vault).waived_fingerprints
    for path in list(plan.written):
        if message := describe_first_secret(source_files[path], waived_fingerprints):
            plan.written.remove(path)
            plan.held[path] = message


def _apply_plan(
    vault: Vault,
    plan: MirrorResult,
    destination: Path,
    source_files: Mapping[str, bytes],
    destination_files: Mapping[str, bytes],
) -> None:
    """Apply `plan`. Move each path that changed concurrently, or is behind a symlink, to `plan.skipped`."""
    from vault.storage.changes import Delete, Write, apply_changes, generate_operation_id

    deletes = [Delete(path, destination_files[path]) for path in plan.deleted]
    writes = [Write(path, source_files[path], destination_files.get(path)) for path in plan.written]
    operation_id = generate_operation_id()
    # Deletes come first, because a file may have become a directory.
    for changes, planned_paths in ((deletes, plan.deleted), (writes, plan.written)):
        result = apply_changes(
            vault, changes, "mirror", root=destination, follow_symlinks=False, operation_id=operation_id
        )
        for path in result.conflicts:
            planned_paths.remove(path)
            plan.skipped.append(path)


def _get_state_file(vault: Vault, request: MirrorRequest) -> Path:
    digest = sha256(os.fsencode(f"{request.repo_directory}\n{request.agent_directory}")).hexdigest()
    return vault.state_directory / "mirror" / f"{digest[:20]}.json"


def _build_path_filter(include: Sequence[str], exclude: Sequence[str]) -> Callable[[str], bool]:
    included, excluded = PathPatterns(include), PathPatterns(exclude)
    return lambda path: bool(not include or included.find_match(path)) and not excluded.find_match(path)


def _read_files(directory: Path, is_selected: Callable[[str], bool]) -> dict[str, bytes]:
    """Read the selected files under `directory`. Symlinks and dotfiles are omitted, so they are never mirrored."""
    files = {}
    for file in walk_files(directory):
        if is_selected(file.path) and file.is_regular:
            if file.entry.stat().st_size > MAX_FILE_BYTES:
                raise InputError(
                    f"{file.os_path} is over the limit of {MAX_FILE_BYTES / 1e6:.0f} MB. Omit it with --exclude."
                )
            files[file.path] = file.os_path.read_bytes()
    return files


def _compute_blob_ids(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: compute_blob_id(data) for path, data in files.items()}


def _remove_empty_directories(root: Path) -> None:
    for directory, _, _ in root.walk(top_down=False):
        if directory != root and not is_hidden(directory.relative_to(root).as_posix()):
            with suppress(OSError):  # not empty
                directory.rmdir()
