"""Convert a PDF to the content of a note."""

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

from pypdfium2 import PdfiumError

from ingest.errors import SourceError
from ingest.formats.archives import discard_placeholder
from ingest.formats.pdf.annotations import append_annotations
from ingest.formats.pdf.document import open_document
from ingest.formats.pdf.pages import read_markdown_pages
from ingest.formats.registry import Origin
from ingest.model import Content


def extract_content(data: bytes, origin: Origin) -> Content:
    pages, notices = read_markdown_pages(data)
    with open_document(data) as document:
        metadata = document.get_metadata_dict()
        if empty_page_indexes := _find_pages_without_text(document, pages):
            from ingest.formats.ocr.pages import recognize_pages

            result = recognize_pages(document, empty_page_indexes, origin)
            for index in empty_page_indexes:
                markdown = result.markdown_by_page.get(index, "")
                pages[index] = f"{pages[index]}\n\n{markdown}".strip() if markdown else ""
            notices += result.notices
        pages = append_annotations(document, pages)
    if not any(pages):
        raise SourceError("; ".join(notices) or "the PDF has no text: its pages are blank")
    properties = {
        "author": discard_placeholder(metadata.get("Author", "")),
        "description": discard_placeholder(metadata.get("Subject", "")),
        "pages": len(pages),
    }
    title = discard_placeholder(metadata.get("Title", ""))
    return Content(title, join_pages(pages), "document", properties, notices)


def _find_pages_without_text(document: Any, pages: Sequence[str]) -> list[int]:
    """Return the indexes of the pages without a text layer. Corrupt pages are excluded."""
    indexes = []
    for index, markdown in enumerate(pages):
        if not markdown:
            with suppress(PdfiumError), closing(document[index]) as page:
                if not page.get_textpage().get_text_bounded().strip():
                    indexes.append(index)
    return indexes


def join_pages(pages: Sequence[str]) -> str:
    """Join the Markdown of `pages`, with a page marker before each page that is not empty."""
    return "\n\n".join(f"*Page {number}*\n\n{page}" for number, page in enumerate(pages, 1) if page) + "\n"
