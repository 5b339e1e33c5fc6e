"""Builds the `Workspace` that a command calls, with the terminal as its reporter."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pumice.cli import progress, terminal
from pumice.workspace.base import Reporter
from vault.config.discovery import find_vault
from vault.errors import InputError
from vault.paths import encode_os_name
from vault.root import Vault
from vault.storage.sync_warning import read_sync_warning

if TYPE_CHECKING:
    from pumice.workspace.api import Workspace

_EMPTY_VAULT_MESSAGE = "--vault is empty. Pass the vault's directory, or omit the option."
TERMINAL_REPORTER = Reporter(
    progress=progress.show_progress,
    status=progress.show_status,
    warn=terminal.print_warning,
    hint=terminal.print_hint,
)


def set_default_vault(vault_option: str) -> None:
    """Apply a `--vault` that precedes the command name."""
    if not vault_option:
        raise InputError(_EMPTY_VAULT_MESSAGE)
    os.environ["PUMICE_VAULT"] = vault_option


def open_workspace(vault_option: str | None, *, show_sync_warning: bool = True) -> Workspace:
    """Return a workspace that opens its vault on first use. `vault_option` is the value of `--vault`."""
    from pumice.workspace.api import Workspace  # after `prefetch_scan`, so that the two overlap

    return Workspace(
        partial(open_vault, vault_option, show_sync_warning=show_sync_warning), Path(), TERMINAL_REPORTER
    )


def open_vault(vault_option: str | None, *, show_sync_warning: bool = True) -> Vault:
    if vault_option == "":
        raise InputError(_EMPTY_VAULT_MESSAGE)
    vault = find_vault(None if vault_option is None else Path(encode_os_name(vault_option)))
    if show_sync_warning and (warning := read_sync_warning(vault)):
        terminal.print_warning(warning)
    return vault
