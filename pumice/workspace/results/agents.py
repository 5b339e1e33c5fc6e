"""Results of installing and running hooks."""

from pathlib import Path
from typing import Any, NamedTuple


class HookChanges(NamedTuple):
    changed_files: list[Path]
    mirror_directory: str = ""  # relative to the repository root; empty after an uninstall

    def to_json(self) -> dict[str, Any]:
        return {"changed": [file.as_posix() for file in self.changed_files]}


class HookResult(NamedTuple):
    event: str
    messages: list[str]
    abort_commit: bool = False  # a staged file contains a secret
