"""The direct parser returns what Typer passes to the handler, or declines."""

import inspect
import random

import pytest
import typer
from typer.main import get_command

from pumice.cli import terminal
from pumice.cli.app import DIRECT_COMMANDS
from pumice.cli.parsing.declarations import load_command_app
from pumice.cli.parsing.direct_parser import parse_arguments
from pumice.cli.parsing.typer_app import app

VALUES = ["word", "two words", "", "0", "7", "007", "-1", "1.5", "٣", "a=b", "-", "-draft", "-a=b", "-x-y"]
SPECIAL_TOKENS = ["--", "-h", "--help", "--unknown", "--js", "--no-json", "--=", "---"]


def parse_directly(name, arguments):
    (command,) = load_command_app(name).registrations
    values = parse_arguments(command, arguments)
    if values is None:
        return None
    bound_arguments = inspect.signature(command.handler).bind(**values)
    bound_arguments.apply_defaults()
    return bound_arguments.arguments


@pytest.mark.parametrize("name", DIRECT_COMMANDS)
def test_random_command_lines_parse_as_in_typer(name):
    (command,) = load_command_app(name).registrations
    root_command = get_command(app)
    parent_context = root_command.make_context("pumice", [name])
    typer_command = root_command.get_command(parent_context, name)
    flags = [flag for parameter in typer_command.params for flag in parameter.opts if flag.startswith("-")]
    inline_options = [f"{flag}={value}" for flag in flags for value in ("", "3", "a=b")]
    generator = random.Random(name)
    accepted_names = set()
    for _ in range(1500):
        groups = generator.choices(
            [VALUES, flags, inline_options, SPECIAL_TOKENS], [6, 5, 2, 1], k=generator.randrange(6)
        )
        arguments = [generator.choice(group) for group in groups]
        if (actual := parse_directly(name, arguments)) is not None:
            context = typer_command.make_context(name, list(arguments), parent_context)
            # Typer passes None to the handler for a list parameter with no values.
            expected = {key: None if value in ([], ()) else value for key, value in context.params.items()}
            assert actual == expected, arguments
            accepted_names.update(parse_arguments(command, arguments))
    assert accepted_names == {parameter.name for parameter in typer_command.params}


@pytest.mark.parametrize(
    "command_line",
    ["search --help", "search a --limit", "search a --limit -1", "recall a --budget 0", "show", "show a b",
     "tags -h", "tags --json=1", "list --unknown"],
)  # fmt: skip
def test_help_and_usage_errors_are_left_to_typer(command_line):
    name, *arguments = command_line.split()
    assert parse_directly(name, arguments) is None


@pytest.mark.parametrize("color", [None, "red", "green", "yellow", "blue", "magenta", "cyan"])
@pytest.mark.parametrize(("bold", "dim"), [(False, False), (True, False), (False, True), (True, True)])
def test_style_codes_equal_those_of_typer(color, bold, dim, monkeypatch):
    monkeypatch.setattr(terminal, "supports_color", lambda: True)
    expected = typer.style("text", fg=color, bold=bold or None, dim=dim or None)
    assert terminal.style_text("text", color, bold=bold, dim=dim) == expected
