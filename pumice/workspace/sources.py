"""Ingesting sources, and checking them for changes."""

import gc
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.errors import InputError

if TYPE_CHECKING:
    from datetime import timedelta

    from ingest.model import IngestOptions
    from ingest.pipeline import Ingester, IngestResult
    from ingest.sources.manual import SourceIdentity
    from ingest.tracker import Decision
    from pumice.workspace.results.sources import IngestReport

type ResultCallback = Callable[[IngestResult], None]  # called as soon as each source is done


class SourceOperations(WorkspaceBase):
    def ingest_sources(
        self, sources: Iterable[str], options: IngestOptions, on_result: ResultCallback | None = None
    ) -> IngestReport:
        """Convert URLs, repositories and files to notes. A source that fails does not stop the others."""
        with self._open_ingester(read_only=options.dry_run) as ingester:
            return self._collect_results(ingester.ingest_sources(sources, options), options, on_result)

    def ingest_text(
        self,
        body: str,
        source: str,
        identity: SourceIdentity | None,
        options: IngestOptions,
        on_result: ResultCallback | None = None,
    ) -> IngestReport:
        """Write a note about `source` from text that the caller supplies."""
        from ingest.sources.manual import ingest_text

        with self._open_ingester(read_only=options.dry_run) as ingester:
            result = ingest_text(ingester, body, source, identity, options)
            return self._collect_results([result], options, on_result)

    def refresh_sources(
        self,
        max_age: timedelta,
        options: IngestOptions,
        on_result: ResultCallback | None = None,
        *,
        include_snapshots: bool = False,
    ) -> IngestReport:
        """Recheck the sources that were last checked at least `max_age` ago, and ingest those that changed."""
        from ingest.stale_sources import find_stale_sources

        with self._open_ingester(read_only=options.dry_run) as ingester:
            stale_sources = find_stale_sources(ingester, max_age, include_snapshots, options)
            results = (
                result
                for source, source_options in stale_sources
                for result in ingester.ingest_sources([source], source_options)
            )
            return self._collect_results(results, options, on_result)

    def track_source(self, source: str, options: IngestOptions) -> Decision:
        """Decide whether ingesting `source` would change anything, without writing."""
        from ingest.errors import SourceError
        from vault.urls import clean_source

        with self._open_ingester(read_only=True) as ingester:
            try:
                return ingester.track_source(source, options)
            except SourceError as error:
                raise InputError(f"{clean_source(source)}: {error}.") from error

    def _open_ingester(self, *, read_only: bool) -> AbstractContextManager[Ingester]:
        from ingest.pipeline import open_ingester

        snapshot = self._load_snapshot()
        gc.enable()  # the CLI starts with it disabled, and a crawl runs for minutes
        return open_ingester(snapshot, self._reporter.progress, self._reporter.status, read_only=read_only)

    def _collect_results(
        self, results: Iterable[IngestResult], options: IngestOptions, on_result: ResultCallback | None
    ) -> IngestReport:
        """Consume `results`, then update the catalog if a note was written."""
        from pumice.workspace.results.sources import IngestReport

        report = IngestReport([])
        for result in results:
            report.results.append(result)
            if on_result:
                on_result(result)
        if report.has_changes and not options.dry_run:
            self._update_catalog()
        return report
