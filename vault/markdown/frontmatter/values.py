"""The values that frontmatter is parsed into."""

import re
from typing import Any, NamedTuple

from vault.model import Problem, Property, Span

FIRST_YAML_LINE = 2  # the line number in the note of the YAML parser's line 0
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,18})|(?P<prefixed>0o[0-7]{1,20}|0x[0-9a-fA-F]{1,15})"
    r"|[-+]?(?=[0-9]*[.eE])(?:\.[0-9]+|[0-9]{1,99}(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?"
)
_KEYWORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


class PropertyString(NamedTuple):
    """A string value, or a string item of a list value, with the span of its raw text."""

    key: str
    value: str
    line: int
    span: Span  # inside the quotes, if any
    quote: str


class Frontmatter(NamedTuple):
    properties: dict[str, Any]
    locations: list[Property]
    strings: list[PropertyString]
    body_start: int  # an offset
    problem: Problem | None = None

    @property
    def is_present(self) -> bool:
        """Whether the note starts with a delimited block, valid or not."""
        return self.body_start > 1  # without a block, the body starts at 0, or at 1 after a BOM


class SpelledScalar(NamedTuple):
    """An unquoted number or boolean as it was written, such as `3.10`. It is rendered with that spelling."""

    text: str


def resolve_plain_scalar(text: str) -> Any:
    """Convert an unquoted scalar by the YAML 1.2 core schema. A string is returned as the same object."""
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if text[0] not in "0123456789+-." or not (number := _NUMBER.fullmatch(text)):
        return text
    if number["decimal"]:
        return int(text)
    return int(text, 0) if number["prefixed"] else float(text)
