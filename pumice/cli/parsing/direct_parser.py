"""Parses a well-formed command line without Typer, whose import takes longer than a search.

It prints nothing and rejects nothing: for help, an error or an unsupported declaration it returns None, and the
caller runs Typer.
"""

from typing import Any

from pumice.cli.parsing.declarations import Argument, Parameter, Registration

_SUPPORTED_SETTINGS = {"metavar", "help", "show_default", "autocompletion", "min"}
_MAX_INTEGER_DIGITS = 18


class _UnsupportedInputError(Exception):
    """Only Typer can parse or report this command line."""


class _Field:
    """A handler's parameter, with the type and the declaration from its annotation."""

    def __init__(self, name: str, annotation: Any) -> None:
        declaration = getattr(annotation, "__metadata__", [None])[0]
        if not isinstance(declaration, Parameter) or declaration.settings.keys() - _SUPPORTED_SETTINGS:
            raise _UnsupportedInputError
        self.name = name
        self.declaration = declaration
        self.value_type = annotation.__origin__
        self.is_list = self.value_type == list[str] | None

    def store_value(self, values: dict[str, Any], text: str) -> None:
        if self.is_list:
            values.setdefault(self.name, []).append(text)
        elif self.value_type in (str, str | None):
            values[self.name] = text
        elif self.value_type in (int, int | None) and is_valid_integer(
            text, self.declaration.settings.get("min")
        ):
            values[self.name] = int(text)
        else:
            raise _UnsupportedInputError


def parse_arguments(command: Registration, arguments: list[str]) -> dict[str, Any] | None:
    """Return the keyword arguments for `command.handler`, without the defaults. Return None if Typer must parse."""
    try:
        return _parse_arguments(command, arguments)
    except _UnsupportedInputError:
        return None


def is_valid_integer(text: str, minimum: float | None, maximum: float | None = None) -> bool:
    if not (text.isascii() and text.isdigit() and len(text) <= _MAX_INTEGER_DIGITS):
        return False
    return (minimum is None or int(text) >= minimum) and (maximum is None or int(text) <= maximum)


def _parse_arguments(command: Registration, arguments: list[str]) -> dict[str, Any]:
    handler = command.handler
    fields = [_Field(*item) for item in handler.__annotations__.items() if item[0] != "return"]
    positional_fields = [field for field in fields if isinstance(field.declaration, Argument)]
    field_by_flag = {
        flag: field
        for field in fields
        if field not in positional_fields
        for flag in field.declaration.flags or ["--" + field.name.replace("_", "-")]
    }
    accepts_negations = command.settings.get("context_settings", {}).get("ignore_unknown_options", False)
    values: dict[str, Any] = {}
    operands: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            operands.extend(remaining)
        elif argument.startswith("--"):
            flag, separator, inline_text = argument.partition("=")
            field = field_by_flag.get(flag)
            if field and field.value_type is bool and not separator:
                values[field.name] = True
            elif field and (text := inline_text if separator else next(remaining, None)) is not None:
                field.store_value(values, text)
            else:
                raise _UnsupportedInputError
        elif accepts_negations or not argument.startswith("-"):
            operands.append(argument)
        else:
            raise _UnsupportedInputError
    for operand in operands:
        if not positional_fields:
            raise _UnsupportedInputError
        field = positional_fields[0] if positional_fields[0].is_list else positional_fields.pop(0)
        field.store_value(values, operand)
    required_count = len(fields) - len(handler.__defaults__ or ())
    if any(field.name not in values for field in fields[:required_count]):
        raise _UnsupportedInputError
    return values
