"""Find ingested notes by their `source` property, so that moving a note does not lose its source."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from index.engine import schema
from index.snapshot import Snapshot
from vault.model import get_property, get_text_property
from vault.paths import SHARED_FOLDER, is_under
from vault.urls import get_note_identity, get_source_key

NOTE_FORMAT = (
    2  # the `ingest_format` property; increment it when converters format the same source differently
)
DATA_HASH_KEY = "source_hash"  # of a download's bytes; for a local file, that is `source_version`
CONFLICT_KEY = "new_version_of"  # a link to the note that this version could not be merged into


class IngestedNote(NamedTuple):
    path: str
    properties: Mapping[str, Any]

    def get_text(self, property_name: str) -> str:
        return get_text_property(self.properties, property_name)

    @property
    def version(self) -> str:
        """Empty if another tool, such as Web Clipper, created the note."""
        return self.get_text("source_version")

    @property
    def data_hash(self) -> str:
        """The hash of the source's bytes, or "" if the note does not record it."""
        return self.version if self.get_text("source_kind") == "file" else self.get_text(DATA_HASH_KEY)

    @property
    def has_outdated_format(self) -> bool:
        """True if the converters of an earlier release generated the body."""
        note_format = self.get_text("ingest_format")
        return note_format.isdecimal() and int(note_format) < NOTE_FORMAT and not self.is_manual

    @property
    def is_from_teammate(self) -> bool:
        return is_under(self.path, SHARED_FOLDER)

    @property
    def is_conflict_copy(self) -> bool:
        """True for a "(new version)" note."""
        return bool(self.get_text(CONFLICT_KEY))

    @property
    def is_manual(self) -> bool:
        return get_property(self.properties, "by_hand") is True


class SourceIndex:
    """The notes that have a source, indexed by source key and by the hash of its bytes."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._notes_by_identity: dict[tuple[str, bool], list[IngestedNote]] = defaultdict(list)
        self._notes_by_hash: dict[str, list[IngestedNote]] = defaultdict(list)
        self.load_notes(snapshot)

    def load_notes(self, snapshot: Snapshot) -> None:
        """Replace the contents of the index with the notes of `snapshot`."""
        self._notes_by_identity.clear()
        self._notes_by_hash.clear()
        # Hidden documents have no property postings, but an excluded note still counts as ingested.
        docs = {*snapshot.get_postings(schema.PROPERTY_KEY, "source"), *snapshot.get_flagged(schema.HIDDEN)}
        for doc in snapshot.sort_by_path(docs):
            self.add_note(IngestedNote(snapshot.paths[doc], snapshot.get_properties(doc)))

    def add_note(self, note: IngestedNote) -> None:
        """Add `note`, replacing an entry with the same source and path. Ignore a note without a source."""
        identity = get_note_identity(note.properties)
        if not identity:
            return
        notes = self._notes_by_identity[identity]
        for replaced in [existing for existing in notes if existing.path == note.path]:
            notes.remove(replaced)
            self._notes_by_hash[replaced.data_hash or replaced.version].remove(replaced)
        notes.append(note)
        self._notes_by_hash[note.data_hash or note.version].append(note)

    def find_notes(
        self, source: str, *, is_overview: bool = False, parameter_hash: str = ""
    ) -> list[IngestedNote]:
        """Return the notes of `source`: the user's before teammates', and then the newest first.

        `is_overview` selects the overview of a site or repo instead of the single page with the same URL.
        """
        notes = self._notes_by_identity.get((get_source_key(source, parameter_hash), is_overview), ())
        newest_first = sorted(
            notes, key=lambda note: (note.get_text("ingested"), note.is_conflict_copy), reverse=True
        )
        return sorted(newest_first, key=lambda note: note.is_from_teammate)

    def has_conflict_copy(self, note: IngestedNote, body_hash: str) -> bool:
        """Return whether the source of `note` has a "(new version)" note whose `ingest_hash` is `body_hash`."""
        identity = get_note_identity(note.properties)
        notes = self._notes_by_identity.get(identity, ()) if identity else ()
        return any(other.is_conflict_copy and other.get_text("ingest_hash") == body_hash for other in notes)

    def find_by_data_hash(self, data_hash: str) -> list[IngestedNote]:
        """Return the notes whose source had these bytes, wherever it was."""
        return list(self._notes_by_hash.get(data_hash, ())) if data_hash else []

    def list_own_notes(self) -> list[IngestedNote]:
        """Return every note that is not a teammate's."""
        return [
            note for notes in self._notes_by_identity.values() for note in notes if not note.is_from_teammate
        ]

    def find_child_notes(self, root_source: str) -> list[IngestedNote]:
        """Return the user's notes for the pages of the site or repo `root_source`."""
        root_key = get_source_key(root_source)
        return [
            note
            for note in self.list_own_notes()
            if (note_root := note.get_text("source_root")) and get_source_key(note_root) == root_key
        ]


def list_updatable_notes(notes: Iterable[IngestedNote]) -> list[IngestedNote]:
    """Return those of `notes` that an ingest may update: neither a teammate's nor a manual note."""
    return [note for note in notes if not note.is_from_teammate and not note.is_manual]


def find_updatable_note(notes: Iterable[IngestedNote]) -> IngestedNote | None:
    """Return the first of `list_updatable_notes`."""
    return next(iter(list_updatable_notes(notes)), None)
