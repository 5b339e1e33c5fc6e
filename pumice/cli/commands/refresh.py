"""`pumice refresh`."""

from typing import Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.ingest_options import DEFAULT_TIMEOUT, TimeoutOption
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app

app = create_app()


@app.command(epilog="Example: pumice refresh --older-than 2w")
def refresh(
    older_than: Annotated[
        str, typer.Option(metavar="AGE", help="Recheck what was last checked this long ago.")
    ] = "7d",
    include_snapshots: Annotated[
        bool, typer.Option("--all", help="Also single pages and files, which are otherwise snapshots.")
    ] = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Recheck the docs sites and repos that are due."""
    from ingest.model import IngestOptions
    from pumice.cli.ingest_renderer import IngestRenderer
    from vault.dates import parse_age

    renderer = IngestRenderer(as_json=as_json, dry_run=dry_run)
    report = open_workspace(vault).refresh_sources(
        parse_age(older_than),
        IngestOptions(dry_run=dry_run, timeout=timeout),
        renderer.render_result,
        include_snapshots=include_snapshots,
    )
    if not report.results:
        terminal.print_hint(
            "Nothing is due. --older-than 0 rechecks every site and repo; --all adds pages and files."
        )
    renderer.finish_report(report)
