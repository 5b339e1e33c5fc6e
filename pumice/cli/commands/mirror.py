"""`pumice mirror`: copies Claude Code's memory directory to or from a directory of the repository."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_result
from pumice.workspace.agents import DEFAULT_MIRROR_DIRECTORY

if TYPE_CHECKING:
    from pumice.agent.mirror import MirrorResult

app = create_app("mirror", "Carry Claude Code's memory of a project in the project's repo.")
DirectoryOption = Annotated[
    str | None,
    typer.Option(
        "--dir", metavar="DIR", help=f"The repo's folder for it. Default: {DEFAULT_MIRROR_DIRECTORY}."
    ),
]
IncludeOption = Annotated[
    list[str] | None, typer.Option("--include", metavar="PATTERN", help="Only these files; gitignore style.")
]
ExcludeOption = Annotated[
    list[str] | None, typer.Option("--exclude", metavar="PATTERN", help="Leave these files alone.")
]


@app.command(
    "push",
    help="Make the repo's folder match the agent's memory.",
    epilog="Example: pumice mirror push --dry-run",
)
@app.command(
    "pull", help="Make the agent's memory match the repo's folder.", epilog="Example: pumice mirror pull"
)
def mirror(
    ctx: typer.Context,
    directory: DirectoryOption = None,
    include: IncludeOption = None,
    exclude: ExcludeOption = None,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    result = open_workspace(vault).mirror_memory(
        directory,
        is_push=ctx.info_name == "push",
        include=include or (),
        exclude=exclude or (),
        dry_run=dry_run,
    )
    print_result(result, partial(_render_result, dry_run=dry_run), as_json=as_json)
    _print_warnings(result)
    if result.held:
        raise typer.Exit(1)


def _render_result(result: MirrorResult, *, dry_run: bool) -> None:
    write_label, delete_label = ("would write", "would delete") if dry_run else ("wrote", "deleted")
    rows = [(write_label, path) for path in result.written]
    rows += [(delete_label, path) for path in result.deleted]
    terminal.print_table(rows, ("green",))


def _print_warnings(result: MirrorResult) -> None:
    for path in result.conflicts:
        terminal.print_warning(
            f"{path} changed on both sides. The source wins; the other goes to `pumice rescue list`."
        )
    for path in result.skipped:
        terminal.print_warning(
            f"{path} was skipped: it changed during the run, or its path contains a symlink."
        )
    for path, reason in result.held.items():
        terminal.print_warning(f"{path} is held: secret: {reason}")
