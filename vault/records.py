"""Memory records and their events. Each is one immutable note, so merging two vaults is a union of files."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple

from vault.errors import InputError, validate_choice
from vault.model import get_list_property, get_text_property
from vault.paths import SHARED_FOLDER

FORMAT = 1
ID_KEY, EVENT_KEY = "memory_id", "memory_event"
TYPES = ("fact", "decision", "preference", "procedure", "gotcha", "reference", "episodic")
SCOPES = ("user", "project", "workspace", "team", "company", "client", "session")
SENSITIVITIES = ("public", "internal", "pii", "secret")  # lowest first
FORGET, SUPERSEDE, RAISE = ("forget", "supersede", "raise")
ACTIVE, SUPERSEDED, FORGOTTEN, EXPIRED, DAMAGED = STATUSES = (
    "active",
    "superseded",
    "forgotten",
    "expired",
    "damaged",
)
AGENT = "agent"  # the `written_by` of a record that was created over MCP
ID_PATTERN = re.compile(r"m[0-9a-f]{15}")  # the letter prevents YAML from parsing an ID as a number


class Record(NamedTuple):
    id: str = ""
    title: str = ""
    type: str = "fact"
    scope: str = "project"
    confidence: int = 5
    sensitivity: str = "internal"
    tags: tuple[str, ...] = ()
    source: str = ""
    expires: str = ""  # the last day on which the record is valid
    project: str = ""
    project_keys: tuple[str, ...] = ()
    supersedes: str = ""
    created: str = ""
    path: str = ""
    author: str = ""  # a teammate's name; empty for the user's own record
    error: str = ""  # why the record is invalid; empty if it is valid
    written_by: str = ""  # `AGENT`, or empty for the user

    @property
    def is_agent_written(self) -> bool:
        return self.written_by == AGENT

    def to_properties(self) -> dict[str, Any]:
        """Return the frontmatter of the record's note. Empty values are omitted."""
        properties = {
            "title": self.title,
            "type": self.type,
            "scope": self.scope,
            "confidence": self.confidence,
            "sensitivity": self.sensitivity,
            "tags": list(self.tags),
            "source": self.source,
            "expires": self.expires,
            "project": self.project,
            "project_keys": list(self.project_keys),
            "supersedes": self.supersedes,
            "created": self.created,
            "written_by": self.written_by,
        }
        non_empty = {key: value for key, value in properties.items() if value}
        return {**non_empty, ID_KEY: self.id, "memory_format": FORMAT}


# The keys that `Record.to_properties` writes, besides the ID and the format version.
STORED_FIELDS = (
    "title",
    "type",
    "scope",
    "confidence",
    "sensitivity",
    "tags",
    "source",
    "expires",
    "project",
    "project_keys",
    "supersedes",
    "created",
    "written_by",
)


class Event(NamedTuple):
    """A change to the state of a record. It never contains text of the record."""

    kind: str
    record: str  # the record's ID
    value: str = ""  # the successor's ID, or the new sensitivity
    author: str = ""

    def to_properties(self) -> dict[str, Any]:
        properties = {EVENT_KEY: self.kind, "record": self.record}
        if self.value:
            properties["value"] = self.value
        return {**properties, "memory_format": FORMAT}

    @property
    def file_name(self) -> str:
        """Deterministic, so that the same event created on two machines is one file."""
        return "-".join(filter(None, (self.record, self.kind, self.value))) + ".md"


class RecordState(NamedTuple):
    status: str
    sensitivity: str
    successors: tuple[str, ...]  # more than one is a fork


def generate_record_id() -> str:
    return "m" + os.urandom(8).hex()[:15]


def get_author(path: str) -> str:
    """Return the member name in a path `_shared/<bracket>/<member>/...`, or "" for any other path.

    The author is never read from the file, so a teammate cannot impersonate another member.
    """
    parts = path.split("/")
    return parts[2] if parts[0] == SHARED_FOLDER and len(parts) > 3 else ""


