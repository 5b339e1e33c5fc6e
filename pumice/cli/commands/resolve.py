"""`pumice resolve`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.completion import complete_note
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result, sanitize_line, style_text
from vault.errors import InputError

if TYPE_CHECKING:
    from pumice.workspace.results.conflicts import ConflictList, ResolveReport

app = create_app()

_DIFF_COLORS = {"-": "red", "+": "green", "@": "cyan"}


@app.command(epilog='Example: pumice resolve "Oven spring" --theirs')
def resolve(
    note: Annotated[
        str | None,
        typer.Argument(metavar="[NOTE]", help="A file or its conflict copy.", autocompletion=complete_note),
    ] = None,
    ours: Annotated[
        bool, typer.Option("--ours", help="Keep your version: the (conflict …) copy, or your edited note.")
    ] = False,
    theirs: Annotated[
        bool, typer.Option("--theirs", help="Keep the remote's version, or the source's new version.")
    ] = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the conflicts of sync and ingest, show one's diff, or settle it."""
    if ours and theirs:
        raise InputError("Give only one of --ours and --theirs.")
    if not (ours or theirs):
        print_result(open_workspace(vault).list_conflicts(note), _render_conflicts, as_json=as_json)
        return
    if note is None:
        raise InputError("--ours and --theirs need a NOTE. `pumice resolve` lists the conflicts.")
    report = open_workspace(vault).resolve_conflict(note, keep_ours=ours, dry_run=dry_run)
    print_result(report, partial(_render_report, dry_run=dry_run), as_json=as_json)
    _, old_label, new_label = report.resolution
    if new_label != old_label:
        terminal.print_warning(
            f"The label of {report.path} changes from {old_label} to {new_label}. `pumice share note` sets it."
        )


def _render_conflicts(result: ConflictList) -> None:
    if not result.conflicts:
        terminal.print_hint("There are no conflicts.")
    elif result.diffs:
        for diff in result.diffs.values():
            for line in diff:
                print_line(style_text(line.expandtabs(4), _DIFF_COLORS.get(line[0])))
        terminal.print_hint("Add --ours or --theirs to keep one side, or merge by hand and delete the copy.")
    else:
        rows = ((conflict.path, conflict.kind.value, conflict.copy_path) for conflict in result.conflicts)
        terminal.print_table(rows, headings=("File", "From", "Copy"))
        terminal.print_hint("`pumice resolve NOTE` shows the diff.")


def _render_report(report: ResolveReport, *, dry_run: bool) -> None:
    print_line(
        "Would keep" if dry_run else "Kept", f" {report.side.value}: ", style_text(report.path, "green")
    )
    for change in report.resolution.changes:
        if change.path != report.path:
            print_line("Would delete " if dry_run else "Deleted ", sanitize_line(change.path))
    if not dry_run:
        terminal.print_hint("The other version is in `pumice rescue list`.")
