"""EPUB books, with their chapters in reading order and a heading for each entry of the table of contents."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml.html import HtmlElement

from ingest.errors import SourceError
from ingest.formats.archives import open_archive, read_optional_entry, read_xml
from ingest.formats.registry import Origin
from ingest.limits import check_note_size
from ingest.model import Content
from ingest.web.elements import HEADING_TAGS
from ingest.web.html import convert_element, parse_html
from vault.urls import is_web

_TAG_PREFIX = re.compile(r"(</?)[A-Za-z][\w.-]*:(?=[A-Za-z])")
_SELF_CLOSING_TAG = re.compile(r"<(?!(?:br|hr|img|col|wbr|meta|link)\b)([A-Za-z][\w-]*+)([^<>]*+)(?<=/)>")
_CDATA_SECTION = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?i:page|pg|p)\.?\s*)?(?:\d+|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))\W*"
)
# The DPUB-ARIA role, which the HTML converter reads, for each value of `epub:type`.
_ROLES = {
    "pagebreak": "doc-pagebreak",
    "noteref": "doc-noteref",
    "backlink": "doc-backlink",
    **dict.fromkeys(("footnote", "endnote", "rearnote"), "doc-footnote"),
}
_BLOCK_TAGS = (*HEADING_TAGS, "p", "div", "li", "td", "pre", "blockquote", "section", "body")
_TITLE_SEARCH_BLOCKS = 3  # a chapter number or an epigraph may precede the title


class _TocEntry(NamedTuple):
    path: str
    fragment: str
    label: str
    level: int


def extract_content(data: bytes, origin: Origin) -> Content:
    archive = open_archive(data)
    package_path = read_xml(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = read_xml(archive, package_path)
    items_by_id = {item.get("id"): item for item in package.iter("{*}item")}
    encryption_xml = read_optional_entry(archive, "META-INF/encryption.xml")
    chapters: dict[str, HtmlElement] = {}
    skipped_paths = []
    text_length = 0
    for item_id in dict.fromkeys(reference.get("idref") for reference in package.iter("{*}itemref")):
        item = items_by_id[item_id]
        path, _ = _resolve_href(package_path, item.get("href"))
        if path.encode() in encryption_xml:
            raise SourceError("the book is encrypted with DRM")
        if "html" not in item.get("media-type", ""):
            skipped_paths.append(path)
        elif "nav" not in item.get("properties", "").split():
            chapters[path] = _parse_xhtml(origin.decode_text(archive.read(path), is_html=True))
            text_length += len(chapters[path].text_content())
            check_note_size(text_length)
    entries_by_path = defaultdict(list)
    for entry in _read_toc(archive, package, package_path, origin):
        entries_by_path[entry.path].append(entry)
    for path, chapter in chapters.items():
        _apply_semantics(chapter)
        _add_toc_headings(chapter, entries_by_path[path])
    description = package.findtext(".//{*}description") or ""
    properties = {
        "author": ", ".join(creator.text or "" for creator in package.iter("{*}creator")),
        "published": (package.findtext(".//{*}date") or "")[:10],
        "description": " ".join(_parse_xhtml(description.replace("</p>", "</p> ")).text_content().split()),
    }
    notices = [f"pages that are not HTML were skipped: {', '.join(skipped_paths)}"] if skipped_paths else []
    body = convert_element(_merge_chapters(chapters), "")
    return Content(package.findtext(".//{*}title") or "", body, "document", properties, notices)


def _resolve_href(base_path: str, href: str) -> tuple[str, str]:
    """Return the archive path and the fragment of `href`, which occurs in the entry `base_path`."""
    path, _, fragment = href.partition("#")
    resolved = posixpath.normpath(posixpath.join(posixpath.dirname(base_path), unquote(path)))
    return resolved if path else base_path, unquote(fragment)


def _parse_xhtml(xhtml: str) -> HtmlElement:
    """Return the <body> of `xhtml`.

    Many books are not well-formed, so the HTML parser reads them, after XML-only syntax is rewritten.
    """
    html = _CDATA_SECTION.sub(lambda section: escape(section[1]), xhtml)
    html = _TAG_PREFIX.sub(r"\1", html)
    html = _SELF_CLOSING_TAG.sub(lambda tag: f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", html)
    tree = parse_html(html + "<span></span>")  # the parser rejects a document without elements
    body = tree.find("body")
    return tree if body is None else body


def _read_toc(archive: ZipFile, package: Any, package_path: str, origin: Origin) -> list[_TocEntry]:
    """Return the entries of the EPUB 3 navigation document, or else of the EPUB 2 NCX."""
    entries: list[_TocEntry] = []
    for item in package.iter("{*}item"):
        is_navigation = "nav" in item.get("properties", "").split()
        if not is_navigation and (entries or item.get("media-type") != "application/x-dtbncx+xml"):
            continue
        path, _ = _resolve_href(package_path, item.get("href"))
        root = _parse_xhtml(origin.decode_text(read_optional_entry(archive, path), is_html=True))
        links = _iter_navigation_links(root) if is_navigation else _iter_ncx_links(root)
        entries = [
            _TocEntry(*_resolve_href(path, href), " ".join(label.split()), min(level, len(HEADING_TAGS)))
            for href, label, level in links
            if label.strip()
        ] or entries
    return entries


def _iter_navigation_links(root: HtmlElement) -> Iterator[tuple[str, str, int]]:
    for navigation in root.iter("nav"):
        if "toc" in navigation.get("epub:type", "").split() or navigation.get("role") == "doc-toc":
            for link in navigation.iterfind(".//li//a[@href]"):
                yield link.get("href", ""), link.text_content(), len(list(link.iterancestors("li")))


def _iter_ncx_links(root: HtmlElement) -> Iterator[tuple[str, str, int]]:
    for point in root.iter("navpoint"):
        if (target := point.find("content")) is not None:
            level = len(list(target.iterancestors("navpoint")))
            yield target.get("src", ""), point.findtext("navlabel/text") or "", level


def _apply_semantics(chapter: HtmlElement) -> None:
    """Translate `epub:type` to roles, and remove the page numbers of the print edition."""
    for element in chapter.xpath(".//*[@*[name()='epub:type'] or @role or contains(@class, 'pagenum')]"):
        for semantic_type in element.get("epub:type", "").split():
            if semantic_type in _ROLES:
                element.set("role", _ROLES[semantic_type])
        if element.get("role") == "doc-pagebreak" or "pagenum" in element.get("class", ""):
            text = element.text_content().strip()
            element.attrib.pop("role", None)
            if text and (
                _PAGE_NUMBER.fullmatch(text) or text in (element.get("title"), element.get("aria-label"))
            ):
                # The element stays, because the table of contents may refer to its ID.
                is_padded = text != element.text_content()
                element[:] = []
                element.text = " " if is_padded else ""


def _add_toc_headings(chapter: HtmlElement, entries: list[_TocEntry]) -> None:
    """Give each entry a heading: an existing one, the paragraph that repeats its label, or a new one."""
    if not entries:
        return
    elements = list(chapter.iter())
    indexes_by_id = {
        element_id: index
        for index, element in enumerate(elements)
        if (element_id := element.get("id") or element.get("name"))
    }
    for entry in entries:
        index = indexes_by_id.get(entry.fragment) if entry.fragment else 0
        if index is None:
            continue
        blocks = list(islice(_iter_text_blocks(elements, index), _TITLE_SEARCH_BLOCKS))
        if not blocks:
            continue  # a cover or another page without text
        label_key = _normalize_title(entry.label)
        if blocks[0].tag in HEADING_TAGS or any(
            block.tag in HEADING_TAGS and _normalize_title(block.text_content()) in label_key
            for block in blocks
        ):
            continue
        tag = HEADING_TAGS[entry.level - 1]
        title = next((block for block in blocks if _normalize_title(block.text_content()) == label_key), None)
        if title is not None and title.tag in ("p", "div"):
            title.tag = tag
            continue
        heading = chapter.makeelement(tag)
        heading.text = entry.label
        target = elements[index]
        if target is chapter:
            heading.tail, chapter.text = chapter.text, None
            chapter.insert(0, heading)
        else:
            next(target.iterancestors("p"), target).addprevious(heading)


def _iter_text_blocks(elements: list[HtmlElement], start_index: int) -> Iterator[HtmlElement]:
    """Yield the innermost block around each text, from `elements[start_index]` on, without repeats."""
    previous_block = None
    for index in range(start_index, len(elements)):
        element = elements[index]
        if element.tag in ("script", "style"):
            continue
        has_text = bool((element.text or "").strip())
        if has_text or (len(element) == 0 and (element.tail or "").strip()):
            is_block = has_text and element.tag in _BLOCK_TAGS
            block = element if is_block else next(element.iterancestors(*_BLOCK_TAGS), element)
            if block is not previous_block:
                yield block
                previous_block = block


def _normalize_title(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _merge_chapters(chapters: dict[str, HtmlElement]) -> HtmlElement:
    """Return one document with unique IDs, so that a reference finds its endnote in another chapter."""
    book = _parse_xhtml("")
    prefixes = {path: f"c{index}-" for index, path in enumerate(chapters)}
    for path, chapter in chapters.items():
        for element in chapter.xpath(".//*[@id]"):
            element.set("id", prefixes[path] + element.get("id"))
        for link in chapter.iterfind(".//a[@href]"):
            if not is_web(href := link.get("href", "")):
                target_path, fragment = _resolve_href(path, href)
                if fragment and target_path in prefixes:
                    link.set("href", f"#{prefixes[target_path]}{fragment}")
        chapter.tag = "div"
        chapter.attrib.clear()
        book.append(chapter)
    return book
