"""Splitting a note into passages: consecutive blocks of one section, small enough to quote and to embed."""

import re
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from index.engine.schema import PAGE_BREAK, Outline

MAX_PASSAGE_LENGTH = 1000  # characters, about the 256 tokens that the embedding model accepts

# The markers that ingest writes for a paragraph's position in its source.
_PAGE_MARKER = re.compile(r"\*Page (\d+)\*$")
_TIMESTAMP = re.compile(r"\[(\d+(?::\d\d)+)\]\(|\*\*(\d+(?::\d\d)+)\*\*")
_LAST_SENTENCE_END = re.compile(r".*(?:[.!?] |[。！？])", re.S)


class Passage(NamedTuple):
    line: int
    heading: str
    text: str
    page: int | None = None

    @property
    def timestamp(self) -> str | None:
        match = _TIMESTAMP.match(self.text)
        return (match[1] or match[2]) if match else None


def split_passages(text: str, outline: Outline) -> list[Passage]:
    """Split `text` into passages. A heading, a page marker or a timestamp always starts a new one."""
    lines = text.split("\n")
    heading_by_line = {line: title for line, _, title in outline.headings}
    passages: list[Passage] = []
    heading = ""
    page = None
    can_append = False
    last_consumed_line = 0
    for first_line, last_line, kind, _ in outline.blocks:
        first_line = max(first_line, last_consumed_line + 1)  # nested list items can share a line
        last_consumed_line = max(last_consumed_line, last_line)
        block = "\n".join(lines[first_line - 1 : last_line]).rstrip()
        if kind == "heading":
            heading = heading_by_line.get(first_line, "")
            can_append = False
        elif kind == PAGE_BREAK:
            can_append = False
        elif marker := _PAGE_MARKER.match(block):
            page = int(marker[1])
            can_append = False
        elif not block or kind == "rule":
            continue
        elif (
            can_append
            and len(passages[-1].text) + len(block) < MAX_PASSAGE_LENGTH
            and not _TIMESTAMP.match(block)
        ):
            separator = "\n" if first_line > 1 and lines[first_line - 2].strip() else "\n\n"
            passages[-1] = passages[-1]._replace(text=passages[-1].text + separator + block)
        else:
            for line_offset, chunk in _split_block(block):
                passages.append(Passage(first_line + line_offset, heading, chunk, page))
            can_append = True
    return passages


def _split_block(block: str) -> Iterator[tuple[int, str]]:
    """Yield (line offset, chunk) pairs, with chunks of about equal length."""
    start = line_offset = 0
    while (remaining_length := len(block) - start) > MAX_PASSAGE_LENGTH:
        chunk_count = ceil(remaining_length / MAX_PASSAGE_LENGTH)
        max_length = min(MAX_PASSAGE_LENGTH, remaining_length // chunk_count + MAX_PASSAGE_LENGTH // 8)
        end = _find_split_offset(block, start + max_length // 2, start + max_length)
        yield line_offset, block[start:end].rstrip()
        line_offset += block.count("\n", start, end)
        start = end
    yield line_offset, block[start:]


def _find_split_offset(block: str, start: int, end: int) -> int:
    """Return the last line end in `block[start:end]`, else the last sentence end, else word end, else `end`."""
    if (newline := block.rfind("\n", start, end)) >= 0:
        return newline + 1
    if sentence := _LAST_SENTENCE_END.match(block, start, end):
        return sentence.end()
    if (space := block.rfind(" ", start, end)) >= 0:
        return space + 1
    return end
