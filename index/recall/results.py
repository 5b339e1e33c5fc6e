"""The result of a recall query, and its JSON form."""

from typing import Any, NamedTuple


class RecordInfo(NamedTuple):
    """The fields of a memory record that a hit reports. A field that the record omits is None."""

    id: str | None
    type: str | None
    scope: str | None
    confidence: int | None
    status: str
    author: str | None
    project: str | None


class RecallHit(NamedTuple):
    """The best passage of one note, with its citation."""

    path: str
    title: str
    score: float
    heading: str
    line: int
    text: str
    source: str | None
    page: int | None
    timestamp: str | None
    record: RecordInfo | None  # None unless the note is a memory record
    embedded_in: list[str] | None = None  # the notes that embed an attachment; None for a note

    def to_json(self) -> dict[str, Any]:
        fields = {
            "path": self.path,
            "title": self.title,
            "score": self.score,
            "heading": self.heading,
            "line": self.line,
            "text": self.text,
            "kind": "note" if self.record is None else "memory",
            "source": self.source,
            "page": self.page,
            "timestamp": self.timestamp,
        }
        if self.embedded_in is not None:
            return fields | {"kind": "attachment", "embedded_in": self.embedded_in}
        if self.record is None:
            return fields
        return fields | {
            "id": self.record.id,
            "type": self.record.type,
            "scope": self.record.scope,
            "confidence": self.record.confidence,
            "status": self.record.status,
            "author": self.record.author,
            "project": self.record.project,
        }


class RecallResult(NamedTuple):
    query: str
    hits: list[RecallHit]
    is_hybrid: bool  # whether vector similarity contributed to the ranking
    pending_count: int = 0  # the attachments that were not searched because their text is not extracted yet

    def to_json(self) -> dict[str, Any]:
        fields = {"query": self.query, "hits": [hit.to_json() for hit in self.hits], "hybrid": self.is_hybrid}
        return fields | {"pending": self.pending_count} if self.pending_count else fields
