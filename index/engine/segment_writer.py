"""Inversion of documents into the bytes of a segment. `segment_format` describes the output."""

import marshal
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate, batched, chain, filterfalse

from index.engine import schema
from index.engine.analysis import (
    extract_index_terms,
    find_accented_words,
    fold_text,
    get_stems,
    is_plain_term,
    split_chunks,
)
from index.engine.schema import Document
from index.engine.segment_format import MAX_FREQUENCY, encode_term, pack_column, pack_sections

Postings = dict[bytes, "array[int]"]  # the posting list of each chunk or term

_TWO_BYTE_LETTER = re.compile(rb"[\xc3-\xd4]")  # UTF-8 lead bytes of accented Latin, Greek and Cyrillic
_FIRST_UNSPACED = "\u0e01".encode()  # no stemmer supports a script from this code point on
_JOIN_BATCH_SIZE = 1000  # terms
_SLICE_LENGTH = 20_000  # characters split at a time, so that their chunks fit in the CPU cache


def build_segment(documents: Iterable[Document], language: str) -> bytes:
    """Return the bytes of a segment. Intermediate data is released as it is packed, to limit peak memory."""
    postings = {field: _create_postings() for field in schema.TEXT_FIELDS + schema.KEYWORD_FIELDS}
    lengths = {field: array("I") for field in schema.TEXT_FIELDS}
    columns: dict[str, list[bytes]] = {column: [] for column in schema.COLUMNS}
    paths, signatures, sizes = [], array("q"), array("I")
    for doc, document in enumerate(documents):
        paths.append(document.path)
        signatures.append(document.signature)
        sizes.append(document.size)
        for field in schema.TEXT_FIELDS:
            text = document.texts.get(field, "")
            lengths[field].append(len(text))
            if text:
                _add_postings(postings[field], doc, _count_chunks(text))
        for field, keywords in document.keywords.items():
            for keyword in set(keywords):
                postings[field][encode_term(keyword)].append(doc << 16 | 1)
        for column, value in document.columns.items():
            columns[column].append(marshal.dumps(value))

    sections = {
        "paths": encode_term("\0".join(paths)),
        "stamps": signatures.tobytes(),
        "sizes": sizes.tobytes(),
    }
    for column in schema.COLUMNS:
        sections |= pack_column(column, columns.pop(column))
    # Accents are only present while the text fields are keyed by chunk.
    postings[schema.ACCENTED] = _build_accented_stems(
        postings[schema.CONTENT], postings[schema.NAME], language
    )
    for field in schema.TEXT_FIELDS:
        _convert_chunks_to_terms(postings[field])
        sections[field + ".lengths"] = lengths[field].tobytes()
    postings[schema.IRREGULAR] = _build_irregular_stems(
        postings[schema.CONTENT], postings[schema.NAME], language
    )
    while postings:
        field, field_postings = postings.popitem()
        sections |= _pack_field(field, field_postings)
    return pack_sections(sections)


def _create_postings() -> Postings:
    return defaultdict(array("I").__copy__)


def _count_chunks(text: str) -> Counter[bytes]:
    """Return the frequency of each chunk of `text`, at most `MAX_FREQUENCY`."""
    if len(text) <= _SLICE_LENGTH:
        return Counter(split_chunks(text))
    counts: Counter[bytes] = Counter()
    start = 0
    while start < len(text):
        newline = text.find("\n", start + _SLICE_LENGTH)
        end = len(text) if newline < 0 else newline + 1
        counts.update(split_chunks(text[start:end]))
        start = end
    if len(text) > MAX_FREQUENCY:
        for chunk in [chunk for chunk, count in counts.items() if count > MAX_FREQUENCY]:
            counts[chunk] = MAX_FREQUENCY
    return counts


def _add_postings(postings: Postings, doc: int, frequencies: Mapping[bytes, int]) -> None:
    high_half = doc << 16
    for key, frequency in frequencies.items():
        postings[key].append(high_half + frequency)


def _build_accented_stems(content: Postings, names: Postings, language: str) -> Postings:
    """Return the `ACCENTED` field, from postings that are keyed by chunk."""
    accented = _create_postings()
    for postings in (content, names):
        for chunk in filter(_TWO_BYTE_LETTER.search, filterfalse(bytes.isascii, postings)):
            for word in find_accented_words(chunk.decode()):
                folded = fold_text(word)
                stem, folded_stem = get_stems([word, folded], language)
                if stem != folded_stem:
                    accented[f"{stem} {folded}".encode()] += postings[chunk]
    return accented


def _build_irregular_stems(content: Postings, names: Postings, language: str) -> Postings:
    """Return the `IRREGULAR` field, whose posting lists are empty, from postings that are keyed by term."""
    words = [term.decode() for term in chain(content, names) if term < _FIRST_UNSPACED]
    return {
        f"{stem} {word}".encode(): array("I")
        for stem, word in zip(get_stems(words, language), words, strict=True)
        if not word.startswith(stem)
    }


def _convert_chunks_to_terms(postings: Postings) -> None:
    """Re-key `postings` by term. A document gets one posting for each distinct chunk that yields the term."""
    # Most chunks are terms already. Remove all others first, because one of them may equal another's term.
    pending = [(chunk, postings.pop(chunk)) for chunk in list(filterfalse(is_plain_term, postings))]
    while pending:
        chunk, posting_list = pending.pop()
        for term in extract_index_terms(chunk.decode()):
            postings[term.encode()].extend(posting_list)


def _pack_field(field: str, postings: Postings) -> dict[str, bytes]:
    """Return the sections of a field, and clear `postings`.

    This joins in batches because `bytes.join` allocates 80 bytes for each part.
    """
    terms, term_offsets = bytearray(), array("I", [0])
    posting_lists, posting_offsets = bytearray(), array("I", [0])
    for batch in batched(sorted(postings), _JOIN_BATCH_SIZE, strict=False):
        batch_lists = list(map(postings.__getitem__, batch))
        terms += b"\n".join(batch) + b"\n"
        posting_lists += b"".join(batch_lists)
        term_offsets.extend(accumulate([len(term) + 1 for term in batch], initial=term_offsets.pop()))
        posting_offsets.extend(accumulate(map(len, batch_lists), initial=posting_offsets.pop()))
    postings.clear()
    return {
        field + ".terms": bytes(terms),
        field + ".terms.ends": term_offsets.tobytes(),
        field + ".runs": posting_offsets.tobytes(),
        field + ".postings": bytes(posting_lists),
    }
