"""The output of `ingest` and `refresh`, which is printed as each source finishes."""

import typer

from ingest.model import Cause, Outcome
from ingest.pipeline import IngestResult
from pumice.cli import terminal
from pumice.cli.terminal import format_count, print_line, sanitize_line, style_text
from pumice.workspace.results.sources import IngestReport

_LABELS = {Outcome.ANALYZE: "ingested", Outcome.SKIPPED: "unchanged", Outcome.STALE: "kept stale"}


class IngestRenderer:
    def __init__(self, *, as_json: bool, dry_run: bool) -> None:
        self._as_json = as_json
        self._dry_run = dry_run

    def render_result(self, result: IngestResult) -> None:
        if result.error:
            terminal.print_error(f"{result.source}: {result.error.rstrip('.')}.")
        elif not self._as_json:
            self._render_outcome(result)
        for notice in result.notices:
            terminal.print_warning(f"{result.source}: {notice}.")

    def finish_report(self, report: IngestReport) -> None:
        """Print the JSON, and exit if a source failed: with its own code if it was the only source, else with 1."""
        if self._as_json:
            terminal.print_json(report.to_json())
        if report.has_errors:
            raise typer.Exit(report.results[0].exit_code if len(report.results) == 1 else 1)

    def _render_outcome(self, result: IngestResult) -> None:
        is_ingested = result.decision is Outcome.ANALYZE
        label = "would ingest" if is_ingested and self._dry_run else _LABELS[result.decision]
        label = label.ljust(12 if self._dry_run else 10)
        subject = sanitize_line(result.notes[0] if result.notes else result.source)
        if len(result.notes) > 1:
            subject += f" and {format_count(len(result.notes) - 1, 'more note')}"
        reason = "" if result.cause in (Cause.NEW, Cause.UNCHANGED) else f"  ({result.reason})"
        styled_label = style_text(label, "green") if is_ingested else style_text(label, dim=True)
        print_line(styled_label, " ", subject, style_text(reason, dim=True))
