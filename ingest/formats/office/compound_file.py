"""Read and write the streams of a compound file ([MS-CFB]), the container of .doc and .ppt files."""

import io
import struct
from collections.abc import Mapping

from xlrd import compdoc

_SECTOR_SIZE = 4096  # version 4. A stream of at least this size does not use the mini stream
_IDS_PER_SECTOR = _SECTOR_SIZE // 4
_HEADER_FAT_SECTOR_COUNT = 109
_FREE, _END_OF_CHAIN, _FAT_SECTOR = -1, -2, -3
_STREAM_TYPE, _ROOT_TYPE = 2, 5


def read_streams(data: bytes, *names: str) -> dict[str, bytearray]:
    """Return the top-level streams `names`. A missing stream is empty."""
    container = compdoc.CompDoc(data, logfile=io.StringIO())
    return {name: bytearray(container.get_named_stream(name) or b"") for name in names}


def build_compound_file(streams: Mapping[str, bytes | bytearray]) -> bytes:
    """Return a compound file with at most 31 `streams`, each padded with zeros to whole sectors."""
    fat = [_END_OF_CHAIN]  # sector 0 is the directory
    entries = [_pack_entry("Root Entry", _ROOT_TYPE, _FREE, 1, _END_OF_CHAIN, 0)]
    contents = []
    for index, name in enumerate(sorted(streams, key=lambda name: (len(name), name.upper())), 1):
        sector_count = len(streams[name]) // _SECTOR_SIZE + 1
        sibling = index + 1 if index < len(streams) else _FREE
        entries.append(_pack_entry(name, _STREAM_TYPE, sibling, _FREE, len(fat), sector_count * _SECTOR_SIZE))
        contents.append(streams[name].ljust(sector_count * _SECTOR_SIZE, b"\0"))
        fat += [*range(len(fat) + 1, len(fat) + sector_count), _END_OF_CHAIN]
    entries += [_pack_entry("", 0, _FREE, _FREE, 0, 0)] * (_SECTOR_SIZE // len(entries[0]) - len(entries))
    fat_sectors = range(len(fat), len(fat) + len(fat) // (_IDS_PER_SECTOR - 1) + 1)
    fat += [_FAT_SECTOR] * len(fat_sectors)
    header = (
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
        + struct.pack("<16x5H6x", 0x3E, 4, 0xFFFE, 12, 6)  # versions, byte order and sector shifts
        + struct.pack("<9i", 1, len(fat_sectors), 0, 0, _SECTOR_SIZE, _END_OF_CHAIN, 0, _END_OF_CHAIN, 0)
        + _pack_ids(list(fat_sectors), _HEADER_FAT_SECTOR_COUNT)
    )
    packed_fat = _pack_ids(fat, len(fat_sectors) * _IDS_PER_SECTOR)
    return b"".join([header.ljust(_SECTOR_SIZE, b"\0"), *entries, *contents, packed_fat])


def _pack_entry(name: str, entry_type: int, sibling: int, child: int, first_sector: int, size: int) -> bytes:
    encoded_name = f"{name}\0".encode("utf-16-le") if name else b""
    fields = (encoded_name, len(encoded_name), entry_type, 1, _FREE, sibling, child, first_sector, size)
    return struct.pack("<64sHBB3i36xiQ", *fields)


def _pack_ids(sector_ids: list[int], count: int) -> bytes:
    return struct.pack(f"<{count}i", *sector_ids, *[_FREE] * (count - len(sector_ids)))
