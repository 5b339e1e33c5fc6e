"""The parsed form of a note. Line numbers start at 1; spans are offsets into the decoded text of the file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from vault.paths import get_stem, normalize_nfc

Span = tuple[int, int]

WIKI, MARKDOWN, DEFINITION, CARD = "wiki", "markdown", "definition", "card"


class Link(NamedTuple):
    target: str  # decoded, without fragment; empty for a link into the same note
    fragment: str
    label: str
    embed: bool
    style: str
    line: int
    span: Span  # the whole link
    target_span: Span
    quote: str = ""  # the delimiter of the YAML or JSON string that contains the link


class Tag(NamedTuple):
    name: str
    line: int
    span: Span


class Heading(NamedTuple):
    line: int
    level: int
    text: str


class Block(NamedTuple):
    """A top-level block, or a list item without its sub-lists."""

    first_line: int
    last_line: int
    kind: str
    task: str = ""  # the character in a task's checkbox


class Property(NamedTuple):
    """The location of a top-level frontmatter key and of its value."""

    name: str
    line: int
    key_span: Span
    value_span: Span


class Problem(NamedTuple):
    """An error found while reading or parsing a note."""

    kind: str
    line: int
    message: str


class Note(NamedTuple):
    path: str
    text: str
    properties: dict[str, Any]
    property_locations: list[Property]
    body_start: int
    body_line: int
    tags: list[Tag]
    headings: list[Heading]
    blocks: list[Block]
    block_ids: dict[str, int]  # line number by lowercase block ID
    links: list[Link]  # links to vault files
    app_links: list[Link]  # links with a URL scheme other than http, https or mailto
    problems: list[Problem]

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    @property
    def title(self) -> str:
        return get_text_property(self.properties, "title") or get_stem(self.path)

    @property
    def type(self) -> str:
        return get_text_property(self.properties, "type")

    @property
    def aliases(self) -> list[str]:
        return get_list_property(self.properties, "aliases")

    @property
    def tag_names(self) -> list[str]:
        return sorted({normalize_nfc(tag.name).lower() for tag in self.tags})


def get_property(properties: Mapping[str, Any], name: str) -> Any:
    """Return the value of the lowercase `name`, matching keys case-insensitively, or None."""
    if name in properties:
        return properties[name]
    return next((value for key, value in properties.items() if key.lower() == name), None)


def get_list_property(properties: Mapping[str, Any], name: str) -> list[str]:
    """Return the non-empty strings and numbers of a list or scalar property, as stripped strings."""
    value = get_property(properties, name)
    items = value if isinstance(value, list) else [value]
    # `isinstance` would accept a bool as an int.
    return [text for item in items if type(item) in (str, int, float) and (text := str(item).strip())]


def get_text_property(properties: Mapping[str, Any], name: str) -> str:
    """Return the first item of `get_list_property`, or an empty string."""
    items = get_list_property(properties, name)
    return items[0] if items else ""


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
