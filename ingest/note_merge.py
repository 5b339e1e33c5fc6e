"""Merge a new version of a source into its note, keeping the user's edits."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from ingest.hashing import hash_body
from ingest.source_index import DATA_HASH_KEY, IngestedNote
from vault.errors import RefusedError
from vault.markdown.edits import detect_newline, set_properties
from vault.markdown.frontmatter import parse_frontmatter
from vault.model import get_list_property, get_property, get_text_property, normalize_newlines
from vault.urls import PARAMETER_HASH_KEY

# Every update sets or removes these. Any other property is updated only until the user edits it.
_TRACKING_PROPERTIES = (
    "source_version",
    "source_kind",
    DATA_HASH_KEY,
    PARAMETER_HASH_KEY,
    "source_root",
    "source_gone",
    "source_pinned",
    "max_pages",
    "ingested",
    "ingest_hash",
    "ingest_format",
)
_INITIAL_ONLY_PROPERTIES = ("share", "tags", "type")  # a new version of the source never changes these


class GeneratedNote(NamedTuple):
    """A note as ingest generated it, without the user's edits."""

    properties: Mapping[str, Any]
    body: str

    def to_json(self) -> list[Any]:
        return [self.properties, self.body]

    @classmethod
    def from_json(cls, values: list[Any]) -> GeneratedNote:
        properties, body = values
        return cls(properties, body)


def merge_note(
    text: str, base: GeneratedNote | None, new: GeneratedNote, overrides: Mapping[str, Any]
) -> str | None:
    """Apply the changes from `base` to `new` to the note `text`. Return None on a conflict.

    `overrides` holds the properties from the command line, which take precedence over the note's.
    """
    frontmatter = parse_frontmatter(text)
    body = text[frontmatter.body_start :]
    recorded_hash = get_text_property(frontmatter.properties, "ingest_hash")
    if hash_body(body) == recorded_hash:
        merged_body: str | None = new.body.replace("\n", detect_newline(text))
    else:
        from vault.markdown.merge import merge_text

        base_body = base.body if base else find_prefix_by_hash(body, recorded_hash)
        merged_body = None if base_body is None else merge_text(base_body, body, new.body)
        is_reformatted = IngestedNote("", frontmatter.properties).has_outdated_format
        if merged_body is None and base_body is not None and is_reformatted:
            from ingest.updates.rebase import rebase_edits

            merged_body = rebase_edits(base_body, normalize_newlines(body), new.body)
            merged_body = merged_body and merged_body.replace("\n", detect_newline(text))
    if merged_body is None:
        return None
    changes = _compute_property_changes(frontmatter.properties, base, new, overrides)
    try:
        return set_properties(text[: frontmatter.body_start], changes) + merged_body
    except RefusedError:
        return None


def resolve_version_conflict(text: str, copy_text: str, *, use_new_body: bool) -> str:
    """Return the note `text`, marked as being at the source version of its "(new version)" note `copy_text`.

    The user's properties are kept. Raise `RefusedError` if the frontmatter cannot be edited.
    """
    copy = parse_frontmatter(copy_text)
    text = set_properties(text, {name: get_property(copy.properties, name) for name in _TRACKING_PROPERTIES})
    if not use_new_body:
        return text
    new_body = normalize_newlines(copy_text[copy.body_start :]).replace("\n", detect_newline(text))
    return text[: parse_frontmatter(text).body_start] + new_body


def _compute_property_changes(
    current: Mapping[str, Any], base: GeneratedNote | None, new: GeneratedNote, overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the properties to set in a note that has `current`. None removes a property."""
    changes = {name: new.properties.get(name) for name in _TRACKING_PROPERTIES}
    if base:
        for name, value in new.properties.items():
            is_unedited = get_property(current, name) == base.properties.get(name)
            if is_unedited and name not in _INITIAL_ONLY_PROPERTIES:
                changes.setdefault(name, value)
    changes |= overrides
    if "tags" in overrides:
        changes["tags"] = list(dict.fromkeys([*get_list_property(current, "tags"), *overrides["tags"]]))
    return changes


def find_prefix_by_hash(body: str, expected_hash: str) -> str | None:
    """Return the leading lines of `body` whose `hash_body` is `expected_hash`.

    This recovers a merge base that is not cached, provided that the user has only appended text.
    """
    if not expected_hash:
        return None
    lines = normalize_newlines(body).lstrip().split("\n")
    hasher = sha256()
    for line_count, line in enumerate(lines, 1):
        hasher.update(line.encode(errors="replace"))
        if hasher.hexdigest().startswith(expected_hash):
            return "\n".join(lines[:line_count]) + "\n"
        hasher.update(b"\n")
    return None
