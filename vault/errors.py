"""The root error types. Each message states what failed, for which file, and how to fix it."""

from collections.abc import Iterable


class PumiceError(Exception):
    """An expected failure, which front ends report without a traceback."""

    exit_code = 3


class RefusedError(PumiceError):
    """The request is valid, but a rule or a conflict prevents it."""

    exit_code = 1


class InputError(PumiceError):
    """An argument is invalid, or names something that is missing or unreadable."""

    exit_code = 2


class OperationError(PumiceError):
    """A disk, network or git operation failed."""


def validate_choice(value: object, choices: Iterable[str], label: str) -> str:
    """Return the item of `choices` that equals `value`, ignoring case. `label` names the value in the error."""
    valid_choices = list(choices)
    choice = str(value).strip().lower()
    if choice not in valid_choices:
        raise InputError(f"'{value}' is not a valid {label}. Choose from: {', '.join(valid_choices)}.")
    return choice


def format_os_error(error: Exception) -> str:
    """Return the file name and message of an `OSError` without its errno, or "" for any other error."""
    if not (isinstance(error, OSError) and error.strerror):
        return ""
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
