"""The argument of every source kind's `probe_source`."""

from typing import NamedTuple

from ingest.fetch_cache import FetchCache
from ingest.model import IngestOptions
from ingest.source_index import IngestedNote, SourceIndex
from vault.progress import Progress


class Job(NamedTuple):
    location: str  # the path or URL to fetch; may contain credentials, so never store or display it
    source: str  # the normalized form, for storage and display
    options: IngestOptions
    existing_notes: list[IngestedNote]  # the notes of this source
    source_index: SourceIndex
    cache: FetchCache
    progress: Progress

    def list_child_sources(self) -> list[str]:
        """Return the sources of the child pages that are already in the vault."""
        return [note.get_text("source") for note in self.source_index.find_child_notes(self.source)]
