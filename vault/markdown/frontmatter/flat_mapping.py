"""A fast path that bypasses PyYAML for a mapping of one-line scalars and block lists, as Obsidian writes it.

It accepts only unambiguous lines. A differential test compares the result with `yaml_handler`.
"""

import re
from typing import Any

from vault.markdown.frontmatter.values import (
    FIRST_YAML_LINE,
    Frontmatter,
    PropertyString,
    resolve_plain_scalar,
)
from vault.model import Property

_MAX_SOURCE_LENGTH = 10_000  # too short to exceed the limits that `yaml_handler` enforces

# `key:` or `-`, then an optional scalar: quoted without escapes, or plain without a comment or a nested key.
_LINE = re.compile(
    r"(?:(?P<key>\w[\w -]{0,100}+)(?<! ):|(?P<dash> *+-))"
    r"""(?: ++(?P<scalar>"[^"\\\n]*+"|'[^'\n]*+'|"""
    r"""[^-?:,\[\]{}#&*!|>'"%@`\n](?:[^ :\n]++|:(?![ \n])| ++(?![#\n]))*+))? *+\n"""
)
_new_tuple = tuple.__new__  # builds a named tuple in half the time


def read_flat_mapping(source: str, offset: int, body_start: int) -> Frontmatter | None:
    """Parse the YAML in `source`, which starts at `offset` of its note. Return None if it needs a YAML parser."""
    if len(source) > _MAX_SOURCE_LENGTH or not source.replace("\n", "").isprintable():
        return None
    properties: dict[str, Any] = {}
    locations: list[Property] = []
    strings: list[PropertyString] = []
    name, position, line = "", 0, FIRST_YAML_LINE
    list_dash = ""  # the indented dash of the items of the last property
    accepts_items = False
    while position < len(source):
        match = _LINE.match(source, position)
        if not match:
            return None
        key, dash, scalar = match.groups()
        marker_end = offset + position + (len(dash) if dash else len(key) + 1)
        name = key or name
        value = None
        start = end = marker_end
        if scalar:
            start = offset + match.start("scalar")
            end = start + len(scalar)
            quote = scalar[0] if scalar[0] in "\"'" else ""
            value = scalar[1:-1] if quote else resolve_plain_scalar(scalar)
            if type(value) is str:
                span = start + len(quote), end - len(quote)
                strings.append(_new_tuple(PropertyString, (name, value, line, span, quote)))
        if key and key not in properties:
            properties[key] = value
            key_span = offset + position, marker_end - 1
            locations.append(_new_tuple(Property, (key, line, key_span, (start, end))))
            accepts_items, list_dash = not scalar, ""
        elif dash and accepts_items and list_dash in ("", dash):
            _, key_line, key_span, (list_start, _) = locations[-1]
            if not list_dash:
                properties[name], list_start, list_dash = [], marker_end - 1, dash
            properties[name].append(value)
            locations[-1] = _new_tuple(Property, (name, key_line, key_span, (list_start, end)))
        else:
            return None
        position, line = match.end(), line + 1
    return Frontmatter(properties, locations, strings, body_start)
