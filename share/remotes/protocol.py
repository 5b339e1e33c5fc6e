"""The interface that sync uses for every transport."""

from collections.abc import Iterable
from typing import Protocol

from share.remote_tree import RemoteTree
from vault.errors import OperationError

type RemoteChange = tuple[str, bytes | None]  # a remote path and its new contents; None removes the path


class PushTooLargeError(OperationError):
    """The host refused a push because of its total size."""


class Remote(Protocol):
    def fetch_tip(self, last_tip: str) -> str:
        """Return an ID that changes whenever the remote does, or an empty string for an empty remote."""

    def is_ancestor(self, commit: str, tip: str) -> bool:
        """Return True if the history of `tip` is known to contain `commit`."""

    def read_tree(self, tip: str) -> RemoteTree: ...

    def read_blobs(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Return the contents by blob ID, omitting the blobs that are no longer available."""

    def prepare_commit(self, tip: str, changes: Iterable[RemoteChange]) -> str:
        """Build one new commit on `tip` and return its ID. Nothing is sent."""

    def push_commit(self, tip: str, commit: str) -> str:
        """Send `commit` and return the new tip. Raise `PushRejectedError` unless the remote is at `tip`."""
