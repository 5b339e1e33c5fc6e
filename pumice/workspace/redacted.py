"""The workspace that an agent gets: private notes do not exist in it."""

from pathlib import Path

from index.attachment_text import AttachmentText
from index.engine.segment import PackedSegment, collect_signatures
from index.graph import LinkGraph
from index.resident.resident_index import ResidentIndex
from index.snapshot import Snapshot
from pumice.agent.redacted_view import RedactedViewBuilder
from pumice.workspace.notes import NoteOperations
from pumice.workspace.records import RecordOperations
from vault.config.discovery import check_nested_vault_rules
from vault.privacy.coverage.store import RuleSet, load_rules
from vault.records import AGENT
from vault.root import Vault
from vault.storage.scan import scan_vault


class RedactedWorkspace(NoteOperations, RecordOperations):
    """A long-lived workspace over the redacted view. Not thread-safe, because snapshots cache what they read.

    It has only the use cases that read notes through `_load_snapshot`. The others read the vault directly, and would
    bypass the redaction.
    """

    _written_by = AGENT

    def __init__(self, vault: Vault, working_directory: Path, *, include_private: bool = False) -> None:
        """Raises a `PumiceError` if the rules of a nested or enclosing vault would be bypassed."""
        super().__init__(vault, working_directory)
        if not include_private:
            check_nested_vault_rules(vault, scan_vault(vault).signatures)
        self._view_builder = RedactedViewBuilder(include_private=include_private)
        self._resident_index = ResidentIndex()
        self._unredacted_snapshot: Snapshot | None = None
        self._rules = RuleSet()
        self._search_view: tuple[object, Snapshot] | None = None  # a cache key, and the view with attachments

    def _load_snapshot(self) -> Snapshot:
        return self._load_graph().snapshot

    def _load_graph(self) -> LinkGraph:
        """Return the graph of the redacted view, which is rebuilt only if the vault or its rules changed."""
        self.vault = Vault(self.vault.root)  # a `Vault` caches its settings, and the privacy rules may change
        snapshot, _ = self._resident_index.refresh_snapshot(self.vault)
        rules = load_rules(self.vault)
        if snapshot is not self._unredacted_snapshot or rules != self._rules:
            self._graph = LinkGraph(self._view_builder.build_view(snapshot))
            self._unredacted_snapshot, self._rules = snapshot, rules
        return self._graph

    def _add_attachments(self, snapshot: Snapshot, segments: list[PackedSegment]) -> Snapshot:
        redactor = self._view_builder.attachment_redactor
        signatures = collect_signatures(segments)
        cache_key = snapshot, signatures
        if self._search_view is None or self._search_view[0] != cache_key:
            self._search_view = (
                cache_key,
                redactor.redact_snapshot(super()._add_attachments(snapshot, segments), signatures),
            )
        _, view = self._search_view
        return view

    def _is_attachment_visible(self, path: str) -> bool:
        return self._view_builder.attachment_redactor.is_visible(path)

    def _mask_attachment_text(self, path: str, text: AttachmentText) -> AttachmentText:
        return self._view_builder.attachment_redactor.mask_pages(path, text)

    def _get_redacted_paths(self) -> frozenset[str]:
        return self._view_builder.masked_paths
