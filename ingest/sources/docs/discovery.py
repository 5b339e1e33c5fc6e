"""Find the page URLs that a site lists in its llms.txt files and sitemaps."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from html import unescape
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

from ingest.errors import NetworkError
from ingest.limits import check_size
from ingest.web.html import resolve_web_url
from ingest.web.http import Fetcher, Response, decompress_gzip
from vault.errors import InputError
from vault.paths import get_name
from vault.urls import clean_source, is_web

MAX_LISTING_FILES = 50  # for llms.txt files and for sitemaps, each
_MAX_SITEMAP_BYTES = 50_000_000
_GZIP_MAGIC = b"\x1f\x8b"
_SITEMAP_LOCATION = re.compile(r"<(?:\w+:)?loc>\s*(?:<!\[CDATA\[\s*)?(https?://[^<]+)")
_SITEMAP_INDEX = re.compile(r"<(\w+:)?sitemapindex", re.A)

type _ParsedListing = tuple[list[str], list[str]]  # the URLs of pages, and of nested listing files


class PageDiscovery:
    """Reads the listing files of the site at `base_url`. A missing file is normal; other failures give `notices`."""

    def __init__(self, fetcher: Fetcher, base_url: str, is_allowed: Callable[[str], bool]) -> None:
        self._fetcher = fetcher
        self._base_url = base_url
        self._is_allowed = is_allowed
        self.notices: list[str] = []

    def fetch_llms_urls(self) -> list[str]:
        """Return the URLs in the llms.txt under the base URL, in the one at the root, and in nested ones."""
        return self._collect_page_urls(["llms.txt", "/llms.txt"], _parse_llms_txt, "llms.txt files")

    def fetch_sitemap_urls(self, declared_sitemaps: Iterable[str]) -> list[str]:
        """Return the URLs in `declared_sitemaps`, which robots.txt names, and in the default sitemaps."""
        references = ["sitemap.xml", *declared_sitemaps, "/sitemap.xml"]
        return self._collect_page_urls(references, _parse_sitemap, "sitemaps")

    def _collect_page_urls(
        self, references: Iterable[str], parse_listing: Callable[[Response], _ParsedListing], plural_noun: str
    ) -> list[str]:
        resolved_urls = (resolve_web_url(self._base_url, reference) for reference in references)
        queue = deque(dict.fromkeys(filter(is_web, resolved_urls)))
        seen_urls = set(queue)
        page_urls: list[str] = []
        for _ in range(MAX_LISTING_FILES):
            if not queue:
                break
            listed_urls, nested_urls = self._read_listing(queue.popleft(), parse_listing)
            page_urls += listed_urls
            # Files under the base URL come first, so that the limit excludes those of other site sections.
            for url in sorted(nested_urls, key=lambda url: not url.startswith(self._base_url)):
                if url not in seen_urls:
                    seen_urls.add(url)
                    queue.append(url)
        if queue:
            self.notices.append(f"only the first {MAX_LISTING_FILES} {plural_noun} were read")
        return page_urls

    def _read_listing(self, url: str, parse_listing: Callable[[Response], _ParsedListing]) -> _ParsedListing:
        try:
            if self._is_allowed(url):
                response = self._fetcher.fetch_url(url, may_follow=self._is_allowed)
                if response.is_transient_error:
                    response.raise_for_status()
                if response.status == 200:
                    return parse_listing(response)
        except (InputError, NetworkError) as error:
            self.notices.append(f"{clean_source(url)} was not read, so pages may be missing: {error}")
        return [], []


def _parse_llms_txt(response: Response) -> _ParsedListing:
    if "html" in response.media_type:  # many servers return their home page for any path
        return [], []
    urls = [
        resolve_web_url(response.url, str(token.attrs["href"]))
        for block in MarkdownIt().parse(response.text)
        for token in block.children or ()
        if token.type == "link_open"
    ]
    page_urls, nested_urls = [], []
    for url in filter(is_web, urls):
        if get_name(urlsplit(url).path) != "llms.txt":
            page_urls.append(url)
        elif urlsplit(url).netloc == urlsplit(response.url).netloc:
            nested_urls.append(url)
    return page_urls, nested_urls


def _parse_sitemap(response: Response) -> _ParsedListing:
    """Parse a `urlset`, a `sitemapindex` or a text file with one URL per line. Each may be gzipped."""
    data = response.data
    if data.startswith(_GZIP_MAGIC):
        data = decompress_gzip(data, _MAX_SITEMAP_BYTES)
    check_size(len(data), _MAX_SITEMAP_BYTES, "the sitemap")
    text = data.decode("utf-8-sig", "replace").lstrip()
    if not text.startswith("<"):
        return list(filter(is_web, map(str.strip, text.splitlines()))), []
    urls = [
        unescape(location.strip().removesuffix("]]>").rstrip())
        for location in _SITEMAP_LOCATION.findall(text)
    ]
    return ([], urls) if _SITEMAP_INDEX.search(text) else (urls, [])
