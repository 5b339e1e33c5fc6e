"""`pumice daemon`."""

from pumice.cli.options import JsonOption, create_app
from pumice.cli.terminal import format_count, print_line, print_result
from pumice.daemon.control import DaemonStatus, disable_daemon, enable_daemon, get_daemon_status

app = create_app("daemon", "Answer reading commands faster, from a resident process.")


@app.command(epilog="Example: pumice daemon enable")
def enable(as_json: JsonOption = False) -> None:
    """Run your reading commands in the daemon, which starts when needed and exits when idle."""
    print_result(enable_daemon(), _render_status, as_json=as_json)


@app.command(epilog="Example: pumice daemon disable")
def disable(as_json: JsonOption = False) -> None:
    """Stop the daemon, and run every command in its own process."""
    print_result(disable_daemon(), _render_status, as_json=as_json)


@app.command(epilog="Example: pumice daemon status --json")
def status(as_json: JsonOption = False) -> None:
    """Show whether the daemon is enabled and running."""
    print_result(get_daemon_status(), _render_status, as_json=as_json)


def _render_status(status: DaemonStatus) -> None:
    if not status.is_running:
        details = ", and starts with the next reading command" if status.is_enabled else ""
    elif not status.is_enabled:
        details = ", and exits after its current command"
    elif status.command_count is None:
        details = " and busy"
    else:
        details = (
            f" and running (process {status.pid}, {format_count(status.command_count, 'command')} served)"
        )
    print_line(f"The daemon is {'enabled' if status.is_enabled else 'disabled'}{details}.")
