"""The check that every command starts with. While the daemon is disabled, it costs one `stat`."""

import os
import sys

# Commands that neither write to the vault nor prompt, so that one can be run again if the daemon dies.
READING_COMMANDS = ("search", "recall", "list", "show", "links", "tags", "related")
# `--queries` may name standard input or another descriptor, and `--debug` must show this process's traceback.
_LOCAL_OPTIONS = ("--queries", "--debug")
IS_SUPPORTED = sys.platform in ("linux", "darwin")
ENABLED_FILE = "enabled"


def run_in_daemon() -> None:
    """Run `sys.argv` in the daemon and exit with its exit code. Return if the caller must run it instead."""
    if IS_SUPPORTED and is_reading_command(sys.argv[1:]) and is_enabled(directory := get_daemon_directory()):
        from pumice.daemon.relay import relay_command

        if (exit_code := relay_command(directory)) is not None:
            os._exit(exit_code)  # nothing is buffered, and interpreter shutdown takes milliseconds


def is_reading_command(arguments: list[str]) -> bool:
    if any(argument.startswith(_LOCAL_OPTIONS) for argument in arguments):
        return False
    while arguments and arguments[0].partition("=")[0] == "--vault":
        arguments = arguments[1 if "=" in arguments[0] else 2 :]
    return bool(arguments) and arguments[0] in READING_COMMANDS


def is_enabled(directory: str) -> bool:
    return os.path.exists(f"{directory}/{ENABLED_FILE}")


def get_daemon_directory() -> str:
    """Return the directory of the socket. `platformdirs` takes longer to import than the daemon to answer."""
    state_home = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state_home):
        default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
        state_home = os.path.expanduser(default)
    return os.path.join(state_home, "pumice", "daemon")
