"""Extract the main content of a web page, without the site's boilerplate."""

import re
import warnings
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from ingest.errors import SourceError
from ingest.model import Content
from ingest.web.elements import HEADING_TAGS, collapse_whitespace, expand_placeholders, get_text
from ingest.web.formulas import mark_delimited_formulas
from ingest.web.html import convert_element, resolve_web_url
from ingest.web.metadata import read_citation_properties, read_general_properties
from ingest.web.selection import select_article
from ingest.web.structure import detect_callout_type, get_api_entry_name

_MAIN_REGION_XPATHS = ("//main//article", "//*[@role='main']", "//main", "//article")
_CODE_XPATH = (
    ".//pre | .//a[contains(@class, 'headerlink')]"  # a heading permalink also indicates technical docs
)
_PASSWORD_INPUT_XPATH = "//input[translate(@type, 'PASWORD', 'pasword') = 'password']"
_EMBED_XPATH = (
    ".//iframe | .//object | .//embed | .//canvas | .//figure//svg[not(ancestor::a | ancestor::button)]"
)
_SHORT_TEXT_LENGTH = 400  # characters; a sign-in page or a JavaScript placeholder is usually shorter
_JAVASCRIPT_NOTICE = re.compile(
    r"(enable|requires?|needs?|turn on|without) javascript|javascript (is|must)|just a moment", re.I
)
_SIGN_IN = re.compile(r"\b(sign|log)[ -]?(in|on)\b", re.I)
_LINK_DESTINATION = re.compile(r"\]\([^)]*\)")


class _PageFeatures(NamedTuple):
    """Read before the extraction, which removes these elements from the tree."""

    document_title: str  # the text of <title>
    code_count: int  # matches of _CODE_XPATH in the main region
    has_script: bool
    has_form: bool
    has_password_input: bool


class _Article(NamedTuple):
    title: str
    properties: dict[str, str]
    region: HtmlElement | None  # None if the page has no recognizable article


def extract_page_content(tree: HtmlElement, url: str, *, is_docs: bool = False) -> Content:
    """Return the main content of the page at `url`. Modifies `tree`.

    trafilatura selects the elements of an article. For docs and pages with code, the whole main region is used.
    Raises SourceError for an empty page, a sign-in page, or one that needs JavaScript.
    """
    base_url = find_base_url(tree, url)
    main_region = _find_main_region(tree)
    features = _PageFeatures(
        document_title=collapse_whitespace(tree.findtext(".//title") or ""),
        code_count=len((tree if main_region is None else main_region).xpath(_CODE_XPATH)),
        has_script=tree.find(".//script") is not None,
        has_form=tree.find(".//input") is not None or tree.find(".//form") is not None,
        has_password_input=bool(tree.xpath(_PASSWORD_INPUT_XPATH)),
    )
    citation = read_citation_properties(tree)
    properties = read_general_properties(tree)
    title, region = "", None
    if not is_docs and (main_region is None or not features.code_count):
        title, properties, region = _extract_article(tree, base_url, features.document_title)
    if region is None:
        region = tree if main_region is None else main_region
        _remove_navigation(tree, region)
    notices = _describe_omitted_embeds(region)
    mark_delimited_formulas(tree)
    body = convert_element(region, base_url)
    title = citation.pop("title", "") or title or _find_heading_title(region) or features.document_title
    content = Content(title, body, "article", properties | citation, notices)
    _validate_content(content, features, url)
    return content


def find_base_url(tree: HtmlElement, url: str) -> str:
    """Return the base for relative links. For a saved page, whose `url` is empty, use its canonical URL."""
    hrefs = tree.xpath("//base/@href" if url else "//base/@href | //link[@rel='canonical']/@href")
    declared_url = resolve_web_url(url, str(hrefs[0])) if hrefs else ""
    return declared_url or url


def map_anchors_to_headings(tree: HtmlElement) -> dict[str, str]:
    """Map each element ID to the text of the heading of its section."""
    headings_by_id: dict[str, str] = {}
    pending_ids: list[str] = []  # the ID of a section precedes its heading, so IDs wait for the next text
    heading = ""
    for element in tree.iter():
        if element_id := element.get("id"):
            pending_ids.append(element_id)
        new_heading = element.text_content() if element.tag in HEADING_TAGS else get_api_entry_name(element)
        heading = new_heading or heading
        if pending_ids and (new_heading or (element.text or "").strip()):
            headings_by_id |= dict.fromkeys(pending_ids, heading)
            pending_ids.clear()
    return headings_by_id


