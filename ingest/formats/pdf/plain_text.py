"""The plain text of each page of a PDF, for indexing. It needs no layout analysis."""

from contextlib import closing, suppress

from pypdfium2 import PdfiumError

from ingest.formats.pdf import inline
from ingest.formats.pdf.document import open_document
from ingest.formats.pdf.hyphens import HyphenResolver
from ingest.formats.pdf.lines import read_lines


def read_text_pages(data: bytes) -> list[str]:
    """Return the unescaped text of each page. A page without text, or a corrupt one, gives an empty string."""
    with open_document(data) as document:
        pages = [""] * len(document)
        for index in range(len(document)):
            with suppress(PdfiumError), closing(document[index]) as page:
                text = "\n".join(line.text for line in read_lines(page.get_textpage()))
                # The space keeps a footnote number from becoming part of the word before it.
                pages[index] = inline.strip_markers(text.replace(inline.SUPERSCRIPT_START, " "))
    return list(map(HyphenResolver(pages).resolve_hyphens, pages))
