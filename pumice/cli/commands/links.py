"""`pumice links`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, NoteArgument, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result, sanitize_line, style_text

if TYPE_CHECKING:
    from index.browse import NoteLinks

app = create_app()


@app.command(epilog="Example: pumice links Pumice")
def links(note: NoteArgument, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show the links from a note and to it."""
    print_result(open_workspace(vault).get_links(note), _render_links, as_json=as_json)


def _render_links(result: NoteLinks) -> None:
    if not sys.stdout.isatty():
        paths_by_kind = {
            "link": result.resolved,
            "unresolved": result.unresolved,
            "backlink": result.backlinks,
        }
        terminal.print_table((kind, path) for kind, paths in paths_by_kind.items() for path in paths)
        return
    print_line(style_text(result.path, bold=True))
    _render_section("Links to", result.resolved, "green")
    if result.unresolved:
        _render_section("Unresolved", result.unresolved, "red")
    _render_section("Linked from", result.backlinks, "cyan")


def _render_section(title: str, paths: Sequence[str], color: str) -> None:
    print_line("\n", style_text(f"{title} ({len(paths):,})", color))
    for path in paths:
        print_line("  ", sanitize_line(path))
