"""Open the ZIP containers of Office documents and EPUB books, within size limits, and read their metadata."""

import io
import re
import zipfile
from typing import Any

from ingest.errors import SourceError
from ingest.limits import check_size

MAX_UNCOMPRESSED_BYTES = 500_000_000
MAX_MARKUP_BYTES = 150_000_000  # parsing takes many times this much memory
MAX_ENTRIES = 20_000
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_MARKUP_SUFFIXES = ("ml", "htm", "rels")  # "ml" matches xml, html and xhtml
_PLACEHOLDER = re.compile(
    r"\(?(untitled.*|anonymous|unspecified|unknown)\)?|microsoft word - .*|(powerpoint )?presentation|word document",
    re.I,
)


def open_archive(data: bytes, max_markup_bytes: int = MAX_MARKUP_BYTES) -> zipfile.ZipFile:
    """Open `data` as a ZIP file. Raise SourceError if it exceeds a limit.

    Checking the declared sizes is sufficient, because `zipfile` never extracts more than an entry declares.
    """
    if data.startswith(_OLE_MAGIC):
        raise SourceError(
            "the file is password-protected, or in an Office format from before 2007. "
            "Save an unprotected copy in the current format"
        )
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries = archive.infolist()
    markup_size = sum(entry.file_size for entry in entries if entry.filename.endswith(_MARKUP_SUFFIXES))
    check_size(sum(entry.file_size for entry in entries), MAX_UNCOMPRESSED_BYTES, "the uncompressed archive")
    check_size(markup_size, max_markup_bytes, "the markup in the archive")
    if len(entries) > MAX_ENTRIES:
        raise SourceError(f"the archive has {len(entries):,} entries, above the limit of {MAX_ENTRIES:,}")
    return archive


def read_optional_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return the contents of the entry `name`, or no bytes if it does not exist."""
    return archive.read(name) if name in archive.namelist() else b""


def read_xml(archive: zipfile.ZipFile, name: str) -> Any:
    """Parse the entry `name`, without resolving entities."""
    from lxml import etree

    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, no_network=True))


def read_office_metadata(archive: zipfile.ZipFile) -> tuple[str, dict[str, str]]:
    """Return the document's title, and its other metadata as note properties."""
    if "docProps/core.xml" not in archive.namelist():
        return "", {}
    core = read_xml(archive, "docProps/core.xml")
    return discard_placeholder(core.findtext("{*}title") or ""), {"author": core.findtext("{*}creator") or ""}


def discard_placeholder(value: str) -> str:
    """Return the stripped `value`, or an empty string if it is an application's default such as "Untitled"."""
    return "" if _PLACEHOLDER.fullmatch(value.strip()) else value.strip()
