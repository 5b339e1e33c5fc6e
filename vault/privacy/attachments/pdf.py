"""The filter for PDF files.

The output contains only the objects that the catalog still references, so earlier revisions are dropped too.
"""

import io
import logging
from collections.abc import Iterator

from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, PdfObject, StreamObject

from vault.privacy.attachments.errors import MetadataError
from vault.privacy.attachments.raster import strip_jpeg

# XMP, the private data of editors, and pdfTeX's record of each included figure. Any object may have them.
_METADATA_KEYS = (
    "/Metadata",
    "/PieceInfo",
    "/LastModified",
    "/PTEX.FileName",
    "/PTEX.InfoDict",
    "/PTEX.Fullbanner",
)
_ANNOTATION_KEYS = (
    "/T",
    "/M",
    "/CreationDate",
)  # the author and the dates; in a widget, /T is the field's name
_UNFILTERABLE_REASON_BY_KEY = {
    "/EF": "it contains an embedded file",
    "/ByteRange": "it has a digital signature, which a rewrite would invalidate",
    "/XFA": "it contains an XFA form",
}

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # otherwise each repair is printed to stderr


def strip_pdf(data: bytes) -> bytes:
    """Return `data` without its Info dictionary, ID, XMP, comment authors and the EXIF of its JPEG images."""
    try:
        return _rewrite_pdf(data)
    except MetadataError, MemoryError:
        raise
    except Exception as error:  # pypdf raises many built-in exception types for an invalid file
        raise MetadataError("it is encrypted, truncated or corrupt") from error


def _rewrite_pdf(data: bytes) -> bytes:
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted:
        raise MetadataError("it is encrypted")
    for key in ("/Info", "/ID"):
        reader.trailer.pop(key, None)
    for dictionary in _iter_dictionaries(reader.root_object):
        _strip_dictionary(dictionary)
    writer = PdfWriter(clone_from=reader)
    writer.metadata = None
    writer.pdf_header = reader.pdf_header if reader.pdf_header.startswith("%PDF-") else "%PDF-1.7"
    output = io.BytesIO()
    writer.write(output)
    return output.getvalue()


def _iter_dictionaries(root: PdfObject) -> Iterator[DictionaryObject]:
    """Yield each dictionary reachable from `root`. Entries that the caller removes are not followed."""
    stack = [root]
    visited: dict[int, PdfObject] = {}  # holds a reference, so that no ID is reused
    while stack:
        value = stack.pop().get_object()
        if not isinstance(value, DictionaryObject | ArrayObject) or id(value) in visited:
            continue
        visited[id(value)] = value
        if isinstance(value, DictionaryObject):
            yield value
            stack += value.values()
        else:
            stack += value


def _strip_dictionary(dictionary: DictionaryObject) -> None:
    for key, reason in _UNFILTERABLE_REASON_BY_KEY.items():
        if key in dictionary:
            raise MetadataError(reason)
    for key in _METADATA_KEYS:
        dictionary.pop(key, None)
    if "/Rect" in dictionary and "/Subtype" in dictionary and dictionary["/Subtype"] != NameObject("/Widget"):
        for key in _ANNOTATION_KEYS:
            dictionary.pop(key, None)
    if isinstance(dictionary, StreamObject) and _get_last_entry(dictionary, "/Filter") == NameObject(
        "/DCTDecode"
    ):
        # `get_data` decodes the other filters and returns the JPEG file. The base class stores bytes unencoded.
        StreamObject.set_data(dictionary, strip_jpeg(dictionary.get_data()))
        for key in ("/Filter", "/DecodeParms"):
            if (value := _get_last_entry(dictionary, key)) is not None:
                dictionary[NameObject(key)] = value


def _get_last_entry(stream: StreamObject, key: str) -> PdfObject | None:
    """Return the value of `key` for the last filter of `stream`. It is a single value or an array."""
    value = stream[key] if key in stream else None  # noqa: SIM401 (`get` does not resolve references)
    if isinstance(value, ArrayObject):
        return value[-1].get_object() if value else None
    return value
