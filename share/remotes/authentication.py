"""Authenticating once per sync, although each of its git commands opens its own connection.

An HTTP password is held in memory by a private `git credential-cache` daemon, and ssh commands share one
multiplexed connection. Both end with the sync, or after `_IDLE_TIMEOUT` if the sync is killed.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from vault.git import GitError, expand_remote, has_terminal, run_git

_IDLE_TIMEOUT = 900  # seconds
_SSH_CONTROL_TIMEOUT = 10  # seconds
_MAX_SOCKET_PATH_BYTES = 86  # `sun_path` has 104 bytes on macOS, and ssh appends a temporary suffix of 17
_SSH_TARGET = re.compile(r"(ssh://[^/]+)/.*|([^/:]+):(?!//).*")

_current_scope: ContextVar[_AuthenticationScope | None] = ContextVar("authentication_scope", default=None)


@contextmanager
def reuse_authentication() -> Iterator[None]:
    """Share credentials between the `run_remote_git` calls in this context. A nested context has no effect."""
    with ExitStack() as cleanup:
        if _current_scope.get() is None and os.name == "posix":  # both mechanisms need Unix sockets
            token = _current_scope.set(_AuthenticationScope(cleanup))
            cleanup.callback(_current_scope.reset, token)
        yield


def run_remote_git(url: str, *arguments: str, timeout: float, repo: Path | None = None) -> bytes:
    """Run a git command that contacts `url`, and return its stdout."""
    scope = _current_scope.get()
    return run_git(
        *arguments,
        repo=repo,
        timeout=timeout,
        remote_url=url,
        config=scope.git_config if scope else {},
        environment=scope.get_ssh_environment(url) if scope else {},
    )


class _AuthenticationScope:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._environments_by_url: dict[str, dict[str, str]] = {}
        self._sockets_by_connection: dict[tuple[str, str], Path] = {}  # by ssh command and target

    @cached_property
    def git_config(self) -> dict[str, str]:
        """Adds a credential helper after the user's own, which keep their precedence."""
        socket = self._socket_directory / "credentials"
        if not _is_usable_socket_path(socket):
            return {}
        self._cleanup.callback(_stop_credential_cache, socket)
        return {"credential.helper": f"cache --timeout={_IDLE_TIMEOUT} --socket={socket}"}

    def get_ssh_environment(self, url: str) -> dict[str, str]:
        if url not in self._environments_by_url:
            self._environments_by_url[url] = self._build_ssh_environment(url)
        return self._environments_by_url[url]

    @cached_property
    def _socket_directory(self) -> Path:
        import tempfile

        directory = tempfile.TemporaryDirectory(prefix="pumice-", ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(directory))

    def _build_ssh_environment(self, url: str) -> dict[str, str]:
        """Return the variables that enable multiplexing, or none if ssh cannot prompt or is not used for `url`."""
        if not (has_terminal() or os.environ.get("SSH_ASKPASS")):
            return {}
        match = _SSH_TARGET.fullmatch(expand_remote(url))
        if not match or not (command := _find_openssh_command(url)):
            return {}
        target = match[1] or match[2]
        socket = self._sockets_by_connection.get((command, target))
        if socket is None:
            socket = self._socket_directory / f"ssh{len(self._sockets_by_connection)}"
            options = _run_ssh(command, "-G", "--", target)
            # A ControlPath of the user's may lead to a connection that is already authenticated.
            if (
                not options
                or re.search(r"^controlpath ", options, re.M)
                or not _is_usable_socket_path(socket)
            ):
                return {}
            self._sockets_by_connection[command, target] = socket
            self._cleanup.callback(_stop_ssh_master, command, target, socket)
        control_options = f"-o ControlMaster=auto -o ControlPath={socket} -o ControlPersist={_IDLE_TIMEOUT}"
        return {"GIT_SSH_COMMAND": f"{command} {control_options}"}


def _is_usable_socket_path(socket: Path) -> bool:
    """Return True if `socket` is short enough, and needs no quoting for the shell or for ssh."""
    return len(bytes(socket)) <= _MAX_SOCKET_PATH_BYTES and bool(re.fullmatch(r"[\w/.+-]+", str(socket)))


def _find_openssh_command(url: str) -> str:
    """Return the shell command that git runs for ssh, or "" if it is a program that may take other options."""
    command = os.environ.get("GIT_SSH_COMMAND", "")
    if not command:
        command = os.fsdecode(
            run_git("config", "--default=", "--get", "core.sshCommand", remote_url=url)
        ).strip()
    command = command or shlex.quote(os.environ.get("GIT_SSH", "ssh"))
    # With -v, the master process keeps git's stderr open, and `run_git` would wait for it.
    return command if re.match(r"(\S*/)?ssh( |$)", command) and not re.search(r" -v+\b", command) else ""


def _run_ssh(command: str, *arguments: str) -> str:
    """Run an ssh command that opens no network connection. Return its stdout, or "" if it fails."""
    try:
        return subprocess.run(
            ["/bin/sh", "-c", f'{command} "$@"', "ssh", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SSH_CONTROL_TIMEOUT,
            check=True,
        ).stdout.decode(errors="replace")
    except OSError, subprocess.SubprocessError:
        return ""


def _stop_ssh_master(command: str, target: str, socket: Path) -> None:
    if socket.exists():
        _run_ssh(command, "-S", str(socket), "-O", "exit", "--", target)


def _stop_credential_cache(socket: Path) -> None:
    if socket.exists():
        with suppress(GitError):
            run_git("credential-cache", f"--socket={socket}", "exit")
