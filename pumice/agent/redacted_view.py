"""The view of the vault that an agent gets. An agent sends what it reads elsewhere, so it has no private notes."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from index.engine import schema
from index.engine.analysis import normalize_name
from index.graph import LinkGraph
from index.record_store import RecordStore
from index.snapshot import Snapshot
from pumice.agent.masked_segments import MaskedSegments, MaskedVersion
from pumice.agent.redacted_attachments import AttachmentRedactor
from vault.links.references import find_unparsed_targets
from vault.links.resolver import Resolver
from vault.paths import SUPPORTED, get_extension, has_text, is_note
from vault.privacy.coverage.resolver import Coverage, load_coverage
from vault.privacy.coverage.store import RuleSet, load_rules
from vault.privacy.headings import HeadingFilter
from vault.privacy.masking import mask_private_references
from vault.root import MAX_NOTE_BYTES, UnreadableError, Vault, decode_lossless, encode_lossless
from vault.storage.scan import scan_vault


class _ViewState(NamedTuple):
    """What a view was built from. An edit that cannot change any file's privacy reuses it."""

    snapshot: Snapshot
    excluded_docs: set[int]
    coverage: Coverage
    masking_vault: _MaskingVault | None  # None if no file is private


class RedactedViewBuilder:
    """Builds views of one vault, and caches reference targets and masked segments between them."""

    def __init__(self, *, include_private: bool) -> None:
        self._include_private = include_private
        self._state: _ViewState | None = None
        self._targets_by_path: dict[str, tuple[int, set[str]]] = {}  # with the checksum of the note
        self._masked = MaskedSegments()
        self.masked_paths: frozenset[str] = frozenset()  # the notes whose text is masked in the last view
        self.attachment_redactor = AttachmentRedactor(lambda path: False, None)  # for the last view

    def build_view(self, snapshot: Snapshot) -> Snapshot:
        """Return `snapshot` without private notes, and with the references to them masked."""
        previous, self._state = self._state, None  # after an exception, the next call reuses nothing
        if previous is None or previous.snapshot.settings != snapshot.settings:
            self._masked = MaskedSegments()
        state = previous and self._apply_edit(previous, snapshot)
        state = state or self._compute_state(snapshot)
        self.masked_paths = frozenset(self._masked.versions)
        if state.masking_vault:
            snapshot = snapshot.add_overlay(self._masked.segments, state.masking_vault)
        self._state = state
        return snapshot.exclude_documents(state.excluded_docs)

    def _apply_edit(self, state: _ViewState, snapshot: Snapshot) -> _ViewState | None:
        """Update `state` for the edited notes only. Return None if the edit may affect any other file."""
        paths = snapshot.get_edited_paths(state.snapshot)
        if paths is None or (
            not self._include_private and load_rules(snapshot.vault) != state.coverage.rules
        ):
            return None
        for path in paths:
            if (
                state.snapshot.doc_by_path[path] in state.excluded_docs
                or _may_be_excluded(state.snapshot, path, state.coverage)
                or _may_be_excluded(snapshot, path, state.coverage)
                or state.coverage.may_change_after_edit(snapshot.vault, path)
            ):
                return None
        if vault := state.masking_vault:
            if not vault.apply_edit(snapshot, paths):
                return None
            versions = {path: self._get_masked_version(snapshot, vault, path) for path in paths}
            self._masked.update_notes(vault, versions)
        return state._replace(snapshot=snapshot)

    def _compute_state(self, snapshot: Snapshot) -> _ViewState:
        """Generated files list private notes, and a symbolic link may point anywhere, so both are always excluded."""
        coverage = Coverage(RuleSet()) if self._include_private else load_coverage(snapshot.vault)
        private_docs = set() if self._include_private else _find_private_docs(snapshot, coverage)
        excluded_docs = private_docs | _find_symlinked_docs(snapshot) | snapshot.get_flagged(schema.GENERATED)
        vault = None
        if private_docs or coverage.rules.paths:  # a rule may cover only files that are not indexed
            vault = _MaskingVault(snapshot, private_docs, coverage)
            self._mask_all_notes(snapshot, vault, snapshot.live_docs - excluded_docs)
        else:
            self._masked = MaskedSegments()
        is_behind_symlink = snapshot.scan.is_behind_symlink
        self.attachment_redactor = AttachmentRedactor(
            lambda path: not is_behind_symlink(path) and not coverage.is_covered(path),
            vault.is_private if vault else None,
        )
        return _ViewState(snapshot, excluded_docs, coverage, vault)

    def _mask_all_notes(self, snapshot: Snapshot, vault: _MaskingVault, visible_docs: set[int]) -> None:
        """Reindex in memory the notes that refer to private ones: titles, headings and postings repeat links."""
        paths = sorted(filter(has_text, map(snapshot.paths.__getitem__, visible_docs)))
        versions = {path: self._get_masked_version(snapshot, vault, path) for path in paths}
        self._targets_by_path = {path: self._targets_by_path[path] for path in paths}
        self._masked.update_notes(vault, dict.fromkeys(self._masked.versions) | versions)

    def _get_masked_version(
        self, snapshot: Snapshot, vault: _MaskingVault, path: str
    ) -> MaskedVersion | None:
        """Return None if the note at `path` has nothing to mask."""
        doc = snapshot.doc_by_path[path]
        checksum = snapshot.get_summary(doc).checksum
        cached_checksum, targets = self._targets_by_path.get(path, (None, set()))
        if cached_checksum != checksum:
            targets = _collect_targets(snapshot, doc)
            self._targets_by_path[path] = checksum, targets
        private_targets = {target for target in targets if vault.is_private(target, path)}
        return MaskedVersion(checksum, private_targets) if private_targets else None


