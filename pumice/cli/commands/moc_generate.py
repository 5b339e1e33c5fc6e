"""`pumice moc-generate`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.completion import complete_tag
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_result

if TYPE_CHECKING:
    from index.moc.output import GenerationResult

app = create_app()


@app.command("moc-generate", epilog="Example: pumice moc-generate Geology --canvas")
def moc_generate(
    folder: Annotated[
        str | None, typer.Argument(metavar="[FOLDER]", help="Default: the whole vault.")
    ] = None,
    tag: Annotated[
        str | None,
        typer.Option("--tag", metavar="TAG", help="Map a tag instead.", autocompletion=complete_tag),
    ] = None,
    query: Annotated[
        str | None, typer.Option("--query", metavar="QUERY", help="Map the hits of a search instead.")
    ] = None,
    canvas: Annotated[bool, typer.Option("--canvas", help="Also write each map as a canvas.")] = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a Map of Content for each folder, a tag or a query."""
    result = open_workspace(vault).generate_maps(
        folder=folder, tag=tag, query=query, canvas=canvas, dry_run=dry_run
    )
    print_result(result, partial(_render_result, dry_run=dry_run), as_json=as_json)


def _render_result(result: GenerationResult, *, dry_run: bool) -> None:
    write_label, remove_label = ("would write", "would remove") if dry_run else ("wrote", "removed")
    rows = [(write_label, path) for path in result.written]
    rows += [(remove_label, path) for path in result.removed]
    terminal.print_table(rows, ("green",))
    for path, reason in result.skipped.items():
        terminal.print_warning(f"{path}: {reason}")
    summary_label = "to write" if dry_run else "written"
    terminal.print_hint(f"{len(result.written):,} {summary_label}, {len(result.unchanged):,} unchanged")
