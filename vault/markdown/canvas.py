"""Reading and writing JSON Canvas files."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from vault.markdown.generated import GENERATED_ID_PREFIX, compute_digest
from vault.model import CARD, Link, Span, normalize_newlines

_STRING = r'"((?:[^"\\]++|\\.)*+)"'
_MEMBER = re.compile(rf"{_STRING}(?:\s*:\s*{_STRING})?")
_CONTENT_KEYS = ("text", "file", "label", "url")
_DIGEST_KEYS = ("id", "x", "y", "width", "height", "color", "label", "text")


class CanvasString(NamedTuple):
    """A non-empty JSON string of a canvas, with its position in the file."""

    key: str  # empty unless the string is the value of an object member
    value: str
    line: int
    span: Span  # inside the quotes

    def to_link(self) -> Link:
        """Return the embed that a `file` or `background` value stands for."""
        return Link(self.value, "", "", True, CARD, self.line, self.span, self.span, '"')


class Canvas:
    """The JSON object of a canvas (`data`) and its source (`text`)."""

    def __init__(self, data: dict[str, Any], text: str | None = None) -> None:
        self.data = data
        self.text = json.dumps(data) if text is None else text

    @classmethod
    def parse_json(cls, text: str) -> Self:
        """Parse a canvas file, or raise ValueError. A BOM is allowed, and a blank file is an empty canvas."""
        try:
            data = json.loads(text.removeprefix("\ufeff").strip() or "{}")
        except RecursionError as error:
            raise ValueError("it is nested too deeply") from error
        if not isinstance(data, dict):
            raise ValueError("it is not a JSON object")
        return cls(data, text)

    @property
    def nodes(self) -> list[dict[str, Any]]:
        return self._list_objects("nodes")

    @property
    def edges(self) -> list[dict[str, Any]]:
        return self._list_objects("edges")

    @property
    def is_empty(self) -> bool:
        return not self.nodes and not self.edges

    def format_json(self, *, ensure_ascii: bool = False) -> str:
        """Serialize `data` with tab indentation, as Obsidian does."""
        return json.dumps(self.data, indent="\t", ensure_ascii=ensure_ascii) + "\n"

    def list_strings(self, keys: Collection[str] | None = None) -> list[CanvasString]:
        """Return the strings in file order; with `keys`, only the values of those members.

        The json module reports no offsets, so this scans `text` again.
        """
        strings = []
        line, counted_to = 1, 0
        for member in _MEMBER.finditer(self.text):
            key, group = ("", 1) if member[2] is None else (member[1], 2)
            if member[group] and (keys is None or key in keys):
                line += self.text.count("\n", counted_to, member.start())
                counted_to = member.start()
                strings.append(CanvasString(key, json.loads(f'"{member[group]}"'), line, member.span(group)))
        return strings

    def list_content(self) -> list[CanvasString]:
        """Return the strings that Obsidian displays: card text, file paths, labels and URLs."""
        return self.list_strings(_CONTENT_KEYS)

    def render_markdown(self) -> str:
        """Join the content with blank lines. A parsed canvas's blocks and headings use these line numbers."""
        return "\n\n".join(normalize_newlines(string.value) for string in self.list_content())

    def get_file_line(self, markdown_line: int) -> int:
        """Convert a line number of `render_markdown()` to a line number of the file."""
        for string in self.list_content():
            markdown_line -= normalize_newlines(string.value).count("\n") + 2
            if markdown_line <= 0:
                return string.line
        return 1

    def exclude_generated(self) -> Canvas:
        """Return a canvas of only the nodes and edges that the user added, with no other top-level key."""
        return Canvas(
            {
                "nodes": [node for node in self.nodes if not _is_generated_item(node)],
                "edges": [edge for edge in self.edges if not _is_generated_item(edge)],
            }
        )

    def compute_generated_digest(self) -> str:
        """Hash the geometry and text of the generated nodes. Obsidian adds and reorders other keys on save."""
        rows = [
            str([node.get(key) for key in _DIGEST_KEYS]) for node in self.nodes if _is_generated_item(node)
        ]
        return compute_digest(" ".join(sorted(rows)))

    def _list_objects(self, key: str) -> list[dict[str, Any]]:
        items = self.data.get(key)
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _is_generated_item(item: dict[str, Any]) -> bool:
    return str(item.get("id")).startswith(GENERATED_ID_PREFIX)
