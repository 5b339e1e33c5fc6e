"""Parallel execution of CPU-bound jobs in worker processes."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from vault.errors import OperationError
from vault.progress import Advance

MAX_WORKERS = 8


class _MessageKind(Enum):
    """The first item of each `(kind, payload)` message from a worker."""

    PROGRESS = auto()
    RESULT = auto()
    ERROR = auto()
    DONE = auto()


def get_worker_count() -> int:
    return min(os.process_cpu_count() or 1, MAX_WORKERS)


def run_in_parallel[Job, Result](
    run_job: Callable[[Job, Advance], Result], jobs: Sequence[Job], advance: Advance
) -> Iterator[Result]:
    """Yield the result of `run_job(job, advance)` for each of `jobs`, in completion order.

    The calling process runs its share of the jobs too, which saves the memory of one interpreter. A process pool
    is not used because its workers would outlive a killed parent and hold the lock that they inherited. These
    workers exit on the broken pipe at their next progress report.
    """
    process_count = min(get_worker_count(), len(jobs))
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    readers: list[Any] = []
    workers = []
    results: list[Result] = []

    def receive_messages(timeout: float | None) -> None:
        """Handle messages until none arrives within `timeout`. Does not block while a result is pending."""
        while readers and (ready_readers := wait(readers, 0 if results else timeout)):
            reader = cast(Connection, ready_readers[0])
            try:
                kind, payload = reader.recv()
            except EOFError as error:
                raise OperationError(
                    "A worker process died, possibly because it ran out of memory. Try again."
                ) from error
            match kind:
                case _MessageKind.PROGRESS:
                    advance(payload)
                case _MessageKind.RESULT:
                    results.append(payload)
                case _MessageKind.ERROR:
                    raise payload
                case _MessageKind.DONE:
                    readers.remove(reader)

    def report_progress(steps: int) -> None:
        advance(steps)
        receive_messages(timeout=0)  # a worker blocks until its result is read from the pipe

    try:
        for worker_index in range(1, process_count):
            reader, writer = context.Pipe(duplex=False)
            readers.append(reader)
            inherited_readers = readers if can_fork else []
            worker_jobs = jobs[worker_index::process_count]
            worker = context.Process(
                target=_run_worker, args=(run_job, worker_jobs, writer, inherited_readers)
            )
            workers.append(worker)
            with _block_sigint():
                worker.start()
            writer.close()
        for job in jobs[::process_count]:
            results.append(run_job(job, report_progress))
            while results:
                yield results.pop()
        while readers:
            receive_messages(timeout=None)
            while results:
                yield results.pop()
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Block SIGINT, so that a new worker is not interrupted before it starts to ignore the signal."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _run_worker(
    run_job: Callable[..., Any], jobs: Sequence[Any], writer: Connection, inherited_readers: list[Connection]
) -> None:
    def report_progress(steps: int) -> None:
        writer.send((_MessageKind.PROGRESS, steps))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gc.disable()  # jobs create no reference cycles, but millions of objects that a collection would traverse
    for reader in inherited_readers:
        reader.close()
    with suppress(BrokenPipeError):
        try:
            for job in jobs:
                writer.send((_MessageKind.RESULT, run_job(job, report_progress)))
        except Exception as error:
            writer.send((_MessageKind.ERROR, error))
        writer.send((_MessageKind.DONE, None))
