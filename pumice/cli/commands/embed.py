"""`pumice embed`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.terminal import format_count, print_line, print_result

if TYPE_CHECKING:
    from pumice.workspace.results.maintenance import EmbedResult

app = create_app()


@app.command(epilog="Example: pumice embed")
def embed(
    model: Annotated[
        str | None, typer.Option(metavar="DIR", help="A folder with an ONNX model and its tokenizer.json.")
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build the vectors that let recall match by meaning."""
    print_result(open_workspace(vault).embed_notes(model), _render_result, as_json=as_json)


def _render_result(result: EmbedResult) -> None:
    passages, notes = format_count(result.passage_count, "passage"), format_count(result.note_count, "note")
    print_line(f"Embedded {passages} of {notes}. Recall now uses them.")
