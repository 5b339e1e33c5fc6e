"""`pumice mv`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.completion import complete_note
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import format_count, print_line, print_result, sanitize_line, style_text

if TYPE_CHECKING:
    from pumice.edit.move.executor import MoveResult
    from pumice.workspace.results.editing import MoveReport

app = create_app()


@app.command(epilog='Example: pumice mv "Oven spring" "Kitchen/Techniques/Oven rise"')
def mv(
    note: Annotated[
        str,
        typer.Argument(metavar="NOTE", help="A note, attachment or folder.", autocompletion=complete_note),
    ],
    new: Annotated[
        str, typer.Argument(metavar="NEW", help="A new name, a path from the vault's root, or a folder.")
    ],
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename or move, and rewrite every link."""
    report = open_workspace(vault).move_note(note, new, dry_run=dry_run)
    for move in report.moves:
        if move.resumed:
            terminal.print_hint(f"An earlier run began to move {move.plan.old_path}.")
    print_result(report, partial(_render_report, dry_run=dry_run), as_json=as_json)
    for move in report.moves:
        _print_warnings(move)
    if report.has_conflicts:
        raise typer.Exit(1)


def _render_report(report: MoveReport, *, dry_run: bool) -> None:
    for move in report.moves:
        plan = move.plan
        print_line(
            "Would move " if dry_run else "Moved ",
            sanitize_line(plan.old_path),
            " → ",
            style_text(plan.new_path, "green"),
            f", rewriting {format_count(move.link_count, 'link')} in {format_count(len(plan.rewrites), 'note')}",
        )
        if dry_run:
            terminal.print_table(
                (f"  {rewrite.path}", format_count(rewrite.link_count, "link")) for rewrite in plan.rewrites
            )


def _print_warnings(move: MoveResult) -> None:
    for warning in move.plan.warnings:
        terminal.print_warning(warning)
    for path in move.conflicted_paths:
        terminal.print_warning(
            f"{path} changed during the move, so its links were not rewritten. `pumice lint` shows them."
        )