def _validate_content(content: Content, features: _PageFeatures, url: str) -> None:
    text = _LINK_DESTINATION.sub("", content.body)
    if not features.code_count:
        if _is_sign_in_page(text, content.title, features, url):
            raise SourceError("it is a sign-in page. Save the page from your browser and ingest that file")
        if _needs_javascript(text, features):
            raise SourceError("the page needs JavaScript. Save it from your browser and ingest that file")
    if not text.strip():
        raise SourceError("the page has no text")


def _is_sign_in_page(text: str, title: str, features: _PageFeatures, url: str) -> bool:
    """Require two of three signals: a password input, a sign-in form, and short text."""
    mentions_sign_in = any(map(_SIGN_IN.search, (features.document_title, title, urlsplit(url).path)))
    has_sign_in_form = (mentions_sign_in and features.has_form) or bool(
        _SIGN_IN.match(features.document_title)
    )
    signals = [features.has_password_input, has_sign_in_form, len(text) < _SHORT_TEXT_LENGTH]
    return signals.count(True) >= 2 and len(text) < 5 * _SHORT_TEXT_LENGTH


def _needs_javascript(text: str, features: _PageFeatures) -> bool:
    if features.has_script and len(text) < 20:
        return True
    return len(text) < _SHORT_TEXT_LENGTH and bool(_JAVASCRIPT_NOTICE.search(text + features.document_title))


def _find_main_region(tree: HtmlElement) -> HtmlElement | None:
    for xpath in _MAIN_REGION_XPATHS:
        matches = tree.xpath(xpath)
        if len(matches) == 1:
            region: HtmlElement = matches[0]
            container = next(region.iterancestors("main", "body"), region)
            # An <article> with less than half of the text is probably a card next to the main content.
            if region.tag != "article" or _measure_text(region) * 2 >= _measure_text(container):
                return region
    return None


def _measure_text(element: HtmlElement) -> int:
    return sum(len(block.text_content()) for block in element.iter("p", "pre"))


def _remove_navigation(tree: HtmlElement, region: HtmlElement) -> None:
    """Remove the navigation in `region`. If it is `tree` itself, also remove the site's header, footer and sidebars."""
    boilerplate_xpath = ".//nav | .//*[@role='navigation']"
    if region is tree:
        boilerplate_xpath += " | .//footer[not(ancestor::blockquote)] | ./body/header | .//aside"
    for element in region.xpath(boilerplate_xpath):
        is_footnote = "note" in f"{element.get('class')} {element.get('role')}"
        if not is_footnote and not detect_callout_type(element):
            element.drop_tree()


def _find_heading_title(converted_region: HtmlElement) -> str:
    heading = converted_region.find(".//h1")
    return "" if heading is None else expand_placeholders(get_text(heading)).replace("\\$", "$").rstrip("¶# ")


def _describe_omitted_embeds(region: HtmlElement) -> list[str]:
    embed_count = len(region.xpath(_EMBED_XPATH))
    return [f"embedded frames or drawings left out: {embed_count}"] if embed_count else []


def _extract_article(tree: HtmlElement, base_url: str, document_title: str) -> _Article:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # this import makes urllib3 warn about SOCKS
        import trafilatura

    # trafilatura takes any class that contains "author", such as "authority", for a byline.
    for element in tree.xpath("//*[contains(@class, 'authori') or contains(@id, 'authori')]"):
        for name in ("class", "id"):
            element.set(name, element.get(name, "").replace("authori", ""))
    metadata: Any = trafilatura.extract_metadata(tree, base_url or None, extensive=False)
    title = collapse_whitespace(metadata.title or "")
    # trafilatura removes the text after a dash as the site name, even if that is most of the title.
    has_explicit_title = bool(tree.xpath("//h1 | //meta[@property='og:title']"))
    if not title or (not has_explicit_title and len(title) * 2 < len(document_title)):
        title = document_title
    properties = {"author": metadata.author, "published": metadata.date, "description": metadata.description}
    text = trafilatura.extract(tree, url=base_url or None, include_comments=False) or ""
    return _Article(title, properties, select_article(tree, text, base_url))
