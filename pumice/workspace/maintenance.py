"""Creating a vault, rebuilding its index and vectors, and diagnosing it."""

import gc
import time
from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.errors import InputError
from vault.paths import is_note

if TYPE_CHECKING:
    from pumice.doctor import DoctorReport
    from pumice.extraction.report import AttachmentReport
    from pumice.workspace.results.maintenance import EmbedResult, InitResult, ReindexResult
    from vault.storage.scan import Scan


class MaintenanceOperations(WorkspaceBase):
    def init_vault(
        self, directory: str, *, in_project: bool = False, set_default: bool = False
    ) -> InitResult:
        """Create a vault in `directory`. Does not open the workspace's own vault."""
        from pumice.workspace.results.maintenance import InitResult
        from vault.config.discovery import find_nearest_vault
        from vault.config.editor import init_vault, set_default_vault

        target_directory = self._resolve_os_path(directory).resolve()
        previous_vault = find_nearest_vault(target_directory)
        root, is_new = init_vault(target_directory, in_project=in_project)
        if previous_vault and previous_vault.root != root:
            current_vault = find_nearest_vault(target_directory) or previous_vault
            self._reporter.warn(
                f"Until now the vault for {target_directory} was {previous_vault.root}. "
                f"Commands run there use {current_vault.root}."
            )
        if set_default:
            set_default_vault(root)
        return InitResult(root, is_new=is_new, is_default=set_default)

    def reindex_vault(
        self, *, full: bool = False, write_catalog: bool = True, dry_run: bool = False, use_ocr: bool = False
    ) -> ReindexResult:
        """Refresh the index, or with `full` rebuild it. `dry_run` applies only to the catalog.

        Converts every pending attachment. `full` also retries the failed ones, and `use_ocr` adds scans and images.
        """
        from index.moc.catalog_state import update_catalog
        from index.refresh import get_partially_indexed_files, get_skipped_files, refresh_index
        from pumice.workspace.results.maintenance import ReindexResult

        snapshot, changes = refresh_index(self.vault, self._reporter.progress, full=full)
        attachments = self._extract_all_attachments(snapshot.scan, use_ocr=use_ocr, retry_failed=full)
        catalog = update_catalog(snapshot, force=full, dry_run=dry_run) if write_catalog else None
        skipped = get_skipped_files(snapshot)
        note_paths = {snapshot.paths[doc] for doc in snapshot.note_docs}.difference(skipped)
        return ReindexResult(
            note_count=len(note_paths),
            added_count=len(note_paths.intersection(changes.added)),
            changed_count=len(note_paths.intersection(changes.changed)),
            removed_count=sum(map(is_note, changes.removed)),
            skipped=skipped | attachments.failed | (catalog.skipped if catalog else {}),
            warnings=get_partially_indexed_files(snapshot) | attachments.notices,
            catalog_paths=catalog.written if catalog else [],
            attachment_count=attachments.ready_count,
            pending_paths=attachments.pending,
        )

    def _extract_all_attachments(self, scan: Scan, *, use_ocr: bool, retry_failed: bool) -> AttachmentReport:
        """Convert every pending attachment, and index the text."""
        from index.attachment_index import refresh_attachment_index
        from index.attachment_text import get_attachment_states, load_manifest
        from pumice.extraction.report import build_report
        from pumice.extraction.updater import extract_all

        start_time_ns = time.time_ns()
        try:
            if use_ocr or scan.documents or load_manifest(self.vault):
                extract_all(self.vault, self._reporter.progress, use_ocr=use_ocr, retry_failed=retry_failed)
                states = get_attachment_states(self.vault, scan)
                refresh_attachment_index(self.vault, states, self._reporter.progress)
        except OSError as error:  # as for the index, an unwritable cache does not fail the command
            self._reporter.warn(f"The text of attachments cannot be cached: {error}")
        return build_report(self.vault, scan, start_time_ns)

    def embed_notes(self, model: str | None = None) -> EmbedResult:
        """Compute the missing vectors with the model in the directory `model`.

        The default is the model that was used last. If there is none, the default model is downloaded.
        """
        try:
            from index.recall.encoder import DEFAULT_MODEL, Encoder, download_model
            from index.recall.vectors import VectorStore, read_model_directory
        except ImportError as error:
            raise InputError(
                "embed needs the `semantic` extra, on Python 3.14. In Pumice's checkout, run: "
                "uv tool install --python 3.14 '.[semantic]'"
            ) from error
        from pumice.workspace.results.maintenance import EmbedResult
        from vault.storage.atomic_write import create_private_directory

        snapshot = self._load_snapshot()
        create_private_directory(self.vault.cache_directory)
        gc.enable()  # the CLI starts with it disabled, and this runs for minutes
        model_directory = self._resolve_os_path(model).resolve() if model else read_model_directory(snapshot)
        if model_directory is None or not (model or model_directory.is_dir()):
            self._reporter.hint(f"Downloading {DEFAULT_MODEL} (23 MB) from huggingface.co…")
            model_directory = download_model()
        vectors = VectorStore(snapshot, Encoder(model_directory))
        vectors.select_model(model_directory)
        missing_docs = vectors.missing_documents
        passage_count = vectors.embed_documents(missing_docs, self._reporter.progress)
        return EmbedResult(len(missing_docs), passage_count, model_directory)

    def run_diagnostics(self, note: str | None = None) -> DoctorReport:
        """Check the vault, or explain why search does or does not find `note`."""
        from pumice.doctor import run_diagnostics

        return run_diagnostics(self.vault, self.working_directory, note, self._reporter.progress)
