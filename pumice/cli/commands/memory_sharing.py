"""`pumice memory scope`, `share` and `publish`. None of them uses the network."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, VaultOption
from pumice.cli.terminal import format_count, print_line, print_result, sanitize_line, style_text
from pumice.workspace.api import Workspace
from vault.errors import RefusedError

if TYPE_CHECKING:
    from pumice.workspace.results.sharing import OptInResult, PublishPreview, RecordSharing
    from vault.records import Record

ToOption = Annotated[str, typer.Option("--to", metavar="BRACKET", help="team, company or global.")]


class _SharingHelp:
    """The output of `memory scope` without an ID: the rules for sharing records, by topic."""

    def to_json(self) -> dict[str, str]:
        return {
            "scope": "says where a record applies. It never shares one, and nor does a share: label",
            "opt-in": "`memory share` lets one record go to one bracket, even a wider one than its scope",
            "session": "records, and proposals that await review, never reach another person",
            "client": "records need --client-opt-in as well, and never go to global",
            "sensitivity": "global takes public, team and company internal, self pii; secret goes nowhere",
            "changes": "supersede, forget and raise follow a record wherever it went",
        }


def scope(
    id_prefix: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A record; without one, the rules.")
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Explain who can get a record."""
    if id_prefix is None:
        print_result(_SharingHelp(), _render_sharing_help, as_json=as_json)
    else:
        result = open_workspace(vault).explain_record_sharing(id_prefix)
        print_result(result, _render_record_sharing, as_json=as_json)


def share(
    id_prefixes: Annotated[
        list[str], typer.Argument(metavar="ID...", help="Records' ids, or the starts of them.")
    ],
    to: ToOption = "team",
    by: Annotated[str, typer.Option(metavar="WHO", help="Who decided.", show_default=False)] = "",
    reason: Annotated[str, typer.Option(metavar="WHY", help="Why.", show_default=False)] = "",
    client: Annotated[bool, typer.Option("--client-opt-in", help="The client has agreed too.")] = False,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Take the opt-in back; the next sync retracts it.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let records go to a bracket at the next sync."""
    from share.sync.consent import OptInRequest

    request = OptInRequest(to, by, reason, client=client, withdrawn=withdraw)
    print_result(open_workspace(vault).share_records(id_prefixes, request), _render_opt_in, as_json=as_json)


def publish(to: ToOption = "team", vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Preview which records would go now, and why the others would not."""
    print_result(open_workspace(vault).preview_records(to), _render_publish_preview, as_json=as_json)


def prompt_to_share_successor(workspace: Workspace, successor: Record, *, may_prompt: bool) -> None:
    """Report each opt-in that `successor` inherited from the superseded record, and offer the others."""
    is_interactive = may_prompt and sys.stdin.isatty()
    inherited_brackets = {opt_in.to for opt_in in workspace.list_active_opt_ins(successor.id)}
    for opt_in in workspace.list_active_opt_ins(successor.supersedes):
        if opt_in.to in inherited_brackets:
            terminal.print_hint(
                f"Like the old record, it goes to {opt_in.to} at the next sync. "
                f"To prevent that: `pumice memory share {successor.id} --to {opt_in.to} --withdraw`"
            )
            continue
        question = f"The old record is shared with {opt_in.to}. Share this one too?"
        if is_interactive and typer.confirm(question, err=True):
            try:
                workspace.copy_opt_in(opt_in, successor)
            except RefusedError as error:
                terminal.print_warning(str(error))
        else:
            command = f"pumice memory share {successor.id} --to {opt_in.to} --by WHO --reason WHY"
            terminal.print_hint(
                f"{opt_in.to} will see the old record as superseded. To share its successor: `{command}`"
            )


def _render_sharing_help(sharing_help: _SharingHelp) -> None:
    terminal.print_table(sharing_help.to_json().items(), ("cyan",))


def _render_record_sharing(result: RecordSharing) -> None:
    record, state = result.entry.record, result.entry.state
    print_line(style_text(record.title, bold=True), f" ({record.scope}, {state.sensitivity}, {state.status})")
    rows = []
    for destination, reasons in result.reasons_by_destination.items():
        messages = [f"{reason.name}: {reason.message}" for reason in reasons] or ["may go"]
        rows += [(destination, message) for message in messages]
    terminal.print_table(rows, ("cyan",))
    for opt_in in result.opt_ins:
        action = "withdrawn from" if opt_in.withdrawn else "opted in to"
        attribution = f" by {opt_in.by}: {opt_in.reason}" if opt_in.by else ""
        print_line(f"{opt_in.time} {action} {opt_in.to}", sanitize_line(attribution))


def _render_opt_in(result: OptInResult) -> None:
    action = "may go to" if result.is_shared else "withdrawn from"
    print_line(
        f"{format_count(len(result.record_ids), 'record')} {action} {result.bracket}, as of the next sync."
    )


def _render_publish_preview(preview: PublishPreview) -> None:
    rows = (
        (record.id, ", ".join(reason.name for reason in reasons) or "goes", record.title)
        for record, reasons in preview.decisions
    )
    terminal.print_table(rows, ("yellow", "cyan"))
    allowed_count = sum(not reasons for _, reasons in preview.decisions)
    terminal.print_hint(
        f"{format_count(allowed_count, 'record')} would go to {preview.bracket} at the next sync. "
        "`pumice memory scope ID` explains one."
    )
