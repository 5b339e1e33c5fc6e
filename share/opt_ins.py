"""The append-only set of opt-ins, each of which allows one memory record to be sent to one bracket."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from share.remote_tree import OPT_INS_PATH
from vault.root import Vault
from vault.storage.json_state import decode_json_line, encode_json_line, load_json_as, save_json

OPT_INS_FILE = "opt-ins.json"
_JSON_TYPES = {
    "record": str,
    "to": str,
    "turn": int,
    "withdrawn": bool,
    "client": bool,
    "by": str,
    "reason": str,
    "time": str,
}


class OptIn(NamedTuple):
    """An opt-in or its withdrawal. The field order is the sort order, which decides the latest entry."""

    record: str  # the record ID
    to: str  # the bracket
    revision: int  # one more than that of the entry that it replaces, so that no clock decides the order
    withdrawn: bool
    client: bool  # includes the client's opt-in
    by: str
    reason: str
    time: str

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> OptIn:
        return cls(
            record=data["record"],
            to=data["to"],
            revision=data["turn"],
            withdrawn=data["withdrawn"],
            client=data["client"],
            by=data["by"],
            reason=data["reason"],
            time=data["time"],
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "record": self.record,
            "to": self.to,
            "turn": self.revision,
            "withdrawn": self.withdrawn,
            "client": self.client,
            "by": self.by,
            "reason": self.reason,
            "time": self.time,
        }


def load_opt_ins(vault: Vault) -> set[OptIn]:
    return load_json_as(vault.state_directory / OPT_INS_FILE, _parse_entries) or set()


def save_opt_ins(vault: Vault, entries: Iterable[OptIn]) -> None:
    save_json(
        vault.state_directory / OPT_INS_FILE, {"entries": [entry.to_json() for entry in sorted(entries)]}
    )


def get_latest_opt_ins(entries: Iterable[OptIn]) -> dict[tuple[str, str], OptIn]:
    """Return the latest entry by record ID and bracket. At equal revisions, a withdrawal wins."""
    return {(entry.record, entry.to): entry for entry in sorted(entries)}


def get_active_opt_ins(entries: Iterable[OptIn]) -> dict[tuple[str, str], OptIn]:
    return {key: entry for key, entry in get_latest_opt_ins(entries).items() if not entry.withdrawn}


def encode_opt_in_lines(entries: Iterable[OptIn]) -> bytes:
    return b"".join(encode_json_line(entry.to_json()) for entry in sorted(entries))


def decode_opt_in_lines(data: bytes) -> set[OptIn]:
    """Parse the opt-ins of a remote, skipping each line that lacks the exact keys and types."""
    entries = set()
    for line in data.splitlines():
        fields = decode_json_line(line, OPT_INS_PATH) or {}
        if {key: type(value) for key, value in fields.items()} == _JSON_TYPES:
            entries.add(OptIn.from_json(fields))
    return entries


def _parse_entries(data: Mapping[str, Any]) -> set[OptIn]:
    return {OptIn.from_json(fields) for fields in data.get("entries", ())}
