"""Open a PDF with pdfium, and report why one cannot be opened."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2

from ingest.errors import SourceError

MAX_PAGES = 10_000
_REASON_BY_ERROR_CODE = {
    pypdfium2.raw.FPDF_ERR_PASSWORD: "the PDF is password-protected. Save an unprotected copy",
    pypdfium2.raw.FPDF_ERR_SECURITY: "the PDF uses an unsupported encryption scheme. Save an unprotected copy",
}
_DAMAGED_REASON = "the PDF is corrupt or incomplete. Download or export it again"


@contextmanager
def open_document(data: bytes) -> Iterator[Any]:
    """Yield the `pypdfium2.PdfDocument` of `data`. Raise `SourceError` if it is encrypted, damaged or too long."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise SourceError(_REASON_BY_ERROR_CODE.get(error.err_code, _DAMAGED_REASON)) from error
    with closing(document):
        if len(document) > MAX_PAGES:
            raise SourceError(f"the PDF has {len(document):,} pages, above the limit of {MAX_PAGES:,}")
        yield document
