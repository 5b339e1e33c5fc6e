"""Write docs/commands.md from the Typer app."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.core import TyperArgument, TyperGroup
from typer.main import get_command

from pumice.cli.parsing.typer_app import app

OUTPUT_FILE = Path(__file__).parent.parent / "docs/commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from the commands' own help. Change that, not this page. -->

`pumice COMMAND --help` shows the same text. Exit codes are in [Errors](errors.md). These options mean the same
wherever a usage line has them:

| Option | Meaning |
|---|---|
| `--vault DIR` | The vault, if it is not [the one Pumice would find](settings.md#which-vault). |
| `--json` | Print JSON on stdout. |
| `--dry-run` | Show what would happen, and change nothing. |

Every command takes `--debug`, which shows a traceback when something fails. `pumice --version` prints the version,
and `pumice --install-completion` sets up your shell.
"""
COMMON_OPTIONS = ("--vault", "--json", "--dry-run")


def iter_commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if not command.hidden:
            yield prefix + name, command
            if isinstance(command, TyperGroup):
                yield from iter_commands(command, f"{prefix}{name} ")


def escape_cell(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", "\\|")


def format_summary(command: Any) -> str:
    return escape_cell(command.help.partition("\n\n")[0])


def format_parameter(parameter: Any) -> str:
    """Return the usage syntax of an argument or option."""
    metavar = parameter.metavar or parameter.name.upper()
    if isinstance(parameter, TyperArgument):
        metavar = metavar.strip("[].")
        if parameter.nargs == -1:
            metavar += "..."
        return metavar if parameter.required else f"[{metavar}]"
    names = " / ".join([", ".join(parameter.opts), *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {metavar}"


def render_parameter_row(parameter: Any) -> str:
    description = escape_cell(parameter.help)
    if parameter.default and parameter.show_default is True and not getattr(parameter, "is_flag", False):
        description += f" Default: `{parameter.default}`."
    if parameter.required and not isinstance(parameter, TyperArgument):
        description += " Required."
    return f"| `{escape_cell(format_parameter(parameter))}` | {description.strip()} |"


def iter_section_blocks(name: str, command: Any) -> Iterator[str]:
    yield f"{'###' if ' ' in name else '##'} {name}"
    yield command.help.replace("\b\n", "")
    visible = [parameter for parameter in command.params if not parameter.hidden]
    common = [parameter for parameter in visible if parameter.opts[0] in COMMON_OPTIONS]
    arguments = [parameter for parameter in visible if isinstance(parameter, TyperArgument)]
    options = [parameter for parameter in visible if parameter not in common + arguments]
    usage = ["pumice", name, *map(format_parameter, arguments)]
    if options:
        usage.append("[OPTIONS]")
    usage += [f"[{format_parameter(parameter)}]" for parameter in common]
    if isinstance(command, TyperGroup):
        usage.append("COMMAND")
    example = f"\n\n{command.epilog}" if command.epilog else ""
    yield f"```text\n{' '.join(usage)}{example}\n```"
    if documented := [*(argument for argument in arguments if argument.help), *options]:
        yield "\n".join(["| Takes | Meaning |", "|---|---|", *map(render_parameter_row, documented)])


def render_reference() -> str:
    commands = dict(iter_commands(get_command(app)))
    rows = (
        f"| [`{name}`](#{name}) | {format_summary(commands[name])} |" for name in commands if " " not in name
    )
    contents = "\n".join(["| Command | Does |", "|---|---|", *rows])
    sections = (block for name, command in commands.items() for block in iter_section_blocks(name, command))
    return "\n\n".join([INTRODUCTION.rstrip(), contents, *sections]) + "\n"


if __name__ == "__main__":
    OUTPUT_FILE.write_text(render_reference(), "utf-8", newline="\n")
