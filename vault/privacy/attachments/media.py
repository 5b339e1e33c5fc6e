"""Selecting the filter for a photo, a recording or a PDF by its signature, since an extension can be wrong."""

import re
import struct

from vault.privacy.attachments import audio, isobmff, raster
from vault.privacy.attachments.errors import MetadataError

# TIFF and camera raw, JPEG XL, JPEG 2000, Photoshop, AIFF, RF64, WMA, and EXIF, XMP or IPTC in any other container.
_METADATA_SIGNATURE = re.compile(
    rb"(?s)\A(?:II[*+RU]|MM\0[*+]|8BPS|FORM....AIF|RF64|\x30\x26\xb2\x75|\0\0\0\x0c(?:JXL |jP  ))"
    rb"|Exif\0\0|xmpmeta|<\?xpacket|Photoshop 3\.0"
)
PDF_SIGNATURE = b"%PDF-"
_MATROSKA_SIGNATURE = b"\x1a\x45\xdf\xa3"
_MATROSKA_LOCATION_TAG = re.compile(
    rb"\x45\xa3[\x80-\xff][\w.]{0,40}(?:LOCATION|location)"
)  # a TagName element


def strip_media_metadata(data: bytes) -> bytes:
    """Return `data` without metadata, or raise `MetadataError`. A format without metadata, such as BMP, is kept."""
    try:
        if data.startswith(b"\xff\xd8"):
            return raster.strip_jpeg(data)
        if data.startswith(raster.PNG_SIGNATURE):
            return raster.strip_png(data)
        if data.startswith(b"RIFF") and data.startswith(b"WEBP", 8):
            return raster.strip_webp(data)
        if data.startswith((b"GIF87a", b"GIF89a")):
            return raster.strip_gif(data)
        if data.startswith(isobmff.FIRST_BOX_TYPES, 4):
            return isobmff.strip_isobmff(data)
        if data.startswith(b"RIFF") and data.startswith(b"WAVE", 8):
            return audio.strip_wav(data)
        if data.startswith(audio.OGG_SIGNATURE):
            return audio.strip_ogg(data)
        if data.startswith(audio.FLAC_SIGNATURE) or audio.MPEG_SIGNATURE.match(data):
            return audio.strip_tagged_stream(data)
    except (IndexError, struct.error, RecursionError) as error:
        raise MetadataError("it is truncated or corrupt") from error
    if data.startswith(_MATROSKA_SIGNATURE):
        if _MATROSKA_LOCATION_TAG.search(data):
            raise MetadataError("it is a Matroska or WebM video with a location tag")
    elif PDF_SIGNATURE in data:  # viewers accept other bytes before the header
        from vault.privacy.attachments.pdf import strip_pdf

        return strip_pdf(data)
    elif _METADATA_SIGNATURE.search(data):
        raise MetadataError("its format is not supported")
    return data
