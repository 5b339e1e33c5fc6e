"""Parameter conversion that does not import pydantic.

Typer validates every parameter with pydantic, whose import takes 75 ms. Strings, flags and valid integers need no
validator. Any other value goes to Typer, so its error messages are unchanged.
"""

from typing import Any

from typer.core import TyperArgument, TyperOption

from pumice.cli.parsing.direct_parser import is_valid_integer

_get_validator = TyperOption.get_runtime_param


def install_fast_conversion() -> None:
    """Override the classes, not their instances, since Typer creates the `--help` option on first use."""
    for parameter_class in (TyperOption, TyperArgument):
        parameter_class.get_runtime_param = _FastConverter  # type: ignore[assignment]


class _FastConverter:
    """Replaces Typer's `RuntimeParam`."""

    def coerce(self, value: Any, param: TyperOption | TyperArgument, ctx: Any) -> Any:
        annotation = param.type_descriptor.annotation
        if value is None or (annotation in (str, bool) and isinstance(value, annotation)):
            return value
        if annotation == list[str] and isinstance(value, list | tuple):
            return list(value)
        if annotation in (int, float) and is_valid_integer(str(value), param.min, param.max):
            return annotation(value)
        return _get_validator(param).coerce(value, param=param, ctx=ctx)
