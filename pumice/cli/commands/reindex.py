"""`pumice reindex`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.parsing.declarations import Option
from pumice.cli.terminal import format_count, print_line, print_result

if TYPE_CHECKING:
    from pumice.workspace.results.maintenance import ReindexResult

app = create_app()
_MAX_WARNINGS = 10


@app.command(epilog="Example: pumice reindex --full")
def reindex(
    full: Annotated[
        bool, Option("--full", help="Read every note again, and retry failed attachments.")
    ] = False,
    ocr: Annotated[
        bool, Option("--ocr", help="Also read scanned pages and images. Needs Tesseract.")
    ] = False,
    no_catalog: Annotated[bool, Option("--no-catalog", help="Write nothing in the vault.")] = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Update the index, and write the catalog: _index.yaml and index.md."""
    result = open_workspace(vault).reindex_vault(
        full=full, write_catalog=not no_catalog, dry_run=dry_run, use_ocr=ocr
    )
    print_result(result, partial(_render_result, dry_run=dry_run), as_json=as_json)


def _render_result(result: ReindexResult, *, dry_run: bool) -> None:
    for path, reason in result.skipped.items():
        terminal.print_warning(f"{path}: skipped: {reason}")
    for path, reason in list(result.warnings.items())[:_MAX_WARNINGS]:
        terminal.print_warning(f"{path}: {reason}")
    if (omitted_count := len(result.warnings) - _MAX_WARNINGS) > 0:
        terminal.print_warning(f"…and {omitted_count:,} more. `pumice reindex --json` lists them all.")
    print_line(
        f"{format_count(result.note_count, 'note')}: "
        f"{result.added_count:,} added, {result.changed_count:,} changed, {result.removed_count:,} removed"
    )
    if result.attachment_count:
        print_line(f"{format_count(result.attachment_count, 'attachment')} with searchable text")
    if result.pending_paths:
        pending_count = format_count(len(result.pending_paths), "attachment")
        terminal.print_warning(f"{pending_count} still pending. Run `pumice reindex` again.")
    if result.catalog_paths:
        print_line(f"{'Would write' if dry_run else 'Wrote'} {' and '.join(result.catalog_paths)}")
