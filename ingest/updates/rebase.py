"""Carry a user's edits over to a body that another converter has formatted, by aligning words instead of lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from typing import NamedTuple

from ingest.updates.words import WORD

_MAX_WORD_COUNT = 100_000  # the alignment takes quadratic time in the worst case
_TOKEN = re.compile(rf"{WORD.pattern}|.", re.S)
_FENCED_CODE = re.compile(r"^(`{3,}).*\n(?s:.*?)^\1`*$\n?", re.M)


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Alignment:
    """Maps the character offsets of `base` to those of `target`: equal words, and equal text adjacent to them."""

    def __init__(self, base: str, target: str) -> None:
        self.offsets: dict[int, int] = {}
        base_words, target_words = list(WORD.finditer(base)), list(WORD.finditer(target))
        matcher = SequenceMatcher(None, [word[0] for word in base_words], [word[0] for word in target_words])
        word_spans = [
            (base_words[base_index + step].span(), target_words[target_index + step].span())
            for base_index, target_index, size in matcher.get_matching_blocks()
            for step in range(size)
        ]
        self._word_ends = [(base_span[1], target_span[1]) for base_span, target_span in word_spans]
        base_position = target_position = 0
        end_spans = ((len(base), len(base)), (len(target), len(target)))
        for (base_start, base_end), (target_start, target_end) in [*word_spans, end_spans]:
            base_gap, target_gap = base[base_position:base_start], target[target_position:target_start]
            prefix_length = _count_common_punctuation(base_gap, target_gap)
            suffix_length = _count_common_punctuation(
                base_gap[prefix_length:][::-1], target_gap[prefix_length:][::-1]
            )
            for step in range(prefix_length):
                self.offsets[base_position + step] = target_position + step
            for step in range(-suffix_length, base_end - base_start):
                self.offsets[base_start + step] = target_start + step
            base_position, target_position = base_end, target_end

    def find_preceding_word_end(self, base_offset: int) -> int | None:
        """Return the target offset after the last aligned word that ends at or before `base_offset`."""
        index = bisect_right(self._word_ends, base_offset, key=lambda ends: ends[0])
        return self._word_ends[index - 1][1] if index else None


def rebase_edits(base: str, edited: str, target: str) -> str | None:
    """Apply the changes from `base` to `edited` to `target`. All three have LF line endings.

    Return None if the user changed words that `target` does not have.
    """
    if len(WORD.findall(base)) > _MAX_WORD_COUNT:
        return None
    base, edited, target = (text.removesuffix("\n") + "\n" for text in (base, edited, target))
    alignment = _Alignment(base, target)
    target_edits: list[_Edit | None] = []
    for line_edit in _iter_edits(base.splitlines(keepends=True), edited.splitlines(keepends=True), 0):
        old_text = base[line_edit.start : line_edit.end]
        if not old_text.strip():
            if line_edit.text.strip():
                target_edits.append(_map_line_insertion(line_edit, base, target, alignment))
        elif not line_edit.text.strip():
            target_edits.append(_map_line_deletion(line_edit, base, target, alignment))
        else:
            old_tokens, new_tokens = _TOKEN.findall(old_text), _TOKEN.findall(line_edit.text)
            for edit in _iter_edits(old_tokens, new_tokens, line_edit.start):
                target_edits.append(_map_inline_edit(edit, base, target, alignment))
    parts, position = [], 0
    for target_edit in target_edits:
        if target_edit is None or target_edit.start < position:
            return None
        parts += [target[position : target_edit.start], target_edit.text]
        position = target_edit.end
    return "".join(parts) + target[position:]


def _count_common_punctuation(first: str, second: str) -> int:
    """Return the length of the common prefix, up to its first word."""
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1] and not pair[0].isalnum(), pairs))


def _iter_edits(old_parts: list[str], new_parts: list[str], base_offset: int) -> Iterator[_Edit]:
    offsets = list(accumulate(map(len, old_parts), initial=base_offset))
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old_parts, new_parts
    ).get_opcodes():
        if tag != "equal":
            yield _Edit(offsets[old_start], offsets[old_end], "".join(new_parts[new_start:new_end]))


def _map_line_insertion(edit: _Edit, base: str, target: str, alignment: _Alignment) -> _Edit:
    """Insert after the line with the preceding word. A separate paragraph follows that line's whole block."""
    paragraph = edit.text.strip("\n") + "\n"
    is_paragraph = edit.text.startswith("\n") or base.endswith("\n\n", 0, edit.start)
    if not base[edit.end :].strip():
        return _Edit(len(target), len(target), "\n" + paragraph)
    word_end = alignment.find_preceding_word_end(edit.start)
    if word_end is None:
        return _Edit(0, 0, paragraph + "\n")
    position = target.index("\n", word_end) + 1
    if not is_paragraph:
        return _Edit(position, position, edit.text)
    if _find_code_end(base, edit.start) is None:
        position = _find_code_end(target, position) or (target + "\n").index("\n\n", word_end) + 1
    return _Edit(position, position, "\n" + paragraph)


def _find_code_end(text: str, offset: int) -> int | None:
    """Return the end of the fenced code block that contains `offset`, or None."""
    return next(
        (code.end() for code in _FENCED_CODE.finditer(text) if code.start() < offset < code.end()), None
    )


def _map_line_deletion(edit: _Edit, base: str, target: str, alignment: _Alignment) -> _Edit | None:
    """Delete the same words, with the list markers and other punctuation around them."""
    words = list(WORD.finditer(base, edit.start, edit.end))
    word_edit = _Edit(words[0].start(), words[-1].end(), "") if words else edit
    mapped = _map_inline_edit(word_edit, base, target, alignment)
    if mapped is None:
        return None
    line_start, line_end = target.rfind("\n", 0, mapped.start) + 1, target.index("\n", mapped.end - 1) + 1
    if WORD.search(target[line_start : mapped.start] + target[mapped.end : line_end]):
        return mapped
    if target.endswith("\n\n", 0, line_start) and target.startswith("\n", line_end):
        line_end += 1
    return _Edit(line_start, line_end, "")


def _map_inline_edit(edit: _Edit, base: str, target: str, alignment: _Alignment) -> _Edit | None:
    if edit.start == edit.end:
        previous = alignment.offsets.get(edit.start - 1)
        positions = [None if previous is None else previous + 1, alignment.offsets.get(edit.start)]
        if not base[edit.start - 1 : edit.start].strip():  # an opening delimiter stays with the next word
            positions.reverse()
        position = next((position for position in positions if position is not None), None)
        return None if position is None else _Edit(position, position, edit.text)
    first, last = alignment.offsets.get(edit.start), alignment.offsets.get(edit.end - 1)
    if first is None or last is None:
        return None
    if WORD.findall(base[edit.start : edit.end]) != WORD.findall(target[first : last + 1]):
        return None
    return _Edit(first, last + 1, edit.text)
