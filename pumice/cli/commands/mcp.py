"""`pumice mcp`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from pumice.cli.bootstrap import open_vault
from pumice.cli.options import VaultOption, create_app

app = create_app()


@app.command(epilog="Example: claude mcp add pumice -- pumice mcp --vault ~/Notes")
def mcp(
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Also show never-share notes and secret records.")
    ] = False,
    vault: VaultOption = None,
) -> None:
    """Serve search, recall and memory to a coding agent over stdio."""
    from pumice.mcp.server import build_server
    from pumice.workspace.redacted import RedactedWorkspace

    workspace = RedactedWorkspace(open_vault(vault), Path(), include_private=include_private)
    server = build_server(workspace)
    gc.freeze()  # the imported modules live until exit, so the collector need not traverse them
    gc.enable()
    server.run()
