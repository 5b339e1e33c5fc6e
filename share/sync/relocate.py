"""Transferring the state of a moved or renamed vault to its new path.

This is never automatic: nothing in a vault can prove that it is the one that a remote was configured for.
"""

import os
import shlex
from contextlib import suppress
from itertools import count
from pathlib import Path

from share.local_config import (
    LOCAL_CONFIG_FILE,
    Destination,
    LocalConfig,
    load_local_config,
    save_local_config,
)
from share.opt_ins import OPT_INS_FILE, load_opt_ins, save_opt_ins
from share.sync.state import load_state, lock_sync_state, save_state
from share.sync.vault_identity import IDENTITY_FILE, save_vault_identity, verify_vault_identity
from vault.errors import InputError, OperationError, PumiceError, RefusedError
from vault.privacy.coverage.store import RULES_FILE, TRACKING_FILE, copy_rules
from vault.root import Vault
from vault.storage.atomic_write import move_path
from vault.storage.file_status import is_directory, is_known_missing, is_regular_file, path_exists
from vault.storage.json_state import load_json

_MERGED_FILES = (LOCAL_CONFIG_FILE, OPT_INS_FILE)  # merged with those of the new path instead of moved
_UNMOVED_FILES = (*_MERGED_FILES, IDENTITY_FILE, RULES_FILE, TRACKING_FILE)


