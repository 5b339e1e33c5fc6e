"""The catalog: `_index.yaml` for scripts and agents, and `index.md` as a home page."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from index.browse import count_tags
from index.engine import schema
from index.graph import LinkGraph
from index.moc.catalog_paths import DATA_FILE, HOME_PAGE
from index.moc.output import GeneratedFile, GenerationResult, write_generated_files
from index.snapshot import Snapshot
from vault.links.formatter import LinkFormatter
from vault.markdown.escape import escape_line
from vault.markdown.generated import GENERATED_YAML_MARKER
from vault.model import get_text_property
from vault.paths import get_name, get_path_key
from vault.urls import clean_source

FORMAT_VERSION = 1
_MAX_SECTION_ITEMS = 12
_DATE_PROPERTIES = ("created", "published", "ingested")
_INVALID_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class _CatalogEntry(NamedTuple):
    path: str
    title: str
    type: str
    tags: list[str]
    source: str | None
    dates: dict[str, str]  # those of `_DATE_PROPERTIES` that the note has
    modified: str  # ISO 8601, UTC

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "title": self.title,
            "type": self.type or None,
            "tags": self.tags,
            "source": self.source,
            **self.dates,
            "modified": self.modified,
        }


def write_catalog(snapshot: Snapshot, *, dry_run: bool = False) -> GenerationResult:
    entries = [_build_entry(snapshot, doc) for doc in snapshot.note_docs]
    graph = LinkGraph(snapshot)
    files = [GeneratedFile(DATA_FILE, _render_data_file(entries))]
    shadowed_path = _find_shadowed_path(graph)
    if not shadowed_path:
        files.append(GeneratedFile(HOME_PAGE, _render_home_page(graph, entries)))
    result = write_generated_files(snapshot.vault, files, "reindex", dry_run=dry_run)
    if shadowed_path:
        result.skipped[HOME_PAGE] = f"not written, because links to {shadowed_path} would resolve to it"
    return result


def _build_entry(snapshot: Snapshot, doc: int) -> _CatalogEntry:
    path = snapshot.paths[doc]
    summary = snapshot.get_summary(doc)
    properties = snapshot.get_properties(doc)
    try:
        mtime = os.stat(snapshot.vault.locate_file(path)).st_mtime
    except OSError:
        mtime = 0
    source = get_text_property(properties, "source")
    return _CatalogEntry(
        path=path,
        title=summary.title,
        type=summary.type,
        tags=summary.tags,
        source=clean_source(source) if source else None,
        dates={key: value for key in _DATE_PROPERTIES if (value := get_text_property(properties, key))},
        modified=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(mtime)),
    )


def _render_data_file(entries: Sequence[_CatalogEntry]) -> str:
    """Render one note per line as JSON, which is valid YAML and about 30 times faster to serialize."""
    items = "".join(f"  - {json.dumps(entry.to_json(), ensure_ascii=False)}\n" for entry in entries)
    if not items.isascii():
        items = _INVALID_IN_YAML.sub("\ufffd", items)
    notes = f"notes:\n{items}" if entries else "notes: []\n"
    return f"{GENERATED_YAML_MARKER}\nversion: {FORMAT_VERSION}\n{notes}"


def _render_home_page(graph: LinkGraph, entries: Sequence[_CatalogEntry]) -> str:
    snapshot = graph.snapshot
    formatter = LinkFormatter(snapshot.vault, graph.resolver)
    tag_counts = count_tags(snapshot)
    type_counts = Counter(entry.type.strip("[]") for entry in entries if entry.type)
    top_level_tags = sorted((tag for tag in tag_counts if "/" not in tag), key=lambda tag: -tag_counts[tag])
    recent_entries = sorted(entries, key=lambda entry: entry.modified, reverse=True)
    map_lines = [f"- {formatter.format_link(path, HOME_PAGE)}" for path in _find_top_level_maps(snapshot)]
    sections = {
        "Maps of Content": map_lines or ["`pumice moc-generate` makes one for each folder."],
        "Recently changed": [
            f"- {formatter.format_link(entry.path, HOME_PAGE, entry.title)} ({entry.modified[:10]})"
            for entry in recent_entries[:_MAX_SECTION_ITEMS]
        ],
        "Types": [
            f"- {escape_line(name)}: {count:,}" for name, count in type_counts.most_common(_MAX_SECTION_ITEMS)
        ],
        "Tags": [f"- {escape_line(tag)}: {tag_counts[tag]:,}" for tag in top_level_tags[:_MAX_SECTION_ITEMS]],
    }
    attachment_count = len(snapshot.get_flagged(schema.ATTACHMENT))
    blocks = [f"{len(entries):,} notes, {attachment_count:,} attachments and {len(tag_counts):,} tags."]
    for heading, lines in sections.items():
        if lines:
            blocks += [f"## {heading}", "\n".join(lines)]
    return "\n\n".join(blocks)


def _find_top_level_maps(snapshot: Snapshot) -> Iterator[str]:
    """Yield the path of each map's front page, except for the maps of nested folders."""
    for doc in snapshot.sort_by_path(snapshot.get_flagged(schema.GENERATED)):
        properties = snapshot.get_properties(doc)
        if "moc" not in properties or "moc_part" in properties:
            continue
        if properties["moc"] != "folder" or "/" not in get_text_property(properties, "moc_of"):
            yield snapshot.paths[doc]


def _find_shadowed_path(graph: LinkGraph) -> str | None:
    """Return a file whose links would resolve to a new `HOME_PAGE`. A root file wins every link by bare name."""
    paths = graph.snapshot.doc_by_path
    if HOME_PAGE in paths or not any(get_path_key(get_name(path)) == HOME_PAGE for path in paths):
        return None
    shadowed_paths = (
        resolved_path
        for doc in graph.snapshot.live_docs
        for link, resolved_path in graph.resolve_links(doc)
        if resolved_path and get_path_key(link.target) in ("index", HOME_PAGE)
    )
    return min(shadowed_paths, default=None)
