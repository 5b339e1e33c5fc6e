"""`pumice recall`, which is also `pumice memory recall`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.parsing.declarations import Argument, Option
from pumice.cli.query_options import (
    QUERY_CONTEXT,
    QueriesOption,
    RetiredOption,
    parse_query_arguments,
    run_query_batch,
)
from pumice.cli.terminal import print_line, print_result, style_text
from vault.root import Vault

if TYPE_CHECKING:
    from index.recall.results import RecallHit, RecallResult

app = create_app()


@app.command(
    context_settings=QUERY_CONTEXT, epilog='Example: pumice recall "why does pumice float?" --budget 500'
)
def recall(
    words: Annotated[
        list[str] | None, Argument(metavar="QUESTION", help="Any text; it is never syntax.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(min=0, metavar="N", help="How many hits; 0 for all. Default: 10, or what fits the budget."),
    ] = None,
    budget: Annotated[
        int | None, Option(min=1, metavar="TOKENS", help="Pack the best passages into this size.")
    ] = None,
    scope: Annotated[
        str | None, Option("--scope", metavar="SCOPE", help="Only memory records of this scope.")
    ] = None,
    include_retired: RetiredOption = False,
    all_projects: Annotated[
        bool, Option("--all-projects", help="Include the records of other repos.")
    ] = False,
    keywords: Annotated[bool, Option("--keywords", help="Do not use the vectors of `embed`.")] = False,
    queries_file: QueriesOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question with cited passages of notes and memory records."""
    from index.recall.retriever import RecallOptions

    question = parse_query_arguments(words or [], queries_file)
    if limit is None:
        limit = 0 if budget else 10
    options = RecallOptions(
        limit=limit,
        token_budget=budget or 0,
        scope=scope or "",
        include_retired=include_retired,
        keywords_only=keywords,
    )
    workspace = open_workspace(vault)
    if queries_file:
        run_query_batch(
            queries_file, workspace.prepare_recall(options, all_projects=all_projects), {"hits": []}
        )
        return
    result = workspace.recall_passages(question, options, all_projects=all_projects)
    print_result(result, partial(_render_result, vault=workspace.vault), as_json=as_json)
    if not result.hits:
        terminal.print_hint("Nothing in the vault answers that" + (" within the budget." if budget else "."))
        raise SystemExit(1)


def _render_result(result: RecallResult, *, vault: Vault) -> None:
    for index, hit in enumerate(result.hits):
        if index > 0:
            print_line()
        heading = f" › {hit.heading}" if hit.heading and hit.heading != hit.title else ""
        file = vault.get_file(hit.path)
        if hit.embedded_in is None:
            location = terminal.make_hyperlink(style_text(f"{hit.path}:{hit.line}", "green"), file)
        else:
            location = terminal.make_attachment_link(hit.path, file, hit.page)
        terminal.print_side_by_side(
            [style_text(hit.title, bold=True), style_text(heading, "cyan")],
            [location, style_text(_format_details(hit), "magenta")],
        )
        if hit.text != hit.title:
            for line in hit.text.split("\n"):
                terminal.print_wrapped(line)
        terminal.print_embedding_notes(hit.embedded_in)


def _format_details(hit: RecallHit) -> str:
    """Return the page, timestamp and record fields of `hit` in parentheses, or "" if it has none."""
    from vault.records import ACTIVE

    details = []
    if hit.page and hit.embedded_in is None:  # the location of an attachment includes its page
        details.append(f"page {hit.page}")
    if hit.timestamp:
        details.append(f"at {hit.timestamp}")
    if record := hit.record:
        if record.scope:
            details.append(f"{record.scope} {record.type}")
        if record.id:
            details.append(record.id)
        if record.author:
            details.append(f"by {record.author}")
        if record.status != ACTIVE:
            details.append(record.status)
    return f"  ({', '.join(details)})" if details else ""
