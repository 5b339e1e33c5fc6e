"""Creating a vault, and editing its settings file while preserving comments and layout."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from vault.config.discovery import PROJECT_VAULT, get_user_config_directory
from vault.config.settings import (
    FORMAT,
    SETTINGS_FILE,
    load_settings,
    parse_settings,
    to_config_key,
    to_field_name,
)
from vault.errors import InputError
from vault.root import Vault
from vault.storage.atomic_write import read_if_exists, write_file
from vault.storage.changes import Write, apply_change, apply_changes

_INITIAL_SETTINGS = f"# Pumice's rules for this folder. Every key is optional.\nversion = {FORMAT}\n"
_PROJECT_GITIGNORE = b"# Private by default: the project's commits leave these notes out.\n*\n"


class InitResult(NamedTuple):
    root: Path
    is_new: bool  # False if the vault already had a settings file


def init_vault(directory: Path, *, in_project: bool) -> InitResult:
    """Create the settings file of a vault at `directory`, or with `in_project` at `directory/.pumice/vault`."""
    root = directory / PROJECT_VAULT if in_project else directory
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a directory for the vault.")
    load_settings(root)  # reports an invalid existing file
    is_new = not (root / SETTINGS_FILE).exists()
    changes = []
    if is_new:
        changes.append(Write(SETTINGS_FILE, _INITIAL_SETTINGS.encode(), expected=None))
    if in_project and not (root / ".gitignore").exists():
        changes.append(Write(".gitignore", _PROJECT_GITIGNORE, expected=None))
    vault = Vault(root)
    apply_changes(vault, changes, "init").raise_on_conflict()
    return InitResult(vault.root, is_new)


def set_default_vault(root: Path) -> None:
    directory = get_user_config_directory()  # not a vault, so there is no backup or journal
    old_data, new_data = _edit_settings_file(directory, {"vault": str(root)})
    write_file(directory / SETTINGS_FILE, new_data, expected=old_data)


def update_settings(root: Path, changes: Mapping[str, Any]) -> None:
    """Write `changes`, keyed by field names of `Settings`, to the settings file of the vault at `root`."""
    old_data, new_data = _edit_settings_file(root, changes)
    if old_data is None or changes:
        apply_change(Vault(root), Write(SETTINGS_FILE, new_data, expected=old_data), "settings")


def _edit_settings_file(directory: Path, changes: Mapping[str, Any]) -> tuple[bytes | None, bytes]:
    """Return the current contents of the settings file, and the contents with `changes`. Both are validated."""
    load_settings(directory)
    old_data = read_if_exists(directory / SETTINGS_FILE)
    document = tomlkit.parse(_INITIAL_SETTINGS if old_data is None else old_data.decode("utf-8-sig"))
    for field_name, value in changes.items():
        *table_names, key = to_config_key(field_name).split(".")
        table: Any = document
        for table_name in table_names:
            table = table.setdefault(_find_existing_key(table, table_name), tomlkit.table())
        table[_find_existing_key(table, key)] = list(value) if isinstance(value, tuple) else value
    text = tomlkit.dumps(document)
    parse_settings(text)
    return old_data, text.encode()


def _find_existing_key(table: Mapping[str, Any], name: str) -> str:
    """Return the variant of `name` that `table` uses, such as `Private-Paths`, or else `name`."""
    return next((key for key in table if to_field_name(key) == name), name)
