"""`pumice learn`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import format_count, print_line, print_result, style_text
from vault.errors import InputError

if TYPE_CHECKING:
    from pumice.agent.learn.proposals import LearnResult, Proposal

app = create_app()


@app.command(epilog="Example: pumice learn --since 7d")
def learn(
    logs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LOG...]", help="Default: recent Claude Code and Codex logs."),
    ] = None,
    since: Annotated[str, typer.Option(metavar="AGE", help="How far back to look for logs.")] = "30d",
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose memory records from what you told your coding agents."""
    from vault.dates import parse_age

    workspace = open_workspace(vault)
    if logs:
        result = workspace.learn_from_logs(logs, dry_run=dry_run)
    else:
        result = workspace.learn_from_recent_logs(parse_age(since), dry_run=dry_run)
    for log, error in result.errors.items():
        terminal.print_warning(f"{log}: {error}.")
    print_result(result, partial(_render_result, dry_run=dry_run), as_json=as_json)
    if logs and result.errors:
        raise typer.Exit(InputError.exit_code if len(result.errors) == len(logs) else 1)


def _render_result(result: LearnResult, *, dry_run: bool) -> None:
    for proposal in result.proposals:
        render_proposal(proposal)
    summary = (
        f"Read {format_count(result.read_count, 'log')} and skipped {result.unchanged_count:,} unchanged: "
        f"{format_count(len(result.proposals), 'new proposal')}."
    )
    if result.proposals and not dry_run:
        summary += " `pumice memory review` goes through them."
    terminal.print_hint(summary)


def render_proposal(proposal: Proposal) -> None:
    location = style_text(f"{proposal.log_path}:{proposal.line}", dim=True)
    print_line(style_text(proposal.id, "yellow"), "  ", style_text(proposal.type, "cyan"), "  ", location)
    terminal.print_wrapped(proposal.quote)
