"""Dry runs of the gate, for `pumice share check`."""

import os
from typing import NamedTuple

from share.gate.evaluator import GateDecision, ShareGate
from share.gate.metadata import FileMetadata
from share.gate.metadata_cache import open_gate
from share.local_config import DestinationKind, get_bracket_kind
from share.reasons import Effect, Reason, ReasonCode
from vault.errors import InputError
from vault.paths import get_extension, is_hidden, is_note, normalize_argument
from vault.progress import Progress, track_progress
from vault.root import Vault

_DEFAULT_BRACKET = "team"  # assumed for a note without a usable label
_PRIVATE_REASON = Reason(
    ReasonCode.NOT_SHARED, "it is private", "Add --to BRACKET to preview it as a shared note.", Effect.RETRACT
)


class FilePreview(NamedTuple):
    path: str
    bracket: str
    decision: GateDecision


class FileCheck(NamedTuple):
    path: str
    bracket: str
    reasons: list[Reason]

    @property
    def is_allowed(self) -> bool:
        return not self.reasons


def preview_file(
    vault: Vault, path_argument: str, to: str | None, note_type: str | None, progress: Progress
) -> FilePreview:
    """Evaluate one file as if it were labelled for the bracket `to`, which defaults to its own label.

    With `note_type`, the file is evaluated with that type and need not exist.
    """
    gate = open_gate(vault, progress)
    path = _resolve_path(vault, gate, path_argument, must_exist=not note_type)
    metadata = gate.files.get(path, FileMetadata())
    if note_type:
        properties = {key: value for key, value in metadata.properties.items() if key.lower() != "type"}
        metadata = metadata._replace(properties={**properties, "type": note_type})
    gate.files = {**gate.files, path: metadata}
    bracket = to or gate.get_label(path) or _DEFAULT_BRACKET
    if bracket == "private":
        reasons = gate.evaluate_file(path, _DEFAULT_BRACKET).reasons
        return FilePreview(path, bracket, GateDecision(reasons or [_PRIVATE_REASON]))
    return FilePreview(path, bracket, gate.evaluate_file(path, bracket, as_if_labelled=True))


def check_files(gate: ShareGate, to: str | None, progress: Progress) -> list[FileCheck]:
    """Check each note that is, or seems intended to be, labelled for `to` (default: for any bracket).

    For `self`, check every file.
    """
    paths = track_progress(sorted(gate.files), progress, "Checking")
    if to and get_bracket_kind(to) is DestinationKind.TWO_WAY:
        return [FileCheck(path, to, gate.get_reasons(path, to)) for path in paths]
    checks = []
    for path in filter(is_note, paths):
        bracket = _get_labelled_bracket(gate, path) or to or _DEFAULT_BRACKET
        if bracket == "private" or (to and bracket != to):
            continue
        reasons = gate.get_reasons(path, bracket)
        if all(reason.name is not ReasonCode.NOT_SHARED for reason in reasons):
            checks.append(FileCheck(path, bracket, reasons))
    return checks


def _get_labelled_bracket(gate: ShareGate, path: str) -> str | None:
    """Return the bracket that the label of a note selects, or None if the label or the frontmatter is invalid."""
    if gate.files[path].parse_error:
        return None
    return "private" if path in gate.records else gate.get_label(path)


def _resolve_path(vault: Vault, gate: ShareGate, argument: str, *, must_exist: bool) -> str:
    """Return the vault path for `argument`, which is a path or a link target."""
    if path := vault.resolve_argument(argument, lambda candidate: candidate in gate.files):
        return path
    target = normalize_argument(argument)
    if os.path.isabs(argument):
        target = vault.to_vault_path(argument) or target
    if path := gate.resolver.resolve_target(target):
        return path
    is_hidden_file = is_hidden(target) and vault.get_file(target).exists()  # the scan omits hidden files
    if must_exist and not is_hidden_file:
        raise InputError(f"There is no note '{argument}'. To check one that does not exist yet, add --type.")
    return target if get_extension(target) else f"{target}.md"
