"""Building the files of a set of maps: featured notes, groups, pages and diagrams."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from index.engine import schema
from index.engine.analysis import fold_text
from index.graph import LinkGraph
from index.moc import diagrams
from index.moc.descriptions import get_display_name
from index.moc.folder_tree import FolderTree
from index.moc.grouping import group_entries
from index.moc.map_paths import FRONT_PAGE, MapPaths, get_canvas_path
from index.moc.model import FOLDER, MapEntry, MapSubject
from index.moc.output import GeneratedFile
from index.moc.pages import (
    ChildMap,
    Overview,
    Page,
    format_count,
    paginate_groups,
    render_front_page,
    render_part_page,
)
from index.search.ranking import compute_idf
from index.snapshot import Snapshot
from vault.links.formatter import LinkFormatter
from vault.links.resolver import Resolver
from vault.markdown.escape import escape_line
from vault.paths import get_folder, get_name
from vault.progress import Advance

_MAX_FEATURED_ENTRIES = 7
_MAX_DIAGRAM_NOTES = 10
_MIN_DIAGRAM_EDGES = 3
_MAX_FOLDER_EDGES = 8
_EXAMPLE_COUNT = 3


class _MapLayout(NamedTuple):
    subject: MapSubject
    entry_count: int  # without the notes in subfolders
    ranked_entries: list[MapEntry]  # those with backlinks, most-linked first, including subfolders
    featured_entries: list[MapEntry]
    groups: dict[str, list[MapEntry]]  # the entries that are not featured
    pages: Sequence[Page]
    front_path: str
    part_paths: list[str]  # empty if the front page lists every note


class MapBuilder:
    def __init__(self, snapshot: Snapshot, graph: LinkGraph, tree: FolderTree, paths: MapPaths) -> None:
        self._snapshot = snapshot
        self._graph = graph
        self._tree = tree
        self._paths = paths
        self._get_idf = cache(self._compute_word_idf)

    def build_files(
        self,
        docs_by_subject: Mapping[MapSubject, Sequence[int]],
        descriptions: Mapping[int, str],
        advance: Advance,
        *,
        include_canvas: bool,
    ) -> list[GeneratedFile]:
        """Return the pages of each map, and its canvas if `include_canvas` is set or the canvas already exists."""
        snapshot = self._snapshot
        entry_by_path = {
            snapshot.paths[doc]: self._build_entry(doc, text) for doc, text in descriptions.items()
        }
        layouts = []
        for subject, docs in sorted(docs_by_subject.items()):
            layouts.append(self._plan_layout(subject, docs, entry_by_path))
            advance(len(docs))
        # Maps link to each other, so rendering starts only after every path is assigned.
        formatter = LinkFormatter(
            snapshot.vault, Resolver({*snapshot.signatures, *self._paths.assigned_paths})
        )
        files: list[GeneratedFile] = []
        for layout in layouts:
            files += self._render_pages(layout, formatter)
            canvas_path = get_canvas_path(layout.front_path)
            if layout.entry_count and (include_canvas or canvas_path in snapshot.signatures):
                files.append(GeneratedFile(canvas_path, self._render_canvas(layout)))
        return files

    def _build_entry(self, doc: int, description: str) -> MapEntry:
        path = self._snapshot.paths[doc]
        summary = self._snapshot.get_summary(doc)
        body_line = self._snapshot.get_outline(doc).body_line
        property_links = (link for link in self._snapshot.get_links(doc) if link.line < body_line)
        return MapEntry(
            path=path,
            name=get_display_name(summary),
            description=description,
            type=summary.type,
            tags=summary.tags,
            categories=[get_name(link.target) for link in property_links if link.target],
            backlink_count=self._count_backlinks(path),
        )

    def _plan_layout(
        self, subject: MapSubject, docs: Sequence[int], entry_by_path: Mapping[str, MapEntry]
    ) -> _MapLayout:
        entries = [entry_by_path[self._snapshot.paths[doc]] for doc in docs]
        covered_entries = entries
        if subject.kind == FOLDER:
            covered_entries = [entry_by_path[path] for path in self._tree.descendant_paths[subject.value]]
        ranked_entries = [entry for entry in covered_entries if entry.backlink_count]
        ranked_entries.sort(key=lambda entry: -entry.backlink_count)
        featured_entries = ranked_entries[: min(_MAX_FEATURED_ENTRIES, max(1, len(covered_entries) // 3))]
        other_entries = [entry for entry in entries if entry not in featured_entries]
        groups = group_entries(other_entries, self._get_idf, self._snapshot.vault.settings.language)
        pages = paginate_groups(groups)
        front_path = self._paths.assign_path(subject, FRONT_PAGE)
        part_paths = []
        if len(pages) > 1:
            part_paths = [self._paths.assign_path(subject, part) for part in range(1, len(pages) + 1)]
        return _MapLayout(
            subject, len(entries), ranked_entries, featured_entries, groups, pages, front_path, part_paths
        )

    def _render_pages(self, layout: _MapLayout, formatter: LinkFormatter) -> Iterator[GeneratedFile]:
        properties = {"moc": layout.subject.kind, "moc_of": layout.subject.value}
        if layout.subject.kind == FOLDER:
            overview = self._build_folder_overview(layout)
        else:
            overview = self._build_selection_overview(layout)
        body = render_front_page(layout.front_path, overview, layout.pages, layout.part_paths, formatter)
        yield GeneratedFile(layout.front_path, body, properties)
        for index, path in enumerate(layout.part_paths):
            body = render_part_page(
                index, layout.front_path, layout.pages[index], layout.part_paths, formatter
            )
            yield GeneratedFile(path, body, {**properties, "moc_part": index + 1})

    def _render_canvas(self, layout: _MapLayout) -> str:
        columns = dict(sorted(layout.groups.items(), key=lambda item: -len(item[1])))
        if layout.featured_entries:
            columns = {"Start here": layout.featured_entries, **columns}
        return diagrams.render_canvas(columns, self._graph.outgoing)

    def _build_selection_overview(self, layout: _MapLayout) -> Overview:
        """Build the overview for a tag or a query."""
        kind, value = layout.subject
        return Overview(
            summary=f"{format_count(layout.entry_count, 'note')} for the {kind} {escape_line(value)}.",
            parent_path=self._paths.get_front_path(MapSubject(FOLDER, "")),
            children=(),
            featured_entries=layout.featured_entries,
            diagram=self._render_note_diagram(self._select_note_edges(layout)),
        )

    def _build_folder_overview(self, layout: _MapLayout) -> Overview:
        folder = layout.subject.value
        total_count = len(self._tree.descendant_paths[folder])
        summary = f"{format_count(total_count, 'note')} in {escape_line(get_name(folder)) or 'this vault'}"
        if 0 < layout.entry_count < total_count:
            summary += f", {layout.entry_count:,} of them at its top level"
        note_edges = self._select_note_edges(layout)
        is_mostly_subfolders = layout.entry_count * 2 < total_count
        diagram = ""
        if is_mostly_subfolders or len(note_edges) < _MIN_DIAGRAM_EDGES:
            diagram = self._render_folder_diagram(folder)
        return Overview(
            summary=f"{summary}.",
            parent_path=self._paths.get_front_path(MapSubject(FOLDER, get_folder(folder)))
            if folder
            else None,
            children=[self._describe_subfolder(child) for child in self._tree.list_subfolders(folder)],
            featured_entries=layout.featured_entries,
            diagram=diagram or self._render_note_diagram(note_edges),
        )

    def _describe_subfolder(self, folder: str) -> ChildMap:
        paths = self._tree.descendant_paths[folder]
        example_paths = sorted(paths, key=self._count_backlinks, reverse=True)[:_EXAMPLE_COUNT]
        examples = escape_line(", ".join(map(self._get_note_name, example_paths)))
        separator = ", such as" if len(paths) > _EXAMPLE_COUNT else ":"
        return ChildMap(
            path=self._paths.assign_path(MapSubject(FOLDER, folder), FRONT_PAGE),
            name=get_name(folder),
            description=f"{format_count(len(paths), 'note')}{separator} {examples}",
        )

    def _select_note_edges(self, layout: _MapLayout) -> list[diagrams.Edge]:
        paths = [entry.path for entry in layout.ranked_entries[:_MAX_DIAGRAM_NOTES]]
        edges = diagrams.select_main_edges(paths, self._graph.outgoing)
        if len(edges) < _MIN_DIAGRAM_EDGES:
            edges += diagrams.select_bridge_edges(paths, self._graph.outgoing, self._graph.incoming)
        return edges

    def _render_note_diagram(self, edges: Sequence[diagrams.Edge]) -> str:
        labels = {path: self._get_note_name(path) for edge in edges for path in edge}
        return diagrams.render_mermaid(edges, labels)

    def _render_folder_diagram(self, folder: str) -> str:
        """Draw the most frequent links from `folder` and its subfolders to other folders of the same depth."""
        depth = len(folder.split("/")) + 1 if folder else 1

        @cache
        def truncate_folder(nested_folder: str) -> str:
            return "/".join(nested_folder.split("/")[:depth])

        link_counts = Counter(
            (truncate_folder(get_folder(source)), truncate_folder(get_folder(target)))
            for source in self._tree.descendant_paths[folder]
            for target in self._graph.outgoing[source]
            if target.endswith(".md")
        )
        edges = [(source, target) for source, target in link_counts if source != target]
        edges = sorted(edges, key=lambda edge: (-link_counts[edge], edge))[:_MAX_FOLDER_EDGES]
        labels = {node: get_name(node) or "Top folder" for edge in edges for node in edge}
        return diagrams.render_mermaid(edges, labels)

    def _get_note_name(self, path: str) -> str:
        return get_display_name(self._snapshot.get_summary(self._snapshot.doc_by_path[path]))

    def _count_backlinks(self, path: str) -> int:
        return len(self._graph.incoming.get(path, ()))

    def _compute_word_idf(self, word: str) -> float:
        return compute_idf(self._snapshot, len(self._snapshot.get_postings(schema.CONTENT, fold_text(word))))
