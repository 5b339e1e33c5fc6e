"""Results of finding and reading notes."""

from pathlib import Path
from typing import Any, NamedTuple

from index.browse import NoteContent, NoteEntry


class NoteList(NamedTuple):
    notes: list[NoteEntry]
    total_count: int  # before the limit was applied

    def to_json(self) -> dict[str, Any]:
        return {"notes": [note.to_json() for note in self.notes]}


class NoteDetails(NamedTuple):
    content: NoteContent
    record_status: str | None = None  # for a memory record, whose file does not show that it was retired

    def to_json(self) -> dict[str, Any]:
        return self.content.to_json()


class TagCounts(NamedTuple):
    counts: dict[str, int]

    def to_json(self) -> dict[str, Any]:
        return {"tags": [{"tag": tag, "count": count} for tag, count in self.counts.items()]}


class NoteLocation(NamedTuple):
    file: Path
    fragment: str
    line: int
    is_in_obsidian: bool = True  # False for a file type that Obsidian does not list
