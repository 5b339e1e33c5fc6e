"""Crawl a docs site, within its start path and the rules of its robots.txt."""

import re
import time
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from ingest.errors import NetworkError, SourceError
from ingest.fetch_cache import EntryKind
from ingest.hashing import compute_digest
from ingest.job import Job
from ingest.sources.docs.discovery import PageDiscovery
from ingest.sources.docs.pages import CrawledPage, extract_page, get_twin_key, is_markdown_url
from ingest.sources.docs.robots import ROBOT_NAME, fetch_robots
from ingest.web.http import MAX_RETRY_DELAY, Fetcher
from vault.errors import InputError
from vault.paths import get_extension
from vault.urls import clean_source, get_source_key

CONCURRENCY = 4
_MAX_RESUME_AGE = 24 * 3600  # seconds
_MAX_CONSECUTIVE_FAILURES = 12
_MAX_REPORTED_FAILURES = 5
_DELETED_STATUSES = (301, 308, 404, 410)  # a redirect counts only if it leaves the crawl's scope
_PAGE_EXTENSIONS = {"html", "htm", "xhtml", "md", "mdx", "php", "asp", "aspx", "jsp"}
_ASSET_EXTENSION = re.compile(
    "css|json|xml|txt|inv|py|pdf|epub|zip|gz|bz2|xz|tar|whl|exe|dmg|png|jpe?g|gif|svg|webp|ico|mp[34]|webm|woff2?|ttf"
)


class CrawlResult(NamedTuple):
    pages: list[CrawledPage]
    aliases: dict[str, list[str]]  # by page URL: every URL that served the same body, and its twins
    deleted_urls: list[str]
    notices: list[str]


class _PendingFetch(NamedTuple):
    url: str
    cached_page: CrawledPage | None
    future: Future[CrawledPage | int]


