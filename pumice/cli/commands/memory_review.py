"""`pumice memory review`."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.commands.learn import render_proposal
from pumice.cli.options import JsonOption, VaultOption
from pumice.cli.record_options import BodyOption, RecordTypeOption, ScopeOption
from pumice.cli.terminal import print_line, print_result, sanitize_line, style_text
from pumice.workspace.api import Workspace
from vault.errors import InputError

if TYPE_CHECKING:
    from pumice.agent.learn.proposals import Proposal, ReviewResult
    from pumice.agent.record_writer import RecordFields


def review(
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Make this proposal a record; `all` takes every one."),
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Drop this proposal for good; or `all`.")
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With one --accept: the title to give it.")
    ] = None,
    body: BodyOption = None,
    record_type: RecordTypeOption = None,
    scope: ScopeOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Accept, edit or reject what `learn` proposed, at a prompt or by id."""
    from index.search.filters import split_list
    from pumice.agent.record_writer import RecordFields

    workspace = open_workspace(vault)
    result = workspace.review_proposals(
        accept_ids=split_list(accept or ()),
        reject_ids=split_list(reject or ()),
        fields=RecordFields(title=title or None, type=record_type or None, scope=scope or None),
        body=body,
    )
    if accept or reject:
        print_result(result, _render_accepted_records, as_json=as_json)
    else:
        print_result(result, partial(_review_pending_proposals, workspace=workspace), as_json=as_json)


def _render_accepted_records(result: ReviewResult) -> None:
    terminal.print_table(
        ((created.record.id, created.record.path) for created in result.accepted), ("yellow",)
    )


def _review_pending_proposals(result: ReviewResult, *, workspace: Workspace) -> None:
    """Prompt for each pending proposal, or only list them if stdin is not a terminal."""
    if not result.pending:
        terminal.print_hint("No proposals are pending. `pumice learn` reads your chat logs.")
    elif sys.stdin.isatty():
        _prompt_for_decisions(workspace, result.pending)
    else:
        for proposal in result.pending:
            render_proposal(proposal)
        terminal.print_hint("Use --accept ID or --reject ID, or run this in a terminal.")


def _prompt_for_decisions(workspace: Workspace, proposals: Sequence[Proposal]) -> None:
    for proposal in proposals:
        render_proposal(proposal)
        answer = typer.prompt("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit", default="s")
        match answer.strip().lower()[:1]:
            case "a":
                _accept_proposal(workspace, proposal, edit=False)
            case "e":
                _accept_proposal(workspace, proposal, edit=True)
            case "r":
                workspace.reject_proposal(proposal)
            case "q":
                return


def _accept_proposal(workspace: Workspace, proposal: Proposal, *, edit: bool) -> None:
    """Accept `proposal`. Prompts for its fields if `edit` is set, and again for as long as they are invalid."""
    from pumice.agent.record_writer import RecordFields

    fields = _prompt_for_fields(proposal) if edit else RecordFields()
    while True:
        try:
            created = workspace.accept_proposal(proposal, fields)
        except InputError as error:
            terminal.print_error(str(error))
            fields = _prompt_for_fields(proposal)
        else:
            print_line(style_text(created.record.id, "green"))
            return


def _prompt_for_fields(proposal: Proposal) -> RecordFields:
    from pumice.agent.record_writer import RecordFields

    return RecordFields(
        title=typer.prompt("Title", default=sanitize_line(proposal.title)),
        type=typer.prompt("Type", default=proposal.type),
        scope=typer.prompt("Scope", default="project"),
    )
