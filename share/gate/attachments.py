"""Filtering an attachment for other people."""

import re
from typing import NamedTuple

from vault.paths import ATTACHMENTS, get_extension
from vault.privacy.attachments.errors import MetadataError
from vault.privacy.attachments.media import PDF_SIGNATURE, strip_media_metadata
from vault.root import decode_lossless

_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<|\xff\xfe|\xfe\xff")
_GZIP_SIGNATURE = b"\x1f\x8b"


class FilteredAttachment(NamedTuple):
    data: bytes
    text: str  # what the secret scan must see; empty for a binary format


def filter_attachment(path: str, data: bytes) -> FilteredAttachment:
    """Return the attachment without metadata, comments and private addresses, or raise `MetadataError`."""
    if get_extension(path) not in ATTACHMENTS:
        return FilteredAttachment(data, "")
    texts: list[str] = []

    def filter_content(content: bytes) -> bytes:
        if content.startswith(_GZIP_SIGNATURE):
            raise MetadataError("it is compressed with gzip")
        if not _XML_START.match(content):
            content = strip_media_metadata(content)
            if b"\0" not in content and not content.startswith(PDF_SIGNATURE):
                texts.append(decode_lossless(content))
            return content
        from vault.privacy.attachments.svg import extract_svg_text, filter_svg

        content = filter_svg(content, filter_content)
        texts.extend((decode_lossless(content), extract_svg_text(content)))
        return content

    return FilteredAttachment(filter_content(data), "\n".join(texts))
