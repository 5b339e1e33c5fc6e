"""`pumice tags`."""

from typing import TYPE_CHECKING, Annotated

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.parsing.declarations import Option
from pumice.cli.terminal import print_result

if TYPE_CHECKING:
    from pumice.workspace.results.notes import TagCounts

app = create_app()


@app.command(epilog="Example: pumice tags --by-count")
def tags(
    by_count: Annotated[bool, Option("--by-count", help="Most used first.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Count the notes under each tag, nested tags included."""
    print_result(open_workspace(vault).count_tags(sort_by_count=by_count), _render_counts, as_json=as_json)


def _render_counts(result: TagCounts) -> None:
    terminal.print_table(((f"#{tag}", str(count)) for tag, count in result.counts.items()), ("magenta",))
