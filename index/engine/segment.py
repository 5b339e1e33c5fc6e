"""A segment's entry in Whoosh's table of contents."""

import os
from typing import Any

from index.engine.segment_format import SegmentData

INDEX_NAME = "MAIN"


class PackedSegment:
    """An immutable `SegmentData`, and the set of documents deleted from it since it was written."""

    def __init__(self, content: bytes, cache_key: tuple[object, ...]) -> None:
        self.indexname = INDEX_NAME  # this and the next two are named by Whoosh
        self.segid = os.urandom(10).hex()
        self.compound = False
        self.cache_key = cache_key  # every input to indexing other than the files
        self.data = SegmentData(content)
        self.document_count = len(self.data.signatures)
        self.deleted: set[int] = set()
        self.file_signature: tuple[int, int] | None = None  # the segment file's size and mtime, once saved

    def __getstate__(self) -> dict[str, Any]:
        """Return what the table of contents stores: everything but `data`."""
        return {
            "indexname": self.indexname,
            "segid": self.segid,
            "compound": self.compound,
            "recipe": self.cache_key,
            "size": self.document_count,
            "deleted": self.deleted,
            "file_stamp": self.file_signature,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore the entry. `data` is unset until `IndexStore.map_segment` is called."""
        self.indexname = state["indexname"]
        self.segid = state["segid"]
        self.compound = state["compound"]
        self.cache_key = state["recipe"]
        self.document_count = state["size"]
        self.deleted = state["deleted"]
        self.file_signature = state["file_stamp"]

    @property
    def file_name(self) -> str:
        return f"{self.indexname}_{self.segid}.packed"

    def get_live_paths(self) -> list[str]:
        return [path for doc, path in enumerate(self.data.paths) if doc not in self.deleted]

    def delete_document(self, docnum: int, delete: bool = True) -> None:
        if delete:
            self.deleted.add(docnum)
        else:
            self.deleted.discard(docnum)


def collect_signatures(segments: list[PackedSegment]) -> dict[str, int]:
    """Return the stat signature that the index stores for each live path."""
    signatures: dict[str, int] = {}
    for segment in segments:
        segment_signatures = dict(zip(segment.data.paths, segment.data.signatures, strict=True))
        for doc in segment.deleted:
            del segment_signatures[segment.data.paths[doc]]
        if signatures:
            signatures |= segment_signatures
        else:
            signatures = segment_signatures  # avoids a copy of the first segment, usually the largest
    return signatures
