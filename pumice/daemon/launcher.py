"""Starts the daemon, under a lock that allows one for each directory."""

import fcntl
import os
import sys

from pumice.daemon.protocol import open_private_directory

_LOCK_FILE = "lock"


def acquire_lock(directory: str) -> int | None:
    """Return a descriptor that holds the daemon's lock until it is closed, or None if another process holds it."""
    os.close(open_private_directory(directory))
    descriptor = os.open(f"{directory}/{_LOCK_FILE}", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def start_daemon(directory: str) -> None:
    """Start a daemon, unless one is running or starting. It inherits the lock, and initializes in the background."""
    if (lock := acquire_lock(directory)) is None:
        return
    import subprocess

    try:
        subprocess.run(
            [sys.executable, "-P", "-m", "pumice.daemon_main", directory, str(lock)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )
    finally:
        os.close(lock)
