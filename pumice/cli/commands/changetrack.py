"""`pumice changetrack`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli.bootstrap import open_workspace
from pumice.cli.ingest_options import (
    DEFAULT_MAX_PAGES,
    DEFAULT_TIMEOUT,
    DurationOption,
    KindOption,
    MaxPagesOption,
    RefreshOption,
    ShaOption,
    StaleOption,
    TimeoutOption,
    parse_kind,
)
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result, style_text

if TYPE_CHECKING:
    from ingest.tracker import Decision

app = create_app()


@app.command(epilog="Example: pumice changetrack https://github.com/pallets/click")
def changetrack(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A URL, repo or file.")],
    kind: KindOption = None,
    sha: ShaOption = None,
    duration: DurationOption = None,
    max_pages: MaxPagesOption = DEFAULT_MAX_PAGES,
    refresh: RefreshOption = False,
    stale_ok: StaleOption = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether ingesting a source would do anything."""
    from ingest.model import IngestOptions

    options = IngestOptions(
        kind=parse_kind(kind),
        sha=sha or "",
        duration_or_hash=duration or "",
        refresh=refresh,
        stale_ok=stale_ok,
        max_pages=max_pages,
        timeout=timeout,
    )
    print_result(open_workspace(vault).track_source(source, options), _render_decision, as_json=as_json)


def _render_decision(decision: Decision) -> None:
    print_line(style_text(decision.outcome, bold=True), f": {decision.reason}")
    for path in decision.notes:
        print_line(f"  {path}")
