"""Markdown from outside the vault.

Its frontmatter supplies the title and a few properties, and can make the note private but never shared. The other
properties become a YAML or TOML code block in a comment. Comments and link targets stay hidden too.
"""

import re
from collections.abc import Iterator
from functools import partial
from html import unescape
from typing import Any, NamedTuple

from ingest.formats.registry import Origin
from ingest.model import Content
from ingest.source_text import sanitize_source_text
from vault.markdown.edits import Edit, apply_edits
from vault.markdown.escape import encode_link_path
from vault.markdown.frontmatter import Frontmatter, SpelledScalar, parse_frontmatter
from vault.markdown.parser import MarkdownScan, scan_markdown
from vault.model import DEFINITION, get_list_property, get_text_property
from vault.privacy.hidden_text import HiddenText, format_hidden_code, remove_restored_comments

_COPIED_PROPERTIES = ("author", "published", "description")
_CONSUMED_PROPERTIES = ("title", "share", *_COPIED_PROPERTIES)
_TOML_FRONTMATTER = re.compile(r"\+\+\+[ \t]*\n(?P<toml>.*?)^\+\+\+[ \t]*$", re.S | re.M)
_TOML_KEY_LINE = re.compile(r"^[ \t]*[\w\"'.-]+[ \t]*=", re.M)
_MAX_DEFINITIONS = 500
_PROSE_KINDS = ("text", "row")
_PROPERTY_LINE = re.compile(r"(?:#.*\n)*[\w\"' -]+:")
_LAYOUT_HTML = re.compile(
    r"\s*</?(?:p|div|h[1-6]|a|img|table|details|summary|picture|center|ul|br|hr)\b", re.I
)
_INLINE_HTML = re.compile(
    r"<(?P<tag>b|i|em|strong|kbd|sub|sup|span|a|small|u)(?: [\w-]+=[^<>]*)?>(?P<text>[^<>]*)</\1>"
    r"|<img [^<>]*>"
)
# Not `to_plain_text`: it would strip the number of "1. Setup", and a title is part of the stored version hash.
_TITLE_MARKUP = re.compile(r"!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|\\(?P<escaped>.)|[`*\[]")


class _SourceFrontmatter(NamedTuple):
    values: dict[str, Any]  # scalars are text, as they were written
    other_properties: str  # the source text of the properties that the note does not get
    language: str
    body_start: int


def extract_content(data: bytes, origin: Origin) -> Content:
    text = origin.decode_text(data)
    header = _read_toml_frontmatter(text) or _read_yaml_frontmatter(text)
    body = convert_markdown(text[header.body_start :], origin)
    title = get_text_property(header.values, "title") or find_title(body)
    properties = {name: ", ".join(get_list_property(header.values, name)) for name in _COPIED_PROPERTIES}
    if header.other_properties:
        body = f"{format_hidden_code(header.other_properties, header.language)}\n{body}"
    is_private = get_text_property(header.values, "share").lower() == "private"
    return Content(title, body, "document", properties, always_private=is_private)


def convert_markdown(text: str, origin: Origin) -> str:
    """Sanitize `text`. The HTML that READMEs use for layout becomes Markdown; other HTML is escaped."""
    hidden_text = HiddenText()
    text = hidden_text.extract_comments_and_wikilinks(text)
    scan = scan_markdown(text)
    # These no-op edits protect code and math spans: `apply_edits` drops an edit that starts inside another.
    edits = [((start, end), text[start:end]) for start, end in scan.inline.verbatim_spans]
    edits += _expand_reference_links(text, scan)
    edits += _convert_embedded_html(text, scan)
    resolve_url = partial(resolve_link_target, origin)
    text = hidden_text.extract_local_targets(apply_edits(text, edits), resolve_url)
    return hidden_text.restore_as_comments(sanitize_source_text(text, resolve_url, keep_math=True))


def resolve_link_target(origin: Origin, target: str) -> str | None:
    """Return the web URL of `target` in the document from `origin`, if it has one."""
    if origin.resolve_url:
        return origin.resolve_url(target)
    from ingest.web.html import resolve_web_url

    return resolve_web_url(origin.url, target)


def find_title(body: str) -> str:
    """Return the plain text of the first heading if it has level 1, or an empty string."""
    headings = scan_markdown(body[:5000]).layout.headings
    if not headings or headings[0].level != 1:
        return ""
    return unescape(_TITLE_MARKUP.sub(r"\g<escaped>", remove_restored_comments(headings[0].text))).strip()


