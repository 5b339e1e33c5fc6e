"""Reduce a page to the elements of its article, given the article's plain text.

The text identifies the article's paragraphs. Figures, tables, lists, formulas, admonitions and footnotes among them
are kept as well, because a text extractor omits them.
"""

import re
from collections import Counter, defaultdict
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from ingest.web.elements import (
    BLOCK_TAGS,
    HEADING_TAGS,
    get_text,
    has_ancestor,
    has_descendant,
    remove_element,
)
from ingest.web.footnotes import find_footnotes
from ingest.web.formulas import is_formula
from ingest.web.structure import detect_callout_type

_SHINGLE_LENGTH = 12  # characters
_MIN_PARAGRAPH_LENGTH = 40  # characters; shorter text may also occur in a menu
_MIN_CONTAINER_SHARE = 0.85  # of the article's text
_MAX_WRAPPER_DEPTH = 20
_NON_WORD = re.compile(r"[\W_]+")
_NON_TEXT_TAGS = frozenset(
    ("head", "script", "style", "noscript", "template", "svg", "math", "button", "select")
)
_BOILERPLATE_TAGS = frozenset(("nav", "footer", "form", "aside"))
_BOILERPLATE_ROLES = frozenset(("navigation", "complementary", "contentinfo", "banner", "dialog", "search"))
_BOILERPLATE_NAME = re.compile(
    r"(?<![a-z])(?:ads?|nav|meta|tags?|bio|more|hidden|hide|print|rail|toc)(?![a-z])|advert|sponsor|promo|related|recommend"
    r"|share|sharing|social|newsletter|subscri|sign-?up|comment|sidebar|widget|byline|author|avatar|breadcrumb|navbox"
    r"|teaser|popular|trending|cookie|modal|popup|banner|footer|pagination|editsection|sr-only|screen-reader",
    re.I,
)
_HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_STRUCTURE_TAGS = ("figure", "table", "pre", "blockquote", "ul", "ol", "dl", "details", "img", "hr", "iframe")


def select_article(tree: HtmlElement, article_text: str, base_url: str) -> HtmlElement | None:
    """Remove what is not part of the article from `tree`, and return the element that contains the rest.

    Returns None, without modifying `tree`, if the page does not have most of `article_text`.
    """
    block_texts = _collect_block_texts(tree)
    normalized_article = _normalize_text(article_text)
    paragraphs = _match_paragraphs(block_texts, normalized_article)
    visible_paragraphs = {
        block for block in paragraphs if not any(map(_is_hidden, (block, *block.iterancestors())))
    }
    if (
        sum(len(block_texts[block]) for block in visible_paragraphs)
        > len(normalized_article) * _MIN_CONTAINER_SHARE
    ):
        paragraphs = visible_paragraphs  # the hidden blocks are copies, such as one for search engines
    weights: Counter[HtmlElement] = Counter()  # the length of the article's text in each subtree
    for block in paragraphs:
        for element in (block, *block.iterancestors()):
            weights[element] += len(block_texts[block])
    if not weights[tree] or weights[tree] * 3 < len(normalized_article):
        return None
    container = _find_container(tree, weights, paragraphs)
    inner_blocks = [element for element in container.iter() if element in block_texts]
    inner_texts = {block_texts[block] for block in inner_blocks}
    lines = set(map(_normalize_text, article_text.splitlines()))
    selected = {block for block in paragraphs if block_texts[block] not in inner_texts}
    selected.update(paragraphs.intersection(inner_blocks))
    for block in inner_blocks:
        text = block_texts[block]
        if len(text) < _MIN_PARAGRAPH_LENGTH and (
            text in lines or (block.find("br") is not None and text in normalized_article)
        ):
            selected.add(block)
    selected.update(
        block for block in tree.iter("pre") if not any(map(_is_boilerplate, block.iterancestors()))
    )
    selected.update(block for block in tree.iter("h1") if block_texts.get(block) in lines - inner_texts)
    _prune_page(tree, container, selected, block_texts, urlsplit(base_url).hostname or "")
    return tree


