"""Convert each page of a PDF to Markdown."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

from pypdfium2 import PdfiumError

from ingest.formats.pdf.blocks import Block, Bookmark, apply_bookmarks, group_lines, render_blocks
from ingest.formats.pdf.document import open_document
from ingest.formats.pdf.hyphens import HyphenResolver
from ingest.formats.pdf.layout import analyze_pages, build_blocks
from ingest.formats.pdf.lines import RTL_WORD, has_ocr_layer, is_displayed_sideways, read_lines, read_links
from ingest.formats.pdf.running_heads import PageLines, find_running_heads

_MAX_LISTED_PAGES = 10


class _SourcePage(NamedTuple):
    content: PageLines
    urls: Sequence[str] = ()
    supports_layout: bool = False  # liteparse misreads right-to-left text, sideways text and OCR layers
    is_corrupt: bool = False


def read_markdown_pages(data: bytes) -> tuple[list[str], list[str]]:
    """Return the Markdown of each page, empty for a page without text, and the notices about lost content."""
    with open_document(data) as document:
        pages = [_read_page(document, index) for index in range(len(document))]
        bookmarks_by_page = _read_bookmarks(document)
    heads_by_page = find_running_heads([page.content for page in pages])
    resolver = HyphenResolver(line.text for page in pages for line in page.content.lines)
    body_lines = [
        [
            line._replace(text=resolver.resolve_hyphens(line.text))
            for line in page.content.lines
            if line not in heads_by_page.get(index, ())
        ]
        or page.content.lines
        for index, page in enumerate(pages)
    ]

    def render_page(index: int, blocks: Sequence[Block]) -> str:
        return render_blocks(apply_bookmarks(blocks, bookmarks_by_page.get(index, ())), pages[index].urls)

    markdown_pages = [""] * len(pages)
    layout_indexes = set()
    for layout in analyze_pages(data) if any(page.supports_layout for page in pages) else ():
        index = layout.page_num - 1
        if index < len(pages) and pages[index].supports_layout:
            head_ys = [pages[index].content.top - line.start_y for line in heads_by_page.get(index, ())]
            blocks, has_layout = build_blocks(layout, body_lines[index], head_ys)
            markdown_pages[index] = render_page(index, blocks)
            if has_layout:
                layout_indexes.add(index)
    plain_indexes = [index for index, lines in enumerate(body_lines) if lines and index not in layout_indexes]
    for index in plain_indexes:
        markdown_pages[index] = markdown_pages[index] or render_page(index, group_lines(body_lines[index]))
    notices = []
    if plain_indexes:
        notices.append(f"{_format_pages(plain_indexes)}: read as plain text, so tables appear as lines")
    if corrupt_indexes := [index for index, page in enumerate(pages) if page.is_corrupt]:
        notices.append(f"{_format_pages(corrupt_indexes)}: corrupt, and could not be read")
    return markdown_pages, notices


def _read_page(document: Any, index: int) -> _SourcePage:
    try:
        with closing(document[index]) as page:
            text_page = page.get_textpage()
            if is_sideways := is_displayed_sideways(text_page):
                page.set_rotation(0)  # pdfium orders lines by their displayed position
                text_page = page.get_textpage()
            links = read_links(document, page)
            lines = read_lines(text_page, links)
            _, bottom, _, top = page.get_bbox()
            has_rtl_text = any(RTL_WORD.search(line.text) for line in lines)
            supports_layout = bool(lines) and not (has_rtl_text or is_sideways or has_ocr_layer(text_page))
            return _SourcePage(
                PageLines(lines, bottom, top, bool(page.get_rotation())),
                [link.url for link in links],
                supports_layout,
            )
    except PdfiumError:
        return _SourcePage(PageLines([], 0, 0), is_corrupt=True)


def _read_bookmarks(document: Any) -> dict[int, list[Bookmark]]:
    """Return the bookmarks by page index."""
    bookmarks_by_page = defaultdict(list)
    for entry in document.get_toc():
        destination = entry.get_dest()
        if destination and destination.get_index() is not None and entry.get_title().strip():
            bookmarks_by_page[destination.get_index()].append(Bookmark(entry.level, entry.get_title()))
    return bookmarks_by_page


def _format_pages(indexes: Sequence[int]) -> str:
    numbers = ", ".join(str(index + 1) for index in indexes[:_MAX_LISTED_PAGES])
    remainder = f" and {len(indexes) - _MAX_LISTED_PAGES:,} more" if len(indexes) > _MAX_LISTED_PAGES else ""
    return f"page{'s' * (len(indexes) > 1)} {numbers}{remainder}"
