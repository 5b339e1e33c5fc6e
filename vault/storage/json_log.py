"""Append-only JSON-lines logs in the state directory. Every line holds its format version."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vault.errors import OperationError
from vault.storage.atomic_write import create_private_directory, read_if_exists
from vault.storage.json_state import decode_json_line, encode_json_line


def append_log_entry(
    file: Path, fields: Mapping[str, Any], *, durable: bool = False, discard_partial_line: bool = False
) -> bytes:
    """Append `fields` to `file` as one line, and return that line without its newline.

    A crash or a full disk can leave a last line without a newline. By default that line is terminated, which is
    safe with concurrent writers. `discard_partial_line` removes it instead, and requires the caller to hold a lock.
    With `durable`, the line is on disk when this returns.
    """
    line = encode_json_line(fields)
    try:
        create_private_directory(file.parent)
        with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.seek(max(0, stream.tell() - 1))
            separator = b""
            if stream.read(1) not in (b"", b"\n"):
                if discard_partial_line:
                    stream.seek(0)
                    stream.truncate(stream.read().rfind(b"\n") + 1)
                else:
                    separator = b"\n"
            stream.write(separator + line)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
    except OSError as error:
        raise OperationError(f"{file} cannot be written: {error.strerror}.") from error
    return line.removesuffix(b"\n")


def read_log_lines(file: Path) -> list[bytes]:
    """Return the complete lines of `file` without their newlines. A missing file has none."""
    return (read_if_exists(file) or b"").split(b"\n")[:-1]


def read_log_entries(file: Path) -> list[dict[str, Any]]:
    """Return the entries of `file`, oldest first, skipping corrupt lines."""
    entries = (decode_json_line(line, file) for line in read_log_lines(file))
    return [entry for entry in entries if entry is not None]
