"""The holds and collisions of the last real sync that `sync status`, an offline dry-run push, cannot recompute."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from share.reasons import Effect, Reason, ReasonCode
from vault.storage.json_state import load_json_as, save_json

_FILE_NAME = "last-run.json"


class LastRun(NamedTuple):
    pull_holds: dict[str, list[Reason]] = {}  # noqa: RUF012
    case_collisions: dict[str, str] = {}  # noqa: RUF012  # the message by remote path
    confirmation_holds: dict[str, list[Reason]] = {}  # noqa: RUF012  # a dry run approves these paths

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> LastRun:
        return cls(
            _decode_holds(data["pull_holds"]),
            data["case_collisions"],
            _decode_holds(data["confirmation_holds"]),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "pull_holds": _encode_holds(self.pull_holds),
            "case_collisions": self.case_collisions,
            "confirmation_holds": _encode_holds(self.confirmation_holds),
        }


def load_last_run(state_directory: Path) -> LastRun:
    return load_json_as(state_directory / _FILE_NAME, LastRun.from_json) or LastRun()


def update_last_run(state_directory: Path, **fields: Any) -> None:
    """Replace `fields` of the stored `LastRun`. The file is written only if a value changed."""
    previous = load_last_run(state_directory)
    if (current := previous._replace(**fields)) != previous:
        save_json(state_directory / _FILE_NAME, current.to_json())


def _encode_holds(holds: Mapping[str, list[Reason]]) -> dict[str, list[dict[str, str]]]:
    return {path: [reason.to_json() for reason in reasons] for path, reasons in holds.items()}


def _decode_holds(data: Mapping[str, list[dict[str, str]]]) -> dict[str, list[Reason]]:
    return {
        path: [Reason(ReasonCode(row["reason"]), row["message"], row["fix"], Effect.HOLD) for row in rows]
        for path, rows in data.items()
    }
