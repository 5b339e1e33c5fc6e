"""The error of every attachment filter."""

from vault.errors import RefusedError


class MetadataError(RefusedError):
    """The metadata of an attachment cannot be removed with certainty."""
