"""Finding and reading notes. Nothing here writes to the vault."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.paths import get_stem, is_note

if TYPE_CHECKING:
    from index.attachment_text import AttachmentText
    from index.browse import NoteContent, NoteLinks
    from index.engine.segment import PackedSegment
    from index.graph import LinkGraph
    from index.recall.results import RecallResult
    from index.recall.retriever import RecallOptions
    from index.search.related import RelatedNotes
    from index.search.searcher import SearchOptions, SearchResults
    from index.snapshot import Snapshot
    from pumice.workspace.results.notes import NoteDetails, NoteList, NoteLocation, TagCounts


class NoteOperations(WorkspaceBase):
    def search_notes(self, query: str, options: SearchOptions) -> SearchResults:
        return self.prepare_search(options)(query)

    def prepare_search(self, options: SearchOptions) -> Callable[[str], SearchResults]:
        """Return a function that runs any number of queries against one snapshot."""
        from index.search.searcher import search_notes

        snapshot, pending_count = self._load_search_snapshot()
        return lambda query: search_notes(snapshot, query, options)._replace(pending_count=pending_count)

    def recall_passages(
        self, question: str, options: RecallOptions, *, all_projects: bool = False
    ) -> RecallResult:
        return self.prepare_recall(options, all_projects=all_projects)(question)

    def prepare_recall(
        self, options: RecallOptions, *, all_projects: bool = False
    ) -> Callable[[str], RecallResult]:
        """Return a function that answers any number of questions from one snapshot.

        Unless `all_projects` is set, it omits the records of projects other than the working directory's.
        """
        from index.recall.retriever import Retriever
        from vault.project import get_active_project

        snapshot, pending_count = self._load_search_snapshot()
        options = options._replace(redacted_paths=self._get_redacted_paths())
        if not all_projects:
            options = options._replace(project=get_active_project(self.working_directory, snapshot.vault))
        retriever = Retriever(snapshot, options, self._reporter.progress)
        for warning in retriever.warnings:
            self._reporter.warn(warning)
        return lambda question: retriever.answer_question(question)._replace(pending_count=pending_count)

    def list_notes(
        self,
        types: Sequence[str] = (),
        tags: Sequence[str] = (),
        folder: str = "",
        *,
        orphans_only: bool = False,
        limit: int = 0,
    ) -> NoteList:
        """List up to `limit` notes (0 for all). As in a search, retired memory records are omitted."""
        from index.browse import list_note_entries
        from index.engine import schema
        from pumice.workspace.results.notes import NoteList

        snapshot = self._load_snapshot()
        entries = list_note_entries(snapshot, types, tags, folder, orphans_only=orphans_only)
        if snapshot.unfiltered.get_flagged(schema.RECORD_CHANGE):
            from index.record_store import find_retired_records

            retired_paths = {snapshot.paths[doc] for doc in find_retired_records(snapshot)}
            entries = [entry for entry in entries if entry.path not in retired_paths]
        return NoteList(entries[: limit or None], total_count=len(entries))

    def read_note(self, reference: str) -> NoteDetails:
        """Read the note, attachment, section, block or page that `reference` names."""
        from index.browse import get_note_content
        from index.engine import schema
        from pumice.workspace.results.notes import NoteDetails

        graph = self._load_graph()
        if attachment := self._find_attachment(graph, reference, prefer_ingested_note=True):
            return NoteDetails(self._read_attachment(graph, *attachment))
        content = get_note_content(graph, reference)
        doc = graph.snapshot.doc_by_path[content.path]
        if doc not in graph.snapshot.get_flagged(schema.RECORD):
            return NoteDetails(content)
        from index.record_store import RecordStore

        store = RecordStore(graph.snapshot, [doc])
        return NoteDetails(content, record_status=store.get_state(store.records[doc]).status)

    def get_links(self, reference: str) -> NoteLinks:
        from index.browse import get_note_links

        return get_note_links(self._load_graph(), reference)

    def count_tags(self, *, sort_by_count: bool = False) -> TagCounts:
        from index.browse import count_tags
        from pumice.workspace.results.notes import TagCounts

        counts = count_tags(self._load_snapshot())
        if sort_by_count:
            counts = dict(sorted(counts.items(), key=lambda item: -item[1]))
        return TagCounts(counts)

    def find_related_notes(self, reference: str, limit: int) -> RelatedNotes:
        from index.search.related import find_related_notes

        return find_related_notes(self._load_graph(), reference, limit)

    def locate_note(self, reference: str) -> NoteLocation:
        """Return the file that `reference` names, and the first line of its heading or block."""
        from index.browse import read_note
        from pumice.workspace.results.notes import NoteLocation

        graph = self._load_graph()
        if attachment := self._find_attachment(graph, reference, prefer_ingested_note=False):
            path, fragment = attachment
            return NoteLocation(
                self.vault.get_file(path), fragment, 1, is_in_obsidian=path in graph.snapshot.doc_by_path
            )
        path, fragment = graph.find_file(reference)
        line = read_note(graph, reference).first_line if fragment and is_note(path) else None
        return NoteLocation(self.vault.get_file(path), fragment, line or 1)

    def list_note_paths(self) -> list[str]:
        """List the paths of all searchable files, without reading their summaries."""
        snapshot = self._load_snapshot()
        return [snapshot.paths[doc] for doc in snapshot.searchable_docs]

    def _load_search_snapshot(self) -> tuple[Snapshot, int]:
        """Return a snapshot that includes the text of attachments, and the number of attachments that are pending."""
        snapshot = self._load_snapshot()
        if not self._may_have_attachment_text(snapshot):
            return snapshot, 0
        from index.attachment_index import refresh_attachment_index

        states = self._extract_attachments(snapshot.unfiltered.scan)
        segments = refresh_attachment_index(self.vault, states, self._reporter.progress)
        return self._add_attachments(snapshot, segments), sum(
            map(self._is_attachment_visible, states.pending)
        )

    def _may_have_attachment_text(self, snapshot: Snapshot) -> bool:
        """Tested without importing the text cache, which may also have images that OCR has read."""
        return bool(snapshot.scan.documents) or (self.vault.cache_directory / "attachments").exists()

    def _find_attachment(
        self, graph: LinkGraph, reference: str, *, prefer_ingested_note: bool
    ) -> tuple[str, str] | None:
        """Return the path and fragment if `reference` means an attachment that can have text."""
        if not self._may_have_attachment_text(graph.snapshot):
            return None
        from index.attachment_content import resolve_attachment_reference
        from index.attachment_text import collect_signatures

        scan = graph.snapshot.unfiltered.scan
        paths = set(
            filter(self._is_attachment_visible, {*scan.documents, *collect_signatures(self.vault, scan)})
        )
        return resolve_attachment_reference(
            graph, reference, paths, prefer_ingested_note=prefer_ingested_note
        )

    def _read_attachment(self, graph: LinkGraph, path: str, fragment: str) -> NoteContent:
        from index.attachment_content import select_fragment
        from index.attachment_text import read_attachment_text
        from index.browse import NoteContent, NoteLinks

        self._extract_attachment(path)
        text = self._mask_attachment_text(path, read_attachment_text(self.vault, path))
        body = select_fragment(path, text, fragment)
        if text.reason:
            self._reporter.warn(f"{path}: {text.reason}")
        links = NoteLinks(path, [], [], sorted(graph.get_backlinks(path)))
        return NoteContent(path, get_stem(path), {}, [], links, body)

    # `RedactedWorkspace` overrides the remaining methods.

    def _add_attachments(self, snapshot: Snapshot, segments: list[PackedSegment]) -> Snapshot:
        return snapshot.add_overlay(segments, snapshot.vault) if segments else snapshot

    def _is_attachment_visible(self, path: str) -> bool:
        return True

    def _mask_attachment_text(self, path: str, text: AttachmentText) -> AttachmentText:
        return text

    def _get_redacted_paths(self) -> frozenset[str]:
        """Return the notes that are redacted in the last snapshot. Their stored vectors do not apply."""
        return frozenset()
