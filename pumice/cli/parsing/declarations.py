"""Declarations of commands and parameters. They record Typer's arguments, so declaring does not import Typer."""

from collections.abc import Callable
from typing import Any

Handler = Callable[..., None]


class Parameter:
    """`Annotated` metadata of a handler's parameter. `settings` are keyword arguments for Typer."""

    def __init__(self, *flags: str, **settings: Any) -> None:
        self.flags = flags
        self.settings = settings


class Option(Parameter):
    """The equivalent of `typer.Option`."""


class Argument(Parameter):
    """The equivalent of `typer.Argument`."""


class Registration:
    """One call of the `typer.Typer` decorator named `decorator_name`."""

    def __init__(self, decorator_name: str, handler: Handler, settings: dict[str, Any]) -> None:
        self.decorator_name = decorator_name
        self.handler = handler
        self.settings = settings


class CommandApp:
    """The equivalent of `typer.Typer`."""

    def __init__(self, name: str | None, help: str | None) -> None:
        self.name = name
        self.help = help
        self.group_class: type | None = None  # a subclass of `TyperGroup`
        self.registrations: list[Registration] = []

    def command[H: Handler](self, name: str | None = None, **settings: Any) -> Callable[[H], H]:
        return self._create_decorator("command", {"name": name, **settings})

    def callback[H: Handler](self, **settings: Any) -> Callable[[H], H]:
        return self._create_decorator("callback", settings)

    def _create_decorator[H: Handler](
        self, decorator_name: str, settings: dict[str, Any]
    ) -> Callable[[H], H]:
        def register_handler(handler: H) -> H:
            self.registrations.append(Registration(decorator_name, handler, settings))
            return handler

        return register_handler


def load_command_app(command_name: str) -> CommandApp:
    """Import the module of `command_name` from `pumice.cli.commands`, and return its `app`."""
    module = __import__(f"pumice.cli.commands.{command_name.replace('-', '_')}", fromlist=["app"])
    app: CommandApp = module.app
    return app
