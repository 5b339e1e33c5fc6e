"""Images with metadata, for the tests of the attachment filters."""

from io import BytesIO

from PIL import Image, PngImagePlugin

CANARY = b"CANARY"
ICC_PROFILE = b"colour profile"


def build_photo(image_format="JPEG", **options):
    """Return an image with orientation 6, and `CANARY` in each kind of metadata that `image_format` has."""
    exif = Image.Exif()
    exif[0x0112] = 6
    exif[0x010F] = CANARY.decode()
    exif.get_ifd(0x8825)[0x0012] = CANARY.decode()
    text_chunks = PngImagePlugin.PngInfo()
    text_chunks.add_text("Comment", CANARY.decode())
    output = BytesIO()
    Image.frombytes("RGB", (16, 8), bytes(index * 7 % 256 for index in range(384))).save(
        output,
        image_format,
        exif=exif.tobytes(),
        xmp=b"<x:xmpmeta>" + CANARY + b"</x:xmpmeta>",
        comment=CANARY,
        pnginfo=text_chunks,
        icc_profile=ICC_PROFILE,
        **options,
    )
    return output.getvalue()
