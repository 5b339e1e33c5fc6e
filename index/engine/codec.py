"""A read-only Whoosh codec for our segments, so that `whoosh.index.open_dir` can read and search the index.

Pumice's own search does not load this module. There is no writer: Whoosh's default one alone takes longer
than the time budget of a first index (see docs/performance.md), so `segment_writer` builds segments in bulk.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from whoosh.codec.base import Codec, FieldCursor, PerDocumentReader, Segment, TermsReader
from whoosh.matching.mcore import ListMatcher
from whoosh.reading import TermInfo, TermNotFound

from index.engine import schema
from index.engine.segment_format import FieldIndex, SegmentData, decode_term, encode_term

FieldTerm = tuple[str, bytes]  # a field name and an encoded term


class PackedCodec(Codec):
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._data: SegmentData | None = None

    def terms_reader(self, storage: Any, segment: Segment) -> _TermsReader:
        return _TermsReader(self._load_data(storage))

    def per_document_reader(self, storage: Any, segment: Segment) -> _DocumentReader:
        return _DocumentReader(self._load_data(storage), segment)

    def _load_data(self, storage: Any) -> SegmentData:
        if self._data is None:
            with storage.open_file(self._file_name) as stream:
                self._data = SegmentData(stream.read())
        return self._data


class _TermsReader(TermsReader):
    def __init__(self, data: SegmentData) -> None:
        self._data = data

    def __contains__(self, term: FieldTerm) -> bool:
        fieldname, text = term
        return bool(self._read_postings(fieldname, text))

    def indexed_field_names(self) -> list[str]:
        return sorted(schema.TEXT_FIELDS + schema.KEYWORD_FIELDS)

    def cursor(self, fieldname: str, fieldobj: Any) -> _TermCursor:
        return _TermCursor(self, fieldname, self._data.get_field(fieldname))

    def terms(self) -> Iterator[FieldTerm]:
        return self.terms_from("", b"")

    def terms_from(self, fieldname: str, prefix: bytes) -> Iterator[FieldTerm]:
        """Yield every term from (`fieldname`, `prefix`) on, in sorted order, through all later fields."""
        for name in self.indexed_field_names():
            if name >= fieldname:
                field = self._data.get_field(name)
                start = field.find_ordinal(prefix) if name == fieldname else 0
                for ordinal in range(start, field.term_count):
                    yield name, field.get_term(ordinal)

    def items(self) -> Iterator[tuple[FieldTerm, TermInfo]]:
        return self.items_from("", b"")

    def items_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[FieldTerm, TermInfo]]:
        return ((term, self.term_info(*term)) for term in self.terms_from(fieldname, prefix))

    def term_info(self, fieldname: str, text: bytes) -> TermInfo:
        postings = self._read_postings(fieldname, text)
        if not postings:
            raise TermNotFound(f"{fieldname}:{text!r}")
        lengths = _get_field_lengths(self._data, fieldname)
        info = TermInfo()
        for doc, frequency in postings.items():
            info.add_posting(doc, frequency, lengths[doc] if lengths else 1)
        return info

    def frequency(self, fieldname: str, text: bytes) -> int:
        return sum(self._read_postings(fieldname, text).values())

    def doc_frequency(self, fieldname: str, text: bytes) -> int:
        return len(self._read_postings(fieldname, text))

    def matcher(self, fieldname: str, text: bytes, format_: Any, scorer: Any = None) -> ListMatcher:
        info = self.term_info(fieldname, text)
        postings = self._read_postings(fieldname, text)
        docs, frequencies = list(postings), list(postings.values())
        term = fieldname, text
        return ListMatcher(docs, frequencies, format=format_, scorer=scorer, term=term, terminfo=info)

    def _read_postings(self, fieldname: str, text: bytes) -> dict[int, int]:
        """Return the term's frequency by document, in the ascending document order that Whoosh requires."""
        if fieldname not in self.indexed_field_names():
            return {}
        field = self._data.get_field(fieldname)
        frequencies: Counter[int] = Counter()
        for doc, frequency in zip(*field.get_postings(field.find_term(decode_term(text))), strict=True):
            frequencies[doc] += frequency
        return dict(sorted(frequencies.items()))


class _TermCursor(FieldCursor):
    """A position in the sorted terms of one field. Whoosh's fuzzy matching and spelling correction use it."""

    def __init__(self, reader: _TermsReader, fieldname: str, field: FieldIndex) -> None:
        self._reader = reader
        self._fieldname = fieldname
        self._field = field
        self._ordinal = 0

    def first(self) -> str | None:
        return self.find("")

    def find(self, string: str | bytes) -> str | None:
        self._ordinal = self._field.find_ordinal(encode_term(string) if isinstance(string, str) else string)
        return self.text()

    def next(self) -> str | None:
        self._ordinal += 1
        return self.text()

    def is_valid(self) -> bool:
        return self._ordinal < self._field.term_count

    def text(self) -> str | None:
        return decode_term(self._field.get_term(self._ordinal)) if self.is_valid() else None

    def term_info(self) -> TermInfo | None:
        if not self.is_valid():
            return None
        return self._reader.term_info(self._fieldname, self._field.get_term(self._ordinal))


class _DocumentReader(PerDocumentReader):
    def __init__(self, data: SegmentData, segment: Segment) -> None:
        self._data = data
        self._segment = segment

    def doc_count(self) -> Any:
        return self._segment.doc_count()

    def doc_count_all(self) -> Any:
        return self._segment.doc_count_all()

    def has_deletions(self) -> Any:
        return self._segment.has_deletions()

    def is_deleted(self, docnum: int) -> Any:
        return self._segment.is_deleted(docnum)

    def deleted_docs(self) -> Any:
        return self._segment.deleted_docs()

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        lengths = _get_field_lengths(self._data, fieldname)
        return lengths[docnum] if lengths else default

    def field_length(self, fieldname: str) -> int:
        return sum(_get_field_lengths(self._data, fieldname))

    def min_field_length(self, fieldname: str) -> int:
        return min(_get_field_lengths(self._data, fieldname), default=0)

    def max_field_length(self, fieldname: str) -> int:
        return max(_get_field_lengths(self._data, fieldname), default=0)

    def stored_fields(self, docnum: int) -> dict[str, Any]:
        present_columns = filter(self._data.get_section, schema.COLUMNS)
        columns = {column: self._data.get_value(column, docnum) for column in present_columns}
        return {"path": self._data.paths[docnum], **columns}


def _get_field_lengths(data: SegmentData, fieldname: str) -> Sequence[int]:
    """Return each document's length in characters. Only text fields store lengths."""
    return data.get_field_lengths(fieldname) if fieldname in schema.TEXT_FIELDS else ()
