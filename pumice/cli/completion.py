"""Shell completion of note names and tags. `ctx` is a `typer.Context`, which Typer passes by that name."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pumice.cli.bootstrap import open_vault
from vault.errors import PumiceError
from vault.paths import get_name

if TYPE_CHECKING:
    from pumice.workspace.api import Workspace


def complete_note(ctx: Any, incomplete: str) -> list[str]:
    return _complete_value(ctx, incomplete, _list_note_names)


def complete_tag(ctx: Any, incomplete: str) -> list[str]:
    return _complete_value(ctx, incomplete, lambda workspace: workspace.count_tags().counts)


def _list_note_names(workspace: Workspace) -> list[str]:
    paths = [path.removesuffix(".md") for path in workspace.list_note_paths()]
    return [*paths, *map(get_name, paths)]


def _complete_value(ctx: Any, prefix: str, list_values: Callable[[Workspace], Iterable[str]]) -> list[str]:
    """Return the values that start with `prefix`. Prints no warning or error, which would garble the prompt."""
    from pumice.workspace.api import Workspace

    vault_option = ctx.params.get("vault") or ctx.find_root().params.get("vault")
    try:
        values = list_values(Workspace(open_vault(vault_option, show_sync_warning=False), Path()))
    except PumiceError:
        return []
    return sorted({value for value in values if value.startswith(prefix) and value.isprintable()})
