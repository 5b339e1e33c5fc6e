"""Layout analysis with liteparse: reading order, headings, lists and tables."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from liteparse import LiteParse, ParseError
from liteparse.types import LayoutBlock, LayoutCell, ParsedPage

from ingest.formats.pdf import inline
from ingest.formats.pdf.alignment import WordAligner, find_missing_lines
from ingest.formats.pdf.blocks import Block, Bookmark, apply_bookmarks, group_lines
from ingest.formats.pdf.document import MAX_PAGES
from ingest.formats.pdf.headings import correct_headings
from ingest.formats.pdf.lines import Line
from ingest.formats.pdf.markup import parse_markup
from ingest.formats.pdf.tables import build_table

_BATCH_PAGE_COUNT = 100
_MAX_MISSING_WORD_RATIO = 0.03
_CODE_SYNTAX = re.compile(r"[{}=<>|\\]|\w\(|^\s*[$#] |^ {2}| {3}| --?[a-z]")
_DECIMAL_LIST_MARKER = re.compile(r"[0-9]{1,9}[.)]")


@cache
def _create_parser() -> LiteParse:
    return LiteParse(
        ocr_enabled=False,  # the default may download a model
        max_pages=MAX_PAGES,  # the default stops at 1,000 without an error
        output_format="markdown",
        extract_blocks=True,
        extract_links=False,
        image_mode="off",
        keep_headers_footers=True,
        preserve_very_small_text=True,
        continue_on_page_error=True,
        quiet=True,
    )


def analyze_pages(data: bytes) -> Iterator[ParsedPage]:
    """Yield the pages of the PDF `data` in order. Pages that liteparse cannot read are omitted."""
    try:
        for batch in _create_parser().parse_batches(data, batch_size=_BATCH_PAGE_COUNT):
            yield from batch.result.pages
    except ParseError:
        return


def build_blocks(
    page: ParsedPage, lines: Sequence[Line], head_ys: Sequence[float]
) -> tuple[list[Block], bool]:
    """Return the blocks of `page` in the spelling of `lines`, and whether they follow liteparse's layout.

    They do not if liteparse lost too many words. Then only its headings are used.
    `head_ys` holds the baselines of the running heads, from the top of the page. Their text is omitted.
    """
    aligner = WordAligner(lines)
    head_indexes = {
        index
        for y in head_ys
        for index, item in enumerate(page.text_items)
        if item.y + item.height * 0.4 < y < item.y + item.height * 1.2
    }
    source_text = " ".join(line.text for line in lines)

    def read_text(text: str, item_indexes: Sequence[int], *, is_escaped: bool = True) -> str:
        text = parse_markup(text, source_text, is_escaped=is_escaped)
        for index in sorted(head_indexes.intersection(item_indexes)):
            words = map(re.escape, page.text_items[index].text.split())
            pattern = r"\s+".join(inline.STYLE_PREFIX.pattern + word for word in words)
            text = re.sub(rf"^\s*{pattern}(?!\S)|(?<!\S){pattern}\s*$", "", text, count=1)
        return aligner.restore_text(text)

    def read_cell(cell: LayoutCell) -> str:
        return read_text(cell.text, cell.text_item_indices, is_escaped=False)

    blocks: list[Block] = []
    for block in page.blocks or ():
        if block.text_item_indices and head_indexes.issuperset(block.text_item_indices):
            continue
        if block.kind == "table":
            blocks += build_table(
                [list(map(read_cell, row)) for row in (block.header or [], *(block.rows or ()))]
            )
        elif block.lines:
            blocks += _build_code_block(block.lines, aligner)
        elif block.text and (text := read_text(block.text, block.text_item_indices)):
            first_text, *other_texts = (
                [text.replace("\n\n", "\n")] if block.kind == "heading" else text.split("\n\n")
            )
            blocks.append(_build_text_block(block, first_text))
            blocks += [Block("paragraph", other_text) for other_text in other_texts]
    blocks = correct_headings(blocks)
    all_text = " ".join(
        " ".join([block.list_marker, block.text, *(cell for row in block.rows for cell in row)])
        for block in blocks
    )
    missing_lines, missing_word_ratio = find_missing_lines(lines, all_text)
    if missing_word_ratio <= _MAX_MISSING_WORD_RATIO and blocks:
        return blocks + group_lines(missing_lines), True
    headings = [Bookmark(block.level - 1, block.text) for block in blocks if block.kind == "heading"]
    return apply_bookmarks(group_lines(lines), headings), False


def _build_code_block(lines: Sequence[str], aligner: WordAligner) -> list[Block]:
    """Return monospaced `lines` as a code block, or as paragraphs if they are prose."""
    if not any(map(str.strip, lines)):
        return []
    if any(map(_CODE_SYNTAX.search, lines)):
        return [Block("code", "\n".join(map(aligner.restore_line, lines)))]
    text = aligner.restore_text(inline.strip_markers(" ".join(lines)))
    return [Block("paragraph", paragraph) for paragraph in text.split("\n\n")]


def _build_text_block(block: LayoutBlock, text: str) -> Block:
    if block.kind == "heading":
        return Block("heading", text, block.level or 1)
    if style := inline.BOLD * block.bold + inline.ITALIC * block.italic:
        text = re.sub(r"(?<!\S)(?=\S)", style, inline.strip_emphasis(text))
    if block.kind != "list_item":
        return Block("paragraph", text)
    marker = inline.strip_markers(block.marker or "").strip()
    if _DECIMAL_LIST_MARKER.fullmatch(marker):
        return Block("list_item", text, block.level or 0, marker)
    # Markdown has no lettered lists, so such a marker stays in the text.
    return Block("list_item", f"{marker} {text}" if block.ordered and marker else text, block.level or 0)
