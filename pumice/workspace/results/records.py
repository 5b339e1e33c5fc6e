"""Results of reading memory records."""

from typing import Any, NamedTuple

from index.record_store import RecordStore
from vault.records import Record, RecordState


class RecordEntry(NamedTuple):
    """A record with the state that other records and events give it."""

    record: Record
    state: RecordState
    remark: str
    serialized: dict[str, Any]

    @classmethod
    def from_store(cls, store: RecordStore, record: Record) -> RecordEntry:
        return cls(record, store.get_state(record), store.get_remark(record), store.serialize_record(record))

    def to_json(self) -> dict[str, Any]:
        return dict(self.serialized)


class RecordList(NamedTuple):
    entries: list[RecordEntry]

    def to_json(self) -> dict[str, Any]:
        return {"records": [entry.to_json() for entry in self.entries]}


class RecordDetails(NamedTuple):
    entry: RecordEntry
    body: str
    history: list[RecordEntry]  # its predecessors, itself and its successors, oldest first

    def to_json(self) -> dict[str, Any]:
        history = [entry.to_json() for entry in self.history]
        return {**self.entry.to_json(), "body": self.body, "chain": history}
