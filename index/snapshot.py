"""The index at one point in time, as one list of documents. No result depends on the segment boundaries."""

import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import accumulate, chain
from typing import Any

from index.engine import schema
from index.engine.schema import AttachmentInfo, Outline, StoredLink, Summary
from index.engine.searchable_text import extract_searchable_text
from index.engine.segment import PackedSegment
from vault.model import Problem
from vault.paths import has_text, is_note
from vault.root import UnreadableError, Vault
from vault.storage.scan import Scan

Frequencies = dict[int, int]  # a term's frequency by document

_make_link = partial(tuple.__new__, StoredLink)  # `StoredLink._make` without a Python call for each link


class Snapshot:
    """Read access to the index. A `doc` is a document number, valid in this snapshot and those derived from it."""

    def __init__(self, vault: Vault, segments: list[PackedSegment], scan: Scan) -> None:
        self.vault = vault
        self.settings = vault.settings, vault.obsidian
        self.scan = scan
        self.signatures = scan.signatures
        self.scan_errors = scan.skipped
        self._unfiltered: Snapshot | None = None
        self._segments = segments
        # The number of each segment's first document, followed by the total document count.
        self._offsets = list(accumulate((segment.document_count for segment in segments), initial=0))
        self._segment_data = [
            (offset, segment.data) for offset, segment in zip(self._offsets, segments, strict=False)
        ]
        self._absent_docs = {
            offset + doc
            for offset, segment in zip(self._offsets, segments, strict=False)
            for doc in segment.deleted
        }
        self._views: dict[frozenset[int], Snapshot] = {}
        self._docs_by_flag: dict[str, set[int]] = {}
        self._field_lengths: dict[str, tuple[list[int], int]] = {}  # with the total over the live documents
        self._edit: tuple[weakref.ref[Snapshot], list[str]] | None = None

    @property
    def unfiltered(self) -> Snapshot:
        """The snapshot before any `exclude_documents`."""
        return self._unfiltered or self

    def has_settings(self, vault: Vault) -> bool:
        return self.settings == (vault.settings, vault.obsidian)

    def exclude_documents(self, docs: Iterable[int]) -> Snapshot:
        """Return a view in which `docs` do not exist."""
        excluded_docs = frozenset(docs)
        if not excluded_docs:
            return self
        if excluded_docs not in self._views:
            signatures = self.signatures.copy()
            for doc in excluded_docs:
                signatures.pop(self.paths[doc], None)
            view = self._derive_snapshot(
                excluded_docs, [], self.vault, self.scan._replace(signatures=signatures)
            )
            view._unfiltered = self.unfiltered
            self._views[excluded_docs] = view
        return self._views[excluded_docs]

    def add_overlay(self, segments: list[PackedSegment], vault: Vault) -> Snapshot:
        """Return a snapshot in which the documents of `segments` replace those with the same paths.

        The result reads text from `vault`, which must be the one that `segments` were built from. Other documents
        keep their numbers, and excluded ones stay excluded. A path that is not live in this snapshot is added.
        """
        base = self.unfiltered
        paths = {path for segment in segments for path in segment.get_live_paths()}
        overlaid = base.replace_documents(paths, segments, vault, base.scan)
        return overlaid.exclude_documents(self._absent_docs - overlaid._absent_docs)

    def replace_documents(
        self, paths: Iterable[str], segments: list[PackedSegment], vault: Vault, scan: Scan
    ) -> Snapshot:
        """Return a snapshot without the documents of `paths`, and with those of `segments`."""
        doc_by_path = self.doc_by_path
        replaced_docs = frozenset(doc_by_path[path] for path in paths if path in doc_by_path)
        return self._derive_snapshot(replaced_docs, segments, vault, scan)

    def mark_as_edit(self, previous: Snapshot, paths: list[str]) -> None:
        """Record that this snapshot derives from `previous`, and differs only in the text of `paths`."""
        self._edit = weakref.ref(previous), paths

    def get_edited_paths(self, previous: Snapshot) -> list[str] | None:
        """Return the paths given to `mark_as_edit`, or None if anything else may differ from `previous`."""
        if self._edit:
            get_previous, paths = self._edit
            if get_previous() is previous:
                return paths
        return None

    def fill_caches(self) -> None:
        """Compute the per-document tables now, so that derived snapshots inherit them."""
        _ = self.doc_by_path, self.searchable_docs
        for field in (schema.NAME, schema.HEADINGS, schema.TAG_WORDS, schema.CONTENT):
            self.get_field_lengths(field)

    def _derive_snapshot(
        self, removed_docs: frozenset[int], segments: list[PackedSegment], vault: Vault, scan: Scan
    ) -> Snapshot:
        """Return a snapshot with `segments` appended. The cached tables are patched, not rebuilt."""
        derived = Snapshot(vault, [*self._segments, *segments], scan)
        added_docs = set(range(self._offsets[-1], derived._offsets[-1])) - derived._absent_docs
        derived._absent_docs |= self._absent_docs | removed_docs
        removed_docs -= self._absent_docs
        derived.paths = _extend_list(self.paths, (segment.data.paths for segment in segments))
        if "doc_by_path" in vars(self):
            derived.live_docs = self.live_docs - removed_docs
            derived.live_docs |= added_docs
            derived.doc_by_path = self.doc_by_path.copy()
            for doc in removed_docs:
                del derived.doc_by_path[self.paths[doc]]
            derived.doc_by_path.update((derived.paths[doc], doc) for doc in added_docs)
        for field, (lengths, total_length) in self._field_lengths.items():
            lengths = _extend_list(lengths, (segment.data.get_field_lengths(field) for segment in segments))
            total_length += sum(lengths[doc] for doc in added_docs) - sum(
                lengths[doc] for doc in removed_docs
            )
            derived._field_lengths[field] = lengths, total_length
        return derived

    @cached_property
    def paths(self) -> list[str]:
        """The path of each document number, including deleted and excluded documents."""
        return list(chain.from_iterable(segment.data.paths for segment in self._segments))

    @cached_property
    def live_docs(self) -> set[int]:
        """The documents that are neither deleted nor excluded."""
        return set(range(self._offsets[-1])) - self._absent_docs

    @cached_property
    def doc_by_path(self) -> dict[str, int]:
        return {self.paths[doc]: doc for doc in self.live_docs}

    @cached_property
    def searchable_docs(self) -> set[int]:
        """The notes, canvases and bases that search covers, and any attachments that an overlay added."""
        return self.live_docs - (self.get_flagged(schema.HIDDEN) | self.get_flagged(schema.ATTACHMENT))

    @cached_property
    def note_docs(self) -> list[int]:
        """The searchable Markdown notes that are not generated, in path order."""
        docs = self.searchable_docs - self.get_flagged(schema.GENERATED)
        return self.sort_by_path(doc for doc in docs if is_note(self.paths[doc]))

    def sort_by_path(self, docs: Iterable[int]) -> list[int]:
        return sorted(docs, key=self.paths.__getitem__)

    def get_flagged(self, flag: str) -> set[int]:
        """Return the live documents with `flag`. The set is cached: do not modify it."""
        if flag not in self._docs_by_flag:
            self._docs_by_flag[flag] = set(self.get_postings(schema.FLAG, flag))
        return self._docs_by_flag[flag]

    def get_postings(self, field: str, term: str, *, prefix: bool = False) -> Frequencies:
        """Return the frequency of `term` in each live document that contains it.

        With `prefix`, each document with a term that starts with `term` has a frequency of 1.
        """
        postings: Frequencies = {}
        for offset, docs, frequencies in self.iter_posting_lists(field, term, prefix=prefix):
            if prefix:
                postings |= dict.fromkeys(map(offset.__add__, set(docs)), 1)
            else:
                for doc, frequency in zip(map(offset.__add__, docs), frequencies, strict=True):
                    postings[doc] = postings.get(doc, 0) + frequency
        for doc in postings.keys() & self._absent_docs:
            del postings[doc]
        return postings

    def iter_posting_lists(
        self, field: str, term: str, *, prefix: bool = False
    ) -> Iterator[tuple[int, memoryview, memoryview]]:
        """Yield (document offset, documents, frequencies) for each segment, including absent documents."""
        for offset, data in self._segment_data:
            field_index = data.get_field(field)
            if ordinals := field_index.find_prefix(term) if prefix else field_index.find_term(term):
                yield offset, *field_index.get_postings(ordinals)

    def get_terms(self, field: str, prefix: str = "") -> set[str]:
        """Return the terms that start with `prefix`. Some may occur only in deleted or excluded documents."""
        terms: set[str] = set()
        for segment in self._segments:
            field_index = segment.data.get_field(field)
            terms.update(field_index.get_terms(field_index.find_prefix(prefix)))
        return terms

    def get_field_lengths(self, field: str) -> tuple[list[int], float]:
        """Return the field's length in each document, and the mean length over the searchable documents."""
        if field not in self._field_lengths:
            lengths = list(
                chain.from_iterable(segment.data.get_field_lengths(field) for segment in self._segments)
            )
            total_length = sum(lengths) - sum(lengths[doc] for doc in self._absent_docs)
            self._field_lengths[field] = lengths, total_length
        lengths, total_length = self._field_lengths[field]
        return lengths, max(total_length, 1) / max(len(self.searchable_docs), 1)

    def get_summary(self, doc: int) -> Summary:
        return Summary(*self._get_value(schema.SUMMARY, doc))

    def get_outline(self, doc: int) -> Outline:
        return Outline(*self._get_value(schema.OUTLINE, doc))

    def get_properties(self, doc: int) -> dict[str, Any]:
        return dict(self._get_value(schema.PROPERTIES, doc))

    def get_links(self, doc: int) -> list[StoredLink]:
        return list(map(_make_link, self._get_value(schema.LINKS, doc)))

    def get_problems(self, doc: int) -> list[Problem]:
        return [Problem(*problem) for problem in self._get_value(schema.PROBLEMS, doc)]

    def get_attachment_info(self, doc: int) -> AttachmentInfo:
        """`doc` must have the flag `EXTRACTED`."""
        return AttachmentInfo(*self._get_value(schema.ATTACHMENT_INFO, doc))

    def find_page(self, doc: int, line: int) -> int | None:
        """Return the page of `line` in an attachment's text, or None for a note or a format without pages."""
        if doc not in self.get_flagged(schema.EXTRACTED):
            return None
        page_starts = self.get_attachment_info(doc).page_starts
        return next((page for start, page in reversed(page_starts) if start <= line), None)

    def read_text(self, doc: int) -> str:
        """Return the searchable text. A note is read from the vault, and is "" if that fails."""
        path = self.paths[doc]
        if not has_text(path):
            is_extracted = doc in self.get_flagged(schema.EXTRACTED)
            return str(self._get_value(schema.ATTACHMENT_TEXT, doc)) if is_extracted else ""
        body_line = self.get_outline(doc).body_line if doc in self.get_flagged(schema.GENERATED) else None
        try:
            return extract_searchable_text(path, self.vault.read_text(path), body_line)
        except UnreadableError:
            return ""

    def _get_value(self, column: str, doc: int) -> Any:
        offset, data = self._segment_data[bisect_right(self._offsets, doc) - 1]
        return data.get_value(column, doc - offset)


def _extend_list[T](items: list[T], extensions: Iterable[Iterable[T]]) -> list[T]:
    """Return `items` followed by `extensions`. If those are empty, the result is `items` itself, not a copy."""
    added_items = list(chain.from_iterable(extensions))
    return items + added_items if added_items else items
