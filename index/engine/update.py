"""Incremental indexing: deleting stale documents, merging segments and building new ones.

Work is measured in weight: a file's size plus a constant overhead.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from heapq import heapreplace
from itertools import batched
from math import ceil
from typing import NamedTuple

from index.engine.analysis import get_stemmer
from index.engine.documents import read_document
from index.engine.schema import Document
from index.engine.segment import PackedSegment
from index.engine.segment_format import MAX_DOCUMENTS
from index.engine.segment_writer import build_segment
from index.engine.store import IndexStore
from index.locks import acquire_lock
from vault.errors import OperationError
from vault.progress import Advance, Progress
from vault.root import Vault
from vault.storage.scan import NAME_ONLY_SIGNATURE, UNTRUSTED_SIGNATURE

SEGMENT_WEIGHT = 4_000_000  # bounds a worker's memory
MIN_PARALLEL_WEIGHT = 400_000  # below this, starting workers costs more than it saves
MERGE_FLOOR = 20_000  # a segment up to this weight is always merged into the next one
_FILE_OVERHEAD = SEGMENT_WEIGHT // MAX_DOCUMENTS * 5  # also keeps a segment below MAX_DOCUMENTS
_PROGRESS_INTERVAL = 25  # files
_MEMORY_SEGMENT_DOCUMENTS = 2000

Batch = list[tuple[str, int]]  # the path and signature of each file of one segment
# A worker saves the segment itself, to avoid piping the content. It returns the content only if it cannot save.
BuildResult = PackedSegment | bytes


class DocumentSource(NamedTuple):
    """How an index reads its files. Each function takes the vault, a path and its signature, and is picklable."""

    read_document: Callable[[Vault, str, int], Document]
    get_size: Callable[[Vault, str, int], int]  # an estimate of `Document.size`


def _get_file_size(vault: Vault, path: str, signature: int) -> int:
    if signature == NAME_ONLY_SIGNATURE:
        return 0
    try:
        return os.stat(vault.locate_file(path)).st_size
    except OSError:
        return 0


VAULT_FILES = DocumentSource(read_document, _get_file_size)


def update_segments(
    vault: Vault,
    store: IndexStore,
    signatures: Mapping[str, int],
    stale_count: int,
    progress: Progress,
    *,
    full: bool,
    source: DocumentSource = VAULT_FILES,
) -> list[PackedSegment]:
    """Return segments that match `signatures`, and commit them. With `full`, reuse no existing segment.

    If another process holds the lock or the cache is not writable, the new segments exist only in memory.
    """
    get_stemmer(vault.settings.language)  # reject an unknown language before any work

    def get_weight(path: str) -> int:
        return _FILE_OVERHEAD + min(source.get_size(vault, path, signatures[path]), SEGMENT_WEIGHT)

    with ExitStack() as stack:
        can_save = False
        with suppress(OSError):
            # Wait for another writer about as long as indexing the stale files would take.
            can_save = stack.enter_context(acquire_lock(store.lock_file, timeout=0.2 + stale_count / 2000))
        segments = [] if full else store.open_segments()
        unindexed_paths = _delete_stale_documents(segments, signatures)
        weights = {path: get_weight(path) for path in unindexed_paths}
        segments, merged_paths = _plan_merge(segments, sum(weights.values()))
        weights |= {path: get_weight(path) for path in merged_paths}
        batches = [[(path, signatures[path]) for path in paths] for paths in _plan_batches(weights)]
        build = partial(_build_batch, vault, source, store_name=store.name if can_save else None)
        with progress("Indexing", len(weights)) as advance:
            for result in _run_batches(build, batches, advance):
                if isinstance(result, bytes):
                    segments.append(PackedSegment(result, store.cache_key))
                    can_save = False
                elif store.map_segment(result):
                    segments.append(result)
                else:
                    raise OperationError(
                        f"Another process modified {store.directory} during indexing. Run the command again."
                    )
        if can_save:
            with suppress(OSError):
                store.commit_segments(segments)
    return segments


def build_memory_segments(
    vault: Vault,
    paths: Iterable[str],
    read: Callable[[Vault, str, int], Document] = read_document,
    *,
    signatures: Mapping[str, int] | None = None,
) -> list[PackedSegment]:
    """Index `paths` into segments that are never saved, for `Snapshot.add_overlay`."""
    segments = []
    for batch in batched(paths, _MEMORY_SEGMENT_DOCUMENTS, strict=False):
        documents = (
            read(vault, path, signatures[path] if signatures else UNTRUSTED_SIGNATURE) for path in batch
        )
        segments.append(PackedSegment(build_segment(documents, vault.settings.language), cache_key=()))
    return segments


def _delete_stale_documents(segments: list[PackedSegment], signatures: Mapping[str, int]) -> list[str]:
    """Delete the documents that do not match `signatures`, and return the paths that need indexing."""
    unindexed = dict(signatures)
    for segment in segments:
        for doc, (path, signature) in enumerate(
            zip(segment.data.paths, segment.data.signatures, strict=True)
        ):
            if unindexed.get(path) == signature and doc not in segment.deleted:
                del unindexed[path]
            else:
                segment.delete_document(doc)
    return list(unindexed)


def _plan_merge(segments: list[PackedSegment], new_weight: int) -> tuple[list[PackedSegment], list[str]]:
    """Return the segments to keep, and the live paths of the others, which are merged by reindexing them.

    A segment is merged if it is mostly deleted, or no heavier than the new segment. Weights therefore double,
    so there are few segments and each note is reindexed only a logarithmic number of times.
    """
    kept_segments: list[PackedSegment] = []
    merged_paths: list[str] = []
    for segment in sorted(segments, key=_get_live_weight):
        live_weight = _get_live_weight(segment)
        merge_limit = min(max(new_weight, MERGE_FLOOR), SEGMENT_WEIGHT // 4)
        is_small = new_weight > 0 and live_weight <= merge_limit
        is_mostly_deleted = live_weight * 2 < _get_total_weight(segment)
        if is_small or is_mostly_deleted:
            merged_paths += segment.get_live_paths()
            new_weight += live_weight
        else:
            kept_segments.append(segment)
    return kept_segments, merged_paths


def _get_total_weight(segment: PackedSegment) -> int:
    return sum(segment.data.sizes) + _FILE_OVERHEAD * segment.document_count


def _get_live_weight(segment: PackedSegment) -> int:
    sizes = segment.data.sizes
    return _get_total_weight(segment) - sum(sizes[doc] + _FILE_OVERHEAD for doc in segment.deleted)


def _plan_batches(weights: Mapping[str, int]) -> list[list[str]]:
    """Split the paths into batches of about equal weight, the same number for each worker."""
    total_weight = sum(weights.values())
    if total_weight < MIN_PARALLEL_WEIGHT:
        return [list(weights)] if weights else []
    from vault.workers import get_worker_count

    worker_count = get_worker_count()
    round_count = ceil(total_weight / SEGMENT_WEIGHT / worker_count)
    rounds: list[list[str]] = [[] for _ in range(round_count)]
    assigned_weight = 0
    for path in sorted(
        weights
    ):  # adjacent paths share words, and a segment's cost grows with its distinct words
        rounds[assigned_weight * round_count // total_weight].append(path)
        assigned_weight += weights[path]
    return [
        batch for paths in rounds for batch in _partition_by_weight(paths, weights, worker_count) if batch
    ]


def _partition_by_weight(paths: list[str], weights: Mapping[str, int], batch_count: int) -> list[list[str]]:
    """Split `paths` into `batch_count` batches of about equal total weight.

    Each path goes to the smallest batch, largest path first, so that a large note is parsed before its segment
    uses memory.
    """
    heap: list[tuple[int, int, list[str]]] = [(0, index, []) for index in range(batch_count)]
    for path in sorted(paths, key=weights.__getitem__, reverse=True):
        batch_weight, index, batch = heap[0]
        batch.append(path)
        heapreplace(heap, (batch_weight + weights[path], index, batch))
    return [batch for _, _, batch in heap]


def _run_batches(
    build: Callable[[Batch, Advance], BuildResult], batches: list[Batch], advance: Advance
) -> Iterator[BuildResult]:
    if len(batches) < 2:
        return (build(batch, advance) for batch in batches)
    from vault.workers import run_in_parallel

    return run_in_parallel(build, batches, advance)


def _build_batch(
    vault: Vault, source: DocumentSource, batch: Batch, advance: Advance, *, store_name: str | None
) -> BuildResult:
    """Build one segment, and save it unless `store_name` is None."""
    content = build_segment(_read_documents(vault, source, batch, advance), vault.settings.language)
    if store_name:
        with suppress(OSError, OperationError):
            return IndexStore(vault, store_name).save_segment(content)
    return content


def _read_documents(
    vault: Vault, source: DocumentSource, batch: Batch, advance: Advance
) -> Iterator[Document]:
    for files in batched(batch, _PROGRESS_INTERVAL, strict=False):
        for path, signature in files:
            yield source.read_document(vault, path, signature)
        advance(len(files))
