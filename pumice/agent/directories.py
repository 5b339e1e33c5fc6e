"""The directories in which coding agents store their logs and memory, and the directory that mirrors it."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from vault.errors import InputError, RefusedError
from vault.git import run_git
from vault.paths import encode_os_name, normalize_nfc

CLAUDE_LOCAL_SETTINGS_PATH = ".claude/settings.local.json"
_MAX_PROJECT_KEY_LENGTH = 200
_PROJECT_DIRECTORY_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def get_claude_directory() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def get_codex_directory() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def get_claude_memory_directory(project_root: Path) -> Path:
    """Return the directory of Claude Code's memory for the project at `project_root`. It may not exist.

    Raises `RefusedError` if the repository selects the directory, or if all projects share it.
    """
    if configured_directory := _get_configured_memory_directory(project_root):
        return configured_directory
    projects_directory = get_claude_directory() / "projects"
    project_key = _get_project_key_override() or _build_project_key(project_root)
    if len(project_key) <= _MAX_PROJECT_KEY_LENGTH:
        return projects_directory / project_key / "memory"
    # Claude Code truncates a longer key and appends a hash, which differs between JavaScript runtimes.
    prefix = project_key[:_MAX_PROJECT_KEY_LENGTH]
    return min(projects_directory.glob(prefix + "*"), default=projects_directory / prefix) / "memory"


def resolve_mirror_directory(repo_root: Path, argument: str) -> Path:
    """Return the directory of the repository that `argument` names. Raise `InputError` if it is not safe to mirror.

    A mirror copies every file of its source and deletes the others, so the root, `.git` and outside paths are
    refused. So is a symlink, whose target the repository would select.
    """
    path = Path(os.path.normpath(repo_root / encode_os_name(argument)))
    directory = path.resolve()
    parts = directory.relative_to(repo_root).parts if directory.is_relative_to(repo_root) else ()
    if not parts or ".git" in map(str.lower, parts):
        raise InputError(f"--dir must be a directory inside {repo_root}, not {directory}.")
    if path != directory and path.is_relative_to(repo_root):
        raise InputError(f"{path} contains a symlink. To mirror its target, pass --dir {'/'.join(parts)}.")
    return directory


def _get_configured_memory_directory(project_root: Path) -> Path | None:
    """Return the `autoMemoryDirectory` that the user set for this project, or None if there is none.

    The project's `settings.json` is ignored: a cloned repository must not select a directory to overwrite.
    """
    local_file = project_root / CLAUDE_LOCAL_SETTINGS_PATH
    if directory := _read_memory_directory_setting(local_file):
        if _is_repository_content(project_root, CLAUDE_LOCAL_SETTINGS_PATH):
            raise RefusedError(
                f"{local_file} sets autoMemoryDirectory to {directory}, but it is tracked by git or behind a "
                "symlink, so nothing was mirrored. If the setting is yours, make it a regular, untracked file."
            )
        return directory
    user_file = get_claude_directory() / "settings.json"
    if directory := _read_memory_directory_setting(user_file):
        raise RefusedError(
            f"{user_file} sets autoMemoryDirectory to {directory} for all projects, so nothing was mirrored. "
            f"Set a directory for this project in {CLAUDE_LOCAL_SETTINGS_PATH}."
        )
    return None


def _read_memory_directory_setting(settings_file: Path) -> Path | None:
    """Return `autoMemoryDirectory` from `settings_file`, if it is an absolute path."""
    with suppress(OSError, ValueError, KeyError, TypeError, RuntimeError):  # the last is from `~unknown`
        directory = Path(json.loads(settings_file.read_bytes())["autoMemoryDirectory"]).expanduser()
        if directory.is_absolute():
            return directory
    return None


def _is_repository_content(repo_root: Path, path: str) -> bool:
    """Return True if a clone can supply the file at `path`: it is tracked, behind a symlink or in a submodule."""
    file = repo_root / path
    if file.is_symlink() or file.parent.is_symlink() or (file.parent / ".git").exists():
        return True
    # On a case-insensitive file system, a tracked path in another case is the same file.
    return bool(run_git("ls-files", "--", f":(icase){path}", cwd=repo_root))


def _get_project_key_override() -> str | None:
    """Return `CLAUDE_CODE_PROJECT_DIR_NAME`. Claude Code uses it only if it is valid and `CLAUDE_CONFIG_DIR` is set."""
    name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    return name if os.environ.get("CLAUDE_CONFIG_DIR") and _PROJECT_DIRECTORY_NAME.fullmatch(name) else None


def _build_project_key(project_root: Path) -> str:
    """Replace each UTF-16 code unit that is not an ASCII letter or digit with `-`, as Claude Code does."""
    path = normalize_nfc(str(project_root))
    return re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", path)
