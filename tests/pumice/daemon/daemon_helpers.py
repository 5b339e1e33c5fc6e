import os
import subprocess
import time
from pathlib import Path

from pumice.daemon.control import get_daemon_status
from tests.helpers import COMMAND, run_pumice


def wait_until(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition is still false after {timeout} s"
        time.sleep(0.01)


def get_cold_environment():
    """Return the variables that select a state directory in which the daemon is disabled."""
    return {"XDG_STATE_HOME": str(Path.home() / "cold_state")}


def run_cold(*arguments, env=None, **options):
    process = run_pumice(*arguments, code=None, env={**(env or {}), **get_cold_environment()}, **options)
    return process.returncode, process.stdout, process.stderr


def run_client(*arguments, **options):
    process = run_pumice(*arguments, code=None, **options)
    return process.returncode, process.stdout, process.stderr


def run_served(*arguments, **options):
    """Run a command, and assert that the daemon served it."""
    command_count = get_daemon_status().command_count
    result = run_client(*arguments, **options)
    assert get_daemon_status().command_count == command_count + 1
    return result


def start_client(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options
    )


def read_terminal_output(*arguments, env):
    """Run a command on a pseudo-terminal of 40 columns, and return what it wrote to stdout and stderr."""
    import termios

    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 40))
    subprocess.run(
        [*COMMAND, *arguments], stdout=terminal, stderr=terminal, env={**os.environ, **env}, timeout=60
    )
    os.write(terminal, b"\0")
    output = b""
    while not output.endswith(b"\0"):
        output += os.read(controller, 65536)
    os.close(terminal)
    os.close(controller)
    return output
