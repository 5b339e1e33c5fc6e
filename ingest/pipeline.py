"""Run an ingest: detect each source's kind, probe its version, decide, and write its notes."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

from index.snapshot import Snapshot
from ingest.errors import SourceError
from ingest.fetch_cache import EntryKind, FetchCache, open_fetch_cache
from ingest.hashing import hash_content
from ingest.job import Job
from ingest.model import Cause, IngestOptions, Outcome, Probe
from ingest.source_index import (
    DATA_HASH_KEY,
    IngestedNote,
    SourceIndex,
    find_updatable_note,
    list_updatable_notes,
)
from ingest.sources.detection import Source, detect_sources
from ingest.sources.registry import REPO, SOURCE_KINDS, URL
from ingest.tracker import Decision, decide_after_error, decide_after_probe, decide_before_probe
from ingest.writer import NoteWriter, WriteResult
from vault.dates import get_utc_timestamp
from vault.errors import InputError, OperationError, PumiceError
from vault.paths import encode_os_name
from vault.progress import Progress, Status
from vault.storage.file_status import is_known_missing
from vault.storage.json_log import append_log_entry
from vault.urls import (
    PARAMETER_HASH_KEY,
    clean_source,
    get_source_key,
    hash_credential_parameters,
    strip_credentials,
)

LOG_FILE = "ingest-log.jsonl"
_IDENTITY_KEYS = ("source", "source_kind", "source_version", DATA_HASH_KEY, PARAMETER_HASH_KEY)
_RECONVERSION_NOTICE = (
    "an earlier release converted it, and its text appears unchanged; --refresh converts it again"
)


class IngestResult(NamedTuple):
    source: str
    decision: Outcome
    notes: Sequence[str] = ()
    error: str | None = None
    reason: str = ""
    notices: Sequence[str] = ()
    exit_code: int = 0
    cause: Cause | None = None  # None if the source failed

    def to_json(self) -> dict[str, object]:
        return {
            "source": self.source,
            "decision": self.decision.value,
            "notes": list(self.notes),
            "error": self.error,
            "reason": self.reason,
            "notices": list(self.notices),
        }


class _Evaluation(NamedTuple):
    decision: Decision
    probe: Probe | None = None  # None if the probe failed or was not needed
    probe_error: PumiceError | None = None
    duplicate: IngestedNote | None = None  # a note of the same content, if the source has none of its own


class Ingester:
    def __init__(self, snapshot: Snapshot, cache: FetchCache, progress: Progress, status: Status) -> None:
        self.source_index = SourceIndex(snapshot)
        self.cache = cache
        self.writer = NoteWriter(snapshot, self.source_index, cache, progress)
        self._vault = snapshot.vault
        self._progress = progress
        self._status = status

    def ingest_sources(self, arguments: Iterable[str], options: IngestOptions) -> Iterator[IngestResult]:
        """Ingest each URL, file or directory in `arguments`. A failed source does not stop the batch."""
        for argument in arguments:
            try:
                sources = self._detect_sources(argument, options)
            except SourceError as error:
                yield self.log_result(_build_error_result(clean_source(argument), error))
                continue
            if len(sources) > 1 and options.title:
                raise InputError(f"--title names one note, but {len(sources):,} files were selected.")
            for source in sources:
                try:
                    with self._status(f"Reading {source.name}"):
                        result = self._ingest_source(source, options)
                except sqlite3.Error:
                    raise  # the state directory has failed, and every other source needs it too
                except Exception as error:  # conversion libraries raise arbitrary types
                    result = _build_error_result(source.name, error)
                yield self.log_result(result._replace(notices=[*result.notices, *source.notices]))

    def track_source(self, argument: str, options: IngestOptions) -> Decision:
        """Return the decision that an ingest of `argument` would make, without writing notes."""
        source, *other_sources = self._detect_sources(argument, options)
        if other_sources:
            raise InputError("changetrack takes one source. For a directory, use `pumice ingest --dry-run`.")
        source.kind.validate_track_options(options)
        with self._status(f"Reading {source.name}"):
            decision = self._evaluate_source(source, options).decision
        self._append_log_entry("changetrack", source.name, decision.to_json())
        return decision

    def log_result(self, result: IngestResult) -> IngestResult:
        """Append `result` to the ingest log, and return it."""
        fields = {"decision": result.decision.value, "reason": result.error or result.reason}
        self._append_log_entry("ingest", result.source, fields)
        return result

    def _append_log_entry(self, command: str, source: str, fields: Mapping[str, object]) -> None:
        entry = {"time": get_utc_timestamp(), "command": command, "source": source, **fields}
        append_log_entry(self._vault.state_directory / LOG_FILE, entry)

    def _detect_sources(self, argument: str, options: IngestOptions) -> list[Source]:
        """Detect the sources. Without `--as`, `--sha` implies a repo, and an ingested site or repo keeps its kind."""
        requested_kind = options.kind or (REPO.name if options.sha else "")
        sources = detect_sources(argument, requested_kind, self._vault.root)
        if sources[0].kind is URL and not options.kind:
            overview = find_updatable_note(self.source_index.find_notes(sources[0].name, is_overview=True))
            if overview:
                return [sources[0]._replace(kind=SOURCE_KINDS[overview.get_text("source_kind")])]
        return sources

    def _find_notes(self, source: Source) -> list[IngestedNote]:
        return self.source_index.find_notes(
            source.name, is_overview=source.kind.has_child_pages, parameter_hash=_hash_parameters(source)
        )

    def _evaluate_source(self, source: Source, options: IngestOptions) -> _Evaluation:
        """Probe `source` if that is necessary, and decide whether to ingest it."""
        notes = self._find_notes(source)
        if decision := decide_before_probe(notes, options):
            return _Evaluation(decision)
        job = Job(source.location, source.name, options, notes, self.source_index, self.cache, self._progress)
        try:
            probe = source.kind.probe_source(job)
        except PumiceError as error:
            return _Evaluation(decide_after_error(notes, str(error), options), probe_error=error)
        if not notes and (duplicate := self._find_duplicate(source, probe)):
            decision = decide_after_probe([duplicate], duplicate.version, options)
            return _Evaluation(decision, probe, duplicate=duplicate)
        decision = decide_after_probe(
            notes,
            probe.version,
            options,
            is_commit_id=source.kind.has_commit_versions,
            has_all_notes=probe.has_all_notes,
        )
        if (
            decision.cause is Cause.CHANGED
            and source.kind.has_text_versions
            and self._is_reconversion(source, notes, probe)
        ):
            decision = decision._replace(outcome=Outcome.SKIPPED, cause=Cause.UNCHANGED, reason="unchanged")
            probe = probe._replace(notices=[*probe.notices, _RECONVERSION_NOTICE])
        return _Evaluation(decision, probe)

    def _find_duplicate(self, source: Source, probe: Probe) -> IngestedNote | None:
        """Return a note of the same bytes from another location, or of the same text with other URL credentials."""
        if notes := self.source_index.find_by_data_hash(probe.data_hash):
            return find_updatable_note(notes) or notes[0]
        if source.kind is not URL:
            return None
        for note in self.source_index.list_own_notes():
            is_same_url = note.get_text("source") == source.name and note.get_text("source_kind") == URL.name
            if is_same_url and (
                note.version == probe.version or self._is_reconversion(source, [note], probe)
            ):
                return note
        return None

    def _is_reconversion(self, source: Source, notes: Sequence[IngestedNote], probe: Probe) -> bool:
        """Return True if the version differs from that of `notes` only because an earlier release converted them."""
        note = find_updatable_note(notes)
        if note is None:
            return False
        if not source.kind.has_child_pages:
            return note.has_outdated_format and self.writer.is_reconversion(note, probe.build_draft().content)
        child_notes = self.source_index.find_child_notes(source.name)
        if not any(child.has_outdated_format for child in child_notes):
            return False
        draft = probe.build_draft()
        for deleted_source in draft.deleted_sources:
            child = find_updatable_note(self.source_index.find_notes(deleted_source))
            if child and not child.get_text("source_gone"):
                return False
        for page in draft.pages:
            child = find_updatable_note(self.source_index.find_notes(page.source))
            if child is None or child.get_text("source_gone"):
                return False
            # A page that is newer than the overview is from an interrupted run, which must be completed.
            if child.version and child.get_text("ingested") > note.get_text("ingested"):
                return False
            is_current = child.version in ("", hash_content(page.content))
            if not is_current and not self.writer.is_reconversion(child, page.content):
                return False
        return True

    def _ingest_source(self, source: Source, options: IngestOptions) -> IngestResult:
        decision, probe, probe_error, duplicate = self._evaluate_source(source, options)
        if probe_error and decision.outcome is Outcome.ANALYZE:
            raise probe_error
        result = IngestResult(
            source.name, decision.outcome, decision.notes, reason=decision.reason, cause=decision.cause
        )
        if probe is None:
            return result
        if options.dry_run:
            return result._replace(notices=probe.notices)
        paths, notices = list(decision.notes), list[str]()
        if duplicate:
            duplicate = self._update_moved_source(source, duplicate)
            if duplicate.get_text("source") != source.name:
                notices.append(f"its content equals that of the source of {duplicate.path}")
        if decision.outcome is Outcome.ANALYZE:
            paths, write_notices = self._write_notes(source, probe, options, duplicate)
            notices += write_notices
        elif options.title or options.note_type or options.tags or options.encoding or options.language:
            notices.append(
                "nothing was written, so --title, --type, --tags, --encoding and --language need --refresh"
            )
        if probe.file_id:
            self.writer.save_file_id(source.name, probe.version, probe.file_id)
        probe.on_success()
        self.cache.save_entry(EntryKind.LAST_CHECK, get_source_key(source.name), get_utc_timestamp())
        return result._replace(notes=paths, notices=[*notices, *probe.notices])

    def _write_notes(
        self, source: Source, probe: Probe, options: IngestOptions, duplicate: IngestedNote | None
    ) -> WriteResult:
        """Write the notes of `source`. With `--refresh`, that may be the note `duplicate`, which keeps its source."""
        draft = probe.build_draft()
        notices = list(draft.content.notices)
        if probe.fetch_images and not options.no_images:
            images, image_notices = probe.fetch_images(draft.content.body)
            draft = draft._replace(images=images)
            notices += image_notices
        duplicates = list_updatable_notes([duplicate] if duplicate else [])
        source_properties = _build_source_properties(source, probe, options)
        if duplicates:
            source_properties = {
                name: value for name in _IDENTITY_KEYS if (value := duplicates[0].get_text(name))
            }
        is_own_file = source.kind.is_local_file and source_properties["source"] == source.name
        result = self.writer.write_draft(
            draft,
            source_properties,
            lambda: duplicates or list_updatable_notes(self._find_notes(source)),
            options,
            file_id=probe.file_id if is_own_file else None,
            has_text_versions=source.kind.has_text_versions,
        )
        return WriteResult(result.paths, [*notices, *result.notices])

    def _update_moved_source(self, source: Source, note: IngestedNote) -> IngestedNote:
        """Point `note` to the local file `source` if the file that it names no longer exists, and return it."""
        is_moved = (
            source.kind.is_local_file
            and find_updatable_note([note])
            and note.get_text("source_kind") == source.kind.name
            and is_known_missing(encode_os_name(note.get_text("source")))
        )
        if not is_moved:
            return note
        changes = {"source": source.name, **self.writer.build_file_link(source.name, note.path)}
        self.writer.update_properties(note.path, changes)
        return note._replace(properties={**note.properties, **changes})


def _hash_parameters(source: Source) -> str:
    return hash_credential_parameters(source.location) if source.kind is URL else ""


def _build_source_properties(source: Source, probe: Probe, options: IngestOptions) -> dict[str, Any]:
    properties: dict[str, Any] = {
        "source": source.name,
        "source_kind": source.kind.name,
        "source_version": probe.version,
        **source.kind.get_option_properties(options),
    }
    if probe.data_hash not in ("", probe.version):
        properties[DATA_HASH_KEY] = probe.data_hash
    if parameter_hash := _hash_parameters(source):
        properties[PARAMETER_HASH_KEY] = parameter_hash
    if options.video_url:
        properties["video"] = clean_source(options.video_url)
    return properties


@contextmanager
def open_ingester(
    snapshot: Snapshot, progress: Progress, status: Status = nullcontext, *, read_only: bool = False
) -> Iterator[Ingester]:
    """Open the fetch cache and yield an `Ingester`. With `read_only`, the cache is not updated."""
    with open_fetch_cache(snapshot.vault, read_only=read_only) as cache:
        yield Ingester(snapshot, cache, progress, status)


def _build_error_result(source: str, error: Exception) -> IngestResult:
    if isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        error = OperationError(message)
    elif isinstance(error, MemoryError):
        error = OperationError("the conversion ran out of memory")
    elif not isinstance(error, PumiceError):
        error = SourceError(f"the conversion failed ({type(error).__name__}: {error})")
    return IngestResult(
        source, Outcome.FAILED, error=strip_credentials(str(error)), exit_code=error.exit_code
    )
