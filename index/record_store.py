"""The memory records of a snapshot and their states."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from typing import Any

from index.engine import schema
from index.snapshot import Snapshot
from vault.ids import resolve_id_prefix
from vault.model import normalize_newlines
from vault.project import Project
from vault.records import (
    ACTIVE,
    DAMAGED,
    EVENT_KEY,
    Event,
    Record,
    RecordState,
    compute_record_states,
    read_event,
    read_record,
)

_EXAMPLE_ID_COUNT = 3


class RecordStore:
    """Read access to records.

    States are computed over the unfiltered index, so excluding a successor never reactivates its predecessor.
    """

    def __init__(self, snapshot: Snapshot, docs: Iterable[int] | None = None) -> None:
        """Load all records. With `docs`, load only those, the events, and the records involved in a change."""
        self.snapshot = snapshot
        unfiltered = snapshot.unfiltered
        selected_docs = unfiltered.get_flagged(schema.RECORD) if docs is None else set(docs)
        records: dict[int, Record] = {}
        self.events: list[Event] = []
        for doc in unfiltered.sort_by_path(selected_docs | unfiltered.get_flagged(schema.RECORD_CHANGE)):
            path, properties = unfiltered.paths[doc], unfiltered.get_properties(doc)
            if EVENT_KEY not in properties:
                records[doc] = read_record(path, properties)
            elif event := read_event(path, properties):
                self.events.append(event)
        if docs is not None:
            changed_ids = {event.record for event in self.events}
            changed_ids |= {record.supersedes for record in records.values() if record.supersedes}
            for record_id in changed_ids:
                for doc in unfiltered.get_postings(schema.FLAG, schema.RECORD_ID + record_id):
                    records[doc] = read_record(unfiltered.paths[doc], unfiltered.get_properties(doc))
        self._state_by_path = compute_record_states(records.values(), self.events, date.today().isoformat())
        self.records = {doc: record for doc, record in records.items() if doc in snapshot.live_docs}

    def get_state(self, record: Record) -> RecordState:
        return self._state_by_path[record.path]

    def read_body(self, record: Record) -> str:
        body_line = self.snapshot.get_outline(self.snapshot.doc_by_path[record.path]).body_line
        lines = normalize_newlines(self.snapshot.vault.read_text(record.path)).split("\n")
        return "\n".join(lines[body_line - 1 :]).strip()

    def find_record(self, prefix: str) -> Record:
        """Return the record whose ID starts with `prefix`. The user's own wins over a teammate's with that ID."""
        records = self._record_by_id
        latest = sorted(records.values(), key=lambda record: record.created)[-_EXAMPLE_ID_COUNT:]
        examples = f", such as {', '.join(record.id for record in latest)}" if latest else ""
        record_id = resolve_id_prefix(
            prefix,
            records,
            noun="record",
            hint=f"`pumice memory list` shows the ids{examples}.",
            optional_prefix="m",
            format_id=lambda match: f"{match} ({records[match].title})",
        )
        return records[record_id]

    def get_history(self, record: Record) -> list[Record]:
        """Return the predecessors of `record`, the record and all successors, oldest first."""
        oldest, visited_ids = record, {record.id}
        while oldest.supersedes in self._record_by_id and oldest.supersedes not in visited_ids:
            oldest = self._record_by_id[oldest.supersedes]
            visited_ids.add(oldest.id)
        history = [oldest]
        for version in history:  # breadth-first: the loop also visits the records that it appends
            for successor_id in self.get_state(version).successors:
                successor = self._record_by_id.get(successor_id)
                if successor and successor not in history:
                    history.append(successor)
        return history

    def serialize_record(self, record: Record) -> dict[str, Any]:
        """Return the JSON output for `record` and its state."""
        state = self.get_state(record)
        return {
            "id": record.id or None,
            "title": record.title or None,
            "type": record.type or None,
            "scope": record.scope or None,
            "confidence": record.confidence or None,
            "sensitivity": state.sensitivity,
            "tags": list(record.tags),
            "source": record.source or None,
            "expires": record.expires or None,
            "project": record.project or None,
            "supersedes": record.supersedes or None,
            "created": record.created or None,
            "path": record.path or None,
            "author": record.author or None,
            "status": state.status,
            "superseded_by": list(state.successors),
            "remark": self.get_remark(record) or None,
        }

    def get_remark(self, record: Record) -> str:
        """Describe a duplicate ID, an unusual successor or a parse error. Return "" if there is none."""
        if record.id and self._id_counts[record.id] > 1:
            return "another file has this id"
        state = self.get_state(record)
        if len(state.successors) > 1:
            return f"forked into {' and '.join(state.successors)}"
        if state.successors:
            successor = self._record_by_id.get(state.successors[0])
            if successor is None:
                return "superseded, successor not shared"
            if state.status == ACTIVE:
                return f"{successor.author} proposes {successor.id} in its place"
        return record.error

    @cached_property
    def _id_counts(self) -> Counter[str]:
        return Counter(record.id for record in self.records.values())

    @cached_property
    def _record_by_id(self) -> dict[str, Record]:
        """For a duplicate ID, the lowest (author, path) wins. The user's own records have an empty author."""
        records = sorted(self.records.values(), key=lambda record: (record.author, record.path), reverse=True)
        return {record.id: record for record in records if record.id}


def find_retired_records(snapshot: Snapshot) -> set[int]:
    """Return the superseded, forgotten and expired records, without loading the unchanged ones."""
    store = RecordStore(snapshot, docs=())
    return {
        doc
        for doc, record in store.records.items()
        if store.get_state(record).status not in (ACTIVE, DAMAGED)
    }


def find_damaged_records(snapshot: Snapshot) -> dict[str, str]:
    """Return the parse error of each damaged record, by path."""
    records = RecordStore(snapshot, docs=()).records.values()
    return {record.path: record.error for record in records if record.error}


def find_other_project_records(snapshot: Snapshot, project: Project) -> set[int]:
    """Return the project-scoped records that do not belong to `project`. Outside a repository there are none."""
    if not project.keys:
        return set()
    keys_by_doc: dict[int, list[str]] = {}
    for key in (*project.keys, project.legacy_key, *project.sibling_keys):
        for doc in snapshot.get_flagged(schema.RECORD_PROJECT + key):
            keys_by_doc.setdefault(doc, []).append(key)
    own_docs = (doc for doc, keys in keys_by_doc.items() if project.matches_keys(keys))
    return snapshot.get_flagged(schema.RECORD_SCOPE + "project").difference(own_docs)
