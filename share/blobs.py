"""Git blob IDs, which identify file contents at every kind of destination."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping

MAX_FILE_BYTES = 100_000_000  # GitHub rejects larger files

type ReadBlobs = Callable[
    [Iterable[str]], dict[str, bytes]
]  # contents by blob ID; unavailable blobs are omitted
type BlobUpdates = dict[str, str | None]  # the new blob ID of each path; None removes the path


def compute_blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def apply_blob_updates(blobs: dict[str, str], updates: Mapping[str, str | None]) -> None:
    for path, blob in updates.items():
        if blob is None:
            blobs.pop(path, None)
        else:
            blobs[path] = blob


def iter_size_batches(sizes: Mapping[str, int], batch_bytes: int = 64_000_000) -> Iterator[list[str]]:
    """Yield the keys of `sizes` in batches of about `batch_bytes`, which bounds memory use."""
    batch: list[str] = []
    total_bytes = 0
    for key, size in sizes.items():
        batch.append(key)
        total_bytes += size
        if total_bytes >= batch_bytes:
            yield batch
            batch, total_bytes = [], 0
    if batch:
        yield batch
