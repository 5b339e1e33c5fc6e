"""Changing parts of a note's text while preserving every other byte."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from vault.errors import RefusedError
from vault.markdown.frontmatter import Frontmatter, dump_yaml, parse_frontmatter, render_frontmatter
from vault.model import Span

Edit = tuple[Span, str]  # a span and its replacement


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Replace each span of `text`. An edit that starts inside another's span is dropped."""
    pieces, position = [], 0
    for (start, end), replacement in sorted(edits, key=_get_edit_order):
        if start >= position:
            pieces += [text[position:start], replacement]
            position = end
    return "".join([*pieces, text[position:]])


def merge_overlapping_edits(edits: Iterable[Edit], merged_replacement: str) -> list[Edit]:
    """Sort `edits`, drop those inside another, and turn partly overlapping ones into one edit of their union.

    `apply_edits` alone would leave the end of the later span in the text.
    """
    merged: list[Edit] = []
    merged_start = merged_end = 0
    for (start, end), replacement in sorted(edits, key=lambda edit: (_get_edit_order(edit), edit)):
        if start >= merged_end:
            merged_start, merged_end = start, end
            merged.append(((start, end), replacement))
        elif end > merged_end:
            merged_end = end
            merged[-1] = (merged_start, end), merged_replacement
    return merged


def detect_newline(text: str) -> str:
    """Return the line ending of the first line: CRLF or LF."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def set_properties(text: str, changes: Mapping[str, Any]) -> str:
    """Set the properties in `changes`, whose keys are lower-case, and remove those whose value is None.

    Raises RefusedError unless reparsing shows that nothing else changed.
    """
    for name, value in changes.items():
        original = parse_frontmatter(text)
        if original.problem:
            raise RefusedError(f"{original.problem.message}; fix that first")
        key = next((key for key in original.properties if key.lower() == name), name)
        if original.properties.get(key) == value:
            continue
        expected_properties = original.properties | {key: value}
        if value is None:
            del expected_properties[key]
        edited_text = _edit_property(text, original, key, value)
        edited = parse_frontmatter(edited_text)
        is_body_unchanged = edited_text[edited.body_start :] == text[original.body_start :]
        if edited.properties != expected_properties or not is_body_unchanged:
            raise RefusedError(f"'{key}' cannot be changed safely in this frontmatter; edit it by hand")
        text = edited_text
    return text


def _get_edit_order(edit: Edit) -> tuple[int, int]:
    """Return a sort key: by start, and the longer span first."""
    (start, end), _ = edit
    return start, -end


def _edit_property(text: str, frontmatter: Frontmatter, key: str, value: Any) -> str:
    newline, body_start, locations = detect_newline(text), frontmatter.body_start, frontmatter.locations
    if not frontmatter.is_present:
        return text[:body_start] + render_frontmatter({key: value}).replace("\n", newline) + text[body_start:]
    closing_delimiter = text.rindex("---", 0, body_start)
    is_json = text[text.index("---") + 3 : closing_delimiter].lstrip().startswith("{")
    if is_json:
        indent, entry = "", json.dumps({key: value})[1:-1]
    else:
        indent = text[: locations[0].key_span[0]].rpartition("\n")[2] if locations else ""
        entry = dump_yaml({key: value}).replace("\n", newline + indent)

    location = next((location for location in locations if location.name == key), None)
    if location is None and is_json:
        after_brace = text.index("{") + 1
        separator = ", " if locations else ""
        return text[:after_brace] + entry + separator + text[after_brace:]
    if location is None:
        return text[:closing_delimiter] + indent + entry + newline + text[closing_delimiter:]

    key_start, value_start = location.key_span[0], location.value_span[0]
    value_end = len(text[: location.value_span[1]].rstrip())
    if value is None:
        return text[: key_start - len(indent)] + text[text.index("\n", value_end) + 1 :]
    is_single_line = "\n" not in text[key_start:value_end] and "\n" not in entry
    if value_start < value_end and is_single_line and not is_json:
        # Replace only the value, which preserves the raw text of the key.
        return text[:value_start] + dump_yaml({"k": value}).removeprefix("k: ") + text[value_end:]
    return text[:key_start] + entry + text[value_end:]
