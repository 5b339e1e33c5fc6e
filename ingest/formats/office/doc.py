"""Preprocess a Word 97-2003 file ([MS-DOC]): remove hidden and deleted text, and collect comments and headers."""

import re
import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from ingest.errors import SourceError
from ingest.formats.office.compound_file import build_compound_file, read_streams
from ingest.formats.office.model import PASSWORD_ERROR, Loss, PreparedDocument, is_page_label

_NOTICE = (
    "a .doc file's charts and equations are skipped, and text that only a style hides is included. "
    "Save it as .docx for a complete conversion"
)
# Offsets in the file information block.
_VERSION_OFFSET, _FLAGS_OFFSET, _STORY_LENGTHS_OFFSET = 0x02, 0x0A, 0x4C
_FORMATTING_TABLE_OFFSET, _PIECE_TABLE_OFFSET = 0xFA, 0x1A2
_WORD_97_VERSION = 0xC0
_ENCRYPTED_FLAG, _TABLE_1_FLAG, _COMPRESSED_FLAG = 0x100, 0x200, 1 << 30
_PAGE_SIZE = 512
_STORY_LABELS = {2: "Page headers and footers", 4: "Comments", 6: "Text boxes"}  # those that anydoc skips
_REMOVED_TEXT_PROPERTIES = {0x083C: Loss.HIDDEN_TEXT, 0x0800: Loss.DELETION}
_SCRIPT_PROPERTY = 0x2A48
_SCRIPT_TRANSLATIONS = {
    1: str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"),
    2: str.maketrans("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋"),
}
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top three bits of a property code; 0 is variable
_OPTIONAL_HYPHEN = "\x1f"  # overwrites removed text, because offsets must not change and anydoc drops it
_PAGE_FIELD = re.compile(r"\x13\s*(?:PAGE|NUMPAGES)\b[^\x13\x15]*\x15")
_FIELD_INSTRUCTION = re.compile(r"\x13[^\x13-\x15]*")


class _Piece(NamedTuple):
    """A contiguous range of text bytes in the WordDocument stream."""

    start: int
    end: int
    encoding: str


def prepare_document(data: bytes) -> PreparedDocument:
    streams = read_streams(data, "WordDocument", "0Table", "1Table", "Data")
    stream = streams["WordDocument"]
    (version,), (flags,) = (struct.unpack_from("<H", stream, at) for at in (_VERSION_OFFSET, _FLAGS_OFFSET))
    if flags & _ENCRYPTED_FLAG:
        raise SourceError(PASSWORD_ERROR)
    if version < _WORD_97_VERSION:
        raise SourceError("the file is in a Word format from before 1997. Save a copy as .docx")
    table = streams["1Table" if flags & _TABLE_1_FLAG else "0Table"]
    pieces = _read_pieces(_read_table_entry(stream, table, _PIECE_TABLE_OFFSET))
    prepared = PreparedDocument(notices=[_NOTICE])
    _apply_run_properties(stream, table, sorted(pieces), prepared.loss_counts)
    text = "".join(stream[start:end].decode(encoding, "replace") for start, end, encoding in pieces)
    code_units = text.encode("utf-16-le")
    boundaries = [
        0,
        *accumulate(2 * length for length in struct.unpack_from("<7I", stream, _STORY_LENGTHS_OFFSET)),
    ]
    for index, label in _STORY_LABELS.items():
        story = code_units[boundaries[index] : boundaries[index + 1]].decode("utf-16-le", "replace")
        story = _FIELD_INSTRUCTION.sub("", _PAGE_FIELD.sub("", story)).replace("\x1e", "-")
        lines = (re.sub(r"[\x00-\x08\x0e-\x1f]", "", line) for line in re.split(r"[\r\x07]", story))
        prepared.appendices[label] = [line for line in dict.fromkeys(lines) if not is_page_label(line)]
    prepared.data = build_compound_file(streams)
    return prepared


def _read_table_entry(stream: bytearray, table: bytearray, pointer_offset: int) -> bytearray:
    start, length = struct.unpack_from("<II", stream, pointer_offset)
    return table[start : start + length]


def _read_pieces(data: bytearray) -> list[_Piece]:
    """Return the pieces of the Clx structure `data`, in document order."""
    offset = 0
    while data[offset] == 1:  # property lists precede the piece table
        offset += 3 + struct.unpack_from("<H", data, offset + 1)[0]
    count = (struct.unpack_from("<I", data, offset + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", data, offset + 5)
    pieces = []
    for index, (first, last) in enumerate(pairwise(positions)):
        (start,) = struct.unpack_from("<I", data, offset + 5 + 4 * (count + 1) + 8 * index + 2)
        if start & _COMPRESSED_FLAG:
            start = (start ^ _COMPRESSED_FLAG) // 2
            pieces.append(_Piece(start, start + last - first, "cp1252"))
        else:
            pieces.append(_Piece(start, start + 2 * (last - first), "utf-16-le"))
    return pieces


def _apply_run_properties(
    stream: bytearray, table: bytearray, sorted_pieces: list[_Piece], loss_counts: Counter[Loss]
) -> None:
    """Overwrite hidden and deleted text in `stream`, and replace superscript and subscript digits."""
    for run_start, run_end, properties in _iter_runs(stream, table):
        # The lowest bit is set both for "on" and for "opposite of the style".
        reasons = [loss for code, loss in _REMOVED_TEXT_PROPERTIES.items() if properties.get(code, 0) & 1]
        translation = _SCRIPT_TRANSLATIONS.get(properties.get(_SCRIPT_PROPERTY, 0), {})
        index = bisect_right(sorted_pieces, run_start, key=lambda piece: piece.end)
        while (
            (reasons or translation) and index < len(sorted_pieces) and sorted_pieces[index].start < run_end
        ):
            piece = sorted_pieces[index]
            index += 1
            span = slice(max(piece.start, run_start), min(piece.end, run_end))
            text = stream[span].decode(piece.encoding, "replace")
            if reasons:
                text = re.sub(r"[\U00010000-\U0010ffff]", "xx", text)  # two code units
                text, character_count = re.subn(r"[^\x00-\x1f]", _OPTIONAL_HYPHEN, text)
                loss_counts.update(reasons if character_count else ())
            try:
                stream[span] = text.translate(translation).encode(piece.encoding)
            except UnicodeEncodeError:
                loss_counts[Loss.SCRIPT] += 1


def _iter_runs(stream: bytearray, table: bytearray) -> Iterator[tuple[int, int, dict[int, int]]]:
    """Yield the byte range of each directly formatted run, and the first operand byte of each property."""
    page_table = _read_table_entry(stream, table, _FORMATTING_TABLE_OFFSET)
    page_count = max(0, (len(page_table) - 4) // 8)
    for (page_number,) in struct.iter_unpack("<I", page_table[4 * (page_count + 1) :]):
        page_start = (page_number & 0x3FFFFF) * _PAGE_SIZE
        page = stream[page_start : page_start + _PAGE_SIZE]
        run_count = page[-1]
        for index, (start, end) in enumerate(pairwise(struct.unpack_from(f"<{run_count + 1}I", page))):
            if offset := 2 * page[4 * (run_count + 1) + index]:
                yield start, end, _parse_properties(page[offset + 1 : offset + 1 + page[offset]])


def _parse_properties(data: bytearray) -> dict[int, int]:
    properties = {}
    offset = 0
    while offset + 3 <= len(data):
        code, operand = struct.unpack_from("<HB", data, offset)
        properties[code] = operand
        offset += 2 + (_OPERAND_SIZES[code >> 13] or operand + 1)
    return properties
