"""Enables and disables the daemon, and reports its status."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from pumice.daemon import client, protocol
from vault.errors import OperationError

_STATUS_TIMEOUT = 1.0  # seconds
_TRANSITION_TIMEOUT = 20.0
_POLL_INTERVAL = 0.02


class DaemonStatus(NamedTuple):
    """`pid` and `command_count` are None unless the daemon answered. One that is busy or starting does not."""

    is_enabled: bool
    is_running: bool
    pid: int | None = None
    command_count: int | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "supported": client.IS_SUPPORTED,
            "enabled": self.is_enabled,
            "running": self.is_running,
            "pid": self.pid,
            "commands": self.command_count,
        }


def enable_daemon() -> DaemonStatus:
    """Enable the daemon and start it. If it cannot start, raise OperationError and leave it disabled."""
    if not client.IS_SUPPORTED:
        raise OperationError(
            "The daemon needs Unix domain sockets with peer credentials, as on Linux and macOS. "
            "All commands work without it."
        )
    from pumice.daemon.launcher import start_daemon

    directory = Path(client.get_daemon_directory())
    directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    directory.mkdir(mode=0o700, exist_ok=True)
    directory.chmod(0o700)
    (directory / client.ENABLED_FILE).touch()
    start_daemon(str(directory))
    status = _wait_for_status(lambda status: status.pid is not None or not status.is_running)
    if not status.is_running:
        disable_daemon()
        raise OperationError(
            f"The daemon cannot listen on a socket in {directory}. "
            "Set XDG_STATE_HOME to a short path on a local file system. All commands work without it."
        )
    return status


def disable_daemon() -> DaemonStatus:
    """Disable the daemon and wait until it exits, which it does after its current command or status request."""
    Path(client.get_daemon_directory(), client.ENABLED_FILE).unlink(missing_ok=True)
    return _wait_for_status(lambda status: not status.is_running)


def get_daemon_status() -> DaemonStatus:
    directory = client.get_daemon_directory()
    if not client.IS_SUPPORTED or not os.path.isdir(directory):
        return DaemonStatus(is_enabled=False, is_running=False)
    from pumice.daemon.launcher import acquire_lock

    is_enabled = client.is_enabled(directory)
    with suppress(OSError), closing(protocol.connect_socket(directory, _STATUS_TIMEOUT)) as connection:
        protocol.send_message(connection, (protocol.STATUS,))
        _, pid, command_count = protocol.receive_message(connection)
        return DaemonStatus(is_enabled, is_running=True, pid=pid, command_count=command_count)
    if (lock := acquire_lock(directory)) is not None:
        os.close(lock)
    return DaemonStatus(is_enabled, is_running=lock is None)


def _wait_for_status(condition: Callable[[DaemonStatus], bool]) -> DaemonStatus:
    """Return the first status that meets `condition`, or the last one before the timeout."""
    deadline = time.monotonic() + _TRANSITION_TIMEOUT
    while not condition(status := get_daemon_status()) and time.monotonic() < deadline:
        time.sleep(_POLL_INTERVAL)
    return status
