"""A hash-chained log of every push attempt. A push starts only after its receipt is on disk."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from share.local_config import Destination
from vault.dates import get_utc_timestamp
from vault.errors import OperationError
from vault.root import Vault
from vault.storage.json_log import append_log_entry, read_log_lines
from vault.storage.json_state import FORMAT, decode_json_line, load_json, save_json
from vault.urls import strip_credentials

_HEAD_FILE = "receipts-head.json"  # the hash of the last line, which no later line protects


class ReceiptLog(NamedTuple):
    receipts: list[dict[str, Any]]  # the stored JSON objects, oldest first
    chain_error: str | None  # the first break in the hash chain


def get_receipts_file(vault: Vault) -> Path:
    return vault.state_directory / "receipts.jsonl"


def append_receipt(
    vault: Vault, destination: Destination, commit: str, content_hashes: Mapping[str, str | None]
) -> None:
    """Append a receipt. `content_hashes` has the SHA-256 of each file sent, and None for each one removed."""
    file = get_receipts_file(vault)
    receipt = {
        "time": get_utc_timestamp(),
        "destination": destination.name,
        "remote": strip_credentials(destination.remote),
        "commit": commit,
        "files": {path: digest for path, digest in content_hashes.items() if digest},
        "removed": [path for path, digest in content_hashes.items() if not digest],
        "previous": _hash_last_receipt(file),
    }
    try:
        # A crash can leave a partial line. Its push never started, so it can be discarded.
        line = append_log_entry(file, receipt, durable=True, discard_partial_line=True)
    except OperationError as error:
        raise OperationError(f"{error} Nothing was sent, because a push needs a receipt.") from error
    save_json(file.with_name(_HEAD_FILE), {"last": _hash_line(line)})


def read_receipts(vault: Vault) -> ReceiptLog:
    """Read all receipts and verify their hash chain."""
    file = get_receipts_file(vault)
    lines = read_log_lines(file)
    chain = ["", *map(_hash_line, lines)]  # `chain[index]` is the expected "previous" of `lines[index]`
    receipts = []
    errors = []
    for index, line in enumerate(lines):
        receipt = decode_json_line(line, file)
        if receipt is not None:
            receipts.append({"version": FORMAT, **receipt})
        if receipt is None or receipt.get("previous") != chain[index]:
            errors.append(f"line {index + 1} does not match the hash of the previous line")
    # After a crash, the head can be one receipt behind.
    if load_json(file.with_name(_HEAD_FILE)).get("last", "") not in chain[-2:]:
        errors.append("the last receipt was changed or removed")
    return ReceiptLog(receipts, errors[0] if errors else None)


def _hash_last_receipt(file: Path) -> str:
    try:
        lines = read_log_lines(file)
    except OSError as error:
        raise OperationError(
            f"{file} cannot be read: {error.strerror}. Nothing was sent, because a push needs a receipt."
        ) from error
    if not lines:
        return ""
    decode_json_line(lines[-1], file)  # raises on a newer format, which may be chained differently
    return _hash_line(lines[-1])


def _hash_line(line: bytes) -> str:
    return sha256(line).hexdigest()
