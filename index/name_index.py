"""Finding the name that is within a few edits of a misspelled one."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rapidfuzz import process
from rapidfuzz.distance import OSA


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        """Index `names`, which must not contain a newline."""
        groups = groupby(sorted(names, key=len), key=len)
        self._text_by_length = {length: "\n".join(group) for length, group in groups}

    def find_closest(self, name: str, max_edits: int) -> str | None:
        """Return the name with the fewest edits from `name`, up to `max_edits`; then the shortest and first."""
        # One of `max_edits + 1` substrings is unedited. They are one character apart, because a transposition
        # changes two adjacent characters.
        stride = (len(name) + 1) // (max_edits + 1)
        substrings = [name[index * stride : (index + 1) * stride - 1] for index in range(max_edits + 1)]
        candidates: list[str] = []
        for length in range(len(name) - max_edits, len(name) + max_edits + 1):
            candidates += sorted({match for part in substrings for match in self._iter_names(length, part)})
        match = process.extractOne(name, candidates, scorer=OSA.distance, score_cutoff=max_edits)
        return match[0] if match else None

    def _iter_names(self, length: int, substring: str) -> Iterator[str]:
        """Yield the names of `length` characters that contain `substring`."""
        text = self._text_by_length.get(length)
        start = 0
        while text is not None and (offset := text.find(substring, start)) >= 0:
            start = offset - offset % (length + 1)
            yield text[start : start + length]
            start += length + 1