def _may_be_excluded(snapshot: Snapshot, path: str, coverage: Coverage) -> bool:
    """Return True if the indexed content of `path` can exclude it or another record from a view."""
    doc = snapshot.doc_by_path[path]
    flags = (schema.GENERATED, schema.RECORD, schema.RECORD_CHANGE)
    if any(doc in snapshot.get_flagged(flag) for flag in flags):
        return True
    return bool(coverage.types) and _may_have_private_type(snapshot, doc, coverage)


def _find_symlinked_docs(snapshot: Snapshot) -> set[int]:
    if not snapshot.scan.symlinks:
        return set()
    return {doc for doc in snapshot.live_docs if snapshot.scan.is_behind_symlink(snapshot.paths[doc])}


def _find_private_docs(snapshot: Snapshot, coverage: Coverage) -> set[int]:
    """Return the documents that a never-share rule covers or might cover, and the secret records."""
    private_docs: set[int] = set()
    if coverage.rules != RuleSet():
        private_docs = {doc for doc in snapshot.live_docs if coverage.is_covered(snapshot.paths[doc])}
    if coverage.types:
        other_docs = snapshot.live_docs - private_docs
        private_docs |= {doc for doc in other_docs if _may_have_private_type(snapshot, doc, coverage)}
    store = RecordStore(snapshot)
    for doc, record in store.records.items():
        if store.get_state(record).sensitivity == "secret":
            private_docs.add(doc)
    return private_docs


def _may_have_private_type(snapshot: Snapshot, doc: int, coverage: Coverage) -> bool:
    """Check the indexed version, since the file may have changed after it was indexed."""
    path, properties = snapshot.paths[doc], snapshot.get_properties(doc)
    return _is_type_unknown(snapshot, doc) or bool(coverage.find_matches(path, properties))


def _is_type_unknown(snapshot: Snapshot, doc: int) -> bool:
    problem_kinds = {problem.kind for problem in snapshot.get_problems(doc)}
    if problem_kinds & {"header", "stray-header"}:
        return True
    # UTF-16 frontmatter is not parsed, but the text is legible between the NUL characters.
    return "encoding" in problem_kinds and "\0" in snapshot.read_text(doc)


def _collect_targets(snapshot: Snapshot, doc: int) -> set[str]:
    path = snapshot.paths[doc]
    targets = _get_indexed_targets(snapshot, doc)
    with suppress(UnreadableError):
        targets |= find_unparsed_targets(path, snapshot.vault.read_text(path))
    return targets


def _get_indexed_targets(snapshot: Snapshot, doc: int) -> set[str]:
    return {
        f"{link.target}#{link.fragment}" if link.fragment else link.target for link in snapshot.get_links(doc)
    }


class _MaskingVault(Vault):
    """Reads notes with their references to private files masked, since a reference discloses a name."""

    def __init__(self, snapshot: Snapshot, private_docs: set[int], coverage: Coverage) -> None:
        super().__init__(snapshot.vault.root)
        self._snapshot = snapshot
        self._graph = LinkGraph(snapshot)
        self._private_paths = {snapshot.paths[doc] for doc in private_docs}
        self._private_aliases = {
            normalize_name(alias) for doc in private_docs for alias in snapshot.get_summary(doc).aliases
        }
        self._path_rules = coverage.paths
        self._coverage = coverage
        self._headings = HeadingFilter(self._read_source_text, self.is_private, strips_comments=False)

    def apply_edit(self, snapshot: Snapshot, paths: list[str]) -> bool:
        """Switch to `snapshot`, in which the visible notes `paths` were edited.

        Return False if their masked headings changed, which affects the links of other notes.
        """
        self._snapshot = snapshot
        return not any(map(self._headings.reload_note, paths))

    def is_private(self, target: str, source_path: str) -> bool:
        """Return whether `target`, a link target or an absolute path, names a private file or a masked heading."""
        name, _, fragment = target.partition("#")
        if fragment and (path := self._graph.resolve_target(name, source_path)):
            return path in self._private_paths or (is_note(path) and self._headings.is_masked(path, fragment))
        target = target.replace("\\", "/").rpartition(self.root.as_posix() + "/")[2]
        if resolved_path := self._graph.resolve_target(target, source_path):
            return resolved_path in self._private_paths
        has_unindexed_extension = "." in target and get_extension(target) not in SUPPORTED
        if has_unindexed_extension and (path := self._all_files_resolver.resolve_target(target, source_path)):
            return self._coverage.is_covered(path)
        # The name of a note that does not exist yet can be sensitive too.
        if "/" in target and ":" not in target and self._path_rules.find_match(target):
            return True
        return normalize_name(target) in self._private_aliases

    @cached_property
    def _all_files_resolver(self) -> Resolver:
        return Resolver(scan_vault(self._snapshot.vault, all_extensions=True).signatures)

    def _read_source_text(self, path: str) -> str:
        with suppress(UnreadableError):
            return self._snapshot.vault.read_text(path)
        return ""

    def read_bytes(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        data = super().read_bytes(path, limit)
        if not has_text(path) or path not in self._snapshot.doc_by_path:
            return data
        text = decode_lossless(data)
        # Search reads many notes. Most have nothing to mask, and this test avoids parsing them.
        targets = find_unparsed_targets(path, text)
        targets |= _get_indexed_targets(self._snapshot, self._snapshot.doc_by_path[path])
        if not any(self.is_private(target, path) for target in targets):
            return data
        return encode_lossless(
            mask_private_references(path, text, lambda target: self.is_private(target, path))
        )
