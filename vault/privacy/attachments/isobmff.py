"""The filter for ISO base media files: AVIF, HEIC, MP4, MOV and 3GP.

These files address their samples by absolute offset, so metadata is overwritten with zeros instead of cut out.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from vault.privacy.attachments.errors import MetadataError

FIRST_BOX_TYPES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")

_TOP_LEVEL_TYPES = frozenset(b"ftyp styp moov mdat moof mfra sidx ssix".split())
_CONTAINER_TYPES = frozenset(b"moov trak mdia minf stbl moof traf iprp ipco".split())
_METADATA_TYPES = frozenset(b"udta meta uuid XMP_ udes free skip".split())
_METADATA_ITEM_TYPES = (b"Exif", b"mime", b"uri ")  # XMP is a `mime` item
# Sample descriptions of tracks that record positions: GoPro, Google, DJI, Sony and Apple.
_LOCATION_TRACK = re.compile(rb"\A.{12}(?:gpmd|camm|djmd|rtmd)|quicktime\.location", re.S)


class _Box(NamedTuple):
    type: bytes
    start: int
    payload_start: int
    end: int


class _FieldReader:
    """Reads consecutive big-endian integers from the payload of a box."""

    def __init__(self, data: bytearray, box: _Box) -> None:
        self._data, self._end = data, box.end
        self.offset = box.payload_start

    def read_integer(self, size: int) -> int:
        self.offset += size
        if self.offset > self._end:
            raise MetadataError(f"the box that ends at byte {self._end} is truncated")
        return int.from_bytes(self._data[self.offset - size : self.offset])


def strip_isobmff(source: bytes) -> bytes:
    data = bytearray(source)
    boxes = list(_iter_boxes(data, 0, len(data), allow_trailing_data=True))
    box_types = {box.type for box in boxes}
    if not box_types & {b"moov", b"meta"} or (b"mdat" not in box_types and boxes[-1].end < len(data)):
        raise MetadataError("it is truncated")
    del data[boxes[-1].end :]
    for box in boxes:
        if box.type == b"meta" and _is_image_directory(data, box):
            _erase_metadata_items(data, box)
        elif box.type not in _TOP_LEVEL_TYPES:
            _erase_box(data, box)
        else:
            _erase_nested_metadata(data, box)
    return bytes(data)


def _iter_boxes(
    data: bytearray, start: int, end: int, *, allow_trailing_data: bool = False
) -> Iterator[_Box]:
    while start + 8 <= end:
        size, box_type = struct.unpack_from(">I4s", data, start)
        payload_start = start + 8
        if size == 1:
            (size,) = struct.unpack_from(">Q", data, payload_start)
            payload_start += 8
        elif size == 0:
            size = end - start
        if not payload_start <= start + size <= end:
            if allow_trailing_data and box_type not in _TOP_LEVEL_TYPES:
                return
            raise MetadataError(f"the box at byte {start} has an invalid length")
        yield _Box(box_type, start, payload_start, start + size)
        start += size


def _erase_box(data: bytearray, box: _Box) -> None:
    data[box.start + 4 : box.start + 8] = b"free"
    _erase_range(data, box.payload_start, box.end)


def _erase_range(data: bytearray, start: int, end: int) -> None:
    if not start <= end <= len(data):
        raise MetadataError(f"the metadata at byte {start} is outside the file")
    data[start:end] = bytes(end - start)


def _erase_nested_metadata(data: bytearray, box: _Box) -> None:
    if box.type in _METADATA_TYPES:
        _erase_box(data, box)
    elif box.type in _CONTAINER_TYPES:
        for child in _iter_boxes(data, box.payload_start, box.end):
            _erase_nested_metadata(data, child)
    elif box.type == b"stsd" and _LOCATION_TRACK.search(data[box.payload_start : box.end]):
        raise MetadataError("it has a telemetry track, which can contain GPS positions")


def _is_image_directory(data: bytearray, meta: _Box) -> bool:
    """Return whether the handler of `meta`, which is its first child, is `pict`."""
    return data[meta.payload_start + 20 : meta.payload_start + 24] == b"pict"


def _erase_metadata_items(data: bytearray, meta: _Box) -> None:
    """Erase the EXIF and XMP items of an image. Its orientation and colour profile are properties, and stay."""
    children = list(_iter_boxes(data, meta.payload_start + 4, meta.end))
    boxes = {box.type: box for box in children}
    if b"iinf" not in boxes or b"iloc" not in boxes:
        raise MetadataError("it has no item table")
    item_ids = _disable_metadata_items(data, boxes[b"iinf"])
    for start, end in list(_iter_item_extents(data, boxes[b"iloc"], boxes.get(b"idat"), item_ids)):
        _erase_range(data, start, end)
    for box in children:
        if box.type in (b"xml ", b"bxml"):
            _erase_box(data, box)
        else:
            _erase_nested_metadata(data, box)


def _disable_metadata_items(data: bytearray, item_info: _Box) -> set[int]:
    """Give each metadata item a type that decoders ignore, and return the IDs of those items."""
    item_ids = set()
    header_size = 6 if data[item_info.payload_start] == 0 else 8
    for entry in _iter_boxes(data, item_info.payload_start + header_size, item_info.end):
        reader = _FieldReader(data, entry)
        version = reader.read_integer(4) >> 24
        if version < 2:
            raise MetadataError(f"its item table has the unsupported version {version}")
        item_id = reader.read_integer(2 if version == 2 else 4)
        reader.read_integer(2)  # the protection index
        if reader.read_integer(4).to_bytes(4) in _METADATA_ITEM_TYPES:
            item_ids.add(item_id)
            data[reader.offset - 4 : reader.offset] = b"free"
            _erase_range(data, reader.offset, entry.end)
    return item_ids


def _iter_item_extents(
    data: bytearray, locations: _Box, inline_data: _Box | None, item_ids: set[int]
) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of the data of `item_ids`, from the `iloc` box `locations`."""
    reader = _FieldReader(data, locations)
    version = reader.read_integer(4) >> 24
    offset_size, length_size = divmod(reader.read_integer(1), 16)
    base_offset_size, index_size = divmod(reader.read_integer(1), 16)
    id_size = 2 if version < 2 else 4
    for _ in range(reader.read_integer(id_size)):
        item_id = reader.read_integer(id_size)
        construction_method = reader.read_integer(2) & 0x0F if version else 0
        reader.read_integer(2)  # the data reference index
        base_offset = reader.read_integer(base_offset_size)
        if construction_method == 1 and inline_data:
            base_offset += inline_data.payload_start
        for _ in range(reader.read_integer(2)):
            reader.read_integer(index_size if version else 0)
            start = base_offset + reader.read_integer(offset_size)
            length = reader.read_integer(length_size)
            if not length or (item_id in item_ids and construction_method > 1):
                raise MetadataError(f"item {item_id} has an unsupported location")
            if item_id in item_ids:
                yield start, start + length