class _FormerVault(Vault):
    """A vault whose root is not resolved, because it may now be a symlink to the new path."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.root = root


def format_replaced_error(vault: Vault) -> str:
    return (
        f"The destinations of {vault.root} were set up for another directory at this path, and most files that "
        "they synced are not here. Nothing was synced. "
        f"If this is the same vault, run `pumice sync adopt {shlex.quote(str(vault.root))}`. "
        "If it is another vault, `pumice sync init` gives it its own destinations."
    )


def detach_replaced_state(vault: Vault, new_destination: Destination) -> None:
    """If another vault had this path, move its state to a key from which `adopt_state` can take it.

    Naming the `self` remote of that vault declares this to be the same vault. The caller holds the sync lock.
    """
    config = load_local_config(vault)
    previous = config.self_destination
    if not config.destinations or (previous and previous.has_same_remote(new_destination)):
        return
    if verify_vault_identity(vault, config):
        return
    archives = (_FormerVault(Path(f"{vault.root} (replaced {number})")) for number in count(1))
    archive = next(other for other in archives if not path_exists(other.state_directory / LOCAL_CONFIG_FILE))
    copy_rules(vault, archive)
    _move_state_files(vault, archive)
    save_opt_ins(archive, load_opt_ins(vault))
    save_local_config(archive, config)
    for name in _MERGED_FILES:
        (vault.state_directory / name).unlink(missing_ok=True)


def format_setup_hint(vault: Vault) -> str:
    hint = format_adopt_hint(vault) or "`pumice sync init` records a destination."
    return f"Sync is not set up for {vault.root}. {hint}"


def format_adopt_hint(vault: Vault) -> str:
    """Suggest `sync adopt` for each configured vault that is no longer at its path. The result may be empty."""
    former_roots = [
        root
        for root in _list_other_roots(vault)
        if load_local_config(_FormerVault(root)).destinations and _is_vacated(root, vault)
    ]
    return " ".join(
        f"If this vault was moved from {root}, run `pumice sync adopt '{root}'`." for root in former_roots
    )


def adopt_state(vault: Vault, former: Path) -> list[Path]:
    """Move the state of the vault that was at `former` to `vault`. An interrupted call can be repeated.

    If `former` is the root of `vault`, the state at that path is declared to belong to it.
    Return the state files that were not moved because `vault` already has them.
    """
    if former.resolve() == vault.root and not former.is_symlink() and load_local_config(vault).destinations:
        with lock_sync_state(vault):
            _claim_destinations(vault, load_local_config(vault))
        return []
    old_vault = _FormerVault(_find_former_root(vault, former))
    with lock_sync_state(vault), lock_sync_state(old_vault):
        config = _merge_configs(old_vault, vault)
        skipped_files = _move_state_files(old_vault, vault)
        copy_rules(old_vault, vault)
        _claim_destinations(vault, config)
        save_opt_ins(vault, load_opt_ins(vault) | load_opt_ins(old_vault))
        save_local_config(vault, config)
        for name in _MERGED_FILES:
            (old_vault.state_directory / name).unlink(missing_ok=True)
    return skipped_files


def _claim_destinations(vault: Vault, config: LocalConfig) -> None:
    # In case this is a different vault after all, its first push asks for confirmation again.
    for destination in config.destinations.values():
        state = load_state(vault, destination)
        state.is_confirmed = False
        state.idle_key = ""
        save_state(vault, destination, state)
    save_vault_identity(vault)


def _is_vacated(root: Path, vault: Vault) -> bool:
    """Return True if the vault that was configured at `root` is no longer there."""
    if root.resolve() == vault.root or is_known_missing(root):
        return True
    other_vault = _FormerVault(root)
    try:
        return not verify_vault_identity(other_vault, load_local_config(other_vault))
    except PumiceError, OSError:
        return False


def _find_former_root(vault: Vault, former: Path) -> Path:
    variants = (Path(os.path.abspath(former)), former.parent.resolve() / former.name, former.resolve())
    root = next((root for root in _list_other_roots(vault) if root in variants), None)
    if root is None:
        raise InputError(
            f"No other vault was set up at {former} on this machine. {format_adopt_hint(vault)}".strip()
        )
    if is_directory(root) and any(root.iterdir()) and not _is_vacated(root, vault):
        raise RefusedError(
            f"{root} still exists, and would stop syncing. If this vault replaces it, move it away first."
        )
    return root


def _merge_configs(old_vault: Vault, vault: Vault) -> LocalConfig:
    old_config, config = load_local_config(old_vault), load_local_config(vault)
    destinations = {
        name: _relocate_destination(destination, old_vault.root, vault.root)
        for name, destination in old_config.destinations.items()
    }
    if any(destination != destinations.get(name) for name, destination in config.destinations.items()):
        raise RefusedError("This vault already has other destinations. Run `pumice sync uninstall` first.")
    return LocalConfig(
        destinations=destinations,
        skipped=tuple(sorted({*config.skipped, *old_config.skipped})),
        waived_fingerprints=tuple(sorted({*config.waived_fingerprints, *old_config.waived_fingerprints})),
        confirmed_records=tuple(sorted({*config.confirmed_records, *old_config.confirmed_records})),
    )


def _move_state_files(old_vault: Vault, vault: Vault) -> list[Path]:
    """Move each state file or directory that `vault` lacks, and return the files that it already has."""
    skipped_files = []
    for source in sorted(old_vault.state_directory.rglob("*")):
        # A source no longer exists if its parent directory was moved.
        if not path_exists(source) or source.name in _UNMOVED_FILES or source.suffix == ".lock":
            continue
        target = vault.state_directory / source.relative_to(old_vault.state_directory)
        if not path_exists(target):
            move_path(source, target)
        elif is_regular_file(source):
            skipped_files.append(source)
    return skipped_files


def _list_other_roots(vault: Vault) -> list[Path]:
    """Return the stored root of every other vault that has a local configuration on this machine."""
    roots = []
    for file in sorted(vault.state_directory.parent.glob(f"*/{LOCAL_CONFIG_FILE}")):
        with suppress(OperationError, OSError, KeyError):
            roots.append(Path(load_json(file)["vault"]))
    return [root for root in roots if root != vault.root]


def _relocate_destination(destination: Destination, old_root: Path, new_root: Path) -> Destination:
    """Update a local remote that moved with the vault, or with the project that contains the vault."""
    remote = destination.remote
    if not os.path.isabs(remote):
        return destination
    with suppress(ValueError):  # the remote is on another drive
        new_remote = new_root / os.path.relpath(remote, old_root)
        has_moved = is_known_missing(remote) or Path(remote).is_relative_to(old_root)
        if has_moved and new_remote.exists():
            return destination._replace(remote=str(new_remote.resolve()))
    return destination
