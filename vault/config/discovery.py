"""Selection of the vault for a command."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from vault.config.settings import SETTINGS_FILE, load_settings
from vault.config.user_directories import get_user_directory
from vault.errors import InputError, RefusedError
from vault.paths import get_ancestor_folders, is_hidden
from vault.root import Vault

PROJECT_VAULT = ".pumice/vault"


def find_vault(directory: Path | None = None) -> Vault:
    """Return the first of: `directory`, `$PUMICE_VAULT`, the vault around the working directory, the default vault."""
    if directory is not None:
        return _open_configured_vault(directory, "--vault")
    if environment_value := os.environ.get("PUMICE_VAULT"):
        return _open_configured_vault(Path(environment_value), "PUMICE_VAULT")
    if nearest_vault := find_nearest_vault(Path.cwd()):
        return nearest_vault
    if default_vault := load_settings(get_user_config_directory()).vault:
        return _open_configured_vault(Path(default_vault), "your default vault")
    raise InputError(
        "No vault here. Pass --vault DIR, set PUMICE_VAULT, or run `pumice init` in your notes directory."
    )


def find_nearest_vault(start: Path) -> Vault | None:
    """Return the vault of the first directory at or above `start` that has `.pumice` or `.obsidian`."""
    for directory in (start, *start.parents):
        if os.path.isdir(directory / ".pumice") or os.path.isdir(directory / ".obsidian"):
            if configured_path := load_settings(directory).vault:
                return _open_configured_vault(
                    directory / os.path.expanduser(configured_path), f"`vault` in {directory}/{SETTINGS_FILE}"
                )
            return _open_vault(directory)
    return None


def check_nested_vault_rules(vault: Vault, paths: Iterable[str]) -> None:
    """Raise `RefusedError` if a vault that encloses `vault`, or one above any of `paths`, has never-share rules.

    Only the rules of `vault` are applied, so those of the other vault would be bypassed.
    """
    inner_directories = map(vault.get_file, sorted(get_ancestor_folders(paths)))
    for directory in (*_iter_enclosing_directories(vault.root), *inner_directories):
        if os.path.isdir(directory / ".pumice"):
            import shlex

            from vault.privacy.coverage.store import load_rules

            rules = load_rules(Vault(directory))
            if rules.paths or rules.types:
                raise RefusedError(
                    f"{directory} is a vault with never-share rules, which would not apply through {vault.root}. "
                    f"Use --vault {shlex.quote(str(directory))}."
                )


def get_user_config_directory() -> Path:
    """Return the user's config directory. It uses the settings format of a project that points at a vault."""
    return Path(get_user_directory("config"))


def _iter_enclosing_directories(root: Path) -> Iterator[Path]:
    """Yield the ancestors of `root` that would index its notes: those with no dot directory in between."""
    for ancestor in root.parents:
        if is_hidden(root.relative_to(ancestor).as_posix()):
            return
        yield ancestor


def _open_vault(directory: Path) -> Vault:
    """Open the project vault in `directory` if there is one, or else `directory` itself."""
    project_vault = directory / PROJECT_VAULT
    return Vault(project_vault if os.path.isdir(project_vault) else directory)


def _open_configured_vault(directory: Path, origin: str) -> Vault:
    """Validate and open `directory`. `origin` names the option or setting that it came from, for errors."""
    directory = Path(os.path.expanduser(directory))
    if not os.path.isdir(directory):
        raise InputError(
            f"{directory} (from {origin}) is not a directory. Check the path, or run `pumice init` on it."
        )
    if not os.access(directory, os.R_OK):
        raise InputError(f"{directory} (from {origin}) cannot be read. Check its permissions.")
    return _open_vault(directory)
