"""`pumice init`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result

if TYPE_CHECKING:
    from pumice.workspace.results.maintenance import InitResult

app = create_app()


@app.command(epilog="Example: pumice init ~/Notes --default")
def init(
    ctx: typer.Context,
    directory: Annotated[
        str | None, typer.Argument(metavar="[DIR]", help="Default: the working directory.")
    ] = None,
    default: Annotated[
        bool, typer.Option("--default", help="Use this vault wherever no other is found.")
    ] = False,
    project: Annotated[bool, typer.Option("--project", help="Keep the notes in DIR/.pumice/vault.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a vault, or adopt a folder of notes as it is."""
    directory = directory or vault or ctx.find_root().params.get("vault") or "."
    result = open_workspace(vault).init_vault(directory, in_project=project, set_default=default)
    print_result(result, _render_result, as_json=as_json)


def _render_result(result: InitResult) -> None:
    default_suffix = ", and your default" if result.is_default else ""
    print_line(f"{result.root} is {'now' if result.is_new else 'already'} a Pumice vault{default_suffix}.")
    terminal.print_hint("Everything in it is private. Try `pumice search WORDS`, or `pumice ingest URL`.")
