"""Parse a MIME message and decode its text parts."""

import email
import email.policy
import quopri
import re
from email.message import EmailMessage

from ingest.errors import SourceError
from ingest.formats.registry import Origin

# RFC 2045 requires a decoder to delete trailing whitespace. `quopri` does not, and then misses a soft line break.
_TRAILING_WHITESPACE = re.compile(rb"(?<![ \t])[ \t]*+(?:\r\n?|\n)")


def parse_message(data: bytes) -> EmailMessage:
    """Parse `data`. Raise SourceError if it does not start with headers."""
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    if not message.keys():
        raise SourceError("the file is not a MIME message: it has no headers")
    return message


def decode_part(part: EmailMessage, origin: Origin) -> str:
    """Return the text of `part`, decoded from its transfer encoding and charset. Modifies `part`."""
    is_quoted_printable = str(part["Content-Transfer-Encoding"]).strip().lower() == "quoted-printable"
    if is_quoted_printable:
        del part["Content-Transfer-Encoding"]
    payload = part.get_payload(decode=True)
    if not isinstance(payload, bytes) or not payload:
        return ""
    if is_quoted_printable:
        payload = quopri.decodestring(_TRAILING_WHITESPACE.sub(b"\n", payload))
    charset = part.get_content_charset()
    content_type = part.get_content_type() + (f"; charset={charset}" if charset else "")
    is_html = part.get_content_subtype() != "plain"
    return origin._replace(content_type=content_type).decode_text(payload, is_html=is_html)
