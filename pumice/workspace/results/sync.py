"""Results of the sync use cases."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from share.remote_tree import CONTROL_DIRECTORY
from share.sync.report import SyncReport, SyncStatus

if TYPE_CHECKING:
    from share.local_config import Destination
    from share.sync.status import DestinationStatus


class AddedDestination(NamedTuple):
    destination: Destination
    display_remote: str  # without credentials

    def to_json(self) -> dict[str, Any]:
        return {**self.destination.to_json(), "remote": self.display_remote}


class RemovedDestinations(NamedTuple):
    names: list[str]

    def to_json(self) -> dict[str, Any]:
        return {"removed": self.names}


class SyncResult(NamedTuple):
    reports: list[SyncReport]

    @property
    def status(self) -> SyncStatus:
        """The most severe status of any destination."""
        statuses = (report.status for report in self.reports)
        return min(statuses, key=list(SyncStatus).index, default=SyncStatus.IDLE)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status.value,
            "held": [entry for report in self.reports for entry in report.serialize_held()],
            "destinations": [report.to_json() for report in self.reports],
        }


class SyncOverview(NamedTuple):
    statuses: list[DestinationStatus]

    def to_json(self) -> dict[str, Any]:
        return {
            **SyncResult([status.report for status in self.statuses]).to_json(),
            "destinations": [_serialize_status(status) for status in self.statuses],
            "last_pull": _find_latest(status.last_pull for status in self.statuses),
            "last_push": _find_latest(status.last_push for status in self.statuses),
            "pending": sum(len(status.pending) for status in self.statuses),
        }


class AdoptResult(NamedTuple):
    destination_names: list[str]
    skipped_files: list[Path]  # state files that were not moved, because this vault already has its own

    def to_json(self) -> dict[str, Any]:
        return {
            "destinations": self.destination_names,
            "left": [file.as_posix() for file in self.skipped_files],
        }


class SkipResult(NamedTuple):
    path: str
    is_skipped: bool

    def to_json(self) -> dict[str, Any]:
        return {"path": self.path, "skipped": self.is_skipped}


class Allowlist(NamedTuple):
    patterns: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        return {"allow": self.patterns}


class ReceiptSummary(NamedTuple):
    time: str
    destination: str
    commit: str
    sent_count: int
    removed_count: int


class ReceiptList(NamedTuple):
    file: Path
    receipts: list[dict[str, Any]]  # as stored; a tampered entry may lack any key
    is_verified: bool | None  # None if verification was not requested
    chain_error: str | None

    def summarize_receipts(self) -> list[ReceiptSummary]:
        """Count the files of each receipt. As in a sync report, control files are not counted."""
        return [
            ReceiptSummary(
                time=str(receipt.get("time")),
                destination=str(receipt.get("destination")),
                commit=str(receipt.get("commit")),
                sent_count=_count_user_files(receipt.get("files", ())),
                removed_count=_count_user_files(receipt.get("removed", ())),
            )
            for receipt in self.receipts
        ]

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"file": self.file.as_posix(), "receipts": self.receipts}
        if self.is_verified is not None:
            fields["verified"] = self.is_verified
        return fields


def _serialize_status(status: DestinationStatus) -> dict[str, Any]:
    return {
        **status.report.to_json(),
        "pending": len(status.pending),
        "last_pull": status.last_pull,
        "last_push": status.last_push,
        "records": status.report.records,
    }


def _find_latest(timestamps: Iterable[str | None]) -> str | None:
    return max(filter(None, timestamps), default=None)


def _count_user_files(paths: Iterable[str]) -> int:
    return sum(CONTROL_DIRECTORY not in path for path in paths)
