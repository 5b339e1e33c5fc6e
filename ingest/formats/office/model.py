"""The result of preprocessing a file, and the markers that carry extra structure through anydoc as text."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

# Unicode noncharacters, which are reserved for internal use.
SECTION_MARKER = "\ufdd0"  # a paragraph with only this text starts the next `Section`
SUPERSCRIPT_START = "\ufdd1"
SUBSCRIPT_START = "\ufdd2"
SCRIPT_END = "\ufdd3"

HEADER_LABEL = "Page header"
FOOTER_LABEL = "Page footer"
PASSWORD_ERROR = "the file is password-protected. Save an unprotected copy"


class Loss(StrEnum):
    """The notice for each kind of content that the note lacks. A count is appended."""

    HIDDEN_TEXT = "hidden text runs were skipped"
    HIDDEN_SHAPE = "hidden shapes were skipped"
    DELETION = "tracked deletions were skipped"
    IMAGE = "images and embedded objects were replaced with their alt text"
    LINK = "links to local files were replaced with their text"
    SYMBOL = "symbol font characters were replaced with U+FFFD"
    NUMBER_FORMAT = "lists with an unsupported number format were numbered 1, 2, 3"
    SCRIPT = "superscripts and subscripts were replaced with ordinary characters"
    CHART_FORMAT = "charts were replaced with their raw data, without number or date formats"
    SUBDOCUMENT = "embedded subdocuments were skipped"


@dataclass(frozen=True)
class Section:
    """A slide, or a page header or footer."""

    label: str
    is_slide: bool = False
    comments: Sequence[str] = ()  # plain text


@dataclass
class PreparedDocument:
    data: bytes = b""  # the input of anydoc
    title: str = ""
    properties: Mapping[str, str] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)  # one for each SECTION_MARKER in `data`
    appendices: dict[str, list[str]] = field(default_factory=dict)  # plain text paragraphs by callout title
    loss_counts: Counter[Loss] = field(default_factory=Counter)
    hidden_slide_numbers: list[int] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def format_comment_prefix(author: str | None) -> str:
    return f"Comment by {author}: " if author else "Comment: "


def is_page_label(text: str) -> bool:
    """Return whether `text` is blank, or is only the rest of "Page 1 of 2" without its numbers."""
    return re.fullmatch(r"\W*(page\W*(of\W*)?)?", text, re.I) is not None
