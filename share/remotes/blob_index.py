"""Translation of the object IDs of a SHA-256 repo to the SHA-1 blob IDs that the rest of sync uses."""

from pathlib import Path

from share.blobs import MAX_FILE_BYTES, compute_blob_id, iter_size_batches
from vault.errors import OperationError
from vault.git import read_blobs, run_git
from vault.storage.json_state import load_json, save_json

_INDEX_FILE = "pumice-blob-ids.json"


def update_blob_index(repo: Path) -> dict[str, str]:
    """Return the SHA-1 blob ID by object ID, hashing only the blobs that `repo` gained since the last call.

    The history is included, because a three-way merge reads its base by blob ID.
    """
    index_file = repo / _INDEX_FILE
    try:
        blob_ids: dict[str, str] = load_json(index_file).get("blobs", {})
    except OperationError:  # the index is a cache, so a corrupt one is rebuilt
        blob_ids = {}
    listing = run_git("cat-file", "--batch-all-objects", "--batch-check", "--unordered", repo=repo)
    new_sizes = {
        object_id: int(size)
        for object_id, object_type, size in map(str.split, listing.decode().splitlines())
        if object_type == "blob" and object_id not in blob_ids and int(size) <= MAX_FILE_BYTES
    }
    for object_ids in iter_size_batches(new_sizes):
        blob_ids |= {
            object_id: compute_blob_id(data) for object_id, data in read_blobs(repo, object_ids).items()
        }
    if new_sizes:
        save_json(index_file, {"blobs": blob_ids}, durable=False)
    return blob_ids