def _read_yaml_frontmatter(text: str) -> _SourceFrontmatter:
    frontmatter = parse_frontmatter(text, keep_spelling=True)
    if frontmatter.problem and not _PROPERTY_LINE.match(text, text.index("\n") + 1):
        frontmatter = Frontmatter({}, [], [], body_start=0)  # prose between two thematic breaks
    values = {name: _convert_scalars_to_text(value) for name, value in frontmatter.properties.items()}
    other_properties = _extract_other_properties(text, frontmatter)
    return _SourceFrontmatter(values, other_properties, "yaml", frontmatter.body_start)


def _read_toml_frontmatter(text: str) -> _SourceFrontmatter | None:
    """Read the `+++` block that Hugo and Zola use, if there is one. Invalid TOML is kept whole."""
    match = _TOML_FRONTMATTER.match(text)
    if not match:
        return None
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document = tomlkit.parse(match["toml"])
    except TOMLKitError:
        if not _TOML_KEY_LINE.search(match["toml"]):
            return None
        return _SourceFrontmatter({}, match["toml"].strip(), "toml", match.end())
    values = {}
    for name in list(document):
        if name.lower() in _CONSUMED_PROPERTIES and (value := _format_toml_value(document[name])):
            values[name.lower()] = value
            del document[name]
    return _SourceFrontmatter(values, document.as_string().strip(), "toml", match.end())


def _format_toml_value(value: Any) -> str:
    """Return a scalar or an array of scalars as it was written, and an empty string for a boolean or a table."""
    if isinstance(value, bool | dict):
        return ""
    if isinstance(value, list):
        items = [_format_toml_value(item) for item in value]
        return ", ".join(items) if all(items) else ""
    return str(value if isinstance(value, str) else value.as_string())


def _convert_scalars_to_text(value: Any) -> Any:
    """Return `value` with each number as it was written. A boolean, as in `published: true`, becomes None."""
    if isinstance(value, SpelledScalar):
        return None if value.text.lower() in ("true", "false") else value.text
    return [_convert_scalars_to_text(item) for item in value] if isinstance(value, list) else value


def _extract_other_properties(text: str, frontmatter: Frontmatter) -> str:
    """Return the YAML, as written, of the properties that the note does not get. For invalid YAML, all of it."""
    if frontmatter.problem:
        return text[text.index("\n") : text.rindex("---", 0, frontmatter.body_start)].strip("\n")
    return "\n".join(
        text[location.key_span[0] : max(location.key_span[1], location.value_span[1])].rstrip()
        for location in frontmatter.locations
        if location.name.lower() not in _CONSUMED_PROPERTIES
    )


def _expand_reference_links(text: str, scan: MarkdownScan) -> Iterator[Edit]:
    """Turn relative reference links into inline links, because sanitizing may escape their definitions."""
    definitions = [link for link in scan.inline.links if link.style == DEFINITION]
    prose_leaves = [leaf for leaf in scan.layout.leaves if leaf.kind in _PROSE_KINDS]
    for definition in definitions[:_MAX_DEFINITIONS]:
        label = re.escape(definition.label)
        reference = re.compile(rf"(?<=\])\[{label}\]|(?<=\[{label}\])\[\]", re.I)
        destination = encode_link_path(definition.target)
        if definition.fragment:
            destination += f"#{encode_link_path(definition.fragment)}"
        for leaf in prose_leaves:
            for match in reference.finditer(text, leaf.start, leaf.end):
                yield match.span(), f"({destination})"


def _convert_embedded_html(text: str, scan: MarkdownScan) -> Iterator[Edit]:
    for leaf in scan.layout.leaves:
        if leaf.kind == "html" and _LAYOUT_HTML.match(text, leaf.start):
            from ingest.web.html import convert_element_unsanitized, parse_html

            tree = parse_html(f"<div>{text[leaf.start : leaf.end]}</div>")
            yield (leaf.start, leaf.end), convert_element_unsanitized(tree, lambda target: target).strip()
        elif leaf.kind in _PROSE_KINDS:
            for match in _INLINE_HTML.finditer(text, leaf.start, leaf.end):
                inner_text = match["text"] or ""
                yield match.span(), f"^{inner_text}" if match["tag"] == "sup" else inner_text