def read_record(path: str, properties: Mapping[str, Any]) -> Record:
    """Build a record from frontmatter. Never raises: an invalid record gets `error` set.

    An invalid record also counts as secret, because its stored sensitivity cannot be trusted.
    """
    defaults = Record()
    raw_confidence: Any = get_text_property(properties, "confidence")  # validation converts it to an int
    record = Record(
        id=get_text_property(properties, ID_KEY),
        title=get_text_property(properties, "title"),
        type=get_text_property(properties, "type") or defaults.type,
        scope=get_text_property(properties, "scope") or defaults.scope,
        confidence=raw_confidence or defaults.confidence,
        sensitivity=get_text_property(properties, "sensitivity") or defaults.sensitivity,
        tags=tuple(get_list_property(properties, "tags")),
        source=get_text_property(properties, "source"),
        expires=get_text_property(properties, "expires"),
        project=get_text_property(properties, "project"),
        project_keys=tuple(get_list_property(properties, "project_keys")),
        supersedes=get_text_property(properties, "supersedes"),
        created=get_text_property(properties, "created"),
        written_by=get_text_property(properties, "written_by"),
        path=path,
        author=get_author(path),
    )
    try:
        if not ID_PATTERN.fullmatch(record.id):
            raise InputError("its frontmatter or its memory_id is not valid.")
        if get_text_property(properties, "memory_format") not in ("", str(FORMAT)):
            raise InputError("it is from a newer Pumice. Upgrade Pumice.")
        return validate_record(record)
    except InputError as error:
        record_id = record.id if ID_PATTERN.fullmatch(record.id) else ""
        return record._replace(id=record_id, scope="", sensitivity="secret", error=str(error))


def read_event(path: str, properties: Mapping[str, Any]) -> Event | None:
    """Build an event from frontmatter. Return None if it is invalid."""
    event = Event(
        kind=get_text_property(properties, EVENT_KEY),
        record=get_text_property(properties, "record"),
        value=get_text_property(properties, "value"),
        author=get_author(path),
    )
    return event if ID_PATTERN.fullmatch(event.record) and _has_valid_value(event) else None


def validate_record(record: Record) -> Record:
    """Return `record` with normalized field values. Raise `InputError`, listing the valid choices."""
    if not record.title.strip():
        raise InputError("A record needs a title.")
    if str(record.confidence) not in map(str, range(1, 11)):
        raise InputError(f"'{record.confidence}' is not a valid confidence. Choose an integer from 1 to 10.")
    return record._replace(
        title=" ".join(record.title.split()),
        type=validate_choice(record.type, TYPES, "type"),
        scope=validate_choice(record.scope, SCOPES, "scope"),
        sensitivity=validate_choice(record.sensitivity, SENSITIVITIES, "sensitivity"),
        confidence=int(record.confidence),
        expires=parse_day(record.expires).isoformat() if record.expires else "",
    )


def parse_day(text: str) -> date:
    """Parse one full date that starts with the year or has a month name. `01/02/2031` is rejected as ambiguous."""
    from vault.dates import find_dates

    full_dates = [day for day in find_dates(text.strip()) if all(day)]
    try:
        ((year, month, day),) = full_dates
        return date(year, month, day)
    except ValueError as error:
        raise InputError(
            f"'{text}' is not a valid date. Use a format such as 2031-04-09 or 9 April 2031."
        ) from error


def compute_record_states(
    records: Iterable[Record], events: Iterable[Event], today: str
) -> dict[str, RecordState]:
    """Return the state of each record by path. Neither the input order nor any timestamp affects the result."""
    records = list(records)
    implied_events = [
        Event(SUPERSEDE, record.supersedes, record.id, record.author)
        for record in records
        if record.supersedes and record.id
    ]
    events_by_record_id: dict[str, list[Event]] = {}
    for event in (*events, *implied_events):
        events_by_record_id.setdefault(event.record, []).append(event)
    return {
        record.path: _compute_state(record, events_by_record_id.get(record.id, []), today)
        for record in records
    }


def _has_valid_value(event: Event) -> bool:
    if event.kind == FORGET:
        return not event.value
    if event.kind == SUPERSEDE:
        return bool(ID_PATTERN.fullmatch(event.value))
    return event.kind == RAISE and event.value in SENSITIVITIES


def _compute_state(record: Record, events: list[Event], today: str) -> RecordState:
    raised_sensitivities = [event.value for event in events if event.kind == RAISE]  # by any author
    return RecordState(
        status=_compute_status(record, events, today),
        sensitivity=max([record.sensitivity, *raised_sensitivities], key=SENSITIVITIES.index),
        successors=tuple(sorted({event.value for event in events if event.kind == SUPERSEDE})),
    )


def _compute_status(record: Record, events: list[Event], today: str) -> str:
    # Only the author can retire a record for everyone. The user (author "") can retire any record locally.
    authorized_kinds = {event.kind for event in events if event.author in (record.author, "")}
    if FORGET in authorized_kinds:
        return FORGOTTEN
    if SUPERSEDE in authorized_kinds:
        return SUPERSEDED
    if record.error:
        return DAMAGED
    if record.expires and record.expires < today:
        return EXPIRED
    return ACTIVE
