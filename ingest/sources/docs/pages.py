"""Extract the text and links of one page of a docs site."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from lxml.html import HtmlElement

from ingest.formats.registry import Origin, convert_document
from ingest.web.extraction import extract_page_content, find_base_url, map_anchors_to_headings
from ingest.web.html import parse_html, resolve_web_url
from ingest.web.http import Response
from vault.charset import decode_bytes
from vault.markdown.parser import scan_markdown
from vault.paths import get_name
from vault.urls import clean_source, get_source_key, is_web

_MARKDOWN_SUFFIX = re.compile(r"\.mdx?(\.txt)?(?=\?|$)", re.I)
_HTML_SUFFIX = re.compile(r"(/index)?(\.html?)?/?(?=\?|$)")


class CrawledPage(NamedTuple):
    url: str  # after redirects
    title: str
    body: str
    anchors: dict[str, str]  # heading text by URL fragment
    links: list[str]
    validators: dict[str, str]
    response_hash: str  # detects an unchanged page if the server sends no validators
    crawl_start: float  # the start time of the last crawl that fetched the page
    notices: Sequence[str] = ()  # about the conversion; not cached, so they are reported once

    def to_json(self) -> list[Any]:
        return [
            self.url,
            self.title,
            self.body,
            self.anchors,
            self.links,
            self.validators,
            self.response_hash,
            self.crawl_start,
        ]

    @classmethod
    def from_json(cls, values: list[Any]) -> CrawledPage:
        url, title, body, anchors, links, validators, response_hash, crawl_start = values
        return cls(url, title, body, anchors, links, validators, response_hash, crawl_start)


def is_markdown_url(url: str) -> bool:
    return bool(_MARKDOWN_SUFFIX.search(url.partition("?")[0]))


def strip_markdown_suffix(url: str) -> str:
    return _MARKDOWN_SUFFIX.sub("", url, count=1)


def get_twin_key(url: str) -> str:
    """Return a key that is equal for twins: an HTML page and its Markdown version, as `a/` and `a/index.md`."""
    return get_source_key(_HTML_SUFFIX.sub("", strip_markdown_suffix(url), count=1))


def extract_page(
    response: Response, response_hash: str, crawl_start: float, encoding: str
) -> CrawledPage | None:
    """Return the page in `response`, or None if it is neither HTML nor Markdown."""
    url = clean_source(response.url)
    name = get_name(unquote(urlsplit(url).path).rstrip("/")) or "Home"
    page = CrawledPage(
        url,
        title="",
        body="",
        anchors={},
        links=[],
        validators=response.validators,
        response_hash=response_hash,
        crawl_start=crawl_start,
    )
    content_type = response.headers.get("content-type", "")
    if "html" in response.media_type:
        text, guessed_encoding = decode_bytes(response.data, content_type, encoding)
        tree = parse_html(text)
        page = page._replace(links=_extract_links(tree, url))
        page = page._replace(anchors=map_anchors_to_headings(tree))
        content = extract_page_content(tree, url, is_docs=True)
        if guessed_encoding:
            content = content._replace(
                notices=[*content.notices, f"the encoding was guessed as {guessed_encoding}"]
            )
    elif response.media_type == "text/markdown" or is_markdown_url(url):
        stem = strip_markdown_suffix(name)
        origin = Origin(f"{stem}.md", url, content_type=content_type, encoding=encoding)
        content = convert_document(response.data, origin)
        links = scan_markdown(content.body, include_web_links=True).inline.app_links
        page = page._replace(links=[link.target for link in links if is_web(link.target) and not link.embed])
    else:
        return None
    return page._replace(title=content.title or name, body=content.body, notices=content.notices)


def _extract_links(tree: HtmlElement, page_url: str) -> list[str]:
    """Return the absolute URLs, without fragments, of the links that are not `nofollow`."""
    base_url = find_base_url(tree, page_url)
    hrefs: Any = tree.xpath("//a[not(contains(@rel, 'nofollow'))]/@href")
    targets = dict.fromkeys(href.partition("#")[0] for href in hrefs)
    return [url for target in targets if (url := resolve_web_url(base_url, target))]
