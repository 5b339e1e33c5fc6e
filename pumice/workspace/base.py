"""The state that all use cases share: the vault, its index, the working directory and the reporter."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vault.errors import OperationError
from vault.paths import is_document, parse_os_path
from vault.progress import Progress, Status, ignore_progress
from vault.root import Vault

if TYPE_CHECKING:
    from index.attachment_text import AttachmentStates
    from index.graph import LinkGraph
    from index.record_store import RecordStore
    from index.snapshot import Snapshot
    from vault.storage.scan import Scan

_MAX_INDEX_WARNINGS = 5

# Called with each vault that a workspace opens. The daemon uses it to keep that vault's snapshot resident.
vault_listeners: list[Callable[[Vault], None]] = []


def _ignore_message(message: str) -> None:
    pass


class Reporter(NamedTuple):
    """Callbacks for progress and for diagnostics that are not part of a result. The defaults discard them."""

    progress: Progress = ignore_progress
    status: Status = nullcontext
    warn: Callable[[str], None] = _ignore_message
    hint: Callable[[str], None] = _ignore_message


class WorkspaceBase:
    def __init__(
        self, vault: Vault | Callable[[], Vault], working_directory: Path, reporter: Reporter | None = None
    ) -> None:
        """
        Args:
            vault: The vault, or a function that opens it on first use. A few use cases work without one.
            working_directory: Selects the current project and repository, and is the base of file arguments.
        """
        self._vault_source = vault
        self._working_directory = working_directory
        self._reporter = reporter or Reporter()

    @cached_property
    def vault(self) -> Vault:
        vault = self._vault_source if isinstance(self._vault_source, Vault) else self._vault_source()
        for listener in vault_listeners:
            listener(vault)
        return vault

    @property
    def working_directory(self) -> Path:
        # Not computed in `__init__`: it fails in a deleted directory, and most use cases never need it.
        return self._working_directory.absolute()

    def _load_snapshot(self) -> Snapshot:
        """Refresh the index and return a snapshot. Warns about skipped files and newly indexed invalid ones."""
        from index.refresh import get_partially_indexed_files, get_skipped_files, refresh_index

        snapshot, changes = refresh_index(self.vault, self._reporter.progress)
        problems = {path: f"skipped: {reason}" for path, reason in get_skipped_files(snapshot).items()}
        if indexed_paths := {*changes.added, *changes.changed}:
            for path, reason in get_partially_indexed_files(snapshot).items():
                if path in indexed_paths:
                    problems[path] = reason
        for message in self.vault.obsidian.problems:
            self._reporter.warn(message)
        self._warn_about_files(problems)
        return snapshot

    def _warn_about_files(self, problems: dict[str, str]) -> None:
        for path in list(problems)[:_MAX_INDEX_WARNINGS]:
            self._reporter.warn(f"{path}: {problems[path]}")
        if (omitted_count := len(problems) - _MAX_INDEX_WARNINGS) > 0:
            self._reporter.hint(f"…and {omitted_count:,} more; `pumice reindex` lists them all.")

    def _extract_attachments(self, scan: Scan) -> AttachmentStates:
        """Convert new and changed attachments within the time budget of a search, and return the resulting states.

        Reports each new failure, and the number of attachments that are still pending.
        """
        from index.attachment_text import get_attachment_states

        states = get_attachment_states(self.vault, scan)
        if states.needs_update:
            from pumice.extraction.updater import extract_within_budget

            try:
                extract_within_budget(self.vault, self._reporter.progress)
            except (OSError, OperationError) as error:
                self._reporter.warn(f"The text of attachments cannot be cached: {error}")
            known_failures, states = states.failed, get_attachment_states(self.vault, scan)
            self._warn_about_files(
                {
                    path: f"skipped: {reason}"
                    for path, reason in states.failed.items()
                    if path not in known_failures
                }
            )
        if pending := states.pending:
            subject = f"{pending[0]} is" if len(pending) == 1 else f"{len(pending):,} attachments are"
            self._reporter.hint(f"{subject} pending and not searched yet. Run `pumice reindex` to finish.")
        return states

    def _extract_attachment(self, path: str) -> None:
        """Convert the document `path` if it is pending, without the time budget of a search."""
        from index.attachment_text import TextStatus, read_attachment_text

        if is_document(path) and read_attachment_text(self.vault, path).status == TextStatus.PENDING:
            from pumice.extraction.updater import extract_file

            with self._reporter.status(f"Reading {path}"):
                extract_file(self.vault, path)

    def _load_graph(self) -> LinkGraph:
        from index.graph import LinkGraph

        return LinkGraph(self._load_snapshot())

    def _load_record_store(self) -> RecordStore:
        """Read all memory records. Warns about each damaged one."""
        from index.record_store import RecordStore

        store = RecordStore(self._load_snapshot())
        for record in store.records.values():
            if record.error:
                self._reporter.warn(f"{record.path} is a damaged record: {record.error}")
        return store

    def _update_catalog(self) -> None:
        """Update the catalog after notes were written. Does not create one in a vault that has none."""
        from index.moc.catalog_state import has_catalog, update_catalog
        from index.refresh import load_snapshot

        if has_catalog(self.vault):
            update_catalog(load_snapshot(self.vault, self._reporter.progress))

    def _warn_about_stored_rules(self) -> None:
        """Warn about each never-share rule that applies although the settings file lacks it."""
        from vault.privacy.coverage.store import iter_rule_warnings

        for message, fix in iter_rule_warnings(self.vault):
            self._reporter.warn(f"{message}. {fix}")

    def _resolve_os_path(self, argument: str) -> Path:
        """Return the absolute OS path for `argument`, with `~` expanded. Symlinks are not resolved."""
        return (self._working_directory / parse_os_path(argument)).absolute()
