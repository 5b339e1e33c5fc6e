"""Callback types with which long jobs report progress, so that only front ends print."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], None]  # called with the number of steps just completed
Progress = Callable[[str, int], AbstractContextManager[Advance]]  # called with a label and the step count
Status = Callable[[str], AbstractContextManager[object]]  # called with a label, for a job without steps


def ignore_progress(label: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda steps: None)


def track_progress[Item](items: Collection[Item], progress: Progress, label: str) -> Iterator[Item]:
    """Yield `items`, and advance a progress bar after each one."""
    with progress(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
