"""Rewrite HTML that has no direct Markdown equivalent: admonitions, API entries, list labels and checkboxes."""

import re

from lxml.html import HtmlElement

from ingest.web.elements import (
    BLOCK_TAGS,
    HEADING_TAGS,
    create_element,
    encode_placeholder,
    get_classes,
    get_text,
    has_ancestor,
    has_descendant,
    prepend_child,
    remove_element,
    replace_content,
)

_CALLOUT_CLASS = re.compile(
    r"(?:theme-)?admonition(?:block)?|(?:bd-)?callout|(?:markdown-)?alert|notecard|custom-block|starlight-aside"
)
_CALLOUT_TITLE_CLASS = re.compile(
    r"title|.*(?:admonition|callout|alert|block|aside).*(?:title|heading|header).*", re.I
)
_CALLOUT_TYPES = {
    **{
        name: name
        for name in ("note", "tip", "hint", "important", "warning", "caution", "attention", "danger")
    },
    **{name: name for name in ("info", "error", "bug", "example", "question", "success", "todo", "abstract")},
    "seealso": "info",
    "notice": "note",
}
# These classes mark an admonition on their own.
_STANDALONE_CALLOUT_CLASSES = frozenset(("note", "tip", "hint", "important", "warning", "caution", "danger"))
_ROMAN_NUMERALS = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")),
    *((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LIST_STYLE = re.compile(r"(lower|upper)-?(alpha|latin|roman)")
_EXPONENT = re.compile(r"[-−+]?\w{1,3}|[-−+]")
_UNMARKED_SUPERSCRIPT = re.compile(r"st|nd|rd|th|er|re|ème|e|TM|\[.*\]|\(.*\)|[^\w+−-]*")
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def detect_callout_type(element: HtmlElement) -> str:
    """Return the Obsidian callout type of an admonition, or an empty string for any other element."""
    if not element.keys() or element.tag not in ("div", "aside", "section", "details", "blockquote", "p"):
        return ""
    classes = get_classes(element)
    roles = f"{element.get('role', '')} {element.get('epub:type', '')}".replace("doc-", "").split()
    if _STANDALONE_CALLOUT_CLASSES.isdisjoint(classes + roles) and not any(
        map(_CALLOUT_CLASS.fullmatch, classes)
    ):
        return ""
    if has_descendant(element, "h1"):
        return ""
    words = re.findall("[a-z]+", " ".join([element.get("data-callout", ""), *classes, *roles]).lower())
    return next((_CALLOUT_TYPES[word] for word in words if word in _CALLOUT_TYPES), "note")


def convert_callouts(root: HtmlElement) -> None:
    for element in list(root.iterdescendants("div", "aside", "section", "details", "blockquote", "p")):
        callout_type = detect_callout_type(element)
        if not callout_type or has_ancestor(element, "td", "th", "pre") or not get_text(element):
            continue
        header = create_element(root, "p", encode_placeholder(f"[!{callout_type}]"))
        if (title := _find_callout_title(element)) is not None:
            remove_element(title)
            if get_text(title).lower() != callout_type:
                title.tail = None
                header.text = f"{header.text} "
                header.append(title)
                for part in title.iter(*BLOCK_TAGS):
                    part.tag = "span"
        if "admonitionblock" in get_classes(element):  # Asciidoctor lays it out as a table
            for part in element.xpath(
                "table | table/tbody | table//tr[td/@class='icon'] | .//td[@class='icon' or @class='content']"
            ):
                part.tag = "div"
        element.tag = "blockquote"
        element.attrib.clear()
        prepend_child(element, header)


def _find_callout_title(callout: HtmlElement) -> HtmlElement | None:
    callout_text = get_text(callout)
    for element in callout.iterdescendants():
        if element.tag == "summary" or any(map(_CALLOUT_TITLE_CLASS.fullmatch, get_classes(element))):
            return element if callout_text.startswith(get_text(element)) else None
    return None


def get_api_entry_name(term: HtmlElement) -> str:
    """Return the qualified name if `term` is the <dt> of an API entry, or an empty string."""
    if term.tag != "dt" or not term.get("id"):
        return ""
    names = [
        get_text(element)
        for element in term.iterdescendants()
        if not {"descclassname", "descname", "sig-name"}.isdisjoint(get_classes(element))
    ]
    if not names and "sig" not in get_classes(term):
        return ""
    name, identifier = "".join(names), term.get("id", "")
    return identifier if not name or identifier.endswith(f".{name}") else name


def convert_definition_lists(root: HtmlElement) -> None:
    """Turn each API entry into a heading and a signature, and make other terms bold."""
    section_level = 1
    for element in list(root.iter("dt", *HEADING_TAGS)):
        if element.tag != "dt":
            section_level = HEADING_TAGS.index(element.tag) + 1
            continue
        name = get_api_entry_name(element)
        if name or "sig" in get_classes(element):
            for link in element.xpath(".//a[.//*[contains(@class, 'viewcode-link')]]"):
                remove_element(link)
            signature = get_text(element)
            replace_content(element, "", "div")
            if name:
                level = min(section_level + len(list(element.iterancestors("dl"))), len(HEADING_TAGS))
                element.append(create_element(root, f"h{level}", name))
            element.append(create_element(root, "code", signature))
        elif not has_descendant(element, "b", "strong", *BLOCK_TAGS):
            bold = create_element(root, "strong", element.text or "")
            bold.extend(list(element))
            element.text = None
            element.append(bold)


def convert_checkboxes(root: HtmlElement) -> None:
    """Turn a checkbox that starts a list item into a task marker, and any other into a ballot box character."""
    for element in root.xpath(
        ".//input | .//li[@aria-checked or @data-checked] | "
        ".//*[contains(@class, 'checkbox') or @role='checkbox']"
    ):
        is_checked = _get_checkbox_state(element)
        if is_checked is None:
            continue
        if element.tag == "li":
            if element.find(".//input") is not None:
                continue
            checkbox = create_element(root, "span")
            prepend_child(element, checkbox)
        else:
            checkbox = element
        item = next(checkbox.iterancestors("li"), None)
        is_control = "toggle" in checkbox.get("class", "") or "hidden" in checkbox.attrib
        replace_content(checkbox, "☑ " if is_checked else "☐ ")
        if is_control:
            remove_element(checkbox)
        elif (
            item is not None and get_text(item).startswith(("☑", "☐")) and not has_ancestor(item, "td", "th")
        ):
            replace_content(checkbox, "", "input")
            checkbox.set("type", "checkbox")
            if is_checked:
                checkbox.set("checked", "")


def _get_checkbox_state(element: HtmlElement) -> bool | None:
    """Return whether the checkbox `element` is checked, or None if it is not a checkbox."""
    if element.tag == "input":
        return "checked" in element.attrib if element.get("type", "").lower() == "checkbox" else None
    state = element.get("aria-checked") or element.get("data-checked")
    classes = get_classes(element)
    if element.tag == "li":
        return state == "true" if state else None
    if (
        ("checkbox" in classes or element.get("role") == "checkbox")
        and len(element) == 0
        and not get_text(element)
    ):
        return state == "true" or not {"checkbox-on", "checked", "is-checked"}.isdisjoint(classes)
    return None


def convert_list_labels(root: HtmlElement) -> None:
    """Write the labels of a list as text where Markdown cannot number it: letters, gaps, and lists in table cells."""
    for item_list in list(root.iter("ol", "ul")):
        items = item_list.findall("li")
        is_in_cell = has_ancestor(item_list, "td", "th")
        if item_list.tag == "ul":
            labels = ["•"] * len(items) if is_in_cell and len(items) > 1 else []
        else:
            numbers = _compute_item_numbers(item_list, items)
            style = _get_list_style(item_list)
            if (
                numbers
                and style == "1"
                and not is_in_cell
                and numbers == list(range(abs(numbers[0]), numbers[0] + len(items)))
            ):
                item_list.set("start", str(numbers[0]))
                continue
            labels = [f"{_format_item_number(number, style)}." for number in numbers]
            item_list.tag = "ul"
        for item, label in zip(items, labels, strict=False):
            first_block = item
            while (
                len(first_block)
                and first_block[0].tag in ("p", "div")
                and not (first_block.text or "").strip()
            ):
                first_block = first_block[0]
            first_block.text = f"{label} {first_block.text or ''}"


def pin_item_numbers(item_list: HtmlElement) -> None:
    """Give each item of an <ol> an explicit `value`, so that it keeps its number if others are removed."""
    items = item_list.findall("li")
    for item, number in zip(items, _compute_item_numbers(item_list, items), strict=True):
        item.set("value", str(number))


def _compute_item_numbers(item_list: HtmlElement, items: list[HtmlElement]) -> list[int]:
    step = -1 if "reversed" in item_list.attrib else 1
    number = _parse_integer(item_list.get("start", ""), default=len(items) if step < 0 else 1)
    numbers = []
    for item in items:
        number = _parse_integer(item.get("value", ""), default=number)
        numbers.append(number)
        number += step
    return numbers


def _parse_integer(text: str, *, default: int) -> int:
    return int(text) if re.fullmatch(r"\s*-?\d{1,9}\s*", text) else default


def _get_list_style(item_list: HtmlElement) -> str:
    """Return the numbering style as a value of the `type` attribute: 1, a, A, i or I."""
    if match := _LIST_STYLE.search(f"{item_list.get('style', '')} {item_list.get('class', '')}"):
        style = "i" if match[2] == "roman" else "a"
        return style.upper() if match[1] == "upper" else style
    style = item_list.get("type", "1")
    return style if style in ("a", "A", "i", "I") else "1"


def _format_item_number(number: int, style: str) -> str:
    if style == "1" or not 0 < number < 4000:
        return str(number)
    label = ""
    if style.lower() == "a":
        while number:
            number, letter_index = divmod(number - 1, 26)
            label = chr(ord("a") + letter_index) + label
    else:
        for value, numeral in _ROMAN_NUMERALS:
            repeat_count, number = divmod(number, value)
            label += numeral * repeat_count
    return label.upper() if style.isupper() else label


def convert_superscripts(root: HtmlElement) -> None:
    """Mark superscripts and subscripts, so that 10² does not become 102."""
    for element in reversed(list(root.iter("sup", "sub"))):
        text = get_text(element)
        if element.tag == "sub" and text.isascii() and text.isdigit():
            replace_content(element, text.translate(_SUBSCRIPT_DIGITS))
            continue
        if not text or (element.tag == "sup" and _UNMARKED_SUPERSCRIPT.fullmatch(text)):
            continue
        operator = "^" if element.tag == "sup" else "_"
        if has_descendant(element, "a") or (
            has_ancestor(element, "a") and text.isdigit() and _is_whole_link(element)
        ):
            opener, closer = "[", "]"  # a reference mark; `^[` would start an inline footnote
        elif _EXPONENT.fullmatch(text) and not _follows_whitespace(element):  # ` ^2` is a block ID
            opener, closer = operator, ""
        else:
            opener, closer = f"{operator}(", ")"
        element.text = opener + (element.text or "")
        element.append(create_element(root, "span", closer))


def _follows_whitespace(element: HtmlElement) -> bool:
    sibling, parent = element.getprevious(), element.getparent()
    preceding_text = sibling.tail if sibling is not None else parent.text if parent is not None else ""
    return (preceding_text or "")[-1:].isspace()


def _is_whole_link(element: HtmlElement) -> bool:
    return get_text(next(element.iterancestors("a"))) == get_text(element)
