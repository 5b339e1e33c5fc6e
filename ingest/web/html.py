"""Convert HTML to Markdown, preserving headings, tables, and code blocks with their language."""

import re
from collections.abc import Callable
from urllib.parse import urljoin

import html_to_markdown
import lxml.html
from lxml.etree import ParserError
from lxml.html import HtmlElement

from ingest.errors import SourceError
from ingest.limits import MAX_PAGE_BYTES, check_size
from ingest.source_text import sanitize_source_text
from ingest.web.elements import (
    BLOCK_TAGS,
    HEADING_TAGS,
    collapse_whitespace,
    create_element,
    encode_placeholder,
    expand_placeholders,
    get_text,
    has_ancestor,
    has_descendant,
    replace_content,
)
from ingest.web.footnotes import convert_footnotes, format_definitions
from ingest.web.formulas import contains_formula, convert_formulas
from ingest.web.structure import (
    convert_callouts,
    convert_checkboxes,
    convert_definition_lists,
    convert_list_labels,
    convert_superscripts,
)
from vault.markdown.escape import encode_link_url
from vault.urls import is_web, strip_credentials

MAX_DEPTH = 1000  # html-to-markdown silently drops elements nested deeper than 1,024 levels
# lxml parses these characters, but raises ValueError when text that has one is assigned to an element.
_INVALID_CHARACTER = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?"
    r"|&#[xX]0*(?i:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-fA-F]);?"
)
_LAZY_SOURCE_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original")
_BASE64_DATA = re.compile(r";base64,[A-Za-z0-9+/=]+")
_NON_TEXT_TAGS = (
    "script",
    "style",
    "svg",
    "iframe",
    "object",
    "embed",
    "template",
    "noscript",
    "head",
    "select",
)
_QUOTE_SEPARATOR = "\x01"  # parsed HTML cannot contain it
_CODE_TAGS = ("code", "kbd", "samp", "tt")
_BOILERPLATE_CLASSES = {
    "headerlink",
    "hash-link",
    "header-anchor",
    "anchor-link",
    "linenos",
    "lineno",
    "copybutton",
    "md-content__button",
    "mw-editsection",
}
_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:highlight-source-|highlight-|language-|lang-|sourceCode )([\w+#-]+)"
)
_LANGUAGE_ALIASES = {"python3": "python", "pycon3": "pycon", "default": "", "none": "", "notranslate": ""}
_CONVERSION_OPTIONS = html_to_markdown.ConversionOptions(
    escape_misc=True,
    escape_asterisks=True,
    escape_underscores=True,
    extract_metadata=False,
    hidden_content="reachable",
    inline_data_media="alt_text_only",
    compact_tables=True,
    br_in_tables=True,
    bullets="-",
    # Preprocessing drops <form> elements, which on some sites wrap the whole page.
    preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
)


def parse_html(text: str) -> HtmlElement:
    """Parse an HTML document. Raise SourceError if it is empty, too large or too deeply nested."""
    # The embedded images of a saved page are cheap to parse, so they do not count towards the limit.
    base64_length = sum(match.end() - match.start() for match in _BASE64_DATA.finditer(text))
    check_size(len(text) - base64_length, MAX_PAGE_BYTES, "the HTML")
    text = _INVALID_CHARACTER.sub(lambda match: " " if match[0].isspace() else "", text)
    # Without `huge_tree`, libxml2 silently stops at 256 unclosed tags or at an image of 10 MB.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        tree = lxml.html.document_fromstring(text.encode(errors="replace"), parser)
    except ParserError as error:
        raise SourceError("the page is empty") from error
    if tree.xpath("/*" * (MAX_DEPTH + 1)):
        raise SourceError(f"the HTML is nested deeper than the limit of {MAX_DEPTH:,} levels")
    return tree


def resolve_web_url(base_url: str, target: str) -> str:
    """Resolve `target` against `base_url`. Return an empty string unless that gives an HTTP or mailto URL."""
    try:
        url = strip_credentials(urljoin(base_url, target.strip()))
    except ValueError:
        return ""
    return url if is_web(url) or url.startswith("mailto:") else ""


def convert_html(html: str, footnote_labels: set[str] | None = None) -> str:
    """Convert an HTML document to sanitized Markdown. Relative links become text."""
    return convert_element(parse_html(html), "", footnote_labels) if html.strip() else ""


def convert_element(root: HtmlElement, base_url: str, footnote_labels: set[str] | None = None) -> str:
    """Convert `root` to sanitized Markdown. Modifies `root`.

    Conversions for the same note share one `footnote_labels` set, which keeps their labels distinct.
    """
    _normalize_tree(root, lambda target: resolve_web_url(base_url, target), footnote_labels)
    has_formulas = contains_formula(root)  # finding math costs the sanitizer another parse
    _escape_dollar_signs(root)
    return sanitize_source_text(_render_markdown(root), keep_math=has_formulas)


def convert_element_unsanitized(root: HtmlElement, resolve_url: Callable[[str], str]) -> str:
    """Convert `root` to Markdown that the caller must sanitize. Modifies `root`."""
    _normalize_tree(root, resolve_url, None)
    return _render_markdown(root)


def _normalize_tree(
    root: HtmlElement, resolve_url: Callable[[str], str], footnote_labels: set[str] | None
) -> None:
    """Rewrite `root` to the subset of HTML that html-to-markdown converts without loss."""
    convert_footnotes(root, set() if footnote_labels is None else footnote_labels)
    convert_formulas(root)
    _remove_boilerplate(root)
    for block in list(root.iter("pre")):
        _normalize_code_block(block)
    for table in list(root.iter("table")):
        if _is_layout_table(table):
            _unwrap_table(table)
    convert_callouts(root)
    convert_definition_lists(root)
    convert_checkboxes(root)
    convert_list_labels(root)
    convert_superscripts(root)
    for image in list(root.iter("img")):
        _unwrap_image_heading(image)
    for element in list(root.iter("a", "img", "video", "audio")):
        _resolve_link(element, resolve_url)
    _replace_newlines(root)


def _render_markdown(root: HtmlElement) -> str:
    # html-to-markdown merges adjacent quotes unless a paragraph is between them.
    for quote in root.iterdescendants("blockquote"):
        _remove_whitespace_between_blocks(quote)  # each run of it would add two empty lines
        starts_item = quote.getprevious() is None and has_ancestor(quote, "li")
        if not starts_item and not has_ancestor(quote, "td", "th"):
            quote.addprevious(create_element(root, "p", encode_placeholder(_QUOTE_SEPARATOR)))
    html = lxml.html.tostring(root, encoding="unicode", with_tail=False)
    markdown = expand_placeholders(html_to_markdown.convert(html, _CONVERSION_OPTIONS).content or "")
    return format_definitions(re.sub(rf"(?m)^[ >]*{_QUOTE_SEPARATOR}\n|{_QUOTE_SEPARATOR}", "", markdown))


def _remove_whitespace_between_blocks(parent: HtmlElement) -> None:
    for child in parent:
        if child.tag in BLOCK_TAGS and (child.tail or "").isspace():
            child.tail = None


def _escape_dollar_signs(root: HtmlElement) -> None:
    """Escape each `$` outside code, so that only the formulas of `convert_formulas` are math."""
    placeholder = encode_placeholder("\\$")
    for element in root.iter():
        for name in ("alt", "title"):
            if "$" in element.get(name, ""):
                element.set(name, element.get(name, "").replace("$", placeholder))
        if "$" not in f"{element.text}{element.tail}" or has_ancestor(element, *_CODE_TAGS):
            continue
        if element.text and element.tag not in _CODE_TAGS:
            element.text = element.text.replace("$", placeholder)
        if element.tail:
            element.tail = element.tail.replace("$", placeholder)


def _is_layout_table(table: HtmlElement) -> bool:
    """Return whether `table` arranges blocks that a Markdown cell cannot contain, rather than data."""
    if table.get("role") == "presentation":
        return True
    if table.xpath("tr/th | */tr/th"):
        return False
    has_single_cell = len(table.findall(".//td")) == 1
    return (
        has_single_cell or has_descendant(table, "table", "h1", "h2") or table.find(".//li//li") is not None
    )


def _remove_boilerplate(root: HtmlElement) -> None:
    """Remove scripts, controls, permalinks and line numbers."""
    for element in list(root.iterdescendants()):
        classes = element.get("class")
        if (
            element.tag in _NON_TEXT_TAGS
            or (classes and not _BOILERPLATE_CLASSES.isdisjoint(classes.split()))
            or (element.tag == "a" and _is_permalink(element))
        ):
            element.drop_tree()
        elif element.tag == "button":
            if has_ancestor(element, "p", "li", "td", "th", "dt", *HEADING_TAGS[1:]):
                element.tag = "span"  # its label is part of a sentence
            else:
                element.drop_tree()
        elif element.tag == "label":
            element.tag = "span"
            element.tail = " " + (element.tail or "")
        elif element.tag == "td" and classes == "gutter":
            element.drop_tree()


def _is_permalink(link: HtmlElement) -> bool:
    return "#" in link.get("href", "") and get_text(link) in ("#", "¶", "§", "🔗")


def _resolve_link(element: HtmlElement, resolve_url: Callable[[str], str]) -> None:
    """Resolve the URL of a link or a media element. Reduce it to text if it has no URL, or is in code or a heading."""
    if element.tag in ("video", "audio"):
        sources = element.xpath("@src | source/@src")
        replace_content(element, f"({str(element.tag).title()})", "a")
        element.set("href", str(sources[0]) if sources else "")
    is_image = element.tag == "img"
    if (
        is_image
        and {element.get("width"), element.get("height")} & {"0", "1"}
        and not element.get("data-src")
    ):
        replace_content(element, "")  # a tracking pixel or a spacer
        return
    attribute = "src" if is_image else "href"
    target = _get_image_source(element) if is_image else element.get("href")
    url = resolve_url(target) if target else ""
    element.attrib.pop("title", None)
    has_content = is_image or len(element) > 0 or bool((element.text or "").strip())
    if url and has_content and not has_ancestor(element, "code", *HEADING_TAGS):
        alt_text = element.get("alt", "")
        element.attrib.clear()
        element.set(attribute, encode_link_url(url))
        if is_image:
            element.set(
                "alt", "" if _is_redundant_alt_text(element, alt_text, url) else collapse_whitespace(alt_text)
            )
        return
    if is_image and (alt_text := element.get("alt", "").strip()):
        element.text = f"(Image: {alt_text})"
    element.tag = "span"


def _unwrap_image_heading(image: HtmlElement) -> None:
    """Turn a heading whose only content is `image` into a paragraph."""
    heading = next(image.iterancestors(*HEADING_TAGS[1:]), None)
    if heading is not None and not get_text(heading):
        heading.tag = "p"


def _is_redundant_alt_text(image: HtmlElement, alt_text: str, url: str) -> bool:
    """Return whether `alt_text` only repeats the file name in `url` or the caption of `image`."""
    text = collapse_whitespace(alt_text)
    if " " not in text and text.lower() in url.lower() and re.search(r"[-_.]", text):
        return True
    captions = image.xpath("ancestor::*[position() < 5][self::figure or contains(@class, 'caption')][1]")
    return any(text in get_text(caption) for caption in captions)


def _get_image_source(image: HtmlElement) -> str:
    """Return the URL of an <img>. With lazy loading, `src` is missing or a placeholder."""
    sources = [image.get(name, "") for name in (*_LAZY_SOURCE_ATTRIBUTES, "src")]
    for source_set in image.xpath("@data-srcset | @srcset | parent::picture/source/@srcset"):
        sources += re.split(r",\s+", str(source_set).strip())[-1].split()[:1]
    return next(
        (source for source in sources if source and not source.startswith("data:")), image.get("src", "")
    )


def _replace_newlines(root: HtmlElement) -> None:
    """Replace newlines outside <code> with spaces, because Obsidian renders each one as a line break."""
    for element in root.iter():
        if element.text and "\n" in element.text and element.tag != "code":
            element.text = element.text.replace("\n", " ")
        if element.tail and "\n" in element.tail:
            element.tail = element.tail.replace("\n", " ")


def _normalize_code_block(block: HtmlElement) -> None:
    """Reduce a <pre> to `<pre><code class="language-x">text`. Unwrap enclosing tables: a cell has only one line."""
    language = _detect_code_language(block)
    text = _extract_code_text(block)
    block.clear(keep_tail=True)
    code = block.makeelement("code", {"class": f"language-{language}"} if language else {})
    code.text = text
    block.append(code)
    for table in list(block.iterancestors("table")):
        if "\n" not in text.strip() and len(table.findall(".//td")) > 1:
            block.tag = "span"  # a single line fits in a cell as inline code
            return
        _unwrap_table(table)


def _detect_code_language(block: HtmlElement) -> str:
    language = block.get("data-language") or block.get("lang") or ""
    for element in [*block.findall("code"), block, *list(block.iterancestors())[:3]]:
        if match := _LANGUAGE_CLASS.search(element.get("class", "")):
            language = match[1]
            break
    return _LANGUAGE_ALIASES.get(language, language)


def _extract_code_text(block: HtmlElement) -> str:
    """Return the text of a <pre>, with a newline for each <br> and each line <div>. Modifies `block`."""
    for line_break in block.iter("br"):
        line_break.tail = "\n" + (line_break.tail or "")
    for listing in block.xpath("code[contains(@class, 'language-')]")[:-1]:  # alternatives, shown as tabs
        listing.tail = listing.tail or "\n\n"
    for line in block.iter("div"):  # some syntax highlighters put each line in a <div>
        tail = line.tail or ""
        if (
            line.find(".//div") is None
            and not line.text_content().endswith("\n")
            and not tail.startswith("\n")
        ):
            line.tail = "\n" + tail
    return block.text_content()


def _unwrap_table(table: HtmlElement) -> None:
    """Turn the rows and cells of `table`, but not those of nested tables, into <div> elements."""
    for element in list(table.iterdescendants("caption", "thead", "tbody", "tfoot", "tr", "td", "th"))[::-1]:
        if next(element.iterancestors("table"), None) is table:
            element.tag = "div"
    table.tag = "div"
