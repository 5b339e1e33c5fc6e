"""The Typer application: help, usage errors, completion, and every command line that `direct_parser` declines."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command
from typer.models import ParameterInfo

from pumice import __version__
from pumice.cli import terminal
from pumice.cli.bootstrap import set_default_vault
from pumice.cli.parsing.declarations import Argument, CommandApp, Handler, Parameter, load_command_app
from pumice.cli.parsing.fast_parameters import install_fast_conversion

# In the order of `--help`. Each is the `app` of the module with its name in `pumice.cli.commands`.
COMMANDS = (
    "init",
    "search",
    "recall",
    "list",
    "show",
    "links",
    "tags",
    "related",
    "open",
    "ingest",
    "changetrack",
    "refresh",
    "reindex",
    "moc-generate",
    "lint",
    "mv",
    "doctor",
    "memory",
    "learn",
    "embed",
    "daemon",
    "mcp",
    "share",
    "sync",
    "resolve",
    "rescue",
    "mirror",
    "hooks",
)


class _LazyGroup(TyperGroup):
    """Imports the module of a command only when that command is called."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            self.commands = dict.fromkeys(COMMANDS, self)  # Typer reads only the keys, for its suggestions
            return None
        return get_command(build_typer_app(load_command_app(cmd_name)))


app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        terminal.print_line(f"pumice {__version__}")
        raise typer.Exit


@app.callback(epilog='Example: pumice search "spaced repetition" --vault ~/Notes')
def handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    vault: Annotated[
        str | None, typer.Option(metavar="DIR", help="The vault, for whichever command follows.")
    ] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback when something fails.")] = False,
) -> None:
    """Search, fill, tidy and share an Obsidian vault."""
    if vault is not None:
        set_default_vault(vault)


def run_typer(arguments: list[str]) -> None:
    """Parse `arguments` and run the command. Always raises `SystemExit`, unless the command raises."""
    install_fast_conversion()
    get_command(app).main(arguments, prog_name="pumice")


def build_typer_app(command_app: CommandApp) -> typer.Typer:
    typer_app = typer.Typer(
        name=command_app.name,
        help=command_app.help,
        cls=command_app.group_class,
        add_completion=False,
        rich_markup_mode=None,
        no_args_is_help=bool(command_app.name),
    )
    for registration in command_app.registrations:
        _add_typer_metadata(registration.handler)
        getattr(typer_app, registration.decorator_name)(**registration.settings)(registration.handler)
    return typer_app


def _add_typer_metadata(handler: Handler) -> None:
    """Append Typer's equivalent of each `Parameter` to the annotations of `handler`. Idempotent."""
    annotations = dict(handler.__annotations__)
    for name, annotation in annotations.items():
        declaration = getattr(annotation, "__metadata__", [None])[-1]
        if isinstance(declaration, Parameter):
            create_info = typer.Argument if isinstance(declaration, Argument) else typer.Option
            info: ParameterInfo = create_info(*declaration.flags, **declaration.settings)
            annotations[name] = Annotated[annotation, info]
    handler.__annotations__ = annotations
