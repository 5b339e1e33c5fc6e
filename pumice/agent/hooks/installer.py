"""Adding Pumice's hooks to git and Claude Code and removing them, without affecting the user's own hooks."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vault.errors import InputError
from vault.git import run_git
from vault.project import Repo
from vault.root import Vault
from vault.storage.atomic_write import move_path, read_if_exists, remove_file, write_file

GIT_HOOKS = ("pre-commit", "post-merge", "post-rewrite")  # `git pull --rebase` runs post-rewrite
CLAUDE_HOOKS = {"SessionStart": "session-start", "SessionEnd": "session-end"}
ABORT_COMMIT_EXIT_CODE = 65  # neither Python nor the shell exits with this code by itself

_CLAUDE_TIMEOUT_SECONDS = 60  # the default for SessionEnd is 1.5
_CLAUDE_SETTINGS_PATH = ".claude/settings.local.json"
_RUNNER_NAME = "pumice-hook"
_ORIGINAL_SUFFIX = ".before-pumice"  # of a user's hook that `_WRAPPER_SCRIPT` has replaced
_WRAPPER_SCRIPT = (
    f'#!/bin/sh\nif [ -x "$0{_ORIGINAL_SUFFIX}" ]; then exec "$0{_ORIGINAL_SUFFIX}" "$@"; fi\n'.encode()
)
_PUMICE_BLOCK = re.compile(rb"# >>> pumice\r?\n.*?# <<< pumice\r?\n", re.S)
_SHELL_SHEBANG = re.compile(rb"#![^\n]*\b(?:ba|da|z|k)?sh\b[^\n\r]*\n")

type _JsonObject = dict[str, Any]


def build_hook_command(vault: Vault, options: Sequence[str]) -> str:
    """Return the shell command that runs a hook, without the event name."""
    # `-P` prevents a project's own `index` or `share` directory from shadowing Pumice's packages.
    python = [Path(sys.executable).as_posix(), "-P"]
    return shlex.join([*python, "-m", "pumice", "hooks", "run", "--vault", vault.root.as_posix(), *options])


def set_git_hooks(repo: Repo, command: str | None) -> list[Path]:
    """Install git hooks that run `command`, or uninstall them if it is None. Return the changed files.

    The hooks directory may be checked in or shared between repositories, so the hooks contain no path. They call
    a runner script in the repository's own git directory, and do nothing if there is none.
    """
    hooks_path = run_git("rev-parse", "--git-path", "hooks", cwd=repo.root).rstrip(b"\n")
    runner_file = repo.git_directory / _RUNNER_NAME
    changed_files = []
    if _set_runner_script(runner_file, _build_runner_script(command) if command else None):
        changed_files.append(runner_file)
    update_hook = _install_git_hook if command else _uninstall_git_hook
    for name in GIT_HOOKS:
        hook_file = repo.root / os.fsdecode(hooks_path) / name
        if update_hook(hook_file):
            changed_files.append(hook_file)
    return changed_files


def set_claude_hooks(repo: Repo, command: str | None) -> list[Path]:
    """Install Claude Code hooks that run `command`, or uninstall them if it is None. Return the changed files.

    They go in the project's local settings, which are not checked in, because `command` contains local paths.
    """
    settings_file = repo.root / _CLAUDE_SETTINGS_PATH
    old_data = read_if_exists(settings_file)
    try:
        old_settings = json.loads(old_data or b"{}")
        new_settings = _update_claude_settings(old_settings, command)
    except (ValueError, AttributeError, TypeError) as error:
        raise InputError(
            f"{settings_file} is not a valid settings file, so it was not changed: {error}"
        ) from error
    if new_settings == old_settings:
        return []
    if command and old_data is None:
        _exclude_settings_from_git(repo)
    new_data = (json.dumps(new_settings, indent=2, ensure_ascii=False) + "\n").encode()
    _set_file_contents(settings_file, new_data if new_settings else None)
    return [settings_file]


def _update_claude_settings(settings: _JsonObject, command: str | None) -> _JsonObject:
    """Return `settings` with Pumice's hooks replaced. An empty list or object stays only if it was empty before."""
    old_hooks = settings.get("hooks", {})
    hooks = dict(old_hooks)
    for event, hook_name in CLAUDE_HOOKS.items():
        groups = hooks.get(event, [])
        if command:
            hook = {
                "type": "command",
                "command": f"{command} {hook_name}",
                "timeout": _CLAUDE_TIMEOUT_SECONDS,
            }
            if {"hooks": [hook]} not in groups:
                hooks[event] = [*_remove_pumice_hooks(groups), {"hooks": [hook]}]
        else:
            hooks[event] = _remove_pumice_hooks(groups)
            if not hooks[event] and old_hooks.get(event) != []:
                del hooks[event]
    new_settings = {**settings, "hooks": hooks}
    if not hooks and settings.get("hooks") != {}:
        del new_settings["hooks"]
    return new_settings


