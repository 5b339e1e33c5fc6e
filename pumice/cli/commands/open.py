"""`pumice open`."""

import os
import sys
from typing import Annotated

import typer

from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import NoteArgument, VaultOption, create_app
from pumice.cli.terminal import print_line
from vault.errors import InputError, OperationError

app = create_app()


@app.command("open", epilog='Example: pumice open "Pumice#Why it floats" --editor')
def open_command(
    note: NoteArgument,
    editor: Annotated[
        bool, typer.Option("--editor", help="Open in $VISUAL or $EDITOR, at the line.")
    ] = False,
    print_only: Annotated[bool, typer.Option("--print", help="Print the URI or command instead.")] = False,
    vault: VaultOption = None,
) -> None:
    """Open a note in Obsidian, or in your editor."""
    import shlex

    from pumice.cli.editor import build_editor_command
    from vault.config.obsidian import build_open_uri

    location = open_workspace(vault).locate_note(note)
    if editor:
        command = build_editor_command(os.environ, location.file, location.line)
        if print_only:
            print_line(shlex.join(command))
        else:
            _run_editor(command)
    else:
        file = location.file
        uri = build_open_uri(file, location.fragment) if location.is_in_obsidian else file.as_uri()
        if print_only:
            print_line(uri)
        else:
            _launch_uri(uri)


def _run_editor(command: list[str]) -> None:
    import subprocess

    try:
        exit_code = subprocess.call(command)
    except OSError as error:
        raise InputError(
            f"The editor '{command[0]}' cannot be run: {error.strerror}. Check $EDITOR."
        ) from error
    if exit_code:
        raise typer.Exit(OperationError.exit_code)


def _launch_uri(uri: str) -> None:
    if sys.platform == "win32":  # Typer would run `start`, which is a shell builtin
        os.startfile(uri)
    elif typer.launch(uri, wait=sys.platform == "linux"):
        raise OperationError(f"No application opens {uri}. Install Obsidian, or use --editor.")
