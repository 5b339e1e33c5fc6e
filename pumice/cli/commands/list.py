"""`pumice list`."""

import sys
from typing import TYPE_CHECKING, Annotated

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, TagOption, TypeOption, VaultOption, create_app
from pumice.cli.parsing.declarations import Option
from pumice.cli.terminal import format_count, print_result

if TYPE_CHECKING:
    from pumice.workspace.results.notes import NoteList

app = create_app()


@app.command("list", epilog="Example: pumice list --type recipe")
def list_command(
    types: TypeOption = None,
    tags: TagOption = None,
    folder: Annotated[
        str, Option(metavar="DIR", help="Only notes under this folder.", show_default=False)
    ] = "",
    orphans: Annotated[bool, Option("--orphans", help="Only notes with no link to or from them.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List notes."""
    result = open_workspace(vault).list_notes(types or (), tags or (), folder, orphans_only=orphans)
    print_result(result, _render_notes, as_json=as_json)


def _render_notes(result: NoteList) -> None:
    rows = ((note.path, note.type, " ".join(f"#{tag}" for tag in note.tags)) for note in result.notes)
    terminal.print_table(rows, (None, "cyan", "magenta"))
    if sys.stdout.isatty() or not result.notes:
        terminal.print_hint(format_count(len(result.notes), "note"))
