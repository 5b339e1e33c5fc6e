"""`pumice rescue`: the backups of files that Pumice replaced or deleted."""

from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result, sanitize_line

if TYPE_CHECKING:
    from pumice.workspace.results.editing import BackupList, RestoredBackup

app = create_app("rescue", "Get back a version that sync, mirror, ingest or a repair replaced.")


@app.command("list", epilog='Example: pumice rescue list "Clock drift"')
def list_command(
    path_substring: Annotated[
        str, typer.Argument(metavar="[TEXT]", help="Only paths that hold this text.", show_default=False)
    ] = "",
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the rescued versions, newest first."""
    print_result(open_workspace(vault).list_backups(path_substring), _render_backups, as_json=as_json)


@app.command(epilog='Example: pumice rescue restore 3f9a --to "Clock drift, old.md"')
def restore(
    id_prefix: Annotated[str, typer.Argument(metavar="ID", help="A version's id, or the start of it.")],
    to: Annotated[
        str | None, typer.Option(metavar="PATH", help="A new file, instead of the version's own path.")
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put a version back. Whatever is at its path now is rescued in turn."""
    print_result(
        open_workspace(vault).restore_backup(id_prefix, to), _render_restored_backup, as_json=as_json
    )


def _render_backups(result: BackupList) -> None:
    rows = ((backup.id, backup.time, backup.reason, backup.path) for backup in result.backups)
    terminal.print_table(rows, ("yellow", None, "cyan"))
    if not result.backups:
        terminal.print_hint("Nothing has been rescued.")


def _render_restored_backup(result: RestoredBackup) -> None:
    print_line("Restored ", sanitize_line(result.path), f" as of {result.backup.time}")
