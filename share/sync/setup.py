"""Changing the local configuration: destinations, skipped paths and waivers. Nothing here sends data."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from share.local_config import (
    MODE_FULL,
    SELF,
    Destination,
    create_destination,
    load_local_config,
    save_local_config,
)
from share.remote_tree import MARKER_PATH
from share.remotes.authentication import run_remote_git
from share.sync.relocate import detach_replaced_state
from share.sync.state import (
    CONFIG_LOCK_TIMEOUT,
    PublishState,
    get_state_directory,
    load_state,
    load_state_as,
    lock_sync_state,
    save_state,
)
from share.sync.vault_identity import save_vault_identity
from vault.config.discovery import check_nested_vault_rules
from vault.config.editor import init_vault
from vault.errors import InputError, RefusedError
from vault.root import Vault
from vault.storage.file_status import is_directory, is_regular_file, path_exists
from vault.storage.scan import scan_vault
from vault.storage.sync_warning import update_sync_warning
from vault.urls import get_source_key, strip_credentials


def add_destination(vault: Vault, destination: Destination, *, reset: bool = False) -> None:
    """Save `destination`. Its state is discarded if `reset` is set, or if its remote changed."""
    check_nested_vault_rules(vault, scan_vault(vault).signatures if is_directory(vault.root) else ())
    with lock_sync_state(vault, CONFIG_LOCK_TIMEOUT):
        detach_replaced_state(vault, destination)
        config = load_local_config(vault)
        remote_key = get_source_key(destination.remote).lower()
        for other in config.destinations.values():
            if other.name != destination.name and get_source_key(other.remote).lower() == remote_key:
                raise RefusedError(
                    f"{other.name} already uses that remote, and its readers would see both. Use another."
                )
        previous = config.destinations.get(destination.name)
        if previous and previous.member != destination.member and previous.has_same_remote(destination):
            _change_member(vault, previous, destination, reset=reset)
        elif reset or not previous or not previous.has_same_remote(destination):
            shutil.rmtree(get_state_directory(vault, destination.name), ignore_errors=True)
        init_vault(vault.root, in_project=False)  # distinguishes an empty vault from an unmounted one
        save_vault_identity(vault)
        destinations = {**config.destinations, destination.name: destination}
        save_local_config(vault, config._replace(destinations=destinations))


def prepare_restore(vault: Vault, remote: str, timeout: float, branch: str = "") -> None:
    """Create a new vault with `remote` as its `self` destination. Raise if the remote has nothing to restore."""
    if is_regular_file(vault.root) or _has_visible_entries(vault.root):
        raise InputError(
            f"{vault.root} is not empty. To merge a remote into it, use `pumice sync init self` and `pumice sync`."
        )
    destination = create_destination(
        vault, SELF, remote, member="", mode=MODE_FULL, stage=False, branch=branch
    )
    if destination.is_directory:
        has_content = path_exists(Path(destination.remote, MARKER_PATH))
    else:
        arguments = ("ls-remote", "--", destination.remote, f"refs/heads/{destination.branch or '*'}")
        has_content = bool(run_remote_git(destination.remote, *arguments, timeout=timeout))
    if not has_content:
        raise InputError(
            f"Nothing has been synced to {strip_credentials(destination.remote)}. Check the address."
        )
    add_destination(vault, destination, reset=True)


def remove_destinations(vault: Vault, names: Iterable[str]) -> list[str]:
    """Remove the destinations in `names`, or all if it is empty, and return their names.

    Local and remote notes, receipts and backups are kept.
    """
    with lock_sync_state(vault, CONFIG_LOCK_TIMEOUT):
        config = load_local_config(vault)
        removed_names = list(names) or list(config.destinations)
        for name in removed_names:
            if name not in config.destinations:
                raise InputError(f"'{name}' is not set up on this machine.")
        remaining = {
            name: destination
            for name, destination in config.destinations.items()
            if name not in removed_names
        }
        save_local_config(vault, config._replace(destinations=remaining))
        for name in removed_names:
            shutil.rmtree(get_state_directory(vault, name), ignore_errors=True)
        update_sync_warning(vault, dict.fromkeys(removed_names))
    return removed_names


def set_skipped(vault: Vault, path: str, *, skipped: bool) -> None:
    """Skip or unskip `path`. Unskipping also lets it be sent after another machine retracted or changed it."""
    with lock_sync_state(vault, CONFIG_LOCK_TIMEOUT):
        config = load_local_config(vault)
        paths = {*config.skipped, path} if skipped else set(config.skipped) - {path}
        save_local_config(vault, config._replace(skipped=tuple(sorted(paths))))
        if skipped:
            return
        for destination in config.destinations.values():
            state = load_state(vault, destination)
            state.force_path(path)
            save_state(vault, destination, state)


def set_waiver(vault: Vault, fingerprint: str, *, withdraw: bool) -> None:
    """Mark a finding of the secret scan as a false positive, or with `withdraw` unmark it."""
    with lock_sync_state(vault, CONFIG_LOCK_TIMEOUT):
        config = load_local_config(vault)
        fingerprints = set(config.waived_fingerprints)
        if withdraw:
            fingerprints.discard(fingerprint)
        else:
            fingerprints.add(fingerprint)
        save_local_config(vault, config._replace(waived_fingerprints=tuple(sorted(fingerprints))))


def _change_member(vault: Vault, previous: Destination, destination: Destination, *, reset: bool) -> None:
    """Replace the state with one that makes the next push retract the directory of `previous.member`."""
    old_state = load_state_as(PublishState, vault, previous)
    if old_state.pending_push:  # it may have reached the remote
        old_state.merge_bases |= {
            path: blob for path, blob in old_state.pending_push.base_updates.items() if blob
        }
    state = PublishState(former_members=old_state.former_members, imported_files=old_state.imported_files)
    if old_state.merge_bases:
        state.former_members[previous.member] = old_state.merge_bases
    state.merge_bases = state.former_members.pop(destination.member, {})
    if reset:
        shutil.rmtree(get_state_directory(vault, destination.name), ignore_errors=True)
    else:
        state.tip = old_state.tip
    save_state(vault, destination, state)


def _has_visible_entries(directory: Path) -> bool:
    return is_directory(directory) and any(not entry.name.startswith(".") for entry in directory.iterdir())
