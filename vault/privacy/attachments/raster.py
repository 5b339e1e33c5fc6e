"""Filters for JPEG, PNG, WebP and GIF.

Each copies the blocks on an allowlist, so unknown blocks and trailing data are dropped. Pixel data is never
decoded. Truncated input raises `MetadataError`, `IndexError` or `struct.error`.
"""

import re
import struct
import zlib

from vault.privacy.attachments.errors import MetadataError

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

_EXIF_PREFIX = b"Exif\0\0"
_ORIENTATION_TAG = 0x0112
_TIFF_SHORT = 3

_JPEG_APP0, _JPEG_APP1, _JPEG_APP2, _JPEG_APP14 = 0xE0, 0xE1, 0xE2, 0xEE
_JPEG_START_OF_SCAN, _JPEG_END_OF_IMAGE = 0xDA, 0xD9
_JPEG_CODING_MARKERS = range(0xC0, 0xE0)
# In entropy-coded data, 0xFF is followed by a stuffed zero or a restart marker.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")

_PNG_CHUNKS = frozenset(
    b"IHDR PLTE IDAT IEND tRNS cHRM gAMA iCCP sBIT sRGB cICP mDCV cLLI bKGD pHYs acTL fcTL fdAT CgBI".split()
)
_WEBP_CHUNKS = frozenset((b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP"))
_WEBP_EXIF_FLAG, _WEBP_XMP_FLAG = 0x08, 0x04

_GIF_EXTENSION, _GIF_IMAGE, _GIF_TRAILER = 0x21, 0x2C, 0x3B
# Frame timing, the loop count in its two forms, and the colour profile.
_GIF_EXTENSION_PREFIXES = (b"\xf9", b"\xff\x0bNETSCAPE2.0", b"\xff\x0bANIMEXTS1.0", b"\xff\x0bICCRGBG1012")


def strip_jpeg(data: bytes) -> bytes:
    parts, offset = [data[:2]], 2
    while match := _JPEG_MARKER.search(data, offset):
        marker, start = match[0][1], match.end()
        if marker == _JPEG_END_OF_IMAGE:
            parts.append(match[0])
            break
        (length,) = struct.unpack_from(">H", data, start)
        payload = _read_exactly(data, start + 2, length - 2)
        offset = start + length
        if (kept_payload := _filter_jpeg_segment(marker, payload)) is not None:
            parts += (match[0], struct.pack(">H", len(kept_payload) + 2), kept_payload)
        if marker == _JPEG_START_OF_SCAN:
            next_marker = _JPEG_MARKER.search(data, offset)
            parts.append(data[offset : next_marker.start() if next_marker else None])
    if len(parts) == 1:
        raise MetadataError("it has no image data")
    return b"".join(parts)


def strip_png(data: bytes) -> bytes:
    parts, offset, chunk_type = [PNG_SIGNATURE], len(PNG_SIGNATURE), b""
    while chunk_type != b"IEND":
        length, chunk_type = struct.unpack_from(">I4s", data, offset)
        chunk = _read_exactly(data, offset, length + 12)
        offset += len(chunk)
        if chunk_type in _PNG_CHUNKS:
            parts.append(chunk)
        elif chunk_type == b"eXIf" and (exif := _reduce_exif(chunk[8:-4])):
            body = chunk_type + exif
            parts += (struct.pack(">I", len(exif)), body, struct.pack(">I", zlib.crc32(body)))
    return b"".join(parts)


def strip_webp(data: bytes) -> bytes:
    (riff_size,) = struct.unpack_from("<I", data, 4)
    chunks, offset = [], 12
    while offset < riff_size + 8:
        chunk_type, length = struct.unpack_from("<4sI", data, offset)
        payload = _read_exactly(data, offset + 8, length)
        offset += 8 + length + length % 2
        if chunk_type in _WEBP_CHUNKS:
            chunks.append((chunk_type, payload))
        elif chunk_type == b"EXIF" and (exif := _reduce_exif(payload)):
            chunks.append((chunk_type, exif))
    has_exif = any(chunk_type == b"EXIF" for chunk_type, _ in chunks)
    cleared_flags = _WEBP_XMP_FLAG if has_exif else _WEBP_XMP_FLAG | _WEBP_EXIF_FLAG
    parts = [b"WEBP"]
    for chunk_type, payload in chunks:
        if chunk_type == b"VP8X":
            payload = bytes([payload[0] & ~cleared_flags]) + payload[1:]
        parts += (chunk_type, struct.pack("<I", len(payload)), payload, bytes(len(payload) % 2))
    body = b"".join(parts)
    return b"RIFF" + struct.pack("<I", len(body)) + body


def strip_gif(data: bytes) -> bytes:
    offset = 13 + _get_gif_palette_size(data[10])
    parts = [_read_exactly(data, 0, offset)]
    while offset < len(data) and data[offset] != _GIF_TRAILER:
        start = offset
        if data[start] == _GIF_IMAGE:
            offset = _skip_gif_sub_blocks(data, start + 11 + _get_gif_palette_size(data[start + 9]))
        elif data[start] == _GIF_EXTENSION:
            offset = _skip_gif_sub_blocks(data, start + 2)
        else:
            raise MetadataError(f"it has an unknown block at byte {start}")
        if data[start] == _GIF_IMAGE or data.startswith(_GIF_EXTENSION_PREFIXES, start + 1):
            parts.append(data[start:offset])
    return b"".join((*parts, bytes([_GIF_TRAILER])))


def _filter_jpeg_segment(marker: int, payload: bytes) -> bytes | None:
    """Return the part of `payload` that affects rendering, or None to drop the segment."""
    if marker in _JPEG_CODING_MARKERS:
        return payload
    if marker == _JPEG_APP0 and payload.startswith(b"JFIF\0"):
        return payload[:12] + b"\0\0"  # without the thumbnail, which can show the uncropped photo
    if marker == _JPEG_APP1 and payload.startswith(_EXIF_PREFIX) and (exif := _reduce_exif(payload)):
        return _EXIF_PREFIX + exif
    if marker == _JPEG_APP2 and payload.startswith(b"ICC_PROFILE\0"):
        return payload
    if marker == _JPEG_APP14 and payload.startswith(b"Adobe"):
        return payload[:12]  # the colour transform
    return None


def _reduce_exif(exif: bytes) -> bytes:
    """Return a TIFF structure with only the orientation of `exif`. It is empty for the default orientation."""
    tiff = exif.removeprefix(_EXIF_PREFIX)
    byte_order = "<" if tiff.startswith(b"II") else ">"
    try:
        (directory_offset,) = struct.unpack_from(f"{byte_order}I", tiff, 4)
        (entry_count,) = struct.unpack_from(f"{byte_order}H", tiff, directory_offset)
        for index in range(entry_count):
            entry_offset = directory_offset + 2 + 12 * index
            tag, field_type = struct.unpack_from(f"{byte_order}HH", tiff, entry_offset)
            if tag == _ORIENTATION_TAG:
                value_format = "H" if field_type == _TIFF_SHORT else "I"
                (orientation,) = struct.unpack_from(byte_order + value_format, tiff, entry_offset + 8)
                if 2 <= orientation <= 8:
                    return b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, tag, _TIFF_SHORT, 1, orientation, 0, 0)
    except struct.error:
        pass  # viewers also ignore the orientation of a corrupt directory
    return b""


def _get_gif_palette_size(flags: int) -> int:
    return 3 << ((flags & 0x07) + 1) if flags & 0x80 else 0


def _skip_gif_sub_blocks(data: bytes, offset: int) -> int:
    while length := data[offset]:
        offset += length + 1
    return offset + 1


def _read_exactly(data: bytes, offset: int, length: int) -> bytes:
    if length < 0 or offset + length > len(data):
        raise MetadataError(f"the block at byte {offset} has an invalid length")
    return data[offset : offset + length]
