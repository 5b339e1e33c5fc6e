"""Repeated regex searches that move forward through one text in linear total time."""

import re


class ForwardSearcher:
    """Caches the last result for each pattern. Otherwise each unclosed opener would rescan the text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._cache: dict[str, tuple[int, re.Match[str] | None]] = {}

    def find_next(self, pattern: str, start: int) -> re.Match[str] | None:
        """Return the first match of `pattern` at or after the offset `start`."""
        cached_start, match = self._cache.get(pattern, (start + 1, None))
        if cached_start > start or (match and match.start() < start):
            match = re.compile(pattern).search(self._text, start)
            self._cache[pattern] = start, match
        return match
