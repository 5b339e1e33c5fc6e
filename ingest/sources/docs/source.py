"""A docs site: one note for each page, and an overview. Its version is a hash of the text of all pages."""

from collections import defaultdict
from collections.abc import Sequence
from posixpath import commonpath
from urllib.parse import unquote, urlsplit

from ingest.errors import SourceError
from ingest.hashing import compute_digest
from ingest.job import Job
from ingest.model import ChildPage, Content, Draft, Probe
from ingest.sources.docs.crawler import Crawler, CrawlResult
from ingest.sources.docs.pages import CrawledPage, strip_markdown_suffix
from ingest.sources.page_notices import summarize_page_notices
from ingest.web.http import Fetcher
from vault.markdown.escape import encode_link_url, escape_line
from vault.paths import get_folder, get_name


def probe_source(job: Job) -> Probe:
    with Fetcher(job.location, job.options.timeout) as fetcher:
        crawler = Crawler(job, fetcher)
        result = crawler.crawl_site(job.list_child_sources())
    if not result.pages:
        crawler.finish_crawl()
        raise SourceError(result.notices[0] if result.notices else "no page was found at or under the URL")
    page_hashes = sorted(page.url + compute_digest(page.title + page.body) for page in result.pages)
    return Probe(
        version=compute_digest("".join(page_hashes)),
        build_draft=lambda: _build_draft(result, job.source),
        has_all_notes=all(job.source_index.find_notes(page.url) for page in result.pages),
        on_success=crawler.finish_crawl,
        notices=result.notices,
    )


def _build_draft(result: CrawlResult, source: str) -> Draft:
    child_pages = [_build_child_page(page, result.aliases[page.url]) for page in result.pages]
    notices = summarize_page_notices({page.url: page.notices for page in result.pages})
    overview = Content(result.pages[0].title, _render_overview(result.pages, source), "docs", notices=notices)
    return Draft(overview, child_pages, result.deleted_urls)


def _build_child_page(page: CrawledPage, aliases: Sequence[str]) -> ChildPage:
    # `guide.md` is the Markdown version of `guide`, so links to either one refer to this page.
    urls = [url for alias in aliases for url in (alias, strip_markdown_suffix(alias))]
    url_parts = urlsplit(page.url)
    qualifier = get_name(get_folder(unquote(url_parts.path).rstrip("/"))) or url_parts.hostname or ""
    return ChildPage(page.url, Content(page.title, page.body), urls, page.anchors, qualifier)


def _render_overview(pages: Sequence[CrawledPage], source: str) -> str:
    """List `pages`, grouped by the first path segment below their common prefix."""
    url_paths = [unquote(urlsplit(page.url).path) for page in pages]
    common_prefix = commonpath([get_folder(path) or "/" for path in url_paths])
    entries_by_section = defaultdict(list)
    for page, path in zip(pages, url_paths, strict=True):
        section = get_folder(path[len(common_prefix) :].strip("/")).partition("/")[0]
        label = escape_line(page.title).replace("]", ")")
        entries_by_section[section].append(f"- [{label}]({encode_link_url(page.url)})")
    lines = [f"{len(pages):,} pages from {escape_line(source)}"]
    for section, entries in sorted(entries_by_section.items()):
        lines += ["", f"## {escape_line(section or 'Pages')}", "", *entries]
    return "\n".join(lines) + "\n"
