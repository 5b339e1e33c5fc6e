"""Convert links to footnotes, endnotes and reference lists to Markdown footnotes."""

import re
import textwrap
from itertools import count
from urllib.parse import unquote

from lxml.html import HtmlElement

from ingest.web.elements import (
    BLOCK_TAGS,
    HEADING_TAGS,
    create_element,
    encode_placeholder,
    get_text,
    has_ancestor,
    has_descendant,
    remove_element,
    replace_content,
)
from ingest.web.structure import pin_item_numbers

_REFERENCE_HINT = re.compile(r"note-?ref|(?:foot|end)note|\bfnref", re.I)
_DEFINITION_HINT = re.compile(r"(?:foot|end|rear)note|cite[_-]note|\b_?(?:fn|ftn|edn)(?![a-z])", re.I)
_BACKLINK_HINT = re.compile(r"back-?(?:link|ref)|footnote-back|reversefootnote", re.I)
_MARK = re.compile(r"[\[(]?\s*((?:[a-z]{1,5} )?\d{1,4}|[a-z]{1,3}|[*†‡§¶]{1,3})\s*[\])]?", re.I)
_DEFINITION_SEPARATOR = "\0"  # parsed HTML cannot contain it


def find_footnotes(root: HtmlElement) -> dict[HtmlElement, HtmlElement]:
    """Map each footnote link under `root` to its definition, which may be anywhere later in the document."""
    links = [
        link for link in root.iter("a") if link.get("href", "").startswith("#") and _may_be_reference(link)
    ]
    if not links:
        return {}
    positions = {element: index for index, element in enumerate(root.getroottree().getroot().iter())}
    targets = {element.get("id") or element.get("name"): element for element in reversed(positions)}
    footnotes = {}
    for link in links:
        target = targets.get(unquote(link.get("href", "")[1:]))
        definition = None if target is None else _find_definition(target)
        if definition is None or positions[definition] < positions[link]:
            continue  # a dangling link or a backlink
        parent = definition.getparent()
        candidates = (target, definition, parent)
        if _is_marked_reference(link) or any(
            _DEFINITION_HINT.search(_get_hints(element)) for element in candidates if element is not None
        ):
            footnotes[link] = definition
    return footnotes


def convert_footnotes(root: HtmlElement, used_labels: set[str]) -> None:
    """Replace footnote links with `[^label]`, and move the definitions to the end of `root`.

    Adds the new labels to `used_labels`. The Markdown of `root` must then pass through `format_definitions`.
    """
    footnotes = find_footnotes(root)
    for sidenote in root.xpath(".//span[@class='sidenote' or @class='marginnote']"):
        link = create_element(root, "a")
        sidenote.addprevious(link)
        footnotes[link] = sidenote
    labels: dict[HtmlElement, str] = {}
    reference_ids = set()
    for link, definition in footnotes.items():
        parent = link.getparent()
        mark = get_text(link)
        reference = (
            parent
            if parent is not None
            and parent.tag == "sup"
            and get_text(parent).strip("[]() ") == mark.strip("[]() ")
            else link
        )
        reference_ids |= {element.get("id") or element.get("name") for element in reference.iter()}
        if definition not in labels:
            labels[definition] = _choose_label(mark, used_labels)
        # `[^1](` would start a link.
        suffix = " " if (reference.tail or "").startswith("(") else ""
        replace_content(reference, encode_placeholder(f"[^{labels[definition]}]") + suffix)
    for parent in {definition.getparent() for definition in labels}:
        if parent is not None and parent.tag == "ol":
            pin_item_numbers(parent)
    for definition, label in labels.items():
        _remove_backlinks(definition, reference_ids)
        remove_element(definition)
        definition.tail = None
        for element in (
            [definition, *definition.iter("tbody", "tr", "td")]
            if definition.tag in ("table", "tr")
            else [definition]
        ):
            element.tag = "div"
            element.attrib.clear()
        separator = encode_placeholder(f"{_DEFINITION_SEPARATOR}{label}{_DEFINITION_SEPARATOR}")
        root.extend([create_element(root, "p", separator), definition])


def format_definitions(markdown: str) -> str:
    """Format the definitions that `convert_footnotes` appended as `[^label]: text`."""
    body, *parts = markdown.split(_DEFINITION_SEPARATOR)
    if not parts:
        return body
    definitions = [
        f"[^{label}]: {textwrap.indent(text.strip(), '    ').lstrip()}"
        for label, text in zip(parts[::2], parts[1::2], strict=True)
    ]
    return "\n\n".join([body.rstrip().removesuffix("\n\n---"), *definitions]) + "\n"


def _get_hints(element: HtmlElement) -> str:
    return " ".join(
        element.get(name, "") for name in ("role", "epub:type", "class", "id", "name", "rel", "data-type")
    )


def _may_be_reference(link: HtmlElement) -> bool:
    if _BACKLINK_HINT.search(_get_hints(link)) or has_ancestor(link, "pre"):
        return False
    return "noteref" in _get_hints(link) or bool(_MARK.fullmatch(get_text(link)))


def _is_marked_reference(link: HtmlElement) -> bool:
    return (
        bool(_REFERENCE_HINT.search(_get_hints(link)))
        or has_ancestor(link, "sup")
        or has_descendant(link, "sup")
    )


def _find_definition(target: HtmlElement) -> HtmlElement | None:
    """Return the element that has the footnote's text: `target`, or the block that starts with this anchor."""
    definition = target
    if target.tag not in BLOCK_TAGS and (
        not get_text(target) or _MARK.fullmatch(get_text(target).rstrip(".:"))
    ):
        block = next((element for element in target.iterancestors() if element.tag in BLOCK_TAGS), None)
        if block is None or len(block.xpath(".//a[@name or @id]")) > 1 or (block.text or "").strip("[( \n\t"):
            return None
        parent = block.getparent()
        is_wrapped = (
            parent is not None
            and parent[0] is block
            and (parent.tag in ("li", "tr") or parent.get("class") == "footnote")
        )
        definition = parent if parent is not None and is_wrapped else block
    is_section = definition.tag in (*HEADING_TAGS, "dt", "td", "figure") or has_descendant(
        definition, "h1", "h2", "h3"
    )
    return None if is_section or not get_text(definition) else definition


def _choose_label(mark: str, used_labels: set[str]) -> str:
    """Return the source's own mark as a label, with a suffix if it is in `used_labels`."""
    stem = "-".join(re.findall(r"[a-z0-9]+", mark.lower()))[:20] or "note"
    candidates = (stem if index == 1 else f"{stem}-{index}" for index in count(1))
    label = next(candidate for candidate in candidates if candidate not in used_labels)
    used_labels.add(label)
    return label


def _remove_backlinks(definition: HtmlElement, reference_ids: set[str | None]) -> None:
    """Remove the links back to the references, and the repeated mark."""
    for element in list(definition.iterdescendants("a", "span", "sup")):
        href = element.get("href", "")
        is_backlink = href.startswith("#") and (
            unquote(href[1:]) in reference_ids or "↩" in get_text(element)
        )
        is_label = element.get("class") in ("label", "footnote-definition-label")
        if (
            is_label
            or _BACKLINK_HINT.search(_get_hints(element))
            or (is_backlink and len(get_text(element)) < 20)
        ):
            element.tail = re.sub(r"^[.:](?=\s)", "", element.tail or "")
            remove_element(element)
