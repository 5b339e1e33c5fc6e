"""In-memory segments of the notes whose text is masked, updated one note at a time."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from index.engine.segment import PackedSegment
from index.engine.update import build_memory_segments
from vault.root import Vault

_MAX_SMALL_SEGMENTS = 8  # more are merged, since a query visits every segment
_SMALL_SEGMENT_DOCUMENTS = 100


class MaskedVersion(NamedTuple):
    """Everything that the masked text of a note depends on."""

    checksum: int
    private_targets: set[str]


class MaskedSegments:
    def __init__(self) -> None:
        self.segments: list[PackedSegment] = []
        self.versions: dict[str, MaskedVersion] = {}  # by path
        self._locations: dict[str, tuple[PackedSegment, int]] = {}  # the segment and document of each path

    def update_notes(self, vault: Vault, versions: Mapping[str, MaskedVersion | None]) -> None:
        """Reindex from `vault` each path whose version differs. A version of None removes the path."""
        stale = {path: version for path, version in versions.items() if self.versions.get(path) != version}
        live_paths_by_segment = [segment.get_live_paths() for segment in filter(_is_small, self.segments)]
        if len(live_paths_by_segment) > _MAX_SMALL_SEGMENTS:
            stale = {path: self.versions[path] for paths in live_paths_by_segment for path in paths} | stale
        self._delete_notes(stale)
        added = {path: version for path, version in stale.items() if version}
        for segment in build_memory_segments(vault, added):
            self.segments.append(segment)
            self._locations |= {path: (segment, doc) for doc, path in enumerate(segment.data.paths)}
        self.versions |= added

    def _delete_notes(self, paths: Iterable[str]) -> None:
        for path in paths:
            if self.versions.pop(path, None):
                segment, doc = self._locations.pop(path)
                segment.delete_document(doc)
        self.segments = [
            segment for segment in self.segments if len(segment.deleted) < segment.document_count
        ]


def _is_small(segment: PackedSegment) -> bool:
    return segment.document_count <= _SMALL_SEGMENT_DOCUMENTS
