"""Versioned JSON, for state files and for control files at a sync destination. Every object has a `version`."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from vault.errors import OperationError
from vault.storage.atomic_write import read_if_exists, write_private

FORMAT = 1
_SYNC_RECOVERY_HINT = "Move it away and run `pumice sync init` again; no note is lost."


class CorruptStateError(OperationError):
    """A state file is not valid JSON, or lacks the expected structure."""

    def __init__(self, file: Path, recovery_hint: str) -> None:
        super().__init__(f"{file} is damaged. {recovery_hint}")


class NewerFormatError(OperationError):
    """The data has a newer format version. Reading it anyway could miss a rule or a retraction."""


def encode_json_line(fields: Mapping[str, Any]) -> bytes:
    """Serialize `fields` and the format version as one line, with its newline."""
    return json.dumps({"version": FORMAT, **fields}).encode() + b"\n"


def decode_json_line(data: bytes, source: object) -> dict[str, Any] | None:
    """Return the fields of `data` without `version`, or None if it is corrupt. `source` names the file in errors."""
    try:
        fields: dict[str, Any] = json.loads(data)
        version = fields.pop("version")
        if version > FORMAT:
            raise NewerFormatError(f"{source} is format {version}, from a newer Pumice. Upgrade Pumice.")
    except ValueError, AttributeError, KeyError, TypeError, RecursionError:
        return None
    return fields


def load_json(file: Path, *, recovery_hint: str = _SYNC_RECOVERY_HINT) -> dict[str, Any]:
    """Return the fields of `file` without `version`. A missing file has none."""
    return load_json_as(file, dict, recovery_hint=recovery_hint) or {}


def load_json_as[Value](
    file: Path, from_json: Callable[[dict[str, Any]], Value], *, recovery_hint: str = _SYNC_RECOVERY_HINT
) -> Value | None:
    """Return `from_json` of the fields of `file`, or None if the file does not exist.

    Raise `CorruptStateError` with `recovery_hint` if the JSON is invalid or `from_json` fails on its structure.
    """
    data = read_if_exists(file)
    if data is None:
        return None
    fields = decode_json_line(data, file)
    if fields is None:
        raise CorruptStateError(file, recovery_hint)
    try:
        return from_json(fields)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CorruptStateError(file, recovery_hint) from error


def save_json(file: Path, fields: Mapping[str, Any], *, durable: bool = True) -> None:
    write_private(file, encode_json_line(fields), durable=durable)
