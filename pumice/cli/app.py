"""Dispatches to a command, and converts an exception to a message and an exit code."""

import gc
import os
import sys
from contextlib import suppress

from pumice.cli import terminal
from pumice.cli.bootstrap import open_vault, set_default_vault
from pumice.cli.parsing.declarations import load_command_app
from pumice.cli.parsing.direct_parser import parse_arguments
from pumice.daemon.client import READING_COMMANDS
from vault.errors import OperationError, PumiceError, format_os_error
from vault.paths import decode_os_name
from vault.storage.scan import prefetch_scan

# Their modules do not import Typer, and a well-formed command line runs without it.
DIRECT_COMMANDS = (*READING_COMMANDS, "reindex")


def main() -> None:
    try:
        sys.exit(run_command_line(sys.argv[1:], is_single_run=True))
    finally:
        gc.freeze()  # skips the collector's pass over all objects at interpreter shutdown


def run_command_line(argv: list[str], *, is_single_run: bool = False) -> int:
    """Run the command in `argv`, which excludes the program name, and return its exit code.

    `is_single_run` states that this process is new and exits afterwards, so that it may fork.
    """
    terminal.configure_streams()
    arguments = [decode_os_name(argument) for argument in argv]
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if debug := "--debug" in options:
        arguments.remove("--debug")
    try:
        try:
            if not _run_direct_command(arguments, prefetches_scan=is_single_run):
                from pumice.cli.parsing.typer_app import run_typer

                run_typer(arguments)
        finally:
            sys.stdout.flush()
    except SystemExit as exit_request:
        if not isinstance(exit_request.code, int | None):
            raise
        return exit_request.code or 0
    except BrokenPipeError:
        # Python flushes stdout again at exit, which would raise a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if debug:
            raise
        terminal.print_error(_format_error(error))
        return error.exit_code if isinstance(error, PumiceError) else OperationError.exit_code
    return 0


def _run_direct_command(arguments: list[str], *, prefetches_scan: bool) -> bool:
    """Run `[--vault DIR] COMMAND ...` without Typer. Return False, with no effect, if Typer must parse it."""
    default_vault = None
    if len(arguments) > 2 and arguments[0] == "--vault":
        _, default_vault, *arguments = arguments
    if not arguments or arguments[0] not in DIRECT_COMMANDS or os.environ.get("_PUMICE_COMPLETE"):
        return False
    (command,) = load_command_app(arguments[0]).registrations
    values = parse_arguments(command, arguments[1:])
    if values is None:
        return False
    if default_vault is not None:
        set_default_vault(default_vault)
    if prefetches_scan and arguments[0] in READING_COMMANDS:
        with suppress(PumiceError, OSError):  # the handler reports it, after its own validation
            prefetch_scan(open_vault(values.get("vault"), show_sync_warning=False))
    command.handler(**values)
    return True


def _format_error(error: Exception) -> str:
    if isinstance(error, PumiceError):
        return str(error)
    return (
        format_os_error(error)
        or f"Unexpected {type(error).__name__}: {error}. Run again with --debug for the traceback."
    )
