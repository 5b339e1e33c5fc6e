"""`pumice memory`. Its review and sharing subcommands are in `memory_review` and `memory_sharing`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.commands import memory_review, memory_sharing, recall
from pumice.cli.options import JsonOption, VaultOption, create_app, read_argument_file, read_text_option
from pumice.cli.query_options import QUERY_CONTEXT, RetiredOption
from pumice.cli.record_options import (
    BodyOption,
    ConfidenceOption,
    ExpiresOption,
    IdArgument,
    RecordTypeOption,
    ScopeOption,
    SensitivityOption,
    SourceOption,
    TagsOption,
)
from pumice.cli.terminal import format_count, print_line, print_result, sanitize_line, style_text

if TYPE_CHECKING:
    from pumice.agent.learn.markdown_import import ImportResult
    from pumice.agent.record_writer import CreatedRecord, ForgottenRecord, SensitivityChange
    from pumice.workspace.results.records import RecordDetails, RecordEntry, RecordList

app = create_app("memory", "Keep small durable facts beside your notes.")
TitleArgument = Annotated[str, typer.Argument(metavar="TITLE", help="The fact, in a sentence.")]


@app.command(epilog='Example: pumice memory add "Deploys need the VPN" --type gotcha -c 8')
def add(
    title: TitleArgument,
    body: BodyOption = None,
    record_type: RecordTypeOption = None,
    scope: ScopeOption = None,
    confidence: ConfidenceOption = None,
    tags: TagsOption = None,
    source: SourceOption = None,
    expires: ExpiresOption = None,
    sensitivity: SensitivityOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a record: by default a fact about this project, of confidence 5."""
    from pumice.agent.record_writer import RecordFields

    fields = RecordFields(title, record_type, scope, confidence, tags, source, expires, sensitivity)
    created = open_workspace(vault).add_record(fields, read_text_option(body) or "")
    print_result(created, _render_created_record, as_json=as_json)
    if similar := created.similar_record:
        terminal.print_hint(
            f"It is similar to {similar.id} ({similar.title}). `pumice memory supersede` replaces a record."
        )


@app.command("list", epilog="Example: pumice memory list --type decision --scope project")
def list_command(
    record_type: RecordTypeOption = None,
    scope: ScopeOption = None,
    tags: TagsOption = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the records of this project.")
    ] = None,
    status: Annotated[
        str | None,
        typer.Option("--status", metavar="STATUS", help="active, superseded, forgotten or expired."),
    ] = None,
    include_retired: RetiredOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the active records, oldest first."""
    result = open_workspace(vault).list_records(
        record_type=record_type,
        scope=scope,
        tags=tags or (),
        project=project,
        status=status,
        include_retired=include_retired,
    )
    print_result(result, _render_records, as_json=as_json)


@app.command(epilog="Example: pumice memory show m3f2")
def show(id_prefix: IdArgument, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show a record, with those that it replaced or was replaced by."""
    print_result(open_workspace(vault).read_record(id_prefix), _render_record_details, as_json=as_json)


