"""A manual note: the user supplies the text with `--body`, and optionally the identity of the source it is about."""

from typing import Any, NamedTuple

from ingest.hashing import hash_body
from ingest.model import Cause, Content, Draft, IngestOptions, Outcome
from ingest.pipeline import Ingester, IngestResult
from ingest.source_index import IngestedNote
from ingest.sources.registry import REPO, SOURCE_KINDS, URL, VIDEO
from ingest.tracker import normalize_video_version
from vault.errors import InputError, validate_choice
from vault.model import normalize_newlines
from vault.urls import clean_source, get_source_key, is_web

_REQUIRED_OPTIONS = {
    "repo": "--repo-url and --commit-sha",
    "video": "--video-id and --duration-or-hash",
    "article": "--url",
}
_NO_SOURCE = "by hand"  # the stored `source` of a note that names none


class SourceIdentity(NamedTuple):
    kind: str  # a key of SOURCE_KINDS
    url: str
    version: str


def parse_identity(kind: str, address: str, version: str) -> SourceIdentity:
    """Validate and normalize `--identity-kind` and its options. `address` is a URL or a video ID."""
    kind = validate_choice(kind, _REQUIRED_OPTIONS, "identity kind")
    if not address or (not version and kind != "article"):
        raise InputError(f"--identity-kind {kind} needs {_REQUIRED_OPTIONS[kind]}.")
    if kind == "video":
        url = address if is_web(address) else f"https://youtu.be/{address}"
        return SourceIdentity(VIDEO.name, clean_source(url), normalize_video_version(version))
    return SourceIdentity(URL.name if kind == "article" else REPO.name, clean_source(address), version)


def ingest_text(
    ingester: Ingester, body: str, source: str, identity: SourceIdentity | None, options: IngestOptions
) -> IngestResult:
    """Create or update a manual note. `body` is the user's own text, so it is not sanitized."""
    if not options.title or not body.strip():
        raise InputError("A note by hand needs --title, and a --body that is not empty.")
    body = normalize_newlines(body).strip("\n") + "\n"
    body_hash = hash_body(body)
    version = identity.version if identity and identity.version else body_hash
    source = clean_source(source) or (identity.url if identity else _NO_SOURCE)

    def find_existing_note() -> IngestedNote | None:
        if identity:
            is_overview = SOURCE_KINDS[identity.kind].has_child_pages
            notes = ingester.source_index.find_notes(identity.url, is_overview=is_overview)
        else:
            notes = ingester.source_index.find_notes(source)
        if source == _NO_SOURCE:  # only identical text relates the note to an earlier one
            notes = [note for note in notes if note.version == version]
        # Several notes may cite one source. Only the one with the same title is updated.
        title = " ".join(options.title.split())
        own_notes = (note for note in notes if note.is_manual and not note.is_from_teammate)
        return next((note for note in own_notes if note.get_text("title") == title), None)

    note = find_existing_note()
    if note and note.get_text("ingest_hash") == body_hash and note.version == version and not options.refresh:
        return ingester.log_result(
            IngestResult(source, Outcome.SKIPPED, [note.path], reason="unchanged", cause=Cause.UNCHANGED)
        )
    cause, reason = (Cause.CHANGED, "changed") if note else (Cause.NEW, "new")
    result = IngestResult(source, Outcome.ANALYZE, reason=reason, cause=cause)
    if not options.dry_run:
        content = Content(options.title, body, "note", always_private=options.note_type.lower() == "session")
        properties = _build_source_properties(source, identity, version)
        paths, notices = ingester.writer.write_draft(
            Draft(content), properties, lambda: [found] if (found := find_existing_note()) else [], options
        )
        result = result._replace(notes=paths, notices=notices)
    return ingester.log_result(result)


def _build_source_properties(source: str, identity: SourceIdentity | None, version: str) -> dict[str, Any]:
    properties: dict[str, Any] = {"source": source, "by_hand": True}
    if identity:
        properties["source_kind"] = identity.kind
    properties["source_version"] = version
    if identity and get_source_key(identity.url) != get_source_key(source):
        properties["source_id"] = identity.url
    return properties
