"""The text output of `sync`, and its confirmation prompt."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from pumice.cli import terminal
from pumice.cli.terminal import format_count, print_line, sanitize_line, style_text

if TYPE_CHECKING:
    from pumice.workspace.results.sync import AddedDestination, ReceiptList, SyncOverview, SyncResult
    from share.sync.report import SyncReport

_MAX_LISTED_PATHS = 15
_LABEL_WIDTH = 12
_TWO_WAY_SUMMARY = (
    "Every note, canvas, base and attachment will go there, unencrypted, so keep that remote private.\n"
    "Never-share paths and types, secrets, dot-folders and other kinds of file will not."
)
_PUBLISH_SUMMARY = (
    "Only notes labelled `share: {name}`, their attachments, and records you opt in will go there.\n"
    "Comments, most properties, links to private notes, secrets and everything unlabelled will not."
)


def confirm_paths(question: str, paths: Sequence[str]) -> bool:
    """List `paths` and ask `question`. Returns False without asking if stdin is not a terminal."""
    if not sys.stdin.isatty():
        return False
    _print_path_hints(paths)
    if len(paths) > _MAX_LISTED_PATHS:
        terminal.print_hint("--dry-run lists them all.")
    return typer.confirm(terminal.sanitize_text(question), err=True)


def render_added_destination(result: AddedDestination) -> None:
    from share.local_config import DestinationKind

    destination = result.destination
    print_line(style_text(destination.name, bold=True), " is ", sanitize_line(result.display_remote))
    if destination.kind is DestinationKind.TWO_WAY:
        print_line(_TWO_WAY_SUMMARY)
    else:
        print_line(_PUBLISH_SUMMARY.format(name=destination.name))
    if destination.is_directory:
        print_line(
            "It is a plain folder: everyone who can read it, or the repo that it is in, can read what goes there."
        )
    print_line("Nothing was sent. `pumice sync --dry-run` shows what would be; the first push asks once.")


def render_overview(overview: SyncOverview) -> None:
    for status in overview.statuses:
        report = status.report
        print_line(*_format_heading(report), f": {len(status.pending):,} pending")
        print_line(f"  last pull {status.last_pull or 'never'}, last push {status.last_push or 'never'}")
        if report.records.get("local") or report.records.get("remote"):
            print_line(
                "  records: ", ", ".join(f"{count:,} {name}" for name, count in report.records.items())
            )
        if report.error:
            print_line("  ", style_text(report.error, "yellow"))
        for path in report.conflicts:
            print_line("  ", style_text(f"conflict copy: {path}", "yellow"))
        for path, message in report.case_collisions.items():
            print_line("  ", style_text(sanitize_line(f"{path}: {message}"), "yellow"))
        _render_held_paths(report)
        _print_excluded_paths(report)
        _print_pending_choices(report)


def render_receipts(result: ReceiptList) -> None:
    rows = (
        (
            receipt.time,
            receipt.destination,
            receipt.commit[:10],
            f"{receipt.sent_count:,} sent, {receipt.removed_count:,} removed",
        )
        for receipt in result.summarize_receipts()
    )
    terminal.print_table(rows, (None, "cyan", "yellow"), ("Time", "To", "Commit", "Files"))
    verification = "; the hash chain is intact" if result.is_verified else ""
    terminal.print_hint(f"{format_count(len(result.receipts), 'receipt')} in {result.file}{verification}.")


def render_sync_result(result: SyncResult, *, dry_run: bool) -> None:
    for report in result.reports:
        if report.error:
            terminal.print_error(f"{report.destination}: {report.error}")
        _render_changes(report, dry_run=dry_run)
        _render_held_paths(report)
        _print_warnings(report)
        _print_excluded_paths(report)
        _print_pending_choices(report)
        if report.retracted and not dry_run:
            terminal.print_hint(
                "Retracted files remain in git history, and in any copies that others have made."
            )


def _render_changes(report: SyncReport, *, dry_run: bool) -> None:
    """Print a heading with the count of each action, then the paths: all of them in a dry run."""
    actions = (
        ("pull", "pulled", report.pulled),
        ("delete here", "deleted", report.deleted),
        ("push", "pushed", report.pushed),
        ("remove", "removed", report.removed),
        ("retract", "retracted", report.retracted),
    )
    paths_by_label = {verb if dry_run else past_tense: paths for verb, past_tense, paths in actions if paths}
    prefix = "would " if dry_run else ""
    summary = ", ".join(f"{prefix}{label} {len(paths):,}" for label, paths in paths_by_label.items())
    print_line(*_format_heading(report), f": {summary}" if summary else "")
    for label, paths in paths_by_label.items():
        listed_paths = paths if dry_run else _truncate_lines(paths)
        for path in listed_paths:
            print_line("  ", style_text(label.ljust(_LABEL_WIDTH), dim=True), sanitize_line(path))


def _render_held_paths(report: SyncReport) -> None:
    """Print the held paths grouped by reason, with each reason once."""
    paths_by_reason = defaultdict(list)
    for path, reasons in report.held.items():
        for reason in reasons:
            paths_by_reason[reason.name, reason.message, reason.fix].append(path)
    for (name, message, fix), paths in paths_by_reason.items():
        for path in _truncate_lines(paths):
            print_line("  ", style_text("held".ljust(_LABEL_WIDTH), "yellow"), sanitize_line(path))
        indent = " " * (2 + _LABEL_WIDTH)
        print_line(
            indent, style_text(name, "yellow"), f": {sanitize_line(message)}. ", style_text(fix, "cyan")
        )


def _print_pending_choices(report: SyncReport) -> None:
    for description in report.pending_choices:
        terminal.print_warning(
            f"another of your machines chose to {description}. "
            "To do so here too, run `pumice sync` in a terminal, or add --yes."
        )


def _print_excluded_paths(report: SyncReport) -> None:
    if report.excluded:
        terminal.print_hint(
            "These files are not synced. To add a file type, run `pumice sync allow PATTERN`."
        )
        _print_path_hints(report.excluded)


def _print_warnings(report: SyncReport) -> None:
    for path in report.conflicts:
        terminal.print_warning(
            f"both machines changed the same part of a file; your version is {path}. See `pumice resolve`."
        )
    if report.rescued:
        terminal.print_warning(
            "teammates' files are read-only. Sync replaces your edits to these; `pumice rescue list` has them."
        )
        _print_path_hints(report.rescued)
    if report.flagged:
        terminal.print_warning(
            "these notes contain a script. Plugins will not run it; read it before you trust it."
        )
        _print_path_hints(report.flagged)
    messages = [f"{sanitize_line(path)} was skipped: {reason}" for path, reason in report.skipped.items()]
    for message in _truncate_lines(messages):
        terminal.print_warning(message)
    if report.missing:
        terminal.print_hint(
            f"Deleted locally, but still on {report.destination} until you add --publish-removals:"
        )
        _print_path_hints(report.missing)


def _format_heading(report: SyncReport) -> tuple[str, ...]:
    if not report.status.needs_warning:
        color = "green"
    elif report.error:
        color = "red"
    else:
        color = "yellow"
    return style_text(report.destination, bold=True), " ", style_text(report.status, color)


def _print_path_hints(paths: Sequence[str]) -> None:
    for path in _truncate_lines(paths):
        terminal.print_hint(f"  {sanitize_line(path)}")


def _truncate_lines(lines: Sequence[str]) -> Sequence[str]:
    if len(lines) <= _MAX_LISTED_PATHS:
        return lines
    return [*lines[:_MAX_LISTED_PATHS], f"…and {len(lines) - _MAX_LISTED_PATHS:,} more"]
