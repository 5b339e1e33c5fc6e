"""The options and arguments that many commands share."""

import sys
from pathlib import Path
from typing import Annotated

from pumice.cli.completion import complete_note, complete_tag
from pumice.cli.parsing.declarations import Argument, CommandApp, Option
from vault.errors import InputError
from vault.paths import encode_os_name

VaultOption = Annotated[
    str | None,
    Option("--vault", metavar="DIR", help="The vault. Default: PUMICE_VAULT, or the nearest one."),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
DryRunOption = Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")]
NoteArgument = Annotated[
    str,
    Argument(metavar="NOTE", help="A path, or a name as in a wikilink.", autocompletion=complete_note),
]
TypeOption = Annotated[
    list[str] | None,
    Option("--type", metavar="TYPE", help="Only notes of this type. Repeat for any of several."),
]
TagOption = Annotated[
    list[str] | None,
    Option(
        "--tag",
        metavar="TAG",
        help="Only notes with this tag. Repeat for all of several.",
        autocompletion=complete_tag,
    ),
]
LimitOption = Annotated[int, Option(min=0, metavar="N", help="How many hits to show; 0 for all.")]


def create_app(name: str | None = None, help: str | None = None) -> CommandApp:
    """Return the `app` of a command module. Pass `name` and `help` only if the command has subcommands."""
    return CommandApp(name, help)


def read_argument_file(name: str) -> str:
    """Return the text of a file named on the command line; `-` is standard input, which is UTF-8."""
    from vault.charset import UTF8_CONTENT_TYPE, decode_text

    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(encode_os_name(name)).read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    return decode_text(data, UTF8_CONTENT_TYPE if name == "-" else "")


def read_text_option(value: str | None) -> str | None:
    """Return the text of a `TEXT|-` option: standard input for `-`, and otherwise `value`."""
    return read_argument_file("-") if value == "-" else value
