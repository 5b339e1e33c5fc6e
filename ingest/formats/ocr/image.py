"""Image files: their text, by OCR."""

import re

from ingest.errors import SourceError
from ingest.formats.ocr.engine import find_engine
from ingest.formats.ocr.pages import build_notice
from ingest.formats.registry import Origin
from ingest.model import Content

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n\x1a\n|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*", re.S
)
_MIN_IMAGE_BYTES = 16
_TIFF_TIMEOUT_PAGE_COUNT = 10  # the page count is unknown until Tesseract has read the file


def extract_content(data: bytes, origin: Origin) -> Content:
    if len(data) < _MIN_IMAGE_BYTES or not _SIGNATURE.match(data):
        raise SourceError("the file is not a PNG, JPEG, TIFF, WebP, GIF or BMP image")
    if not origin.is_ocr_enabled:
        raise SourceError("the file is an image, which needs OCR")
    engine = find_engine(origin.language)
    page_count = _TIFF_TIMEOUT_PAGE_COUNT if data.startswith(_TIFF_SIGNATURES) else 1
    pages = engine.recognize_image(data, page_count=page_count)
    blocks = []
    for page_number, page in enumerate(pages, 1):
        if page.markdown:
            blocks += [f"*Page {page_number}*", page.markdown] if len(pages) > 1 else [page.markdown]
    if not blocks:
        raise SourceError("OCR found no text in the image")
    notice = build_notice(
        "the image", engine, origin, is_unreliable=any(page.is_unreliable for page in pages)
    )
    return Content("", "\n\n".join(blocks) + "\n", notices=[notice])
