"""OCR of the PDF pages that have no text layer."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2

from ingest.errors import SourceError
from ingest.formats.ocr.engine import Engine, EngineMissingError, find_engine
from ingest.formats.ocr.layout import RecognizedPage
from ingest.formats.registry import Origin

_DPI = 300
_POINTS_PER_INCH = 72
_MAX_PIXEL_COUNT = 20_000_000  # A3 at 300 dpi; a larger page is rendered at a lower resolution
_MAX_SIDE_PIXELS = 30_000  # Tesseract's coordinates have 16 bits
_MAX_WORKER_COUNT = 8


class OcrResult(NamedTuple):
    markdown_by_page: dict[int, str]  # keyed from 0
    notices: list[str]


def recognize_pages(document: Any, page_indexes: Sequence[int], origin: Origin) -> OcrResult:
    """Recognize the pages `page_indexes` of the pypdfium2 `document`. The notices name each page that is not blank."""
    page_indexes = [index for index in page_indexes if _has_page_objects(document, index)]
    if not page_indexes:
        return OcrResult({}, [])
    problem = f"no text layer on {format_page_ranges(page_indexes)}"
    if not origin.is_ocr_enabled:
        return OcrResult({}, [f"{problem}; it may be a scan, which needs OCR"])
    try:
        engine = find_engine(origin.language)
    except EngineMissingError as error:
        return OcrResult({}, [f"{problem}. {error}"])
    markdown_by_page = {}
    indexes_by_notice: dict[str, list[int]] = {}
    for index, future in _run_engine(engine, document, page_indexes).items():
        try:
            (page,) = future.result()
        except SourceError as error:
            notice = f"OCR failed on <pages>: {error}"
        else:
            notice = "OCR found no text on <pages>"
            if page.markdown:
                markdown_by_page[index] = page.markdown
                notice = build_notice("<pages>", engine, origin, is_unreliable=page.is_unreliable)
        indexes_by_notice.setdefault(notice, []).append(index)
    notices = [
        notice.replace("<pages>", format_page_ranges(indexes), 1)
        for notice, indexes in indexes_by_notice.items()
    ]
    return OcrResult(markdown_by_page, notices)


def format_page_ranges(page_indexes: Sequence[int]) -> str:
    """Return "pages 1-3, 7" for the `page_indexes` 0, 1, 2 and 6."""
    ranges = []
    for _, group in groupby(enumerate(sorted(page_indexes)), key=lambda pair: pair[1] - pair[0]):
        numbers = [index + 1 for _, index in group]
        ranges.append(f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0]))
    return f"{'page' if len(page_indexes) == 1 else 'pages'} {', '.join(ranges)}"


def build_notice(subject: str, engine: Engine, origin: Origin, *, is_unreliable: bool) -> str:
    """Return the notice that OCR read `subject`. A wrong language drops accents even at high confidence."""
    notice = f"OCR ({'+'.join(engine.languages)}) read {subject}"
    if is_unreliable:
        notice += " with low confidence, so check the text"
    return (
        notice if origin.language else f"{notice}; for another language, run ingest --refresh --language NAME"
    )


def _has_page_objects(document: Any, page_index: int) -> bool:
    with closing(document[page_index]) as page:
        return bool(pypdfium2.raw.FPDFPage_CountObjects(page.raw))


def _run_engine(
    engine: Engine, document: Any, page_indexes: Sequence[int]
) -> dict[int, Future[list[RecognizedPage]]]:
    """Run one process for each page. Rendering stays on this thread, because pdfium is not thread-safe."""
    worker_count = min(os.process_cpu_count() or 1, _MAX_WORKER_COUNT)
    futures = {}
    running: set[Future[list[RecognizedPage]]] = set()
    with ThreadPoolExecutor(worker_count) as executor:
        for index in page_indexes:
            image, dpi = _render_page(document, index)
            if len(running) >= worker_count:  # bounds the number of bitmaps in memory
                running = wait(running, return_when=FIRST_COMPLETED).not_done
            futures[index] = executor.submit(engine.recognize_image, image, dpi=dpi)
            running.add(futures[index])
    return futures


def _render_page(document: Any, page_index: int) -> tuple[bytes, int]:
    """Return the page as a binary PGM image, and its resolution in dpi."""
    with closing(document[page_index]) as page:
        width, height = page.get_size()
        scale = min(
            _DPI / _POINTS_PER_INCH,
            math.sqrt(_MAX_PIXEL_COUNT / (width * height)),
            _MAX_SIDE_PIXELS / max(width, height),
        )
        with closing(page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False)) as bitmap:
            header = f"P5\n{bitmap.stride} {bitmap.height}\n255\n".encode()
            return header + bytes(bitmap.buffer), round(scale * _POINTS_PER_INCH)
