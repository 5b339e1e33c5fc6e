"""Matching one query term against text."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import accumulate

from index.engine.analysis import extract_index_terms, is_letter, split_chunks, strip_accents
from index.search.folding import fold_long_text
from index.search.parser import PHRASE, REGEX, WILDCARD, WORD, Term
from vault.errors import InputError
from vault.model import Span

# A regex has this many seconds for all notes together, plus an allowance for each character that it searches.
REGEX_TIMEOUT = 10.0
_REGEX_SECONDS_PER_CHARACTER = 2e-7


class TermMatcher:
    def __init__(self, term: Term, stem_variants: Sequence[str] = ()) -> None:
        self.term = term
        self._text = self.normalize_text(term.text)
        self._stem_variants = frozenset(stem_variants)
        # Unless the term is a regex, a wildcard or a multi-word phrase, each match contains one of these.
        self._substrings = [self._text, *(word for word in stem_variants if not word.startswith(self._text))]
        self._remaining_regex_seconds = REGEX_TIMEOUT
        self._matches_chunk_cached = cache(self._matches_chunk)
        self._phrase_pattern: re.Pattern[str] | None = None
        if term.kind == PHRASE and " " in self._text:
            self._phrase_pattern = re.compile("[ \t]+".join(map(re.escape, re.split(" +", self._text))))

    def normalize_text(self, text: str) -> str:
        """Return `text` in the form that `iter_spans` takes. Line breaks are preserved; offsets may change."""
        if self.term.kind == REGEX:
            return text
        return strip_accents(text) if self.term.match_case else fold_long_text(text)

    def matches_text(self, text: str) -> bool:
        """Return True if the term occurs in `text`, by the rules for a note's content."""
        normalized = self.normalize_text(text)
        if self._phrase_pattern:
            for match in self._phrase_pattern.finditer(normalized):
                if _is_whole_words(normalized, *match.span()):
                    return True
            return False
        if self.term.kind == REGEX:
            return self._find_regex_span(text, 0) is not None
        if self.term.kind != WORD:
            return next(self.iter_spans(normalized), None) is not None
        if not any(map(normalized.__contains__, self._substrings)):
            return False
        # A word boundary can depend on letter case (`getUser`), so analyze the original text.
        return any(map(self._matches_chunk_cached, split_chunks(text)))

    def matches_substring(self, text: str) -> bool:
        """Return True if the term occurs in `text`. Only a wildcard has to respect word boundaries."""
        if self.term.kind in (REGEX, WILDCARD):
            return self.matches_text(text)
        return self._text in self.normalize_text(text)

    def matches_exactly(self, text: str) -> bool:
        return self._text == self.normalize_text(text)

    def filter_candidate_lines(self, lines: Sequence[str], line_numbers: Iterable[int]) -> Iterable[int]:
        """Return those of the 1-based `line_numbers` of normalized `lines` that a substring test does not rule out."""
        if self.term.kind in (REGEX, WILDCARD):
            return line_numbers
        search = self._substring_pattern.search
        return (number for number in line_numbers if search(lines[number - 1]))

    @cached_property
    def _substring_pattern(self) -> re.Pattern[str]:
        substrings = self._text.split(" ")[:1] if self._phrase_pattern else self._substrings
        return re.compile("|".join(map(re.escape, substrings)))

    def iter_spans(self, normalized: str) -> Iterator[Span]:
        """Yield the matches in `normalized` text. For a plain word, these include occurrences inside other words."""
        kind = self.term.kind
        if kind in (REGEX, WILDCARD):
            return self._iter_regex_spans(normalized)
        spans: Iterator[Span]
        if self._phrase_pattern:
            spans = (match.span() for match in self._phrase_pattern.finditer(normalized))
        else:
            spans = (
                span for substring in self._substrings for span in _iter_occurrences(substring, normalized)
            )
        if kind == WORD or not self._text:
            return spans
        if kind == PHRASE:
            return ((start, end) for start, end in spans if _is_whole_words(normalized, start, end))
        return ((start, end) for start, end in spans if _is_word_start(normalized, start))

    def find_highlights(self, text: str) -> list[Span]:
        """Return the spans to highlight, as offsets into the original `text`."""
        normalized = self.normalize_text(text)
        spans = [(start, end) for start, end in self.iter_spans(normalized) if start < end]
        if len(normalized) != len(text):
            spans = self._map_spans_to_original(text, spans)
        if self.term.kind != WORD:
            return spans
        return [
            (start, _find_word_end(text, end))
            for start, end in spans
            if _is_word_start(text, start) or (text[start].isupper() and text[start - 1].islower())
        ]

    def _map_spans_to_original(self, text: str, spans: list[Span]) -> list[Span]:
        """Convert offsets in the normalized text to offsets in `text`. One inside a character's expansion is 0."""
        normalized_ends = accumulate(len(self.normalize_text(character)) for character in text)
        original_offsets = dict(zip(normalized_ends, range(1, len(text) + 1), strict=True))
        original_offsets[0] = 0
        return [(original_offsets.get(start, 0), original_offsets.get(end, 0)) for start, end in spans]

    def _matches_chunk(self, chunk: bytes) -> bool:
        terms = extract_index_terms(chunk.decode())
        return any(term.startswith(self._text) or term in self._stem_variants for term in terms)

    def _iter_regex_spans(self, text: str) -> Iterator[Span]:
        position = 0
        while position <= len(text) and (span := self._find_regex_span(text, position)):
            yield span
            start, end = span
            position = max(end, start + 1)

    def _find_regex_span(self, text: str, position: int) -> Span | None:
        """Return the first match at or after `position`. A search from 0 adds the time allowance for `text`."""
        if position == 0:
            self._remaining_regex_seconds += len(text) * _REGEX_SECONDS_PER_CHARACTER
        search = self._search_regex
        start_time = time.monotonic()
        span = search(text, position)
        self._remaining_regex_seconds -= time.monotonic() - start_time
        if self._remaining_regex_seconds < 0:
            raise InputError(
                f"The regex was stopped after {REGEX_TIMEOUT:g} s. Simplify it, or add a word to the query."
            )
        return span

    @cached_property
    def _search_regex(self) -> Callable[[str, int], Span | None]:
        from vault.jsregex import compile_regex, find_regex

        is_wildcard = self.term.kind == WILDCARD
        source = _translate_wildcard(self._text) if is_wildcard else self._text
        # A wildcard and its text are already normalized, so it needs no case-insensitive matching.
        return partial(find_regex, compile_regex(source, self.term.match_case or is_wildcard))


