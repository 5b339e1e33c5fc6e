"""An e-mail message: its headers, its text, and the names of its attachments."""

import re
from collections.abc import Iterator
from email.message import EmailMessage
from itertools import groupby
from typing import cast

from ingest.formats.mime.parts import decode_part, parse_message
from ingest.formats.registry import Origin
from ingest.model import Content
from ingest.source_text import sanitize_source_text
from vault.markdown.escape import escape_line, escape_text

_DISPLAYED_HEADERS = ("From", "To", "Cc", "Date")
_BODY_TYPES = ("text/plain", "text/html")
_QUOTE_PREFIX = re.compile(r"(?:> ?)*")
_SIGNATURE_SEPARATOR = "-- "
_MAX_QUOTE_DEPTH = 20
_SETEXT_UNDERLINE = re.compile(r"^(?=[-=]+ *$)", re.M)


def extract_content(data: bytes, origin: Origin) -> Content:
    message = parse_message(data)
    attachment_names: list[str] = []
    body = _convert_message(message, origin, attachment_names)
    notices = []
    if attachment_names:
        notices.append(f"attachments were skipped: {', '.join(attachment_names)}")
        body += "\n" + sanitize_source_text(f"**Attachments:** {escape_line(', '.join(attachment_names))}")
    date = getattr(message["Date"], "datetime", None)
    properties = {
        "author": ", ".join(
            address.display_name or address.addr_spec for address in getattr(message["From"], "addresses", ())
        ),
        "published": date.date().isoformat() if date else "",
    }
    title = " ".join(_get_header_text(message, "Subject").split())
    return Content(title, body, "document", properties, notices)


def _get_header_text(message: EmailMessage, name: str) -> str:
    return ", ".join(map(str, message.get_all(name, ())))


def _convert_message(
    message: EmailMessage, origin: Origin, attachment_names: list[str], *, is_forwarded: bool = False
) -> str:
    header_lines = [
        f"**{name}:** {escape_line(text)}"
        for name in (("Subject", *_DISPLAYED_HEADERS) if is_forwarded else _DISPLAYED_HEADERS)
        if (text := _get_header_text(message, name))
    ]
    blocks = [
        sanitize_source_text("\n".join(header_lines)),
        *_convert_part(message, origin, attachment_names),
    ]
    return "\n".join(filter(None, blocks))


def _convert_part(part: EmailMessage, origin: Origin, attachment_names: list[str]) -> Iterator[str]:
    """Yield sanitized Markdown for each displayed part, and add the other parts to `attachment_names`."""
    content_type = part.get_content_type()
    if part.get_content_maintype() == "multipart" and not part.is_multipart():
        content_type = "text/plain"  # its boundary does not occur in the body
    children = cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []
    if content_type == "message/rfc822":
        for child in children:
            yield "## Attached message\n"
            yield _convert_message(child, origin, attachment_names, is_forwarded=True)
    elif content_type == "multipart/alternative":
        yield from _convert_alternatives(children, origin, attachment_names)
    elif children and part.get_content_maintype() == "multipart":
        for child in children:
            yield from _convert_part(child, origin, attachment_names)
    elif content_type not in _BODY_TYPES or part.is_attachment():
        attachment_names.append(part.get_filename() or content_type)
    elif content_type == "text/html":
        yield _convert_html_body(decode_part(part, origin))
    else:
        yield _convert_plain_body(decode_part(part, origin), part)


def _convert_alternatives(
    parts: list[EmailMessage], origin: Origin, attachment_names: list[str]
) -> list[str]:
    """Convert the last alternative that has text, because the order is of increasing fidelity (RFC 2046)."""
    for part in reversed(parts):
        if any(blocks := list(_convert_part(part, origin, attachment_names))):
            return blocks
    return []


def _convert_html_body(html: str) -> str:
    from ingest.web.html import convert_element, parse_html

    if not html.strip():
        return ""
    tree = parse_html(html)
    # A remote image would tell the sender whenever the note is opened, so only its description is kept.
    for source in list(tree.iter("source")):
        source.drop_tag()
    for image in tree.iter("img"):
        description = image.get("alt", "")
        image.attrib.clear()
        image.set("alt", description)
    for table in tree.xpath("//table[not(.//tr[*[2]])]"):
        table.set("role", "presentation")  # in e-mail, a table with one column is layout
    return convert_element(tree, "")


def _convert_plain_body(text: str, part: EmailMessage) -> str:
    """Escape `text`, and convert its `>` prefixes to block quotes."""
    is_flowed = str(part.get_param("format", "")).lower() == "flowed"
    deletes_space = str(part.get_param("delsp", "")).lower() == "yes"
    blocks = []
    for depth, group in groupby(map(_split_quote_prefix, text.split("\n")), key=lambda line: line[0]):
        lines = [line for _, line in group]
        if is_flowed:
            lines = _join_flowed_lines(lines, deletes_space=deletes_space)
        # Indentation would start a code block, in which the escapes are visible.
        escaped = escape_text("\n".join(line.strip() for line in lines)).strip("\n")
        prefix = "> " * min(depth, _MAX_QUOTE_DEPTH)
        escaped_lines = _SETEXT_UNDERLINE.sub(r"\\", escaped).split("\n")
        if escaped:
            blocks.append("\n".join((prefix + line).rstrip() for line in escaped_lines))
    return sanitize_source_text("\n\n".join(blocks))


def _split_quote_prefix(line: str) -> tuple[int, str]:
    """Return the quote depth of `line`, and its text."""
    text = _QUOTE_PREFIX.sub("", line, count=1)
    return line.count(">", 0, len(line) - len(text)), text


def _join_flowed_lines(lines: list[str], *, deletes_space: bool) -> list[str]:
    """Join each line that ends with a space to the next one (RFC 3676)."""
    pieces = []
    for line in lines:
        line = line.removeprefix(" ")
        if line.endswith(" ") and line != _SIGNATURE_SEPARATOR:
            pieces.append(line[:-1] if deletes_space else line)
        else:
            pieces.append(line + "\n")
    return "".join(pieces).split("\n")
