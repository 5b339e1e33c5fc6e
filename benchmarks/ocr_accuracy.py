"""The character error rate of OCR, on pages that are rendered to images and read back.

Usage: python benchmarks/ocr_accuracy.py. The text is prose from the Python documentation in the standard library.
"""

import io
import re
import textwrap
import time
from pydoc_data.topics import topics

import pypdfium2
from PIL import Image, ImageFilter
from rapidfuzz.distance import Levenshtein

from ingest.formats.registry import Origin, convert_document

FONTS = ("Times-Roman", "Helvetica", "Courier")
LINES_PER_PAGE = 40
# The resolution in dpi, the skew in degrees and the blur radius in pixels. Pages are stored as JPEG.
CONDITIONS = {"clean, 300 dpi": (300, 0.0, 0.0), "skewed and blurred, 200 dpi": (200, 0.7, 0.8)}


def load_lines() -> list[str]:
    paragraphs = (paragraph for name in sorted(topics) for paragraph in topics[name].split("\n\n"))
    prose = dict.fromkeys(
        " ".join(text.split())
        for text in paragraphs
        if re.fullmatch(r" *[A-Z][A-Za-z0-9 \n,.;:-]{80,}", text)
    )
    return textwrap.wrap(" ".join(prose), 72)


def render_page(lines: list[str], font: str, dpi: int) -> Image.Image:
    stream = f"BT /F 11 Tf 15 TL 60 780 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET\n"
    pdf = (
        "%PDF-1.4\n1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj\n"
        "2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj\n"
        "3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R\n"
        f"/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /{font} >> >> >> >> endobj\n"
        f"4 0 obj << /Length {len(stream)} >> stream\n{stream}endstream endobj\ntrailer << /Root 1 0 R >>\n%%EOF"
    )
    return pypdfium2.PdfDocument(pdf.encode())[0].render(dpi / 72, grayscale=True).to_pil().copy()


def main() -> None:
    lines = load_lines()
    pages = [lines[index * LINES_PER_PAGE : (index + 1) * LINES_PER_PAGE] for index in range(len(FONTS))]
    expected = " ".join(line for page in pages for line in page)
    for name, (dpi, skew, blur_radius) in CONDITIONS.items():
        first_image, *other_images = (
            render_page(page, font, dpi)
            .rotate(skew, Image.Resampling.BICUBIC, fillcolor=255)
            .filter(ImageFilter.GaussianBlur(blur_radius))
            for page, font in zip(pages, FONTS, strict=True)
        )
        scan = io.BytesIO()
        first_image.save(scan, "PDF", resolution=dpi, save_all=True, append_images=other_images)
        start = time.perf_counter()
        body = convert_document(scan.getvalue(), Origin("scan.pdf")).body
        seconds_per_page = (time.perf_counter() - start) / len(pages)
        actual = " ".join(re.sub(r"\*Page \d+\*|\\", "", body).split())
        error_rate = Levenshtein.distance(expected, actual) / len(expected)
        print(
            f"{name}: {error_rate:.2%} errors in {len(expected):,} characters, {seconds_per_page:.1f} s a page"
        )


if __name__ == "__main__":
    main()
