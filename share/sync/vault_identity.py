"""Whether the vault at a path is the one that its destinations were configured for.

The state directory is keyed by path. An ID inside the vault would be lost with its dot directories, so the evidence
is the identity of the directories, and otherwise the files that were last synced.
"""

import os
from contextlib import suppress

from share.local_config import LocalConfig
from share.sync.state import PublishState, load_state
from vault.errors import OperationError
from vault.progress import ignore_progress
from vault.root import Vault
from vault.storage.json_state import load_json, save_json
from vault.storage.scan import scan_vault

IDENTITY_FILE = "vault-identity.json"
_RECOVERY_HINT = "Delete it; the next sync recreates it."


def verify_vault_identity(vault: Vault, config: LocalConfig) -> bool:
    """Return True if `config` belongs to the vault that is now at `vault.root`."""
    stored = load_json(vault.state_directory / IDENTITY_FILE, recovery_hint=_RECOVERY_HINT)
    if stored.get("status") == _read_status(vault):  # avoids loading ctypes in an idle sync
        return True
    current = _read_identity(vault)
    is_same_root = not stored or stored["root"] == current["root"]
    is_same_vault = (
        bool(stored) and is_same_root and stored["settings"] == current["settings"]
    ) or _has_synced_files(vault, config, is_same_root=is_same_root)
    if is_same_vault:
        with suppress(OSError, OperationError):
            save_vault_identity(vault)
    return is_same_vault


def save_vault_identity(vault: Vault) -> None:
    fields = {**_read_identity(vault), "status": _read_status(vault)}
    save_json(vault.state_directory / IDENTITY_FILE, fields, durable=False)


def _list_directories(vault: Vault) -> dict[str, str]:
    return {"root": str(vault.root), "settings": vault.locate_file(".pumice")}


def _read_status(vault: Vault) -> list[int]:
    """Return the inode number and ctime of each directory. If they are unchanged, so is the identity."""
    values = []
    for directory in _list_directories(vault).values():
        with suppress(OSError):
            status = os.stat(directory)
            values += [status.st_ino, status.st_ctime_ns]
    return values


def _read_identity(vault: Vault) -> dict[str, str]:
    from vault.storage.file_identity import get_file_identity

    identity = dict.fromkeys(_list_directories(vault), "")
    for name, directory in _list_directories(vault).items():
        with suppress(OSError):
            identity[name] = get_file_identity(directory) or str(os.stat(directory).st_ino)
    return identity


def _has_synced_files(vault: Vault, config: LocalConfig, *, is_same_root: bool) -> bool:
    """Return True if the vault has more than half of the files that were last synced.

    In another root directory, a file with only the same path counts as half a file, since names such as
    `Welcome.md` are common.
    """
    from share.gate.metadata_cache import MetadataCache

    synced_blobs: dict[str, str] = {}
    for destination in reversed(list(config.destinations.values())):  # `self` has priority
        state = load_state(vault, destination)
        synced_blobs |= state.merge_bases
        if isinstance(state, PublishState):  # its merge bases are those of the redacted copies
            synced_blobs |= state.source_blobs
            synced_blobs |= {file.local_path: file.local_blob for file in state.imported_files.values()}
    if not synced_blobs:
        return is_same_root
    files = MetadataCache(vault, scan_vault(vault, all_extensions=True), ignore_progress).files
    local_blobs = {metadata.blob for metadata in files.values()}
    score = 0.0
    for path, blob in synced_blobs.items():
        if blob in local_blobs:
            score += 1
        elif path in files:
            score += 1 if is_same_root else 0.5
    return score > len(synced_blobs) / 2