class Crawler:
    """One crawl. Every fetched page is cached, so that an interrupted crawl resumes."""

    def __init__(self, job: Job, fetcher: Fetcher) -> None:
        """Fetch robots.txt and the start page, to determine the scope."""
        self._job = job
        self._fetcher = fetcher
        self._max_pages = job.options.max_pages
        self._robots = fetch_robots(fetcher, job.source)
        self._start_url = job.source
        if self._is_allowed(self._start_url):
            # Follow redirects: the site may have moved, or may require a trailing slash.
            self._start_url = clean_source(fetcher.fetch_url(job.location).url)
            if urljoin(self._start_url, "/") != urljoin(job.source, "/"):
                self._robots = fetch_robots(fetcher, self._start_url)
        if not self._is_allowed(self._start_url):
            raise SourceError("the site's robots.txt disallows the start URL")
        self._base_url = _compute_base_url(job.source, self._start_url)
        self._scope_key = get_source_key(self._base_url) + "/"
        self._delay = min(self._robots.crawl_delay(ROBOT_NAME) or 0.0, MAX_RETRY_DELAY)
        self._concurrency = 1 if self._delay else CONCURRENCY
        self._crawl_start = self._choose_crawl_start()

        self._seen_urls: set[str] = set()  # avoids computing the keys of each navigation link again
        self._seen_keys: set[str] = set()
        self._queue: deque[str] = deque()
        self._pending: deque[_PendingFetch] = deque()
        self._ingested_urls_by_twin_key: dict[str, str] = {}
        self._ingested_urls: set[str] = set()
        self._urls_by_twin_key: dict[str, str] = {}
        self._result = CrawlResult(pages=[], aliases={}, deleted_urls=[], notices=[])
        self._urls_by_body_hash: dict[str, str] = {}
        self._skipped_page_count = 0  # empty pages and duplicates
        self._failure_messages: list[str] = []
        self._consecutive_failure_count = 0

    def crawl_site(self, ingested_urls: Sequence[str]) -> CrawlResult:
        """Fetch the site's pages, up to `--max-pages`.

        `ingested_urls` are fetched even if nothing links to them any more, to detect deleted pages.
        """
        self._job.cache.save_entry(EntryKind.CRAWL_START, self._scope_key, self._crawl_start)
        self._ingested_urls = set(ingested_urls)
        self._ingested_urls_by_twin_key = {get_twin_key(url): url for url in ingested_urls}
        discovery = PageDiscovery(self._fetcher, self._base_url, self._is_allowed)
        # llms.txt is the site's own selection of pages, so `--max-pages` prefers them.
        self._enqueue_urls([self._start_url, *discovery.fetch_llms_urls()])
        self._enqueue_urls(discovery.fetch_sitemap_urls(self._robots.sitemaps))
        with ThreadPoolExecutor(self._concurrency) as pool, self._job.progress("Crawling", 0) as advance:
            while len(self._result.pages) < self._max_pages:
                if self._is_idle():
                    self._enqueue_urls(ingested_urls)
                self._submit_fetches(pool)
                if not self._pending:
                    break
                # Process the results in queue order, so that `--max-pages` always selects the same pages.
                fetch = self._pending.popleft()
                if page := self._wait_for_page(fetch):
                    self._add_page(fetch.url, page)
                advance(1)
        return self._result._replace(notices=self._build_notices() + discovery.notices)

    def finish_crawl(self) -> None:
        """Record that the crawl is complete, so that the next one does not resume it."""
        self._job.cache.save_entry(EntryKind.CRAWL_START, self._scope_key, 0.0)

    def _choose_crawl_start(self) -> float:
        """Return the start time of a recent unfinished crawl, to resume it, or else the current time."""
        unfinished_start: float = self._job.cache.load_entry(EntryKind.CRAWL_START, self._scope_key) or 0.0
        if time.time() - unfinished_start < _MAX_RESUME_AGE and not self._job.options.refresh:
            return unfinished_start
        return time.time()

    def _is_idle(self) -> bool:
        return not self._queue and not self._pending

    def _is_allowed(self, url: str) -> bool:
        return self._robots.can_fetch(url, ROBOT_NAME)

    def _is_in_scope(self, url: str) -> bool:
        key = get_source_key(_strip_query(url)) + "/"
        return key.startswith(self._scope_key) and "/../" not in key and self._is_allowed(url)

    def _enqueue_urls(self, urls: Iterable[str]) -> None:
        for url in map(clean_source, urls):
            if url not in self._seen_urls:
                self._seen_urls.add(url)
                # Of two twins, the first one fetched gets the note, so one that already has a note goes first.
                self._enqueue_url(self._ingested_urls_by_twin_key.get(get_twin_key(url), url))
                self._enqueue_url(url)

    def _enqueue_url(self, url: str) -> None:
        key = get_source_key(url)
        if key in self._seen_keys:
            return
        self._seen_keys.add(key)
        is_asset = _ASSET_EXTENSION.fullmatch(get_extension(_strip_query(url))) and not is_markdown_url(url)
        if not is_asset and self._is_in_scope(url):
            self._queue.append(url)

    def _submit_fetches(self, pool: ThreadPoolExecutor) -> None:
        max_pending = min(self._concurrency, self._max_pages - len(self._result.pages))
        while self._queue and len(self._pending) < max_pending:
            url = self._queue.popleft()
            entry = self._job.cache.load_entry(EntryKind.CRAWLED_PAGE, get_source_key(url))
            cached_page = CrawledPage.from_json(entry) if entry else None
            if cached_page and not cached_page.body:
                cached_page = None  # release 0.1.0 cached a meta refresh as a page without a body
            future = pool.submit(self._fetch_page, url, None if self._job.options.refresh else cached_page)
            self._pending.append(_PendingFetch(url, cached_page, future))

    def _fetch_page(self, url: str, cached_page: CrawledPage | None) -> CrawledPage | int:
        """Return the page at `url`, or the HTTP status if the response is not a page. Runs in a worker thread."""
        if cached_page and cached_page.crawl_start == self._crawl_start:
            return cached_page  # fetched before this crawl was interrupted
        time.sleep(self._delay)
        validators = cached_page.validators if cached_page else {}
        response = self._fetcher.fetch_url(url, validators, may_follow=self._is_in_scope)
        is_redirect = 300 <= response.status < 400 and response.status != 304
        if is_redirect or response.status in (404, 410):
            return response.status
        response.raise_for_status()
        response_hash = compute_digest(response.data)
        if cached_page and (response.status == 304 or response_hash == cached_page.response_hash):
            return cached_page._replace(
                crawl_start=self._crawl_start, validators=validators | response.validators
            )
        return (
            extract_page(response, response_hash, self._crawl_start, self._job.options.encoding)
            or response.status
        )

    def _wait_for_page(self, fetch: _PendingFetch) -> CrawledPage | None:
        """Return the fetched page, the cached page if the fetch failed, or None."""
        try:
            page_or_status = fetch.future.result()
        except (InputError, NetworkError) as error:
            if fetch.url == self._start_url and self._is_idle():
                raise
            # The HTML of a page may require JavaScript, which is no loss if its Markdown twin was read.
            if isinstance(error, NetworkError) or not self._find_twin_url(fetch.url):
                self._handle_failure(fetch, error)
            return fetch.cached_page
        self._consecutive_failure_count = 0
        if isinstance(page_or_status, CrawledPage):
            key = get_source_key(fetch.url)
            self._job.cache.save_entry(EntryKind.CRAWLED_PAGE, key, page_or_status.to_json())
            return page_or_status
        if page_or_status in _DELETED_STATUSES:
            self._result.deleted_urls.append(fetch.url)
        return None

    def _handle_failure(self, fetch: _PendingFetch, error: InputError | NetworkError) -> None:
        """Record `error` for the notices. Abort the crawl after too many consecutive network errors."""
        if isinstance(error, NetworkError):
            self._consecutive_failure_count += 1
        if self._consecutive_failure_count >= _MAX_CONSECUTIVE_FAILURES:
            raise NetworkError(
                f"{self._consecutive_failure_count} consecutive pages failed (last error: {error}). "
                "Run the command again to resume"
            ) from error
        effect = "was not updated" if fetch.cached_page else "was skipped"
        self._failure_messages.append(f"{fetch.url} {effect}: {error}")

    def _find_twin_url(self, url: str) -> str | None:
        """Return the URL of a page in the result that is the same page as `url` in the other format."""
        twin_url = self._urls_by_twin_key.get(get_twin_key(url))
        if twin_url and is_markdown_url(twin_url) != is_markdown_url(url) and url not in self._ingested_urls:
            return twin_url
        return None

    def _add_page(self, requested_url: str, page: CrawledPage) -> None:
        """Add `page` to the result unless it is empty, a twin or a duplicate, and enqueue its links."""
        twin_url = self._find_twin_url(page.url)
        canonical_url = twin_url
        if page.body and not twin_url:
            canonical_url = self._urls_by_body_hash.setdefault(compute_digest(page.body), page.url)
        if canonical_url and canonical_url not in self._result.aliases:
            self._result.pages.append(page)
            self._urls_by_twin_key.setdefault(get_twin_key(page.url), page.url)
        elif not twin_url or page.url in self._result.aliases[twin_url]:
            # These do not count as pages, so an endless chain of them needs its own limit.
            self._skipped_page_count += 1
            if self._skipped_page_count > self._max_pages:
                page = page._replace(links=[])
        if canonical_url:
            self._result.aliases.setdefault(canonical_url, []).extend({requested_url, page.url})
        self._enqueue_urls(page.links)

    def _build_notices(self) -> list[str]:
        notices = self._failure_messages[:_MAX_REPORTED_FAILURES]
        if len(self._failure_messages) > _MAX_REPORTED_FAILURES:
            notices.append(f"in total, {len(self._failure_messages):,} pages could not be read")
        if self._queue:
            notices.append(f"stopped at {self._max_pages:,} pages; --max-pages raises the limit")
        return notices


def _compute_base_url(source: str, start_url: str) -> str:
    """Return the URL prefix, ending in a slash, to crawl. `start_url` is `source` after redirects."""
    # If `source` only redirects to a page below it, such as its first chapter, it remains the scope.
    is_below_source = (get_source_key(start_url) + "/").startswith(get_source_key(_strip_query(source)) + "/")
    url = _strip_query(urljoin(start_url, urlsplit(source).path) if is_below_source else start_url)
    if get_extension(urlsplit(url).path) in _PAGE_EXTENSIONS:
        return urljoin(url, ".")
    return url.rstrip("/") + "/"


def _strip_query(url: str) -> str:
    return url.partition("?")[0]