def _remove_pumice_hooks(groups: list[_JsonObject]) -> list[_JsonObject]:
    """Return `groups` without Pumice's hooks, and without the groups that contained only those."""
    remaining_groups = []
    for group in groups:
        hooks = group.get("hooks", [])
        user_hooks = [hook for hook in hooks if "pumice hooks run" not in str(hook.get("command"))]
        if len(user_hooks) == len(hooks):
            remaining_groups.append(group)
        elif user_hooks:
            remaining_groups.append({**group, "hooks": user_hooks})
    return remaining_groups


def _exclude_settings_from_git(repo: Repo) -> None:
    """Make git ignore the local settings. Claude Code does so only if it creates the file itself."""
    exclude_file = repo.git_directory / "info/exclude"
    pattern = f"/{_CLAUDE_SETTINGS_PATH}".encode()
    lines = (read_if_exists(exclude_file) or b"").splitlines()
    if pattern not in lines:
        _set_file_contents(exclude_file, b"\n".join([*lines, pattern, b""]))


def _build_runner_script(command: str) -> bytes:
    """The script fails only on `ABORT_COMMIT_EXIT_CODE`, so that a broken or missing Pumice blocks no commit."""
    script = f'#!/bin/sh\n{command} "$1" </dev/null\n[ $? -ne {ABORT_COMMIT_EXIT_CODE} ]\n'
    return script.encode(errors="surrogateescape")


def _set_runner_script(file: Path, script: bytes | None) -> bool:
    """Write the runner, or delete it if `script` is None. Return whether it changed."""
    if script is None or file.exists():
        return _set_file_contents(file, script)
    with _stage_executable(file, script):
        return True


def _install_git_hook(hook_file: Path) -> bool:
    """Add Pumice's block to `hook_file`. Return whether it changed."""
    script = read_if_exists(hook_file)
    if script and _PUMICE_BLOCK.search(script):
        return False
    if (
        script
        and _SHELL_SHEBANG.match(script)
        and os.access(hook_file, os.X_OK)
        and not hook_file.is_symlink()
    ):
        return _set_file_contents(hook_file, _insert_pumice_block(script, hook_file.name))
    # A hook in another language, a disabled hook or a symlink is renamed, and the wrapper calls it.
    with _stage_executable(hook_file, _insert_pumice_block(_WRAPPER_SCRIPT, hook_file.name)):
        if os.path.lexists(hook_file):
            move_path(hook_file, _get_original_file(hook_file))
    return True


def _uninstall_git_hook(hook_file: Path) -> bool:
    """Remove Pumice's block from `hook_file` and restore a renamed hook. Return whether anything changed."""
    script = read_if_exists(hook_file) or b""
    user_script = _PUMICE_BLOCK.sub(b"", script)
    has_block = user_script != script
    if has_block:
        _set_file_contents(hook_file, None if user_script == _WRAPPER_SCRIPT else user_script)
    original_file = _get_original_file(hook_file)
    if os.path.lexists(original_file) and not os.path.lexists(hook_file):  # also true after a killed run
        move_path(original_file, hook_file)
        return True
    return has_block


def _get_original_file(hook_file: Path) -> Path:
    return hook_file.with_name(hook_file.name + _ORIGINAL_SUFFIX)


def _insert_pumice_block(script: bytes, hook_name: str) -> bytes:
    """Insert the block right after the shebang, because `script` may end in `exit` or `exec`."""
    block = (
        "# >>> pumice\n"
        f'pumice_runner="$(git rev-parse --git-common-dir)/{_RUNNER_NAME}"\n'
        f'if [ -x "$pumice_runner" ]; then "$pumice_runner" {hook_name} || exit 1; fi\n'
        "# <<< pumice\n"
    )
    shebang, _, body = script.partition(b"\n")
    return shebang + b"\n" + block.encode() + body


@contextmanager
def _stage_executable(file: Path, script: bytes) -> Iterator[None]:
    """Write `script` to a temporary file, and rename that to `file` when the block ends.

    The write comes before the block, so a full disk cannot disable an existing hook.
    """
    temporary_file = file.with_name(f".{file.name}.pumice-new")
    _set_file_contents(temporary_file, script)
    try:
        temporary_file.chmod(0o755)
        yield
        move_path(temporary_file, file)
    finally:
        temporary_file.unlink(missing_ok=True)


def _set_file_contents(file: Path, data: bytes | None) -> bool:
    """Write `data` to `file`, or delete it if `data` is None. Return whether it changed."""
    old_data = read_if_exists(file)
    if data is None and old_data is not None:
        remove_file(file, expected=old_data, prune_to=file.parent)
    elif data is not None and data != old_data:
        write_file(file, data, expected=old_data)
    return data != old_data
