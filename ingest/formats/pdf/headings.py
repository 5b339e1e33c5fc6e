"""Correct the headings and paragraph boundaries that liteparse infers from font sizes and weights."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from ingest.formats.pdf.blocks import Block
from ingest.formats.pdf.inline import strip_markers

_MAX_HEADING_LENGTH = 200
_MAX_SENTENCE_HEADING_LENGTH = 80
_MAX_SIBLING_HEADING_COUNT = 3  # consecutive, at one level; more are a list of names or a table of contents
_SHORT_LINE_RATIO = 0.7  # of the next line's length
_CAPTION = re.compile(r"(?:fig(?:ure|\.)|table) ?\d", re.I)
_LOWERCASE_WORD = re.compile(r"[a-zà-ÿа-я]{2,}\b")


def correct_headings(blocks: Sequence[Block]) -> list[Block]:
    """Return `blocks` with false headings as paragraphs, and with the parts of a split sentence joined."""
    result: list[Block] = []
    for block in chain.from_iterable(map(_split_heading, blocks)):
        if result and _continues_sentence(result[-1], block):
            previous = result.pop()
            kind = "paragraph" if previous.kind == "heading" else previous.kind
            result.append(previous._replace(kind=kind, text=f"{previous.text}\n{block.text}"))
        elif block.kind == "heading" and not _is_heading(strip_markers(block.text)):
            result.append(Block("paragraph", block.text))
        else:
            result.append(block)
    groups = [list(group) for _, group in groupby(result, key=lambda block: (block.kind, block.level))]
    return [
        Block("paragraph", block.text)
        if block.kind == "heading" and len(group) > _MAX_SIBLING_HEADING_COUNT
        else block
        for group in groups
        for block in group
    ]


def _split_heading(block: Block) -> Iterator[Block]:
    """Separate a heading from the first line of its section, which is much longer and starts a sentence."""
    title, _, body = block.text.partition("\n")
    next_line = strip_markers(body.partition("\n")[0])
    if (
        block.kind == "heading"
        and len(strip_markers(title)) < _SHORT_LINE_RATIO * len(next_line)
        and next_line[0].isupper()
        and sum(map(str.islower, next_line.split())) * 2 > len(next_line.split())
    ):
        yield block._replace(text=title)
        yield Block("paragraph", body)
    else:
        yield block


def _continues_sentence(previous: Block, block: Block) -> bool:
    last_line = strip_markers(previous.text.rpartition("\n")[2])
    return (
        previous.kind in ("heading", "paragraph", "list_item")
        and block.kind == "paragraph"
        and len(last_line.split()) > 5
        and (last_line[-1].isalpha() or last_line[-1] == ",")
        and bool(_LOWERCASE_WORD.match(strip_markers(block.text)))
    )


def _is_heading(text: str) -> bool:
    max_length = _MAX_SENTENCE_HEADING_LENGTH if text.endswith(".") else _MAX_HEADING_LENGTH
    return len(text) <= max_length and any(map(str.isalpha, text)) and not _CAPTION.match(text)
