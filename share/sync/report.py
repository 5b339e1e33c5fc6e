"""The result of one sync with one destination."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from share.reasons import Reason
from share.skips import SkipCause, SkipReason
from vault.storage.sync_warning import DestinationWarning


class SyncStatus(StrEnum):
    """Ordered from most to least severe. The values are stored, and printed by `--json`."""

    ERROR = "error"
    PUSH_FAILED = "push_failed"
    BLOCKED = "blocked"
    HELD = "held"
    COLLISION = "collision"
    OK = "ok"
    IDLE = "idle"

    @property
    def needs_warning(self) -> bool:
        return self not in (SyncStatus.OK, SyncStatus.IDLE)


@dataclass
class SyncReport:
    destination: str
    status: SyncStatus = SyncStatus.IDLE
    error: str = ""
    pulled: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)  # from the vault
    conflicts: list[str] = field(default_factory=list)  # paths of conflict copies
    flagged: list[str] = field(default_factory=list)  # imported notes that contain a script
    rescued: list[str] = field(default_factory=list)  # edited copies of teammates' files that were replaced
    skip_reasons: dict[str, SkipReason] = field(default_factory=dict)
    pushed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # from the destination
    retracted: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # deleted locally, still on the remote
    excluded: list[str] = field(default_factory=list)  # not synced, because the allowlist does not match them
    pending_choices: list[str] = field(default_factory=list)  # another machine's, not yet confirmed here
    held: dict[str, list[Reason]] = field(default_factory=dict)
    records: dict[str, int] = field(default_factory=dict)  # filled only if `count_records` is set

    @property
    def skipped(self) -> dict[str, str]:
        """The message for each skipped path."""
        return {path: reason.message for path, reason in self.skip_reasons.items()}

    @property
    def case_collisions(self) -> dict[str, str]:
        """The message for each path that was skipped because another differs from it only by case."""
        return {
            path: reason.message
            for path, reason in self.skip_reasons.items()
            if reason.cause is SkipCause.CASE_COLLISION
        }

    def get_warning(self) -> DestinationWarning | None:
        """Return what other commands warn about after this run, or None if it needs no action."""
        if not self.status.needs_warning:
            return None
        paths = [] if self.error else sorted(self.held or [*self.conflicts, *self.case_collisions])
        return DestinationWarning(self.status.value, paths[0] if paths else "", len(paths))

    def serialize_held(self) -> list[dict[str, str]]:
        """Return one JSON object for each reason of each held path."""
        return [
            {"path": path, **reason.to_json(), "destination": self.destination}
            for path, reasons in self.held.items()
            for reason in reasons
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "destination": self.destination,
            "status": self.status.value,
            "error": self.error or None,
            "pulled": self.pulled,
            "deleted": self.deleted,
            "conflicts": self.conflicts,
            "flagged": self.flagged,
            "rescued": self.rescued,
            "skipped": [{"path": path, "reason": message} for path, message in self.skipped.items()],
            "pushed": self.pushed,
            "removed": self.removed,
            "retracted": self.retracted,
            "missing": self.missing,
            "excluded": self.excluded,
            "pending_choices": self.pending_choices,
            "held": self.serialize_held(),
        }
