"""Splitting work on a snapshot between forked processes, which inherit the snapshot and its caches."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

MIN_CHUNK_SIZE = (
    4000  # documents; with fewer, importing `multiprocessing` and forking cost more than they save
)


def map_chunks[Result](process_chunk: Callable[[Sequence[int]], Result], docs: Sequence[int]) -> list[Result]:
    """Return the result of `process_chunk` for each chunk of a partition of `docs`, as `run_tasks` does."""
    chunk_count = _get_process_count(len(docs))
    tasks = [partial(process_chunk, docs[start::chunk_count]) for start in range(chunk_count)]
    return run_tasks(tasks, len(docs))


def run_tasks[Result](tasks: Sequence[Callable[[], Result]], document_count: int) -> list[Result]:
    """Return the results of `tasks` in any order. They run in parallel if `document_count` is large.

    A task may run in a child process, so its side effects may be lost and its result must be picklable.
    """
    if _get_process_count(document_count) == 1:
        return [task() for task in tasks]
    from vault.workers import run_in_parallel

    return list(run_in_parallel(lambda task, _: task(), tasks, lambda _: None))


def _get_process_count(document_count: int) -> int:
    # A snapshot cannot be pickled for a spawned process, and forking is unsafe on macOS or with threads.
    if document_count < 2 * MIN_CHUNK_SIZE or sys.platform != "linux":
        return 1
    import threading

    from vault.workers import get_worker_count

    return 1 if threading.active_count() > 1 else min(get_worker_count(), document_count // MIN_CHUNK_SIZE)
