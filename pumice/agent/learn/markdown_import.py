"""Importing the list items of a `learned-facts.md` as memory records."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from index.engine.analysis import extract_query_terms
from index.record_store import RecordStore
from pumice.agent.record_writer import prepare_record
from vault.markdown.inline import parse_tag_name
from vault.markdown.parser import parse_note
from vault.markdown.plain_text import to_plain_text, truncate_text
from vault.project import get_project
from vault.records import TYPES, Record
from vault.storage.changes import apply_changes

_LIST_MARKER = re.compile(r"[ \t]*(?:[-+*•]|\d+[.)])[ \t]+(?:\[.\] +)?")
_MAX_TITLE_LENGTH = 200


class ImportResult(NamedTuple):
    records: list[Record]  # in a dry run they have no id
    duplicate_count: int  # list items that are records already, active or retired
    dry_run: bool

    def to_json(self) -> dict[str, object]:
        return {
            "applied": not self.dry_run,
            "records": [
                {"id": record.id or None, "title": record.title, "type": record.type}
                for record in self.records
            ],
            "already_there": self.duplicate_count,
        }


class _ListItem(NamedTuple):
    heading: str
    text: str


def import_list_items(
    store: RecordStore, markdown: str, *, source: str, scope: str, working_directory: Path, dry_run: bool
) -> ImportResult:
    """Add a record for each top-level list item of `markdown` that is not a record yet."""
    vault = store.snapshot.vault
    project = get_project(working_directory, vault)
    seen_keys = {
        _build_duplicate_key(record.title, store.read_body(record) if _is_truncated(record.title) else "")
        for record in store.records.values()
    }
    records, writes, duplicate_count = [], [], 0
    for item in _iter_list_items(markdown.replace("\r\n", "\n").replace("\n•", "\n-")):
        plain_text = to_plain_text(" ".join(item.text.split()), keep_comments=True)
        if not extract_query_terms(plain_text):
            continue
        title = truncate_text(plain_text, _MAX_TITLE_LENGTH)
        key = _build_duplicate_key(title, item.text if _is_truncated(title) else "")
        if key in seen_keys:
            duplicate_count += 1
            continue
        seen_keys.add(key)
        record_type, tags = _classify_heading(item.heading)
        record = Record(title=title, type=record_type, tags=tags, source=source, scope=scope)
        if not dry_run:
            record, write = prepare_record(vault, record, item.text, project)
            writes.append(write)
        records.append(record)
    apply_changes(vault, writes, "memory migrate-learned-facts").raise_on_conflict()
    return ImportResult(records, duplicate_count, dry_run)


def _classify_heading(heading: str) -> tuple[str, tuple[str, ...]]:
    """Return the record type and tags for the items under `heading`. A heading that names no type is a tag."""
    for record_type in TYPES:
        if record_type in heading.lower():
            return record_type, ()
    tag = parse_tag_name("-".join(extract_query_terms(heading)))
    return "fact", (tag,) if tag else ()


def _is_truncated(title: str) -> bool:
    return title.endswith("…")


def _build_duplicate_key(title: str, body: str) -> tuple[str, ...]:
    return tuple(extract_query_terms(f"{title} {body}"))


def _iter_list_items(markdown: str) -> Iterator[_ListItem]:
    """Yield each top-level list item with the heading above it. A nested item is part of its parent's text."""
    note, lines = parse_note("facts.md", markdown), markdown.split("\n")
    headings_by_line = {heading.line: heading.text for heading in note.headings}
    heading, item_indent = "", 0
    item_lines: list[str] = []
    for block in note.blocks:
        first_line, *other_lines = lines[block.first_line - 1 : max(block.first_line, block.last_line)]
        marker = _LIST_MARKER.match(first_line) if block.kind == "item" else None
        indent = len(first_line) - len(first_line.lstrip())
        is_nested_item = marker is not None and indent > item_indent
        if item_lines and not is_nested_item:
            yield _ListItem(heading, "\n".join(item_lines).strip())
            item_lines = []
        heading = headings_by_line.get(block.first_line, heading)
        if marker and item_lines:
            item_lines += [first_line, *other_lines]
        elif marker:
            item_lines = [first_line[marker.end() :], *map(str.strip, other_lines)]
            item_indent = indent
    if item_lines:
        yield _ListItem(heading, "\n".join(item_lines).strip())
