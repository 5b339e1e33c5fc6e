"""The filter for SVG. It removes comments, metadata, editor data and addresses of local files."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from urllib.parse import unquote_to_bytes

from lxml import etree

from vault.markdown.inline import WEB_SCHEMES
from vault.privacy.attachments.errors import MetadataError
from vault.privacy.rules import PRIVATE_LINK_PLACEHOLDER

_RENDERED_NAMESPACES = frozenset(
    (
        "",
        "http://www.w3.org/2000/svg",
        "http://www.w3.org/1999/xlink",
        "http://www.w3.org/1999/xhtml",
        "http://www.w3.org/1998/Math/MathML",
        "http://www.w3.org/XML/1998/namespace",
    )
)
_ADDRESS_ATTRIBUTES = ("href", "src", "srcset", "poster", "data", "base")
_SAFE_ADDRESS_PREFIXES = ("#", "data:", *WEB_SCHEMES)
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_CSS_ADDRESS = re.compile(r"""(?:url\(|@import(?=\s*["']))\s*+("[^"]*"|'[^']*'|[^)]*+)\s*\)?""", re.I)
_IMAGE_DATA_URI = re.compile(r"(data:(?!font/|application/(?:x-)?font)[^,]*?)(;base64)?,(.*)", re.I | re.S)
_PRIVATE_TEXT = re.compile(
    r"!?\[\[[^\[\]]++\]\]|\b(?:obsidian|file|app)://[^\s\"'<>]*|!?\[[^\[\]]*+\]\((?!https?:|mailto:|#)[^()]*\.\w+(?:#[^()]*)?\)",
    re.I,
)
_TEXT_COMMENT = re.compile(r"%%.*?%%", re.S)


def filter_svg(data: bytes, filter_embedded: Callable[[bytes], bytes]) -> bytes:
    """Return the filtered document in UTF-8, or raise `MetadataError`.

    `filter_embedded` is applied to the content of each `data:` URI.
    """
    parser = etree.XMLParser(
        resolve_entities="internal", huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise MetadataError(f"line {error.lineno} is not well-formed XML") from error
    unfiltered_tree = etree.tostring(root)
    hidden_tags = {
        str(element.tag)
        for element in root.iter("*")
        if not _is_rendered(str(element.tag)) or etree.QName(element).localname in ("metadata", "script")
    }
    etree.strip_elements(root, *hidden_tags, with_tail=False)
    root.attrib.pop("content", "")  # draw.io stores the whole source here, including hidden layers and pages
    for element in root.iter("*"):
        _filter_element(element, filter_embedded)
    # Serializing only the root drops the DOCTYPE, whose entities can contain any text.
    is_unchanged = etree.tostring(root) == unfiltered_tree and not re.search(rb"<!|<\?(?!xml )|\0", data)
    return data if is_unchanged else etree.tostring(root, encoding="utf-8")


def extract_svg_text(data: bytes) -> str:
    """Return the text content of the result of `filter_svg`, in which no markup splits a word."""
    root = etree.fromstring(data, etree.XMLParser(huge_tree=True))
    return "\n".join("".join(map(str, element.itertext())) for element in root.iter("{*}text"))


def _is_rendered(qualified_name: str) -> bool:
    return qualified_name.rpartition("}")[0].removeprefix("{") in _RENDERED_NAMESPACES


def _filter_element(element: etree._Element, filter_embedded: Callable[[bytes], bytes]) -> None:
    def filter_css_address(match: re.Match[str]) -> str:
        address = match[1].strip("\"' ")
        filtered = _filter_address(address, filter_embedded)
        return match[0].replace(address, filtered) if filtered else "none"

    for name, value in element.attrib.items():
        if not _is_rendered(name):
            del element.attrib[name]
        elif name.rpartition("}")[2] not in _ADDRESS_ATTRIBUTES:
            css = _CSS_COMMENT.sub("", value) if name == "style" else value
            element.set(name, _filter_text(_CSS_ADDRESS.sub(filter_css_address, css)))
        elif address := _filter_address(value.strip(), filter_embedded):
            element.set(name, address)
        else:
            del element.attrib[name]
    if element.text and etree.QName(element).localname == "style":
        element.text = _CSS_ADDRESS.sub(filter_css_address, _CSS_COMMENT.sub("", element.text))
    elif element.text:
        element.text = _filter_text(element.text)
    if element.tail:
        element.tail = _filter_text(element.tail)
    if etree.QName(element).localname == "text":
        _merge_split_syntax(element)


def _merge_split_syntax(element: etree._Element) -> None:
    """Flatten a `text` element if a link or a comment spans several of its children, as a wrapped line does."""
    fragments = list(map(str, element.itertext()))
    filtered = _filter_text("".join(fragments))
    if filtered != "".join(map(_filter_text, fragments)):
        del element[:]
        element.text = filtered


def _filter_text(text: str) -> str:
    return _PRIVATE_TEXT.sub(PRIVATE_LINK_PLACEHOLDER, _TEXT_COMMENT.sub("", text))


def _filter_address(address: str, filter_embedded: Callable[[bytes], bytes]) -> str:
    """Return the address to send, or an empty string if `address` names a local file or an application."""
    if not address.lower().startswith(_SAFE_ADDRESS_PREFIXES):
        return ""
    match = _IMAGE_DATA_URI.match(address)
    if not match:
        return address
    prefix, is_base64, payload = match.groups()
    content = unquote_to_bytes(payload)
    if is_base64:
        try:
            content = b64decode(content + b"==")
        except ValueError as error:
            raise MetadataError("it has a data: URI with invalid Base64") from error
    filtered = filter_embedded(content)
    return address if filtered == content else f"{prefix};base64,{b64encode(filtered).decode()}"
