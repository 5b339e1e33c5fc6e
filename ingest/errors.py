"""Errors that fail one source. A message names the cause; the caller adds the source."""

from vault.errors import InputError, OperationError


class SourceError(InputError):
    """The source is invalid, unsupported or above a size limit."""


class NetworkError(OperationError):
    """The network or the server failed. The source may be valid, so a later attempt may succeed."""
