"""Helpers to read and rewrite HTML elements, and placeholders for Markdown that the converter must not escape."""

import os
import re

from lxml.html import HtmlElement

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCK_TAGS = frozenset(
    (
        *HEADING_TAGS,
        *("html", "body", "main", "article", "section", "div", "center", "aside", "nav", "header", "footer"),
        *("p", "pre", "blockquote", "address", "hr", "figure", "figcaption", "details", "summary", "form"),
        *(
            "ul",
            "ol",
            "li",
            "dl",
            "dt",
            "dd",
            "table",
            "caption",
            "thead",
            "tbody",
            "tfoot",
            "tr",
            "td",
            "th",
        ),
    )
)
_PLACEHOLDER_PREFIX = f"q{os.urandom(6).hex()}q"  # random, so that a source cannot contain a placeholder
_PLACEHOLDER = re.compile(rf"{_PLACEHOLDER_PREFIX}([0-9a-f]*)z")


def encode_placeholder(markdown: str) -> str:
    """Return an alphanumeric placeholder, which `expand_placeholders` replaces with `markdown`."""
    return f"{_PLACEHOLDER_PREFIX}{markdown.encode().hex()}z"


def expand_placeholders(text: str) -> str:
    return _PLACEHOLDER.sub(lambda match: bytes.fromhex(match[1]).decode(), text)


def replace_content(element: HtmlElement, text: str, tag: str = "span") -> None:
    """Turn `element` into a `tag` element that has only `text`."""
    element.clear(keep_tail=True)
    element.tag = tag
    element.text = text


def create_element(owner: HtmlElement, tag: str, text: str = "") -> HtmlElement:
    """Return a detached element for the document of `owner`."""
    element = owner.makeelement(tag, {})
    element.text = text
    return element


def prepend_child(parent: HtmlElement, child: HtmlElement) -> None:
    """Insert the detached `child` before all content of `parent`, including its leading text."""
    child.tail, parent.text = parent.text, None
    parent.insert(0, child)


def remove_element(element: HtmlElement) -> None:
    """Remove `element`, if it has a parent, but not the text after it."""
    if element.getparent() is not None:
        element.drop_tree()


def get_classes(element: HtmlElement) -> list[str]:
    return element.get("class", "").split()


def get_text(element: HtmlElement) -> str:
    return collapse_whitespace(element.text_content())


def collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def has_ancestor(element: HtmlElement, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def has_descendant(element: HtmlElement, *tags: str) -> bool:
    return next(element.iterdescendants(*tags), None) is not None
