import io
import os
import struct
import wave

import pypdfium2
import pytest
from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import Text
from pypdf.generic import NameObject, TextStringObject

from share.gate.attachments import filter_attachment
from share.gate.pdf_cache import filter_pdf_cached
from tests.ingest.samples import build_pdf
from vault.privacy.attachments.errors import MetadataError

MPEG_FRAMES = (b"\xff\xfb\x90\x00" + b"\x55" * 413) * 3
ID3V2_TAG = b"ID3\x04\0\0\0\0\x01\x02" + b"TPE1CANARY".ljust(130, b"\0")
ID3V1_TAG = b"TAGCANARY".ljust(128, b"\0")
APE_TAG = b"CANARY" + b"APETAGEX" + struct.pack("<4I8x", 2000, 38, 1, 0)


def strip_file(name, data):
    filtered = filter_attachment(name, data).data
    assert b"CANARY" not in filtered
    assert filter_attachment(name, data).data == filtered
    return filtered


def serialize_pdf(writer):
    output = io.BytesIO()
    writer.write(output)
    return output.getvalue()


def create_writer():
    return PdfWriter(clone_from=io.BytesIO(build_valid_pdf()))


def build_valid_pdf():
    output = io.BytesIO()
    pypdfium2.PdfDocument(build_pdf([(700, "Basalt")])).save(output)
    return output.getvalue()


def test_pdf_loses_its_metadata_and_keeps_its_content():
    writer = create_writer()
    writer.add_metadata({"/Author": "CANARY"})
    writer.xmp_metadata = b"<x:xmpmeta>CANARY</x:xmpmeta>"
    writer.pages[0][NameObject("/PTEX.FileName")] = TextStringObject("CANARY")
    comment = writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="Check this"))
    comment[NameObject("/T")] = TextStringObject("CANARY")
    reader = PdfReader(io.BytesIO(strip_file("a.pdf", serialize_pdf(writer))))
    assert reader.metadata is None and reader.xmp_metadata is None
    assert reader.pages[0].extract_text().strip() == "Basalt" and reader.outline[0].title == "Rocks"
    assert reader.pages[0].annotations[0].get_object()["/Contents"] == "Check this"


def test_pdf_loses_earlier_revisions():
    writer = create_writer()
    writer.add_metadata({"/Author": "CANARY"})
    update = PdfWriter(io.BytesIO(serialize_pdf(writer)), incremental=True)
    update.add_metadata({"/Author": "Nobody"})
    data = serialize_pdf(update)
    assert b"CANARY" in data and b"Nobody" not in strip_file("a.pdf", data)


def test_jpeg_in_a_pdf_loses_its_metadata_and_keeps_its_pixels():
    output = io.BytesIO()
    Image.new("RGB", (16, 16), "red").save(output, "PDF", comment="CANARY")
    data = output.getvalue()
    assert b"CANARY" in data
    original, filtered = (
        pypdfium2.PdfDocument(pdf)[0].render().to_pil() for pdf in (data, strip_file("a.pdf", data))
    )
    assert filtered.tobytes() == original.tobytes()


@pytest.mark.parametrize(
    ("modify_pdf", "reason"),
    [
        (lambda writer: writer.encrypt("secret"), "encrypted"),
        (lambda writer: writer.add_attachment("a.txt", b"x"), "embedded file"),
    ],
)
def test_unfilterable_pdf_is_held(modify_pdf, reason):
    writer = create_writer()
    modify_pdf(writer)
    with pytest.raises(MetadataError, match=reason):
        filter_attachment("a.pdf", serialize_pdf(writer))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pdf", b"%PDF-1.4\n1 0 obj << /Author (CANARY)"),
        ("a.mp3", ID3V2_TAG[:30]),
        ("a.mp3", MPEG_FRAMES + ID3V2_TAG + MPEG_FRAMES),
        ("a.flac", b"fLaC\0\0\0\x22"),
        ("a.wav", b"FORM\0\0\0\x20AIFFAUTH"),
        ("a.ogg", b"OggS\0\x02"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_corrupt_or_unsupported_file_is_held(name, data):
    with pytest.raises(MetadataError):
        filter_attachment(name, data)


@pytest.mark.parametrize("prefix", [b"", ID3V2_TAG * 2], ids=["untagged", "id3v2"])
def test_mp3_keeps_only_its_frames(prefix):
    assert strip_file("a.mp3", prefix + MPEG_FRAMES + APE_TAG + ID3V1_TAG) == MPEG_FRAMES


def test_flac_keeps_its_stream_information():
    data = b"fLaC\0\0\0\x22" + bytes(34) + b"\x84\0\0\x06CANARY" + b"\xff\xf8frames"
    assert strip_file("a.flac", data) == b"fLaC\x80\0\0\x22" + bytes(34) + b"\xff\xf8frames"


def test_wav_keeps_its_samples():
    output = io.BytesIO()
    with wave.open(output, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(b"\1\2" * 50)
    data, tag = output.getvalue(), b"LIST\x07\0\0\0CANARY!\0"
    assert strip_file("a.wav", data[:12] + tag + data[12:] + tag) == data


def build_ogg_page(flags, segment_sizes, payload):
    page = b"OggS\0" + bytes((flags,)) + bytes(20) + bytes((len(segment_sizes), *segment_sizes)) + payload
    checksum = 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    return page[:22] + checksum.to_bytes(4, "little") + page[26:]


def test_ogg_comment_is_erased_across_pages():
    def build_stream(comment_packet):
        packet = comment_packet.ljust(300, b"\0")
        return (
            build_ogg_page(2, [8], b"OpusHead")
            + build_ogg_page(0, [255], packet[:255])
            + build_ogg_page(1, [45, 5], packet[255:] + b"audio")
        )

    assert strip_file("a.ogg", build_stream(b"OpusTags" + b"CANARY" * 48)) == build_stream(b"OpusTags")


def test_filtered_pdf_is_cached_until_it_is_unused_for_a_month(tmp_path):
    data = build_valid_pdf()
    assert filter_pdf_cached("a.pdf", data, tmp_path) == filter_attachment("a.pdf", data)
    (entry,) = (tmp_path / "filtered-pdfs").iterdir()
    entry.write_bytes(b"cached")
    assert filter_pdf_cached("b.pdf", data, tmp_path).data == b"cached"
    os.utime(entry, (0, 0))
    assert filter_pdf_cached("a.pdf", data + b"\n", tmp_path).data.startswith(b"%PDF")
    assert not entry.exists()