def _find_container(
    tree: HtmlElement, weights: Counter[HtmlElement], paragraphs: set[HtmlElement]
) -> HtmlElement:
    """Return the innermost element that has nearly all of the article's text, and is not just one part of it."""
    container = tree
    while len(container):
        child = max(container, key=weights.__getitem__)
        if (
            weights[child] < weights[tree] * _MIN_CONTAINER_SHARE
            or child in paragraphs
            or _is_indivisible(child)
        ):
            break
        if any(
            _continues_article(sibling, child, weights[sibling])
            for sibling in container
            if sibling is not child
        ):
            break
        container = child
    return container


def _continues_article(sibling: HtmlElement, element: HtmlElement, sibling_weight: int) -> bool:
    """Return whether `sibling` is a paragraph of the article, or a section of the same kind as `element`."""
    is_same_kind = (sibling.tag, sibling.get("class")) == (element.tag, element.get("class"))
    if sibling_weight:
        return is_same_kind or sibling.tag == "p"
    return is_same_kind and sibling.tag == "section"


def _normalize_text(text: str) -> str:
    return _NON_WORD.sub("", text)


def _collect_block_texts(tree: HtmlElement) -> dict[HtmlElement, str]:
    """Map each block element to its normalized text, without that of nested blocks."""
    pieces: defaultdict[HtmlElement, list[str]] = defaultdict(list)
    stack: list[tuple[HtmlElement | str, HtmlElement]] = [(tree, tree)]
    while stack:
        node, block = stack.pop()
        if isinstance(node, str):
            pieces[block].append(node)
        elif node.tag not in _NON_TEXT_TAGS:
            block = node if node.tag in BLOCK_TAGS else block
            pieces[block].append(node.text or "")
            for child in reversed(node):
                stack += [(child.tail or "", block), (child, block)]
    return {block: text for block, parts in pieces.items() if (text := _normalize_text("".join(parts)))}


def _match_paragraphs(block_texts: dict[HtmlElement, str], article: str) -> set[HtmlElement]:
    """Return the long blocks for which most shingles occur in the normalized text `article`."""
    shingles = {
        block: [
            text[end - _SHINGLE_LENGTH : end]
            for end in range(_SHINGLE_LENGTH, len(text) + 1, _SHINGLE_LENGTH)
        ]
        for block, text in block_texts.items()
        if len(text) >= _MIN_PARAGRAPH_LENGTH
    }
    common_shingles = (
        set()
        .union(*shingles.values())
        .intersection(article[start : start + _SHINGLE_LENGTH] for start in range(len(article)))
    )
    return {
        block
        for block, block_shingles in shingles.items()
        if sum(shingle in common_shingles for shingle in block_shingles) > 0.7 * len(block_shingles)
    }


def _prune_page(
    tree: HtmlElement,
    container: HtmlElement,
    selected: set[HtmlElement],
    block_texts: dict[HtmlElement, str],
    host: str,
) -> None:
    """Remove each subtree without a `selected` block, unless it is content in `container` or a footnote."""
    footnote_definitions = set(find_footnotes(container).values())
    retained = {
        element for block in selected | footnote_definitions for element in (block, *block.iterancestors())
    }
    stack = [(tree, False)]
    while stack:
        parent, is_in_container = stack.pop()
        is_in_container = is_in_container or parent is container
        if (
            parent in footnote_definitions
            or parent.tag == "pre"
            or (is_in_container and _is_indivisible(parent))
        ):
            continue
        block = parent if parent.tag in BLOCK_TAGS else next(parent.iterancestors(*BLOCK_TAGS), tree)
        has_own_text = block in selected or (is_in_container and _is_prose(block, block_texts.get(block, "")))
        if not has_own_text and block in block_texts:
            for child in parent:
                child.tail = None
            parent.text = None
        last_retained_index = max(
            (index for index, child in enumerate(parent) if child in retained), default=0
        )
        for index, child in enumerate(list(parent)):
            is_inline = child.tag not in BLOCK_TAGS
            wraps_blocks = is_inline and has_descendant(child, *BLOCK_TAGS)
            if child in retained or (wraps_blocks and has_own_text):
                stack.append((child, is_in_container))
            elif (is_inline and has_own_text) or (
                is_in_container and index < last_retained_index and _is_heading_wrapper(child)
            ):
                continue
            elif is_in_container and (_is_content(child) or _is_reference_list(child, host)):
                _remove_boilerplate(child)
            elif child.tag != "head":
                child.clear(keep_tail=True)
                child.tag = "div"  # it still separates the text before and after it


