"""Recognize a redirect by `<meta http-equiv="refresh">` or by the Refresh header."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urldefrag

from vault.urls import is_web

_MAX_IMMEDIATE_DELAY = 1  # seconds
_MAX_STUB_DELAY = 30  # seconds; a longer delay is a session timeout or a periodic reload
_MAX_STUB_TEXT_LENGTH = 1000
_REFRESH_ATTRIBUTE = re.compile(rb"""-equiv\s*=\s*["']?\s*refresh""", re.I)
# The grammar of "shared declarative refresh steps" in the HTML standard.
_REFRESH_VALUE = re.compile(
    r"""\s*(?=[\d.])(?P<delay>\d{0,9})(?:\.[\d.]*+)?(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?+"""
    r"""(?:"(?P<double_quoted>[^"]*)|'(?P<single_quoted>[^']*)|(?P<unquoted>.*))""",
    re.I | re.S | re.A,
)
# A browser with scripts enabled ignores the content of these elements.
_INERT_ANCESTOR = "ancestor::noscript or ancestor::template"


def find_refresh_target(url: str, refresh_header: str, data: bytes, decode_html: Callable[[], str]) -> str:
    """Return the HTTP URL that the HTML page `data` at `url` redirects to, or an empty string.

    A delayed refresh is a redirect only on a page with little text. `decode_html` returns `data` as text.
    """
    if not refresh_header and not _REFRESH_ATTRIBUTE.search(data):
        return ""
    from ingest.web.html import parse_html, resolve_web_url

    tree: Any = parse_html(decode_html() if data.strip() else "<html>")
    meta_values = [
        element.get("content")
        for element in tree.xpath(f"//meta[@content][not({_INERT_ANCESTOR})]")
        if element.get("http-equiv", "").strip().lower() == "refresh"
    ]
    match = next(filter(None, map(_REFRESH_VALUE.match, [refresh_header, *meta_values])), None)
    if match is None:
        return ""
    delay = int(match["delay"] or 0)
    if delay > _MAX_IMMEDIATE_DELAY:
        texts = tree.xpath(f"//body//text()[not({_INERT_ANCESTOR} or ancestor::script or ancestor::style)]")
        if delay > _MAX_STUB_DELAY or sum(len(text.strip()) for text in texts) > _MAX_STUB_TEXT_LENGTH:
            return ""
    reference = match["double_quoted"] or match["single_quoted"] or match["unquoted"] or ""
    base_url = resolve_web_url(url, tree.xpath("string(//base/@href)")) or url
    target = urldefrag(resolve_web_url(base_url, reference)).url
    return target if reference.strip() and is_web(target) and target != url else ""
