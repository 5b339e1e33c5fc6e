"""Removing metadata from photos and videos. Pillow encodes and decodes the images."""

import struct
from io import BytesIO

import pytest
from PIL import Image

from tests.share.images import CANARY, ICC_PROFILE, build_photo
from vault.privacy.attachments.errors import MetadataError
from vault.privacy.attachments.media import strip_media_metadata

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "GIF"]


def build_box(box_type, *payloads):
    payload = b"".join(payloads)
    return struct.pack(">I4s", len(payload) + 8, box_type) + payload


def build_video(*movie_boxes):
    return build_box(b"ftyp", b"qt  ") + build_box(b"moov", *movie_boxes) + build_box(b"mdat", b"samples")


@pytest.mark.parametrize(
    ("image_format", "options"), [*((name, {}) for name in FORMATS), ("JPEG", {"progressive": True})]
)
def test_only_pixels_profile_and_orientation_are_kept(image_format, options):
    source = build_photo(image_format, **options)
    stripped = strip_media_metadata(source + b"trailing " + CANARY)
    assert CANARY in source
    assert CANARY not in stripped
    assert strip_media_metadata(stripped) == stripped
    with Image.open(BytesIO(source)) as before, Image.open(BytesIO(stripped)) as after:
        assert after.tobytes() == before.tobytes()
        if image_format != "GIF":
            assert after.info["icc_profile"] == ICC_PROFILE
            assert dict(after.getexif()) == {0x0112: 6}


@pytest.mark.parametrize("image_format", ["PNG", "WEBP", "GIF", "AVIF"])
def test_an_animation_keeps_its_frames(image_format):
    source = build_photo(
        image_format, save_all=True, append_images=[Image.new("RGB", (16, 8), "red")], loop=0
    )
    stripped = strip_media_metadata(source)
    assert CANARY not in stripped
    with Image.open(BytesIO(stripped)) as image:
        image.seek(1)
        assert image.convert("RGB").getpixel((0, 0))[0] > 240


@pytest.mark.parametrize("image_format", FORMATS)
def test_a_truncated_image_is_rejected_or_stripped(image_format):
    source = build_photo(image_format)
    rejected_count = 0
    for length in range(12, len(source)):
        try:
            assert CANARY not in strip_media_metadata(source[:length])
        except MetadataError:
            rejected_count += 1
    assert rejected_count


def test_an_unsupported_format_is_rejected_unless_it_has_no_metadata():
    with pytest.raises(MetadataError):
        strip_media_metadata(build_photo("TIFF"))
    assert strip_media_metadata(build_photo("BMP")) == build_photo("BMP")


def test_a_video_loses_its_location_and_keeps_its_sample_offsets():
    source = build_video(
        build_box(b"udta", build_box(b"\xa9xyz", CANARY)), build_box(b"trak", build_box(b"meta", CANARY))
    )
    stripped = strip_media_metadata(source + build_box(b"uuid", CANARY))
    assert CANARY not in stripped
    assert stripped.index(b"samples") == source.index(b"samples")


def test_a_video_with_a_telemetry_track_is_rejected():
    description = build_box(b"stsd", bytes(8), build_box(b"gpmd"))
    with pytest.raises(MetadataError, match="GPS"):
        strip_media_metadata(build_video(build_box(b"trak", description)))


def test_a_matroska_video_is_rejected_only_with_a_location_tag():
    source = b"\x1a\x45\xdf\xa3\x80\x45\xa3\x87ENCODER"
    assert strip_media_metadata(source) == source
    with pytest.raises(MetadataError, match="location"):
        strip_media_metadata(source + b"\x45\xa3\x88LOCATION")
