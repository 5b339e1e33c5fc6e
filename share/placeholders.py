"""Cloud placeholders at a directory destination. The file behind one exists, but cannot be read."""

from collections.abc import Mapping

from share.reasons import Effect, Reason, ReasonCode
from share.remote_tree import RemoteTree
from share.skips import SkipCause, SkipReason
from vault.errors import OperationError

PLACEHOLDER_BLOB = "0" * 40  # the blob ID that a transport lists for a placeholder
_MESSAGE = "the destination has only a cloud placeholder for it"
PLACEHOLDER_HOLD = Reason(
    ReasonCode.NEEDS_PULL,
    f"{_MESSAGE}, which may hide an edit from another machine",
    "Download the destination directory, then run `pumice sync`.",
    Effect.HOLD,
)
_PLACEHOLDER_SKIP = SkipReason(SkipCause.PLACEHOLDER, f"{_MESSAGE}; download it there")


def resolve_placeholders(tree: RemoteTree, known_blobs: Mapping[str, str]) -> RemoteTree:
    """Return `tree` with each placeholder marked as skipped, and listed with its last synced blob ID.

    `known_blobs` has those IDs by remote path. The planners thus see neither a deletion nor an edit, and can still
    retract the file. Raise `OperationError` if a placeholder hides a directory, or a control file that sync reads.
    """
    paths = {path for path, blob in tree.files.items() if blob == PLACEHOLDER_BLOB}
    directories = {path[:index] for path in known_blobs for index, char in enumerate(path) if char == "/"}
    # A tombstone is effective without its contents.
    required_paths = [
        *(
            path
            for path, blob in tree.control_files.items()
            if blob == PLACEHOLDER_BLOB and "/gone/" not in path
        ),
        *(paths & directories),
    ]
    if required_paths:
        raise OperationError(format_placeholder_error(min(required_paths)))
    last_blobs = {path: known_blobs[path] for path in paths & known_blobs.keys()}
    return tree._replace(
        files=tree.files | last_blobs,
        sizes=dict.fromkeys(last_blobs.values(), 0) | tree.sizes,
        skip_reasons=tree.skip_reasons | dict.fromkeys(sorted(paths), _PLACEHOLDER_SKIP),
    )


def select_placeholders(tree: RemoteTree) -> dict[str, SkipReason]:
    """Return the skip reason of each placeholder, by remote path."""
    return {path: reason for path, reason in tree.skip_reasons.items() if reason is _PLACEHOLDER_SKIP}


def format_placeholder_error(path: str) -> str:
    return f"{path} is a cloud placeholder at the destination. Download that directory, then sync again."
