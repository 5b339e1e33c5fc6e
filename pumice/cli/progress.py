"""Progress bars and status lines. They appear only if stderr is a terminal, and are erased afterwards."""

import itertools
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pumice.cli.terminal import get_terminal_width, print_hint, sanitize_line
from vault.progress import Advance

_BAR_DELAY = 0.15  # seconds; a job that ends sooner never shows a bar


@contextmanager
def show_progress(label: str, total: int) -> Iterator[Advance]:
    """Show a bar for a job of `total` steps. A `total` of 0 means that the number is unknown."""
    start_time = time.monotonic()
    completed_count = 0
    advance_bar: Advance | None = None
    with ExitStack() as stack:

        def advance_progress(step_count: int) -> None:
            nonlocal completed_count, advance_bar
            completed_count += step_count
            if advance_bar:
                advance_bar(step_count)
            elif (
                completed_count != total
                and sys.stderr.isatty()
                and time.monotonic() - start_time > _BAR_DELAY
            ):
                advance_bar = stack.enter_context(_open_bar(label, total))
                advance_bar(completed_count)

        yield advance_progress


@contextmanager
def show_status(label: str) -> Iterator[None]:
    """Show `label` during a job that has no steps to count, such as a download."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    from rich.cells import set_cell_size

    max_width = get_terminal_width(sys.stderr) - 1  # only one line is erased, so it must not wrap
    print_hint(set_cell_size(sanitize_line(label), max_width).rstrip())
    try:
        yield
    finally:
        _erase_previous_line()


@contextmanager
def _open_bar(label: str, total: int) -> Iterator[Advance]:
    import typer

    try:
        with typer.progressbar(
            None if total else itertools.count(),
            length=total or None,
            label=label,
            file=sys.stderr,
            show_pos=True,
            fill_char="━",
            empty_char=" ",
            bar_template="%(label)s %(bar)s %(info)s",
        ) as bar:
            yield bar.update
    finally:
        _erase_previous_line()


def _erase_previous_line() -> None:
    sys.stderr.write("\x1b[1A\x1b[2K")
    sys.stderr.flush()  # if it stayed in the buffer, it would later erase a line of the results