@app.command(epilog='Example: pumice memory supersede m3f2 "Deploys no longer need the VPN"')
def supersede(
    id_prefix: IdArgument,
    title: TitleArgument,
    body: BodyOption = None,
    record_type: RecordTypeOption = None,
    scope: ScopeOption = None,
    confidence: ConfidenceOption = None,
    tags: TagsOption = None,
    source: SourceOption = None,
    expires: ExpiresOption = None,
    sensitivity: SensitivityOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a record with a new one, which inherits the fields not given."""
    from pumice.agent.record_writer import RecordFields

    fields = RecordFields(title, record_type, scope, confidence, tags, source, expires, sensitivity)
    workspace = open_workspace(vault)
    created = workspace.supersede_record(id_prefix, fields, read_text_option(body))
    print_result(created, _render_created_record, as_json=as_json)
    memory_sharing.prompt_to_share_successor(workspace, created.record, may_prompt=not as_json)


@app.command(epilog="Example: pumice memory forget m3f2")
def forget(id_prefix: IdArgument, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Retire a record. Its file stays; delete that too if the text must go."""
    print_result(open_workspace(vault).forget_record(id_prefix), _render_forgotten_record, as_json=as_json)


@app.command("raise", epilog="Example: pumice memory raise m3f2 pii")
def raise_command(
    id_prefix: IdArgument,
    sensitivity: Annotated[str, typer.Argument(metavar="SENSITIVITY", help="internal, pii or secret.")],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Raise a record's sensitivity, which retracts it from wherever it may no longer be."""
    result = open_workspace(vault).raise_sensitivity(id_prefix, sensitivity)
    print_result(result, _render_sensitivity_change, as_json=as_json)


@app.command(
    "migrate-learned-facts",
    epilog="Example: pumice memory migrate-learned-facts docs/learned-facts.md --apply",
)
def migrate_learned_facts(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Default: learned-facts.md here or in the vault.")
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply/--dry-run", help="Write the records, or only show them.")
    ] = False,
    scope: ScopeOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import the bullets of a learned-facts.md. A dry run unless --apply."""
    result = open_workspace(vault).import_markdown_records(
        file, read_argument_file, scope=scope, dry_run=not apply
    )
    print_result(result, _render_import_result, as_json=as_json)


app.command(context_settings=QUERY_CONTEXT, epilog='Example: pumice memory recall "how do we deploy?"')(
    recall.recall
)
app.command(epilog="Example: pumice memory review --accept p1a2 --reject p9f3")(memory_review.review)
app.command(epilog="Example: pumice memory scope m3f2")(memory_sharing.scope)
app.command(epilog='Example: pumice memory share m3f2 --to team --by ann --reason "Everyone deploys"')(
    memory_sharing.share
)
app.command(epilog="Example: pumice memory publish --to team")(memory_sharing.publish)


def _render_created_record(created: CreatedRecord) -> None:
    print_line(style_text(created.record.id, "yellow"), "  ", sanitize_line(created.record.path))


def _render_records(result: RecordList) -> None:
    rows = (
        (entry.record.id, entry.record.type, entry.record.project or entry.record.scope, _format_title(entry))
        for entry in result.entries
    )
    terminal.print_table(rows, ("yellow", "cyan", "magenta"))
    if not result.entries:
        terminal.print_hint("No records. `pumice memory add` makes one.")


def _format_title(entry: RecordEntry) -> str:
    """Return the title, followed by the author, a status other than active and the remark."""
    from vault.records import ACTIVE

    title = entry.record.title
    if entry.record.author:
        title += f" (by {entry.record.author})"
    if entry.state.status != ACTIVE:
        title += f" ({entry.state.status})"
    if entry.remark:
        title += f" ({entry.remark})"
    return title


def _render_record_details(details: RecordDetails) -> None:
    print_line(style_text(details.entry.record.title, bold=True))
    field_rows = (
        (name, ", ".join(value) if isinstance(value, list) else str(value))
        for name, value in details.entry.to_json().items()
        if value and name != "title"
    )
    terminal.print_table(field_rows, ("cyan",))
    print_line("\n", details.body)
    if len(details.history) > 1:
        print_line("\n", style_text("Chain", bold=True))
        history_rows = (
            (entry.record.id, entry.state.status, entry.record.title) for entry in details.history
        )
        terminal.print_table(history_rows, ("yellow", "cyan"))


def _render_forgotten_record(result: ForgottenRecord) -> None:
    record = result.record
    author_note = f" (for you only; it is {record.author}'s)" if record.author else ""
    print_line(f"Forgot {record.id}: ", sanitize_line(record.title), author_note)


def _render_sensitivity_change(result: SensitivityChange) -> None:
    print_line(f"{result.record.id} is now {result.sensitivity}.")


def _render_import_result(result: ImportResult) -> None:
    rows = ((record.id or "new", record.type, record.title) for record in result.records)
    terminal.print_table(rows, ("yellow", "cyan"))
    action = "--apply would add" if result.dry_run else "Added"
    terminal.print_hint(
        f"{action} {format_count(len(result.records), 'record')}; {result.duplicate_count:,} already there."
    )
