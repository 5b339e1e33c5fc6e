"""Creating, superseding and forgetting memory records. Each operation adds files and never edits one."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from index.engine import schema
from index.engine.analysis import extract_query_terms, get_stems
from index.engine.stopwords import remove_stopwords
from index.record_store import RecordStore
from index.search.term_expansion import TermExpander
from index.snapshot import Snapshot
from vault.dates import get_utc_timestamp
from vault.errors import InputError, RefusedError, validate_choice
from vault.filenames import sanitize_stem
from vault.markdown.escape import escape_line, strip_control_characters
from vault.markdown.frontmatter import render_frontmatter
from vault.markdown.inline import parse_tag_arguments
from vault.paths import join_path
from vault.project import Project, get_project
from vault.records import (
    ACTIVE,
    FORGET,
    FORGOTTEN,
    RAISE,
    SENSITIVITIES,
    SUPERSEDE,
    Event,
    Record,
    generate_record_id,
    validate_record,
)
from vault.root import Vault, encode_lossless
from vault.storage.changes import Write, apply_change, apply_changes, generate_operation_id
from vault.urls import strip_credentials

MAX_TITLE_LENGTH = 500
MAX_BODY_LENGTH = 100_000
_MIN_SIMILARITY = 0.7  # Jaccard similarity of the term sets of two records
_MAX_SIMILARITY_CANDIDATES = 20


class RecordFields(NamedTuple):
    """The fields that a caller sets. A field that is None takes its default or inherited value."""

    title: str | None = None
    type: str | None = None
    scope: str | None = None
    confidence: int | None = None
    tags: Sequence[str] | None = None
    source: str | None = None
    expires: str | None = None
    sensitivity: str | None = None

    def apply_to(self, record: Record) -> Record:
        """Return a copy of `record` with the fields that are not None."""
        return record._replace(
            title=_get_or_default(self.title, record.title),
            type=_get_or_default(self.type, record.type),
            scope=_get_or_default(self.scope, record.scope),
            confidence=_get_or_default(self.confidence, record.confidence),
            tags=record.tags if self.tags is None else tuple(parse_tag_arguments(self.tags)),
            source=_get_or_default(self.source, record.source),
            expires=_get_or_default(self.expires, record.expires),
            sensitivity=_get_or_default(self.sensitivity, record.sensitivity),
        )


class CreatedRecord(NamedTuple):
    record: Record
    similar_record: Record | None = None  # an older, active record with nearly the same terms

    def to_json(self) -> dict[str, object]:
        return {"id": self.record.id, "path": self.record.path}


class ForgottenRecord(NamedTuple):
    record: Record

    def to_json(self) -> dict[str, object]:
        return {"id": self.record.id, "path": self.record.path, "status": FORGOTTEN}


class SensitivityChange(NamedTuple):
    record: Record
    sensitivity: str

    def to_json(self) -> dict[str, object]:
        return {"id": self.record.id, "sensitivity": self.sensitivity}


def create_record(
    snapshot: Snapshot, fields: RecordFields, body: str, working_directory: Path, *, written_by: str = ""
) -> CreatedRecord:
    """Add a record to the project of `working_directory`, and report a similar record if there is one."""
    record = fields.apply_to(Record(written_by=written_by))
    similar_record = _find_similar_record(snapshot, record.title, body)
    project = get_project(working_directory, snapshot.vault)
    return CreatedRecord(add_record(snapshot.vault, record, body, project), similar_record)


def add_record(vault: Vault, record: Record, body: str, project: Project) -> Record:
    """Write `record` as `prepare_record` completes it, and return the completed record."""
    record, write = prepare_record(vault, record, body, project)
    apply_change(vault, write, "memory add")
    return record


def prepare_record(vault: Vault, record: Record, body: str, project: Project) -> tuple[Record, Write]:
    """Validate `record` and assign its id, creation time and path. Return it with the write that creates its file.

    `project` is used only if the record has project scope and names no project itself.
    """
    if len(record.title) > MAX_TITLE_LENGTH or len(body) > MAX_BODY_LENGTH:
        raise InputError(
            f"A record's title is limited to {MAX_TITLE_LENGTH} characters and its body to "
            f"{MAX_BODY_LENGTH:,}. Write a note instead."
        )
    record = validate_record(
        record._replace(title=strip_control_characters(record.title), source=strip_credentials(record.source))
    )
    if record.scope != "project":
        project = Project("")
    elif record.project:
        project = Project(record.project, record.project_keys)
    record_id = generate_record_id()
    # The id in the file name prevents collisions between writers, also across machines.
    file_name = f"{sanitize_stem(record.title)[:60].strip()} ({record_id[:9]}).md"
    record = record._replace(
        id=record_id,
        created=get_utc_timestamp(),
        path=join_path(_get_memory_folder(vault), record.scope, file_name),
        project=project.name,
        project_keys=project.keys,
        author="",
    )
    stored_body = strip_control_characters(body).strip() or escape_line(record.title)
    text = render_frontmatter(record.to_properties()) + stored_body + "\n"
    return record, Write(record.path, encode_lossless(text), expected=None)


def supersede_record(
    store: RecordStore,
    id_prefix: str,
    fields: RecordFields,
    body: str | None,
    working_directory: Path,
    *,
    written_by: str = "",
) -> CreatedRecord:
    """Add a successor to the record that `id_prefix` names. It inherits each field, and `body`, that is None."""
    vault, old_record = store.snapshot.vault, store.find_record(id_prefix)
    old_state = store.get_state(old_record)
    _validate_supersedable(store, old_record)
    inherited = old_record._replace(
        sensitivity=old_state.sensitivity,
        # Inheriting a past expiry date would create a record that is already expired.
        expires=old_record.expires if old_state.status == ACTIVE else "",
        supersedes=old_record.id,
    )
    new_record = fields.apply_to(inherited)
    sensitivity = validate_choice(new_record.sensitivity, SENSITIVITIES, "sensitivity")

    old_body = store.read_body(old_record)
    # `prepare_record` stores the title in place of an empty body.
    if old_body == escape_line(old_record.title):
        old_body = ""
    inherits_body = body is None and bool(old_body)
    has_same_text = inherits_body or (new_record.title, body or "") == (old_record.title, old_body)
    if has_same_text and _is_less_sensitive(sensitivity, old_state.sensitivity):
        raise RefusedError(
            f"{old_record.id} is {old_state.sensitivity}. To lower its sensitivity, give a new body, "
            "or a new title if it has no body."
        )
    # Text that an agent wrote stays the agent's when the user changes only other fields.
    new_record = new_record._replace(
        written_by=written_by or (old_record.written_by if has_same_text else "")
    )
    new_body = old_body if body is None else body
    new_record, write = prepare_record(vault, new_record, new_body, get_project(working_directory, vault))
    operation_id = generate_operation_id()
    apply_change(vault, write, "memory supersede", operation_id=operation_id)
    if has_same_text and not old_record.author:  # superseding a teammate's record does not affect their copy
        for event in _build_raise_events(store, old_record, sensitivity):
            add_event(vault, event, reason="memory supersede", operation_id=operation_id)
    return CreatedRecord(new_record)


def forget_record(vault: Vault, record: Record) -> ForgottenRecord:
    events = [Event(FORGET, record.id)]
    if record.supersedes and not record.author:
        # Without this event, deleting the record's file would make its predecessor active again.
        events.insert(0, Event(SUPERSEDE, record.supersedes, record.id))
    operation_id = generate_operation_id()
    for event in events:
        add_event(vault, event, reason="memory forget", operation_id=operation_id)
    return ForgottenRecord(record)


def raise_sensitivity(store: RecordStore, record: Record, sensitivity: str) -> SensitivityChange:
    """Raise the sensitivity of `record` and of each version of it with the same author and body."""
    sensitivity = validate_choice(sensitivity, SENSITIVITIES, "sensitivity")
    current_sensitivity = store.get_state(record).sensitivity
    if _is_less_sensitive(sensitivity, current_sensitivity):
        raise RefusedError(
            f"{record.id} is {current_sensitivity}, and sensitivity can only be raised. "
            "Supersede it with text that is less sensitive."
        )
    operation_id = generate_operation_id()
    for event in _build_raise_events(store, record, sensitivity):
        add_event(store.snapshot.vault, event, reason="memory raise", operation_id=operation_id)
    return SensitivityChange(record, sensitivity)


def add_event(vault: Vault, event: Event, *, reason: str = "memory", operation_id: str | None = None) -> None:
    """Write the file of `event`. A conflict is ignored: it means that the same event is already recorded."""
    path = join_path(_get_memory_folder(vault), "events", event.file_name)
    data = encode_lossless(render_frontmatter(event.to_properties()))
    apply_changes(vault, [Write(path, data, expected=None)], reason, operation_id=operation_id)


def _build_raise_events(store: RecordStore, record: Record, sensitivity: str) -> list[Event]:
    """Return an event for each version of `record` below `sensitivity` that has the same author and body."""
    body = store.read_body(record)  # the title, if the record has no body
    return [
        Event(RAISE, version.id, sensitivity)
        for version in dict.fromkeys([record, *store.get_history(record)])
        if version.author == record.author
        and store.read_body(version) == body
        and _is_less_sensitive(store.get_state(version).sensitivity, sensitivity)
    ]


def _validate_supersedable(store: RecordStore, record: Record) -> None:
    if record.error:
        raise InputError(f"{record.path} is damaged: {record.error}")
    if store.get_state(record).status == FORGOTTEN:
        raise RefusedError(f"{record.id} was forgotten. Add a new record instead.")
    for version in store.get_history(record):
        if version.supersedes == record.id and not version.author:
            latest = store.get_history(version)[-1]
            raise RefusedError(
                f"{record.id} is already superseded. Supersede the latest, {latest.id}, instead."
            )


def _find_similar_record(snapshot: Snapshot, title: str, body: str) -> Record | None:
    """Return an active record whose title, or title and body, has nearly the same terms."""
    language = snapshot.vault.settings.language

    def build_term_set(text: str) -> set[str]:
        return set(get_stems(remove_stopwords(extract_query_terms(text)), language))

    def is_similar(first_text: str, second_text: str) -> bool:
        first, second = build_term_set(first_text), build_term_set(second_text)
        return len(first & second) >= _MIN_SIMILARITY * len(first | second)

    term_expander = TermExpander(snapshot, title)
    shared_term_counts = Counter(
        doc
        for term in set(remove_stopwords(extract_query_terms(title)))
        for doc in term_expander.get_variant_postings(schema.NAME, term)
    )
    record_docs = [
        doc for doc, _ in shared_term_counts.most_common() if doc in snapshot.get_flagged(schema.RECORD)
    ]
    candidates = record_docs[:_MAX_SIMILARITY_CANDIDATES]
    store = RecordStore(snapshot, candidates)
    for doc in candidates:
        record = store.records[doc]
        if store.get_state(record).status == ACTIVE and (
            is_similar(title, record.title)
            or is_similar(f"{title} {body}", f"{record.title} {store.read_body(record)}")
        ):
            return record
    return None


def _is_less_sensitive(first: str, second: str) -> bool:
    return SENSITIVITIES.index(first) < SENSITIVITIES.index(second)


def _get_memory_folder(vault: Vault) -> str:
    return vault.settings.folders.get("memory", "Memory")


def _get_or_default[T](value: T | None, default: T) -> T:
    return default if value is None else value
