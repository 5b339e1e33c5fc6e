"""Preprocess a PowerPoint 97-2003 file ([MS-PPT]): remove hidden slides, mark slides, and collect comments."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ingest.errors import SourceError
from ingest.formats.office.compound_file import build_compound_file, read_streams
from ingest.formats.office.model import (
    PASSWORD_ERROR,
    SECTION_MARKER,
    PreparedDocument,
    Section,
    format_comment_prefix,
)

_NOTICE = (
    "a .ppt file's images, charts, link URLs, table layout and superscript formatting are skipped. "
    "Save it as .pptx for a complete conversion"
)
_ENCRYPTED_TOKEN = 0xF3D1C4DF
_HEADER = struct.Struct("<HHI")
_CONTAINER_VERSION = 0xF
_HIDDEN_FLAG = 0x4
_OTHER_TEXT_TYPE = 4
# Record types.
_DOCUMENT, _NOTES_ATOM, _SLIDE_PERSIST, _SLIDE_SHOW_INFO = 0x03E8, 0x03F1, 0x03F3, 0x03F9
_TEXT_HEADER, _TEXT_CHARS, _STRING, _SLIDE_LIST = 0x0F9F, 0x0FA0, 0x0FBA, 0x0FF0
_PROGRAM_TAGS, _BINARY_TAG, _BINARY_TAG_DATA, _COMMENT = 0x1388, 0x138A, 0x138B, 0x2EE0
_SLIDES_INSTANCE, _NOTES_INSTANCE = 0, 2


class _Record(NamedTuple):
    type: int
    body: bytes
    instance: int = 0
    version: int = 0


def prepare_document(data: bytes) -> PreparedDocument:
    streams = read_streams(data, "PowerPoint Document", "Current User")
    stream, current_user = streams.values()
    if _read_integer(current_user, 12) == _ENCRYPTED_TOKEN:
        raise SourceError(PASSWORD_ERROR)
    edit_offset = _read_integer(current_user, 16)
    entry_offsets = _read_persist_directory(stream, edit_offset)
    document_entry_offset = entry_offsets[_read_integer(_read_record(stream, edit_offset).body, 16)]
    records = list(_iter_records(_read_record(stream, _read_integer(stream, document_entry_offset)).body))

    def read_pages(instance: int) -> Iterator[tuple[list[_Record], list[_Record]]]:
        """Yield the records of each page in the slide list, and those of the page's own container."""
        for page in _split_pages(records, instance):
            offset = _read_integer(stream, entry_offsets[_read_integer(page[0].body, 0)])
            yield page, list(_iter_records(_read_record(stream, offset).body))

    prepared = PreparedDocument(notices=[_NOTICE])
    marker = [
        _Record(_TEXT_HEADER, struct.pack("<I", _OTHER_TEXT_TYPE)),
        _Record(_TEXT_CHARS, SECTION_MARKER.encode("utf-16-le")),
    ]
    slides, notes, visible_ids = [], [], set()
    for number, (page, children) in enumerate(read_pages(_SLIDES_INSTANCE), 1):
        if any(info[10] & _HIDDEN_FLAG for info in _find_bodies(children, _SLIDE_SHOW_INFO)):
            prepared.hidden_slide_numbers.append(number)
            continue
        visible_ids.add(_read_integer(page[0].body, 12))
        slides += [page[0], *marker, *page[1:]]
        prepared.sections.append(Section(f"Slide {number}", is_slide=True, comments=_read_comments(children)))
    for page, children in read_pages(_NOTES_INSTANCE):
        if any(_read_integer(atom, 0) in visible_ids for atom in _find_bodies(children, _NOTES_ATOM)):
            notes += page
    # anydoc reads the first slide list of each instance, so these take precedence over the originals.
    lists = [_build_container(_SLIDE_LIST, slides), _build_container(_SLIDE_LIST, notes, _NOTES_INSTANCE)]
    struct.pack_into("<I", stream, document_entry_offset, len(stream))
    stream += _pack_record(_build_container(_DOCUMENT, [*lists, *records]))
    prepared.data = build_compound_file(streams) if slides else b""
    return prepared


def _read_persist_directory(stream: bytearray, edit_offset: int) -> dict[int, int]:
    """Return the offset of the newest directory entry for each persist id. The entry holds a record's offset."""
    entry_offsets: dict[int, int] = {}
    visited_offsets = {0}
    while edit_offset not in visited_offsets:
        visited_offsets.add(edit_offset)
        edit_offset, directory_offset = struct.unpack_from("<II", _read_record(stream, edit_offset).body, 8)
        offset = directory_offset + _HEADER.size
        end = offset + len(_read_record(stream, directory_offset).body)
        while offset < end:
            count, first_id = divmod(_read_integer(stream, offset), 1 << 20)
            for index in range(count):
                entry_offsets.setdefault(first_id + index, offset + 4 * (index + 1))
            offset += 4 * (count + 1)
    return entry_offsets


def _split_pages(document_records: Iterable[_Record], instance: int) -> list[list[_Record]]:
    pages: list[list[_Record]] = []
    for slide_list in document_records:
        if (slide_list.type, slide_list.instance) == (_SLIDE_LIST, instance):
            for record in _iter_records(slide_list.body):
                if record.type == _SLIDE_PERSIST:
                    pages.append([])
                pages[-1].append(record)
    return pages


def _read_comments(slide_records: list[_Record]) -> list[str]:
    records = slide_records
    for record_type in (_PROGRAM_TAGS, _BINARY_TAG, _BINARY_TAG_DATA):
        records = [child for body in _find_bodies(records, record_type) for child in _iter_records(body)]
    comments = []
    for body in _find_bodies(records, _COMMENT):
        strings = {
            record.instance: record.body.decode("utf-16-le", "replace")
            for record in _iter_records(body)
            if record.type == _STRING
        }
        comments.append(format_comment_prefix(strings.get(0)) + strings.get(1, ""))
    return comments


def _find_bodies(records: Iterable[_Record], record_type: int) -> list[bytes]:
    return [record.body for record in records if record.type == record_type]


def _iter_records(data: bytes) -> Iterator[_Record]:
    offset = 0
    while offset + _HEADER.size <= len(data):
        record = _read_record(data, offset)
        offset += _HEADER.size + len(record.body)
        yield record


def _read_record(data: bytes | bytearray, offset: int) -> _Record:
    flags, record_type, length = _HEADER.unpack_from(data, offset)
    start = offset + _HEADER.size
    return _Record(record_type, bytes(data[start : start + length]), flags >> 4, flags & 0xF)


def _read_integer(data: bytes | bytearray, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4], "little")


def _build_container(record_type: int, children: Iterable[_Record], instance: int = 0) -> _Record:
    return _Record(record_type, b"".join(map(_pack_record, children)), instance, _CONTAINER_VERSION)


def _pack_record(record: _Record) -> bytes:
    return _HEADER.pack(record.instance << 4 | record.version, record.type, len(record.body)) + record.body
