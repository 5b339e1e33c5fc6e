"""`pumice doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli.bootstrap import open_workspace
from pumice.cli.completion import complete_note
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result, sanitize_line, style_text

if TYPE_CHECKING:
    from pumice.doctor import DoctorReport

app = create_app()


@app.command(epilog='Example: pumice doctor "Spaced repetition"')
def doctor(
    note: Annotated[
        str | None,
        typer.Argument(
            metavar="[NOTE]", help="Say why this note is or is not found.", autocompletion=complete_note
        ),
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the vault, settings, index and git."""
    report = open_workspace(vault, show_sync_warning=False).run_diagnostics(note)
    print_result(report, _render_report, as_json=as_json)
    if not report.is_healthy:
        raise typer.Exit(1)


def _render_report(report: DoctorReport) -> None:
    from pumice.doctor import OK, PROBLEM, WARNING

    colors = {OK: "green", WARNING: "yellow", PROBLEM: "red"}
    for check in report.checks:
        status = style_text(f"{check.status:<8}", colors[check.status])
        print_line(status, style_text(f"{check.name:<9}", bold=True), sanitize_line(check.message))
        if check.fix:
            print_line(" " * 17, style_text(check.fix, "cyan"))
