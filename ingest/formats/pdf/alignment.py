"""Restore the source spelling of liteparse's text by aligning its words with the words that pdfium read.

liteparse flattens quotes and dashes, drops line-end hyphens, and misses some links and superscripts.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from string import ascii_uppercase

from ingest.formats.pdf import inline
from ingest.formats.pdf.lines import Line

_TYPOGRAPHIC_CHARACTER = re.compile("[‘’‚‛′“”„‟″‐‑‒–—―−…]")
_ASCII_EQUIVALENTS = (
    dict.fromkeys("‘’‚‛′", "'") | dict.fromkeys("“”„‟″", '"') | dict.fromkeys("‐‑‒–—―−", "-") | {"…": "..."}
)
_INNER_HYPHEN = re.compile(r"-(?<=[^\W\d]-)-*(?=[^\W\d])")
_PARAGRAPH_GAP_RATIO = 1.6  # of the median line spacing
_MAX_FRAGMENT_COUNT = 16
_MAX_CANDIDATE_COUNT = 50
_MIN_SIGNIFICANT_LENGTH = 4
_SIGNIFICANT_WORD = re.compile(
    rf"[a-zA-Z]{{{_MIN_SIGNIFICANT_LENGTH},}}|[0-9]{{2,}}|[\u0400-\u052f]{{4,}}|[\u3040-\ud7a3]{{2}}"
)


def _build_keys(words: Sequence[str]) -> list[str]:
    """Return each of `words` without the differences between the two libraries."""
    text = _TYPOGRAPHIC_CHARACTER.sub(lambda match: _ASCII_EQUIVALENTS[match[0]], " ".join(words))
    return _INNER_HYPHEN.sub("", inline.strip_markers(text)).split(" ") if words else []


def _join_keys(left: str, right: str) -> str:
    return _INNER_HYPHEN.sub("", left + right) if left.endswith("-") else left + right


class WordAligner:
    """The words of one page. Each is matched once if possible, preferably right after the previous match."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._words: list[str] = []
        self._line_breaks: dict[int, str] = {}  # by the index of the word after the break
        gaps = [0.0, *(upper.end_y - lower.start_y for upper, lower in pairwise(lines))]
        max_gap = _PARAGRAPH_GAP_RATIO * median_low([gap for gap in gaps if gap > 0] or [0.0])
        for line, gap in zip(lines, gaps, strict=False):
            is_paragraph_start = gap > max(max_gap, 1.5 * line.height) and not line.text[0].islower()
            self._line_breaks[len(self._words)] = "\n\n" if is_paragraph_start else "\n"
            self._words += line.text.split()
        self._keys = _build_keys(self._words)
        self._unused_indexes: dict[str, list[int]] = defaultdict(list)
        for index, key in enumerate(self._keys):
            self._unused_indexes[key].append(index)
        self._cursor = 0

    def restore_text(self, text: str) -> str:
        """Return `text` with the source's spelling, markers and line breaks. Unmatched words are unchanged."""
        words = text.split()
        keys = _build_keys(words)
        output = []
        index = 0
        while index < len(words):
            word = words[index]
            word_count, start, end = self._match_word(keys, index)
            if end > start:
                self._cursor = end
                if start in (unused_indexes := self._unused_indexes[self._keys[start]]):
                    unused_indexes.remove(start)
                if end - start > 1 or word != self._words[start]:
                    word = _merge_markers(word, self._words[start:end], word_count)
            output += [word, self._line_breaks.get(end, " ") if end > start else " "]
            index += word_count
        return "".join(output[:-1])

    def restore_line(self, line: str) -> str:
        """Return `line` with the source's spelling and its own spacing, unless its words are split differently."""
        words = self.restore_text(inline.strip_markers(line)).split()
        if len(words) != len(line.split()):
            return line
        remaining_words = iter(words)
        return re.sub(r"\S+", lambda _: next(remaining_words), line)

    def _match_word(self, keys: Sequence[str], index: int) -> tuple[int, int, int]:
        """Return the number of `keys` that match from `index`, and the range of source words that they match."""
        key, cursor = keys[index], self._cursor
        if cursor < len(self._keys) and self._keys[cursor] == key:
            return 1, cursor, cursor + 1
        joined = ""
        for end in range(cursor, min(cursor + _MAX_FRAGMENT_COUNT, len(self._keys))):
            joined = _join_keys(joined, self._keys[end])
            if joined == key:
                return 1, cursor, end + 1
            if not key.startswith(joined.removesuffix("-")):
                break
        candidates = self._unused_indexes.get(key, [])[:_MAX_CANDIDATE_COUNT]
        following = list(keys[index + 1 : index + 3])
        for start in candidates:
            if following and self._keys[start + 1 : start + 1 + len(following)] == following:
                return 1, start, start + 1
        # liteparse splits letter-spaced words, and some hyphenated ones.
        joined = key
        for end in range(index + 1, min(index + _MAX_FRAGMENT_COUNT, len(keys))):
            joined = _join_keys(joined, keys[end])
            if starts := self._unused_indexes.get(joined):
                if cursor in starts:
                    return end + 1 - index, cursor, cursor + 1
                if not candidates and joined.isalpha():
                    return end + 1 - index, starts[0], starts[0] + 1
        if not candidates and index == 0 and key.isalpha() and key.islower():
            # liteparse drops a decorated initial.
            for initial in ascii_uppercase:
                if starts := self._unused_indexes.get(initial + key):
                    return 1, starts[0], starts[0] + 1
        if len({self._words[start] for start in candidates}) == 1:
            start = next((start for start in candidates if start >= cursor), candidates[0])
            return 1, start, start + 1
        return 1, 0, 0


def _merge_markers(word: str, source_words: Sequence[str], word_count: int) -> str:
    """Return `source_words` as one word with the emphasis of `word`, and its scripts if the source has none."""
    source = source_words[0] + "".join(inline.STYLE_PREFIX.sub("", other) for other in source_words[1:])
    body = inline.strip_emphasis(word)
    if word_count == 1 and inline.strip_markers(body) == source:
        return word
    return word[: len(word) - len(body)] + source


def find_missing_lines(lines: Sequence[Line], text: str) -> tuple[list[Line], float]:
    """Return the `lines` that are mostly absent from `text`, and the share of words absent from the others."""
    plain_text = inline.strip_markers(text)
    present_words = set(_SIGNIFICANT_WORD.findall(plain_text))
    compact_text = "".join(plain_text.replace("-", "").split())
    missing_lines, missing_count, word_count = [], 0, 0
    for line in lines:
        words = _SIGNIFICANT_WORD.findall(inline.MARKER.sub(" ", line.text))
        count = sum(word not in compact_text for word in words if word not in present_words)
        if count * 2 > len(words):
            missing_lines.append(line)
        else:
            missing_count += count
        word_count += len(words)
    return missing_lines, missing_count / max(word_count, 1)
