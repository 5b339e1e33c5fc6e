"""Results of creating a vault and rebuilding its index."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple


class InitResult(NamedTuple):
    root: Path
    is_new: bool
    is_default: bool

    def to_json(self) -> dict[str, Any]:
        return {"vault": self.root.as_posix(), "created": self.is_new, "default": self.is_default}


class ReindexResult(NamedTuple):
    note_count: int
    added_count: int
    changed_count: int
    removed_count: int
    skipped: dict[str, str]  # the reason for each path that was not indexed or not written
    warnings: dict[str, str]  # the reason for each path that was indexed only in part
    catalog_paths: list[str]  # written, or in a dry run to be written
    attachment_count: int  # of those whose text is searchable
    pending_paths: list[str]  # the attachments that are still not converted

    def to_json(self) -> dict[str, Any]:
        return {
            "notes": self.note_count,
            "added": self.added_count,
            "changed": self.changed_count,
            "removed": self.removed_count,
            "skipped": _serialize_reasons(self.skipped),
            "warnings": _serialize_reasons(self.warnings),
            "catalog": self.catalog_paths,
            "attachments": self.attachment_count,
            "pending": self.pending_paths,
        }


class EmbedResult(NamedTuple):
    note_count: int
    passage_count: int
    model_directory: Path

    def to_json(self) -> dict[str, Any]:
        return {
            "embedded": self.note_count,
            "passages": self.passage_count,
            "model": self.model_directory.as_posix(),
        }


def _serialize_reasons(reason_by_path: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"path": path, "reason": reason} for path, reason in reason_by_path.items()]
