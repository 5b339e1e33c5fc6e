"""The cache of filtered PDFs. Every push needs their bytes, and rewriting a book takes seconds."""

import hashlib
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from share.gate.attachments import FilteredAttachment, filter_attachment
from vault.storage.atomic_write import write_private

_FILTER_VERSION = 1  # raise it when `strip_pdf` yields other bytes for the same input
_MAX_UNUSED_SECONDS = 30 * 24 * 3600


def filter_pdf_cached(path: str, data: bytes, cache_directory: Path) -> FilteredAttachment:
    """Return the result of `filter_attachment` for `data`, which starts with the PDF signature."""
    key = f"{hashlib.sha256(data).hexdigest()}-{_FILTER_VERSION}-{version('pypdf')}"
    entry = cache_directory / "filtered-pdfs" / key
    with suppress(OSError):
        filtered_data = entry.read_bytes()
        entry.touch()
        return FilteredAttachment(filtered_data, "")
    attachment = filter_attachment(path, data)
    with suppress(OSError):  # a read-only cache only costs time
        write_private(entry, attachment.data)
        for other_entry in entry.parent.iterdir():
            if time.time() - other_entry.stat().st_mtime > _MAX_UNUSED_SECONDS:
                other_entry.unlink()
    return attachment
