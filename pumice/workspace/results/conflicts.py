"""Results of listing and settling conflicts."""

from typing import Any, NamedTuple

from pumice.edit.conflicts import Conflict, Resolution, Side
from vault.storage.changes import Delete, Write


class ConflictList(NamedTuple):
    conflicts: list[Conflict]
    diffs: dict[str, list[str]]  # by the path of the copy; empty unless a note was named

    def to_json(self) -> dict[str, Any]:
        return {"conflicts": [self._serialize_conflict(conflict) for conflict in self.conflicts]}

    def _serialize_conflict(self, conflict: Conflict) -> dict[str, Any]:
        fields = {
            "path": conflict.path,
            "copy": conflict.copy_path,
            "kind": conflict.kind.value,
            "ours": conflict.our_path,
            "theirs": conflict.their_path,
        }
        if conflict.copy_path in self.diffs:
            fields["diff"] = "".join(f"{line}\n" for line in self.diffs[conflict.copy_path])
        return fields


class ResolveReport(NamedTuple):
    path: str
    side: Side
    resolution: Resolution

    def to_json(self) -> dict[str, Any]:
        changes = [_serialize_change(change) for change in self.resolution.changes]
        return {"path": self.path, "kept": self.side.value, "changes": changes}


def _serialize_change(change: Write | Delete) -> dict[str, Any]:
    if isinstance(change, Delete):
        return {"path": change.path, "action": "deleted"}
    return {"path": change.path, "action": "created" if change.expected is None else "modified"}
