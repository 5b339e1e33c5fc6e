"""Conversion of an attachment's extracted text to an index document."""

from collections.abc import Iterable
from typing import NamedTuple

from index.engine import schema
from index.engine.analysis import extract_query_terms, normalize_name
from index.engine.schema import AttachmentInfo, Document, Outline, Summary
from index.engine.searchable_text import strip_data_payloads
from vault.markdown.parser import parse_note
from vault.paths import get_name, get_stem


class PagedText(NamedTuple):
    """The Markdown of all pages. Each numbered page starts with an empty line, where `show` prints its marker."""

    text: str
    page_starts: list[tuple[int, int]]  # line, page number


def join_pages(pages: Iterable[tuple[int | None, str]]) -> PagedText:
    """Concatenate `(number, Markdown)` pairs. Markers are omitted, or the query `page` would match every PDF."""
    lines: list[str] = []
    page_starts = []
    for number, text in pages:
        if number is not None:
            page_starts.append((len(lines) + 1, number))
            lines += ["", ""]
        lines += [*strip_data_payloads(text).strip("\n").split("\n"), ""]
    return PagedText("\n".join(lines), page_starts)


def build_attachment_document(path: str, signature: int, content: PagedText, digest: str) -> Document:
    """Return a document with the name, headings and text of `path`. It has no tags, properties, tasks or links."""
    headings, blocks = _parse_outline(content)
    stem = get_stem(path)
    texts = {
        schema.NAME: stem,
        schema.HEADINGS: " ".join(text for _, _, text in headings),
        schema.CONTENT: content.text,
    }
    # The stem ranks as an alias, so that a note with the same name comes first.
    name_terms = [
        schema.FILE_NAME + normalize_name(get_name(path)),
        schema.ALIAS + normalize_name(stem),
        schema.NAME_WORDS + " ".join(extract_query_terms(normalize_name(stem))),
    ]
    columns = {
        schema.SUMMARY: Summary(stem, "", [], [], checksum=0)[:],
        schema.PROPERTIES: {},
        schema.OUTLINE: Outline(1, headings, blocks, [], [], {})[:],
        schema.LINKS: [],
        schema.PROBLEMS: [],
        schema.ATTACHMENT_INFO: AttachmentInfo(digest, content.page_starts)[:],
        schema.ATTACHMENT_TEXT: content.text,
    }
    keywords = {schema.FLAG: [schema.EXTRACTED], schema.EXACT_NAME: name_terms}
    return Document(path, signature, len(content.text), texts, keywords, columns)


def _parse_outline(content: PagedText) -> tuple[list[tuple[int, int, str]], list[tuple[int, int, str, str]]]:
    """Return the headings and blocks. Each page is parsed separately, so that no block spans a page break."""
    lines = content.text.split("\n")
    page_lines = {line for line, _ in content.page_starts}
    starts = sorted({1, *page_lines})
    headings, blocks = [], []
    for start, end in zip(starts, [*starts[1:], len(lines) + 1], strict=True):
        if start in page_lines:
            blocks.append((start, start, schema.PAGE_BREAK, ""))
        # The leading newline keeps `---` from opening frontmatter.
        page = parse_note("page.md", "\n" + "\n".join(lines[start - 1 : end - 1]))
        offset = start - 2
        headings += [(heading.line + offset, heading.level, heading.text) for heading in page.headings]
        blocks += [
            (block.first_line + offset, block.last_line + offset, block.kind, "") for block in page.blocks
        ]
    return headings, blocks
