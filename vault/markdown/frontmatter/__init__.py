"""Parsing and rendering a note's frontmatter. PyYAML is imported only when it is needed."""

import re
from collections.abc import Mapping
from typing import Any

from vault.markdown.frontmatter.flat_mapping import read_flat_mapping
from vault.markdown.frontmatter.values import Frontmatter, SpelledScalar

__all__ = [
    "Frontmatter",
    "SpelledScalar",
    "dump_yaml",
    "has_misplaced_frontmatter",
    "parse_frontmatter",
    "render_frontmatter",
]

_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*(?:\r\n|\r|\n)(.*?)(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)", re.S)
_MISPLACED_FRONTMATTER = re.compile(r"\ufeff?\s*+---[ \t]*\r?\n[\w-]+:[ \r\n]")


def parse_frontmatter(text: str, *, keep_spelling: bool = False) -> Frontmatter:
    """Parse the frontmatter of a note. Invalid YAML is reported in the result, not raised.

    With `keep_spelling`, numbers and booleans are returned as `SpelledScalar`.
    """
    match = _FRONTMATTER.match(text)
    if not match:
        return Frontmatter({}, [], [], body_start=1 if text.startswith("\ufeff") else 0)
    if not keep_spelling and (frontmatter := read_flat_mapping(match[1], match.start(1), match.end())):
        return frontmatter
    from vault.markdown.frontmatter.yaml_handler import ObsidianHandler

    return ObsidianHandler().read(match[1], match.start(1), match.end(), keep_spelling=keep_spelling)


def has_misplaced_frontmatter(text: str) -> bool:
    """Return whether a note without frontmatter has a block that is unclosed or does not start on line 1."""
    return bool(_MISPLACED_FRONTMATTER.match(text))


def dump_yaml(properties: Mapping[str, Any]) -> str:
    """Serialize `properties` in Obsidian's style, without delimiters or a final newline."""
    from vault.markdown.frontmatter.yaml_handler import ObsidianHandler

    return ObsidianHandler().export(dict(properties))


def render_frontmatter(properties: Mapping[str, Any]) -> str:
    """Render the frontmatter of a new note. To change an existing note, use `edits.set_properties`."""
    return f"---\n{dump_yaml(properties)}\n---\n" if properties else ""