def _is_data_table(element: HtmlElement) -> bool:
    return (
        element.tag == "table"
        and not has_descendant(element, "table", *HEADING_TAGS)
        and (
            has_descendant(element, "th")
            or all(len(cell.text_content()) < 500 for cell in element.iter("td"))
        )
    )


def _is_indivisible(element: HtmlElement) -> bool:
    """Return whether removing a part of `element` would change the meaning of the rest."""
    if element.tag in ("pre", "ol", "ul", "dl", "blockquote", "details", "figure"):
        return True
    return _is_data_table(element) or bool(detect_callout_type(element))


def _is_hidden(element: HtmlElement) -> bool:
    return "hidden" in element.attrib or bool(_HIDDEN_STYLE.search(element.get("style", "")))


def _is_mostly_links(element: HtmlElement) -> bool:
    """Return whether links to other pages have more than half of the text of `element`."""
    links = [link for link in element.iter("a") if not link.get("href", "#").startswith("#")]
    return sum(len(get_text(link)) for link in links) * 2 > len(get_text(element))


def _is_heading_wrapper(element: HtmlElement) -> bool:
    heading = next(element.iterdescendants(*HEADING_TAGS), None)
    if heading is None or get_text(heading) != get_text(element):
        return False
    return not _is_boilerplate(element) and not _is_mostly_links(element)


def _is_prose(block: HtmlElement, own_text: str) -> bool:
    """Return whether `own_text`, which is outside the nested blocks of `block`, is a paragraph without a <p>."""
    return len(own_text) >= _MIN_PARAGRAPH_LENGTH and not _is_boilerplate(block)


def _is_reference_list(element: HtmlElement, host: str) -> bool:
    """Return whether `element` is a paragraph or list whose links all leave the site at `host`, unlike teasers."""
    if element.tag not in ("p", "ul", "ol") or _is_boilerplate(element):
        return False
    site = host.removeprefix("www.")
    urls = [link.get("href", "") for link in element.iter("a")]
    return all(url.startswith("http") and not (site and site in url) for url in urls)


def _is_boilerplate(element: HtmlElement) -> bool:
    if element.get("role") in _BOILERPLATE_ROLES:
        return True
    if _is_hidden(element):
        return True
    if element.tag in _BOILERPLATE_TAGS and not detect_callout_type(element):
        return True
    return element.tag not in HEADING_TAGS and bool(
        _BOILERPLATE_NAME.search(element.get("class", "") + " " + element.get("id", ""))
    )


def _remove_boilerplate(root: HtmlElement) -> None:
    for element in list(root.iterdescendants("div", "aside", "nav", "form", "ul", "section")):
        if has_ancestor(element, "pre", "table"):
            continue
        if _is_boilerplate(element) or (
            root.tag == "div" and element.tag == "ul" and _is_mostly_links(element)
        ):
            remove_element(element)


def _is_content(element: HtmlElement, depth: int = 0) -> bool:
    """Return whether `element`, which the text extractor omitted from the article's container, belongs to it."""
    if is_formula(element):
        return True
    if _is_boilerplate(element) or element.tag in _NON_TEXT_TAGS or depth > _MAX_WRAPPER_DEPTH:
        return False
    if detect_callout_type(element) or _is_data_table(element):
        return True
    if _is_mostly_links(element) and (element.tag != "figure" or len(element.findall(".//img")) > 1):
        return False
    if element.tag in (*_STRUCTURE_TAGS, *HEADING_TAGS, "p", "figcaption", "video", "audio"):
        return True
    # A wrapper is content if it wraps content, and is not a gallery or a list of teasers.
    if len(element.findall(".//img")) > 2 and get_text(element):
        return False
    return any(
        _is_content(child, depth + 1)
        for child in element
        if child.tag not in ("p", "hr", "ul", *HEADING_TAGS)
    )
