"""The warning that other commands print when the last sync requires user action."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from vault.errors import OperationError
from vault.root import Vault

_WARNING_FILE = "attention.json"
_NEWER_FORMAT_WARNING = "a newer Pumice has synced this vault. Upgrade Pumice."


class DestinationWarning(NamedTuple):
    status: str
    first_path: str = ""  # of the files that require action
    path_count: int = 0


def read_sync_warning(vault: Vault, *, include_fix: bool = True) -> str:
    """Return the warning, or "" if there is none. `include_fix` appends the command that shows the details.

    A corrupt file counts as no warning, because the next sync rewrites it.
    """
    file = vault.state_directory / _WARNING_FILE
    if not os.path.exists(file):  # the usual case; every command pays for the import below otherwise
        return ""
    from vault.storage.json_state import NewerFormatError, load_json_as

    try:
        warnings = load_json_as(file, _decode_warnings)
    except NewerFormatError:
        return _NEWER_FORMAT_WARNING
    except OSError, OperationError:
        return ""
    return _format_warning(warnings, include_fix=include_fix) if warnings else ""


def update_sync_warning(
    vault: Vault, updates: Mapping[str, DestinationWarning | None], *, only_existing: bool = False
) -> None:
    """Replace the warning of each destination in `updates`; None clears it. `only_existing` adds no destination."""
    from vault.storage.json_state import load_json_as, save_json

    file = vault.state_directory / _WARNING_FILE
    previous: dict[str, DestinationWarning] | None
    try:
        previous = load_json_as(file, _decode_warnings) or {}
    except OSError, OperationError:
        if only_existing:
            return
        previous = None  # unreadable, so it is replaced
    merged = {**(previous or {}), **updates}
    warnings = {
        name: warning
        for name, warning in merged.items()
        if warning and (name in (previous or ()) or not only_existing)
    }
    if warnings == previous:
        return
    if not warnings:
        file.unlink(missing_ok=True)
        return
    statuses = {name: warning.status for name, warning in warnings.items()}
    paths = {name: [warning.first_path, warning.path_count] for name, warning in warnings.items()}
    save_json(file, {"statuses": statuses, "paths": paths}, durable=False)


def _decode_warnings(fields: Mapping[str, Any]) -> dict[str, DestinationWarning]:
    paths = dict(fields.get("paths", {}))  # release 0.1.0 stored none
    return {
        name: DestinationWarning(status, *paths.get(name, ()))
        for name, status in dict(fields["statuses"]).items()
    }


def _format_entry(name: str, warning: DestinationWarning) -> str:
    entry = f"{name}: {warning.status}"
    if warning.first_path:
        entry += f", {warning.first_path!r}"  # `repr` escapes control characters
    if warning.path_count > 1:
        entry += f" and {warning.path_count - 1:,} more"
    return entry


def _format_warning(warnings: Mapping[str, DestinationWarning], *, include_fix: bool) -> str:
    summary = "; ".join(_format_entry(name, warning) for name, warning in sorted(warnings.items()))
    warning = f"sync needs attention ({summary})"
    return f"{warning}. See `pumice sync status`." if include_fix else warning
