"""Filters for MP3, FLAC, WAV and Ogg. Samples are never decoded.

Truncated input raises `MetadataError`, `IndexError` or `struct.error`.
"""

import re
import struct
import zlib
from collections import defaultdict

from vault.privacy.attachments.errors import MetadataError

FLAC_SIGNATURE, OGG_SIGNATURE = b"fLaC", b"OggS"
MPEG_SIGNATURE = re.compile(rb"ID3[\x02-\x04]|\xff[\xe0-\xff]")

_ID3V2_HEADER_SIZE, _ID3V2_FOOTER_FLAG = 10, 0x10
_ID3V2_TAG = re.compile(rb"ID3[\x02-\x04]\0.[\0-\x7f]{4}[A-Z]{2}|APETAGEX", re.S)
_ID3V1_SIZE, _ID3V1_EXTENSION_SIZE = 128, 227
_APE_FOOTER_SIZE, _APE_HEADER_FLAG = 32, 1 << 31

_FLAC_BLOCK_TYPES = (0, 3)  # the stream information and the seek table
_FLAC_LAST_BLOCK_FLAG = 0x80
_WAV_CHUNKS = (b"fmt ", b"fact", b"data")

_OGG_HEADER_SIZE, _OGG_FIRST_PAGE_FLAG, _OGG_FULL_SEGMENT = 27, 0x02, 255
# For the prefix of a stream's first packet: its second packet, with no vendor and no comments.
_EMPTY_COMMENT_PACKETS = {
    b"\x01vorbis": b"\x03vorbis" + bytes(8) + b"\x01",
    b"OpusHead": b"OpusTags" + bytes(8),
    b"\x80theora": b"\x81theora" + bytes(8),
    b"Speex   ": bytes(8),
}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def strip_tagged_stream(data: bytes) -> bytes:
    """Filter an MP3, AAC or FLAC file. Each may have ID3, APE and Lyrics3 tags around its stream."""
    while data.startswith(b"ID3"):
        size = _ID3V2_HEADER_SIZE * (2 if data[5] & _ID3V2_FOOTER_FLAG else 1) + _decode_synchsafe(data[6:10])
        data = data[size:].lstrip(b"\0")
    while size := _measure_trailing_tag(data):
        data = data[:-size]
    if data.startswith(FLAC_SIGNATURE):
        data = _strip_flac(data)
    elif not MPEG_SIGNATURE.match(data):
        raise MetadataError("it has no audio stream after its tags")
    if _ID3V2_TAG.search(data):
        raise MetadataError("it has a tag inside its audio stream")
    return data


def _decode_synchsafe(field: bytes) -> int:
    return sum(byte << 7 * index for index, byte in enumerate(reversed(field)))


def _measure_trailing_tag(data: bytes) -> int:
    """Return the size in bytes of the tag at the end of `data`, or 0."""
    if data[-_APE_FOOTER_SIZE:].startswith(b"APETAGEX"):
        size, _, flags = struct.unpack("<3I", data[-20:-8])
        return int(size) + (_APE_FOOTER_SIZE if flags & _APE_HEADER_FLAG else 0)
    if data.endswith(b"LYRICS200") and data[-15:-9].isdigit():
        return int(data[-15:-9]) + 15
    if data[-_ID3V2_HEADER_SIZE:].startswith(b"3DI\x04"):
        return _decode_synchsafe(data[-4:]) + 2 * _ID3V2_HEADER_SIZE
    if data[-_ID3V1_SIZE:].startswith(b"TAG"):
        extended_size = _ID3V1_SIZE + _ID3V1_EXTENSION_SIZE
        return extended_size if data[-extended_size:].startswith(b"TAG+") else _ID3V1_SIZE
    return 0


def _strip_flac(data: bytes) -> bytes:
    blocks, offset, is_last_block = [], len(FLAC_SIGNATURE), False
    while not is_last_block:
        is_last_block = bool(data[offset] & _FLAC_LAST_BLOCK_FLAG)
        block_type = data[offset] & ~_FLAC_LAST_BLOCK_FLAG
        end = offset + 4 + int.from_bytes(data[offset + 1 : offset + 4])
        if block_type in _FLAC_BLOCK_TYPES:
            blocks.append(bytearray((block_type,)) + data[offset + 1 : end])
        offset = end
    if offset > len(data):
        raise MetadataError("it is truncated")
    blocks[-1][0] |= _FLAC_LAST_BLOCK_FLAG
    return b"".join((FLAC_SIGNATURE, *blocks, data[offset:]))


def strip_wav(data: bytes) -> bytes:
    chunks, offset = {}, 12
    while offset + 8 <= len(data) and b"data" not in chunks:
        chunk_type, size = struct.unpack_from("<4sI", data, offset)
        # A recorder that writes to a pipe cannot know the size, and declares one that exceeds the file.
        payload = data[offset + 8 : offset + 8 + size]
        if chunk_type in _WAV_CHUNKS:
            chunks[chunk_type] = payload
        offset += 8 + size + size % 2
    if b"fmt " not in chunks or not chunks.get(b"data"):
        raise MetadataError("it has no format chunk before its samples, or no samples")
    body = b"".join(
        struct.pack("<4sI", chunk_type, len(payload)) + payload + bytes(len(payload) % 2)
        for chunk_type, payload in chunks.items()
    )
    return struct.pack("<4sI4s", b"RIFF", len(body) + 4, b"WAVE") + body


def strip_ogg(data: bytes) -> bytes:
    """Overwrite the comment packet of each stream with an empty one, padded with zeros to the same length."""
    pages, offset = [], 0
    packet_counts: dict[bytes, int] = defaultdict(int)  # by the stream's serial number
    unwritten_comments: dict[bytes, bytes] = {}
    while data.startswith(OGG_SIGNATURE, offset):
        position = _OGG_HEADER_SIZE + data[offset + _OGG_HEADER_SIZE - 1]
        segment_sizes = data[offset + _OGG_HEADER_SIZE : offset + position]
        page = bytearray(data[offset : offset + position + sum(segment_sizes)])
        offset += len(page)
        serial_number = bytes(page[14:18])
        if page[5] & _OGG_FIRST_PAGE_FLAG:
            packet_counts[serial_number] = 0
            unwritten_comments[serial_number] = _get_empty_comment_packet(bytes(page[position:]))
        if serial_number not in unwritten_comments:
            raise MetadataError("it has an Ogg stream without a header")
        if packet_counts[serial_number] < 2:
            for size in segment_sizes:
                if packet_counts[serial_number] == 1:
                    comment = unwritten_comments[serial_number]
                    page[position : position + size] = comment[:size].ljust(size, b"\0")
                    unwritten_comments[serial_number] = comment[size:]
                position += size
                if size < _OGG_FULL_SEGMENT:
                    packet_counts[serial_number] += 1
            _update_ogg_checksum(page)
        pages.append(page)
    if data.find(OGG_SIGNATURE, offset) >= 0:
        raise MetadataError(f"it has no Ogg page at byte {offset}")
    return b"".join(pages)


def _get_empty_comment_packet(first_packet: bytes) -> bytes:
    for prefix, packet in _EMPTY_COMMENT_PACKETS.items():
        if first_packet.startswith(prefix):
            return packet
    raise MetadataError("it has an Ogg stream other than Vorbis, Opus, Theora or Speex")


def _update_ogg_checksum(page: bytearray) -> None:
    """Ogg's CRC-32 has zlib's polynomial, with the opposite bit order and without the inversions."""
    page[22:26] = bytes(4)
    checksum = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    page[22:26] = checksum.to_bytes(4).translate(_REVERSED_BITS)
