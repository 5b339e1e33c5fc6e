"""The errors that stop or restart a sync."""

from vault.errors import RefusedError


class BlockedError(RefusedError):
    """The destination or the vault is in a state in which syncing is unsafe."""


class PushRejectedError(Exception):
    """The remote tip changed after the fetch. The runner retries, so this never reaches the user."""


class FileChangedError(RefusedError):
    """A file changed after the gate evaluated it. The runner retries."""
