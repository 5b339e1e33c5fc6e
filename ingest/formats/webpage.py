"""An HTML page, downloaded or saved."""

from ingest.formats.registry import Origin
from ingest.model import Content
from ingest.web.extraction import extract_page_content
from ingest.web.html import parse_html


def extract_content(data: bytes, origin: Origin) -> Content:
    return extract_page_content(parse_html(origin.decode_text(data, is_html=True)), origin.url)
