"""The types that `vault.links.references` returns."""

from enum import Enum, auto
from typing import NamedTuple

from vault.model import Link, Span


class ReferenceKind(Enum):
    LINK = auto()  # a parsed wikilink, Markdown link or embed
    PROPERTY_LINK = auto()  # a property value that is exactly one link
    DEFINITION = auto()  # `[label]: target`
    DEFINITION_USE = auto()  # `[label]`, `[label][]` or `[text][label]`
    APP_LINK = auto()  # a parsed link or definition with a non-web scheme; `target` is the raw URI
    CANVAS_FILE = auto()
    CANVAS_BACKGROUND = auto()  # the image behind a group, which Obsidian's graph does not count
    UNPARSED_WIKILINK = auto()
    UNPARSED_MARKDOWN_LINK = auto()
    UNPARSED_DEFINITION = auto()
    HTML_ATTRIBUTE = auto()  # `span` covers the element with its content
    UNPARSED_ATTRIBUTE = auto()  # `href=` or `src=` outside a well-formed tag; `span` covers the value
    URI = auto()  # obsidian://, file:// or app://; `target` is the path in it, possibly absolute or empty
    FORMULA_LINK = auto()  # the argument of `link()`, `hasLink()`, `file()` or `image()` in Bases
    FORMULA_FOLDER = auto()  # the argument of `inFolder()`; `target` is a folder
    MENTION = auto()  # a possible name in a property value, query or diagram; meaningful only if it resolves
    UNBALANCED_LINK = auto()  # a possible name next to a `[[`, `]]` or `](` that has no counterpart


class Reference(NamedTuple):
    """One occurrence of text that names a file. Spans are offsets into the scanned text."""

    kind: ReferenceKind
    target: str  # decoded, without fragment or label; empty for a link into the same note
    span: Span  # the text to remove in order to hide the reference
    target_span: Span  # the raw target; only a parsed link's is guaranteed to exclude the fragment
    in_code: bool = False  # whether its syntax is wholly or partly in a code span or a fenced block
    label: str = ""  # a definition's normalized label, or the function name in a formula
    link: Link | None = None  # set for the kinds that the parser recognizes
    fragment: str = ""  # the decoded heading or block ID
