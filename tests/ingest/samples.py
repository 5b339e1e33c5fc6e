"""Sample sources and small helpers for the ingest tests."""

import io
import zipfile

from ingest.formats.registry import Origin, convert_document

FILLER = "Lava cools into many kinds of rock, and each of them tells how quickly that happened. " * 3


def convert_to_markdown(name, data):
    return convert_document(data if isinstance(data, bytes) else data.encode(), Origin(name)).body


def get_outcome(result):
    return result.decision, result.notes


def build_article(*paragraphs, title="On lava"):
    body = "".join(f"<p>{text} {FILLER}</p>" for text in paragraphs)
    head = f'<title>{title}</title><meta name="author" content="Field Desk"><meta property="article:published_time" content="2026-03-04">'
    return f"<html><head>{head}</head><body><nav><a href='/'>Menu</a></nav><article>{body}</article></body></html>"


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def serialize_document(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def build_pdf(lines, trailer=""):
    """Return a one-page PDF with the bookmark "Rocks". `lines` holds `(y, text)` pairs."""
    stream = "".join(f"BT /F 10 Tf 50 {y} Td ({text}) Tj ET\n" for y, text in lines)
    objects = [
        "/Type /Catalog /Pages 2 0 R /Outlines 5 0 R",
        "/Type /Pages /Kids [3 0 R] /Count 1",
        "/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica "
        f"/FirstChar 32 /LastChar 131 /Widths [{'500 ' * 100}] /Encoding << /Differences [128 /uni05D0 /uni05D1 /uni05D2 /uni05D3] >> >> >> >>",
        f"/Length {len(stream)}",
        "/First 6 0 R /Last 6 0 R",
        "/Title (Rocks) /Parent 5 0 R /Dest [3 0 R /Fit]",
    ]
    pdf = "%PDF-1.4\n"
    for number, dictionary in enumerate(objects, 1):
        content = f" stream\n{stream}endstream" if dictionary.startswith("/Length") else ""
        pdf += f"{number} 0 obj << {dictionary} >>{content} endobj\n"
    return f"{pdf}trailer << /Root 1 0 R {trailer} >>\n%%EOF".encode()