def _translate_wildcard(wildcard: str) -> str:
    """Return a regex for whole words, in which each `*` matches any number of word characters."""
    body = r"[\p{L}\p{N}\p{M}_]*".join(map(re.escape, re.split(r"\*+", wildcard)))
    return rf"(?<![\p{{L}}\p{{N}}]){body}(?![\p{{L}}\p{{N}}])"


def _is_word_start(text: str, offset: int) -> bool:
    """Return True if `offset` is at a word boundary. A change between letters and digits is one."""
    if offset == 0 or offset >= len(text):
        return True
    previous, current = text[offset - 1], text[offset]
    return not (is_letter(previous) and is_letter(current)) or previous.isdigit() != current.isdigit()


def _is_whole_words(text: str, start: int, end: int) -> bool:
    """Return True if no word continues across either end of `text[start:end]`."""
    # Skip underscores: they join the words of `snake_case`, but at the edge of a word they mark emphasis.
    previous = text[max(0, start - 4) : start].rstrip("_")[-1:]
    following = text[end : end + 4].lstrip("_")[:1]
    if previous and is_letter(previous) and is_letter(text[start]):
        return False
    return not (following and is_letter(text[end - 1]) and is_letter(following))


def _find_word_end(text: str, offset: int) -> int:
    while 0 < offset < len(text) and text[offset].islower() and is_letter(text[offset - 1]):
        offset += 1
    return offset


def _iter_occurrences(substring: str, text: str) -> Iterator[Span]:
    start = text.find(substring)
    while start >= 0:
        yield start, start + len(substring)
        start = text.find(substring, start + 1)
