"""Results of the sharing use cases."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from vault.paths import is_note
from vault.root import decode_lossless

if TYPE_CHECKING:
    from pumice.workspace.results.records import RecordEntry
    from share.gate.evaluator import GateDecision
    from share.gate.preview import FileCheck
    from share.opt_ins import OptIn
    from share.reasons import Reason
    from vault.records import Record


class SharingRules(NamedTuple):
    default_bracket: str
    private_paths: list[str]
    private_types: list[str]
    shared_properties: list[str]
    skipped_paths: list[str]
    remotes: dict[str, str]  # by destination name, without credentials
    unmatched_rules: list[str]  # the private paths that match no file

    def to_json(self) -> dict[str, Any]:
        return {
            "default": self.default_bracket,
            "auto_publish": False,
            "private_paths": self.private_paths,
            "private_types": self.private_types,
            "properties": self.shared_properties,
            "skipped": self.skipped_paths,
            "destinations": self.remotes,
        }


class LabelResult(NamedTuple):
    bracket: str
    paths: list[str]
    changed_paths: list[str]
    reasons_by_path: dict[str, list[Reason]]  # why the gate withholds a note despite its label

    def to_json(self) -> dict[str, Any]:
        unchanged_paths = [path for path in self.paths if path not in self.changed_paths]
        return {"share": self.bracket, "changed": self.changed_paths, "unchanged": unchanged_paths}


class FileCheckResult(NamedTuple):
    path: str
    bracket: str
    decision: GateDecision

    @property
    def is_allowed(self) -> bool:
        return not self.decision.reasons

    @property
    def outgoing_text(self) -> str | None:
        """The redacted text of an allowed note; None for any other file."""
        return decode_lossless(self.decision.data) if self.is_allowed and is_note(self.path) else None

    def to_json(self) -> dict[str, Any]:
        return {
            **_serialize_check(self.path, self.bracket, self.decision.reasons),
            "text": self.outgoing_text,
            "attachments": sorted(self.decision.attachments),
            # The removed text is private, so a script gets only its kind.
            "removed": [removal.kind.value for removal in self.decision.removals],
        }


class VaultCheckResult(NamedTuple):
    checks: list[FileCheck]
    is_allowed: bool
    unmatched_rules: list[str]  # the private paths that match no file

    def to_json(self) -> dict[str, Any]:
        return {
            "allowed": self.is_allowed,
            "reasons": sorted({reason.name for check in self.checks for reason in check.reasons}),
            "text": None,
            "notes": [_serialize_check(check.path, check.bracket, check.reasons) for check in self.checks],
        }


class WaiverResult(NamedTuple):
    fingerprint: str
    is_waived: bool

    def to_json(self) -> dict[str, Any]:
        return {"finding": self.fingerprint, "waived": self.is_waived}


class RecordSharing(NamedTuple):
    entry: RecordEntry
    reasons_by_destination: dict[str, list[Reason]]
    opt_ins: list[OptIn]

    def to_json(self) -> dict[str, Any]:
        return {
            **self.entry.to_json(),
            "destinations": {
                name: _serialize_decision(reasons) for name, reasons in self.reasons_by_destination.items()
            },
            "opt_ins": [opt_in.to_json() for opt_in in self.opt_ins],
        }


class OptInResult(NamedTuple):
    record_ids: list[str]
    bracket: str
    is_shared: bool  # False after a withdrawal

    def to_json(self) -> dict[str, Any]:
        return {"ids": self.record_ids, "to": self.bracket, "shared": self.is_shared}


class PublishPreview(NamedTuple):
    bracket: str
    decisions: Sequence[tuple[Record, list[Reason]]]  # a record with no reasons is sent

    def to_json(self) -> dict[str, Any]:
        records = [
            {"id": record.id, "title": record.title, **_serialize_decision(reasons)}
            for record, reasons in self.decisions
        ]
        return {"to": self.bracket, "records": records}


def _serialize_decision(reasons: Sequence[Reason]) -> dict[str, Any]:
    return {"allowed": not reasons, "reasons": [reason.name for reason in reasons]}


def _serialize_check(path: str, bracket: str, reasons: Sequence[Reason]) -> dict[str, Any]:
    return {
        "path": path,
        "to": bracket,
        "allowed": not reasons,
        "reasons": list(dict.fromkeys(reason.name for reason in reasons)),
        "details": [reason.to_json() for reason in reasons],
    }
