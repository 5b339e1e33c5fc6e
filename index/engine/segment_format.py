"""The binary format of a segment: flat arrays that are read from a memory map without deserializing.

A segment is a 4-byte header size, a marshalled header that maps section names to offsets, and the sections:

    paths, stamps, sizes         each document's path, stat signature and size
    COLUMN, COLUMN.ends          one marshalled value per document, and their offsets
    FIELD.terms, .terms.ends     the sorted terms, each followed by a newline, and their offsets
    FIELD.postings, FIELD.runs   the posting list of each term, and their offsets
    FIELD.lengths                each document's length in characters (text fields only)

A posting is a native 32-bit integer: the document number in the high half, the term frequency in the low half.
A posting list is unsorted, and may have several postings for one document; readers sum them.
"""

import marshal
import mmap
import sys
from array import array
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, Literal

MAX_DOCUMENTS = 0xFFFF
MAX_FREQUENCY = 0xFFFF
_HEADER_START = 4
_TERM_CACHE_SIZE = 128  # per field; the binary searches of one query probe mostly the same terms


def encode_term(term: str) -> bytes:
    return term.encode("utf-8", "surrogatepass")


def decode_term(term: bytes | memoryview) -> str:
    return str(term, "utf-8", "surrogatepass")


def pack_sections(sections: Mapping[str, bytes]) -> bytes:
    """Return the bytes of a segment with these sections."""
    offsets = {}
    start = 0
    for name, section in sections.items():
        offsets[name] = start, start + len(section)
        start += len(section)
    header = marshal.dumps(offsets)
    return b"".join([len(header).to_bytes(_HEADER_START), header, *sections.values()])


def pack_column(column: str, values: Sequence[bytes]) -> dict[str, bytes]:
    """Return the two sections of a column."""
    offsets = array("I", accumulate(map(len, values), initial=0))
    return {column: b"".join(values), column + ".ends": offsets.tobytes()}


class SegmentData:
    """Read access to the bytes of one segment."""

    def __init__(self, content: bytes | mmap.mmap) -> None:
        view = memoryview(content)
        header_end = _HEADER_START + int.from_bytes(view[:_HEADER_START])
        self._offsets: dict[str, tuple[int, int]] = marshal.loads(view[_HEADER_START:header_end])
        self._sections = view[header_end:]
        self._fields: dict[str, FieldIndex] = {}
        self._columns: dict[str, tuple[memoryview, memoryview]] = {}

    def get_section(self, name: str, typecode: Literal["B", "H", "I", "q"] = "B") -> memoryview:
        start, end = self._offsets[name]
        return self._sections[start:end].cast(typecode)

    @cached_property
    def paths(self) -> list[str]:
        return decode_term(self.get_section("paths")).split("\0")

    @property
    def signatures(self) -> memoryview:
        return self.get_section("stamps", "q")

    @property
    def sizes(self) -> memoryview:
        return self.get_section("sizes", "I")

    def get_field_lengths(self, field: str) -> memoryview:
        return self.get_section(field + ".lengths", "I")

    def get_field(self, field: str) -> FieldIndex:
        if field not in self._fields:
            self._fields[field] = FieldIndex(self, field)
        return self._fields[field]

    def get_value(self, column: str, doc: int) -> Any:
        if column not in self._columns:
            self._columns[column] = self.get_section(column), self.get_section(column + ".ends", "I")
        values, offsets = self._columns[column]
        return marshal.loads(values[offsets[doc] : offsets[doc + 1]])


class FieldIndex:
    """The term dictionary and postings of one field.

    A term's ordinal is its index in sorted order, so the terms with a common prefix are a range of ordinals.
    """

    def __init__(self, data: SegmentData, field: str) -> None:
        self._terms = data.get_section(field + ".terms")
        self._term_offsets = data.get_section(field + ".terms.ends", "I")
        self._posting_offsets = data.get_section(field + ".runs", "I")
        self.term_count = len(self._term_offsets) - 1
        terms, term_offsets = self._terms, self._term_offsets

        # A closure, because caching a bound method would keep the memory map alive in a reference cycle.
        @lru_cache(maxsize=_TERM_CACHE_SIZE)
        def get_term(ordinal: int) -> bytes:
            return terms[term_offsets[ordinal] : term_offsets[ordinal + 1] - 1].tobytes()

        self.get_term = get_term
        halves = data.get_section(field + ".postings", "H")
        if sys.byteorder == "little":
            self._frequencies, self._docs = halves[0::2], halves[1::2]
        else:
            self._docs, self._frequencies = halves[0::2], halves[1::2]

    def find_ordinal(self, encoded_term: bytes) -> int:
        """Return the ordinal of the first term that is not less than `encoded_term`."""
        return bisect_left(range(self.term_count), encoded_term, key=self.get_term)

    def find_term(self, term: str) -> range:
        """Return a range with the ordinal of `term`, or an empty range."""
        encoded_term = encode_term(term)
        ordinal = self.find_ordinal(encoded_term)
        if ordinal < self.term_count and self.get_term(ordinal) == encoded_term:
            return range(ordinal, ordinal + 1)
        return range(0)

    def find_prefix(self, prefix: str) -> range:
        """Return the ordinals of the terms that start with `prefix`."""
        encoded_prefix = encode_term(prefix)
        return range(self.find_ordinal(encoded_prefix), self.find_ordinal(encoded_prefix + b"\xff"))

    def get_terms(self, ordinals: range) -> list[str]:
        start, end = self._term_offsets[ordinals.start], self._term_offsets[ordinals.stop]
        return decode_term(self._terms[start:end]).split("\n")[:-1]

    def get_postings(self, ordinals: range) -> tuple[memoryview, memoryview]:
        """Return the document numbers and the frequencies of these terms, as parallel arrays."""
        start, end = self._posting_offsets[ordinals.start], self._posting_offsets[ordinals.stop]
        return self._docs[start:end], self._frequencies[start:end]
