"""Identification of the project around a directory, consistent across its clones and worktrees."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vault.root import Vault

_ORIGIN_URL_PATTERN = r'\[remote "origin"\][^\[]*?^\s*url\s*=\s*(.+?)\s*$'
_WORKTREE_PATTERN = r"\[core\][^\[]*?^\s*worktree\s*=\s*(.+?)\s*$"


class Project(NamedTuple):
    name: str
    keys: tuple[str, ...] = ()  # hashes of its root path and origin URL; empty if the vault is the project
    # Release 0.1.0 keyed the worktrees of a bare repository by its parent directory, which other repositories
    # share. A record with that key belongs to this project unless it also has the key of one of those.
    legacy_key: str = ""
    sibling_keys: tuple[str, ...] = ()

    def matches_keys(self, record_keys: Collection[str]) -> bool:
        """Return True if a record with `record_keys` belongs to this project."""
        if any(key in record_keys for key in self.keys):
            return True
        return self.legacy_key in record_keys and not any(key in record_keys for key in self.sibling_keys)


class Repo(NamedTuple):
    root: Path  # of this worktree
    git_directory: Path  # shared by all worktrees
    is_linked_worktree: bool

    @property
    def main_root(self) -> Path:
        """The root of the main worktree, or `git_directory` if it names none, as in a bare repository."""
        if not self.is_linked_worktree:
            return self.root
        parent_repo = _read_repo(self.git_directory.parent)
        if parent_repo and parent_repo.git_directory == self.git_directory:
            return parent_repo.root
        if worktrees := _find_config_values(self.git_directory, _WORKTREE_PATTERN):  # a submodule
            return (self.git_directory / worktrees[0]).resolve()
        return self.git_directory


def find_repo(start: Path) -> Repo | None:
    """Return the git repository that contains `start`. Reads `.git` directly: running git slows `recall` by 10%."""
    return next(filter(None, map(_read_repo, (start, *start.parents))), None)


def get_project(directory: Path, vault: Vault) -> Project:
    """Return the project of a record created in `directory`: its repository, or else the vault."""
    repo = find_repo(directory.resolve())
    if repo is None or repo.root == vault.root:
        return Project(vault.root.name)
    main_root = repo.main_root
    name = main_root.name.removesuffix(".git") if main_root == repo.git_directory else main_root.name
    project = Project(name, _compute_project_keys(main_root, repo.git_directory))
    legacy_root = repo.git_directory.parent
    if not repo.is_linked_worktree or main_root == legacy_root:
        return project
    sibling_keys = [
        key
        for config_file in legacy_root.glob("*/config")
        if config_file.parent != repo.git_directory
        for key in _compute_project_keys(config_file.parent, config_file.parent)
    ]
    return project._replace(
        legacy_key=_compute_project_key(legacy_root.as_posix()), sibling_keys=tuple(sibling_keys)
    )


def get_active_project(directory: Path, vault: Vault) -> Project:
    """Return the project whose records apply in `directory`. An empty name means that all records apply.

    That is the case outside a repository, and for a vault inside the repository, which serves no other project.
    """
    repo = find_repo(directory.resolve())
    if repo is None or vault.root.is_relative_to(repo.root):
        return Project("")
    return get_project(directory, vault)


def get_directory_project(directory: Path, vault: Vault) -> Project:
    """Return the project whose readers see a shared `directory`. It has no keys if there is no single one."""
    repo = find_repo(directory.resolve())
    if repo and repo.root == Path.home().resolve():  # a dotfiles repository contains every cloud directory
        return Project("")
    return get_active_project(directory, vault)


def _read_repo(root: Path) -> Repo | None:
    """Return the repository whose worktree is exactly `root`, or None if `root` has no `.git`."""
    dot_git = root / ".git"
    if dot_git.is_dir():
        return Repo(root, dot_git, is_linked_worktree=False)
    with suppress(OSError):
        git_directory = root / dot_git.read_text("utf-8").removeprefix("gitdir:").strip()
        commondir_file = git_directory / "commondir"
        if commondir_file.exists():
            common_directory = git_directory / commondir_file.read_text("utf-8").strip()
            return Repo(root, common_directory.resolve(), is_linked_worktree=True)
        return Repo(root, git_directory.resolve(), is_linked_worktree=False)  # a submodule
    return None


def _find_config_values(git_directory: Path, pattern: str) -> list[str]:
    with suppress(OSError):
        return re.findall(pattern, (git_directory / "config").read_text("utf-8", "replace"), re.M)
    return []


def _compute_project_keys(root: Path, git_directory: Path) -> tuple[str, ...]:
    locations = [root.as_posix(), *_find_config_values(git_directory, _ORIGIN_URL_PATTERN)]
    return tuple(dict.fromkeys(map(_compute_project_key, locations)))


def _compute_project_key(location: str) -> str:
    from hashlib import sha256

    from vault.urls import get_source_key

    source_key = get_source_key(location.removesuffix("/.")).lower()
    return "p" + sha256(source_key.encode(errors="replace")).hexdigest()[:11]
