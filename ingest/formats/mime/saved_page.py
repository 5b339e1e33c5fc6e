"""A page that a browser saved, as MHTML or as an HTML file. Only the main frame is converted."""

import re
from email.message import EmailMessage

from ingest.errors import SourceError
from ingest.formats.mime.parts import decode_part, parse_message
from ingest.formats.registry import Origin
from ingest.model import Content
from ingest.web.extraction import extract_page_content, find_base_url
from ingest.web.html import parse_html, resolve_web_url
from vault.paths import get_extension
from vault.urls import clean_source, is_web

# The Mark of the Web, which Chromium and Internet Explorer write, or the header of the SingleFile extension.
_URL_COMMENT = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(\S+)")
_URL_COMMENT_SEARCH_LENGTH = 20_000  # characters; the comment precedes <head>


def extract_content(data: bytes, origin: Origin) -> Content:
    if get_extension(origin.file_name) in ("mhtml", "mht"):
        return _convert_archive(parse_message(data), origin)
    html = origin.decode_text(data, is_html=True)
    comment = _URL_COMMENT.search(html, 0, _URL_COMMENT_SEARCH_LENGTH)
    return _convert_page(html, comment[1] if comment else "", has_local_resources=bool(comment))


def _convert_archive(message: EmailMessage, origin: Origin) -> Content:
    """Convert the root part: the one that the `start` parameter names, else the first HTML part (RFC 2387)."""
    html_parts = [
        part for part in message.walk() if part.get_content_type() in ("text/html", "application/xhtml+xml")
    ]
    if not html_parts:
        raise SourceError("the MHTML archive has no HTML part")
    start_id = message.get_param("start")
    root = next((part for part in html_parts if start_id and part["Content-ID"] == start_id), html_parts[0])
    location = root["Content-Location"] or message["Snapshot-Content-Location"] or ""
    return _convert_page(decode_part(root, origin), "".join(location.split()), has_local_resources=False)


def _convert_page(html: str, saved_url: str, *, has_local_resources: bool) -> Content:
    """Convert `html`, and record `saved_url`, or else the canonical URL, in the `url` property.

    With `has_local_resources`, a relative image URL names a file beside the page and not one on the site.
    """
    tree = parse_html(html)
    url = resolve_web_url("", saved_url)
    canonical_urls = tree.xpath("//link[@rel='canonical']/@href")
    page_url = url or (
        resolve_web_url(find_base_url(tree, ""), str(canonical_urls[0])) if canonical_urls else ""
    )
    if has_local_resources:
        for image in tree.iter("img"):
            source = image.get("src", "")
            if not is_web(source) and not source.startswith(("/", "data:")):
                image.attrib.pop("src", None)
    content = extract_page_content(tree, url)
    if not is_web(page_url):
        return content
    return content._replace(properties={**content.properties, "url": clean_source(page_url)})
