"""Listing and reading notes, for the commands `list`, `show`, `links` and `tags`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from index.engine import schema
from index.graph import LinkGraph
from index.snapshot import Snapshot
from vault.errors import InputError
from vault.model import DEFINITION, Link, Note, normalize_newlines
from vault.paths import has_text, is_note

_MAX_LISTED_FRAGMENTS = 12
MAX_IMPLIED_TAG_DEPTH = 32  # the names of all ancestors of a tag have a total size quadratic in its depth


class NoteEntry(NamedTuple):
    """One row of `list`."""

    path: str
    title: str
    type: str  # empty if the note has none
    tags: list[str]

    def to_json(self) -> dict[str, Any]:
        return {"path": self.path, "title": self.title, "type": self.type or None, "tags": self.tags}


class NoteLinks(NamedTuple):
    path: str
    resolved: list[str]  # the paths that the file links to
    unresolved: list[str]  # its link targets that match no file
    backlinks: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "links": {"resolved": self.resolved, "unresolved": self.unresolved},
            "backlinks": self.backlinks,
        }


class NoteContent(NamedTuple):
    path: str
    title: str
    properties: dict[str, Any]
    tags: list[str]
    links: NoteLinks
    body: str  # only the section or block, if the reference has a fragment

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "title": self.title,
            "properties": self.properties,
            "tags": self.tags,
            **self.links.to_json(),
            "body": self.body,
        }


class NoteSelection(NamedTuple):
    """A parsed note and the line range that a fragment selects. Without a fragment, both lines are None."""

    note: Note
    first_line: int | None = None
    last_line: int | None = None


def list_note_entries(
    snapshot: Snapshot,
    types: Sequence[str] = (),
    tags: Sequence[str] = (),
    folder: str = "",
    *,
    orphans_only: bool = False,
) -> list[NoteEntry]:
    """Return the notes that pass the filters, in path order."""
    from index.search.filters import filter_documents

    docs = filter_documents(snapshot, types, tags, folder)
    graph = LinkGraph(snapshot) if orphans_only else None
    entries = []
    for doc in snapshot.note_docs:
        path = snapshot.paths[doc]
        if doc in docs and (graph is None or graph.is_orphan(path)):
            summary = snapshot.get_summary(doc)
            entries.append(NoteEntry(path, summary.title, summary.type, summary.tags))
    return entries


def count_tags(snapshot: Snapshot) -> dict[str, int]:
    """Return the number of notes with each tag or a tag nested under it, parents before their children.

    A tag deeper than `MAX_IMPLIED_TAG_DEPTH` is listed only if a note has that exact tag.
    """
    from index.search.matcher import find_tagged_documents

    counts: Counter[str] = Counter()
    deep_tags = set()
    for doc in snapshot.get_postings(schema.TAG, "", prefix=True):
        tags_and_ancestors = set()
        for tag in snapshot.get_summary(doc).tags:
            if tag.count("/") >= MAX_IMPLIED_TAG_DEPTH:
                deep_tags.add(tag)
                tag = "/".join(tag.split("/")[:MAX_IMPLIED_TAG_DEPTH])
            while tag:
                tags_and_ancestors.add(tag)
                tag = tag.rpartition("/")[0]
        counts.update(tags_and_ancestors)
    for tag in deep_tags:
        counts[tag] = len(find_tagged_documents(snapshot, tag))
    return {tag: counts[tag] for tag in sorted(counts, key=lambda tag: tag.split("/"))}


def get_note_links(graph: LinkGraph, reference: str) -> NoteLinks:
    """Return the links from and to a file. An attachment has only backlinks."""
    path, _ = graph.find_file(reference)
    links = read_note(graph, path).note.links if has_text(path) else []
    return _collect_links(graph, path, links)


def get_note_content(graph: LinkGraph, reference: str) -> NoteContent:
    note, first_line, last_line = read_note(graph, reference)
    if first_line is None:
        body = note.body
    else:
        lines = normalize_newlines(note.text).split("\n")
        body = "\n".join(lines[first_line - 1 : last_line])
    links = _collect_links(graph, note.path, note.links)
    return NoteContent(note.path, note.title, note.properties, note.tag_names, links, body)


def read_note(graph: LinkGraph, reference: str) -> NoteSelection:
    """Parse the note that `reference` names, and locate the section, block or page if it has a fragment."""
    from index.page_references import find_page_lines, parse_page_fragment
    from vault.markdown.parser import parse_note
    from vault.markdown.sections import find_fragment_lines

    path, fragment = graph.find_file(reference)
    if not has_text(path):
        raise InputError(f"{path} is not a note. `pumice links` shows which notes link to it.")
    note = parse_note(path, graph.snapshot.vault.read_text(path))
    if not fragment or not is_note(path):
        return NoteSelection(note)
    if line_range := find_fragment_lines(note, fragment):
        return NoteSelection(note, *line_range)
    if (page := parse_page_fragment(fragment)) and (line_range := find_page_lines(note, page)):
        return NoteSelection(note, *line_range)
    if fragment.startswith("^"):
        fragments = [f"^{block_id}" for block_id in note.block_ids]
    else:
        fragments = [heading.text for heading in note.headings]
    listed = ", ".join(fragments[:_MAX_LISTED_FRAGMENTS]) or "none"
    raise InputError(f"{path} has no '{fragment}'. It has: {listed}.")


def _collect_links(graph: LinkGraph, path: str, links: list[Link]) -> NoteLinks:
    resolved_paths, unresolved_targets = set(), set()
    for link in links:
        if resolved_path := graph.resolve_target(link.target, path):
            resolved_paths.add(resolved_path)
        elif link.style != DEFINITION:  # an unresolved `[word]: text` is usually prose
            unresolved_targets.add(link.target)
    return NoteLinks(
        path, sorted(resolved_paths), sorted(unresolved_targets), sorted(graph.get_backlinks(path))
    )
