"""A note's block structure: its headings, its blocks, and the leaf blocks that contain text."""

import re
from typing import NamedTuple

from vault.model import Block, Heading

MAX_NESTING = 100  # a quote takes one level, a list two

_TASK = re.compile(r"[ \t>]*+(?:(?:[-+*]|\d{1,9}[.)])[ \t>]++)++\[([^\n\]])\](?:[ \t]|$)", re.M)


class Leaf(NamedTuple):
    """Lines that contain text rather than other blocks; `start` and `end` are offsets."""

    kind: str  # text, row, definition, code, math or html
    start: int
    end: int
    line: int


class Layout(NamedTuple):
    leaves: list[Leaf]
    blocks: list[Block]
    headings: list[Heading]
    is_too_deep: bool  # whether text nested deeper than MAX_NESTING was skipped


def get_task_status(source: str, line_start: int) -> str:
    """Return the checkbox character of the list item at the offset `line_start`, or an empty string."""
    task = _TASK.match(source, line_start)
    return task[1] if task else ""
