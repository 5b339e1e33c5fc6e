"""`pumice related`."""

from typing import TYPE_CHECKING

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, LimitOption, NoteArgument, VaultOption, create_app
from pumice.cli.terminal import print_result

if TYPE_CHECKING:
    from index.search.related import RelatedNotes

app = create_app()


@app.command(epilog="Example: pumice related Pumice")
def related(
    note: NoteArgument, limit: LimitOption = 10, vault: VaultOption = None, as_json: JsonOption = False
) -> None:
    """Find similar notes, marking those not yet linked."""
    result = open_workspace(vault).find_related_notes(note, limit)
    print_result(result, _render_notes, as_json=as_json)
    if not result.related:
        terminal.print_hint(f"No note shares words or links with {result.path}.")
        raise SystemExit(1)


def _render_notes(result: RelatedNotes) -> None:
    rows = (
        ("linked" if note.is_linked else "not linked", note.path, ", ".join(note.shared_terms))
        for note in result.related
    )
    terminal.print_table(rows, ("yellow", None, "cyan"))
