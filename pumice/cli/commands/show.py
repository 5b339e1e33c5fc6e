"""`pumice show`."""

import sys
from typing import TYPE_CHECKING

from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, NoteArgument, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result

if TYPE_CHECKING:
    from pumice.workspace.results.notes import NoteDetails

app = create_app()


@app.command(epilog='Example: pumice show "Spaced repetition#Schedulers"')
def show(note: NoteArgument, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Print a note or a document's text, or one NOTE#heading, NOTE#^block or FILE#page=N."""
    print_result(open_workspace(vault).read_note(note), _render_details, as_json=as_json)


def _render_details(details: NoteDetails) -> None:
    if sys.stdout.isatty():
        from pumice.cli.note_renderer import render_note

        render_note(details.content)
    else:
        print_line(details.content.body.strip("\r\n"))
