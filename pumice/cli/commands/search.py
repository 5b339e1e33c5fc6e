"""`pumice search`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import JsonOption, LimitOption, TagOption, TypeOption, VaultOption, create_app
from pumice.cli.parsing.declarations import Argument, Option
from pumice.cli.query_options import (
    QUERY_CONTEXT,
    QueriesOption,
    RetiredOption,
    parse_query_arguments,
    run_query_batch,
)
from pumice.cli.terminal import print_line, print_result, sanitize_line, style_text
from vault.errors import validate_choice
from vault.root import Vault

if TYPE_CHECKING:
    from index.search.searcher import SearchHit, SearchResults

app = create_app()


@app.command(
    context_settings=QUERY_CONTEXT,
    epilog="""Example: pumice search 'tag:#geology "volcanic glass" -basalt'""",
)
def search(
    words: Annotated[list[str] | None, Argument(metavar="QUERY", help="In Obsidian's search syntax.")] = None,
    limit: LimitOption = 10,
    types: TypeOption = None,
    tags: TagOption = None,
    sort: Annotated[
        str, Option(metavar="ORDER", help="relevance, name, path, modified or created.")
    ] = "relevance",
    exact: Annotated[bool, Option("--exact", help="Never correct typos or show partial matches.")] = False,
    output_format: Annotated[
        str,
        Option("--format", metavar="FORMAT", help="text, vimgrep (path:line:column:text) or paths."),
    ] = "text",
    absolute: Annotated[
        bool, Option("--absolute", help="Print full paths, for use outside the vault.")
    ] = False,
    include_retired: RetiredOption = False,
    queries_file: QueriesOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find notes, best first, with Obsidian's search syntax."""
    from index.search.searcher import SearchOptions

    output_format = validate_choice(output_format, ("text", "vimgrep", "paths"), "format")
    query = parse_query_arguments(words or [], queries_file)
    options = SearchOptions(
        limit=limit,
        types=types or (),
        tags=tags or (),
        sort=sort,
        exact=exact,
        include_snippets=output_format != "paths" or as_json or bool(queries_file),
        include_retired=include_retired,
    )
    workspace = open_workspace(vault)
    search_notes = workspace.prepare_search(options)

    def run_query(query: str) -> SearchResults:
        results = search_notes(query)
        return _make_paths_absolute(results, workspace.vault) if absolute else results

    if queries_file:
        run_query_batch(queries_file, run_query, {"total": 0, "relaxed": False, "hits": []})
        return
    results = run_query(query)
    if results.relaxed:
        _print_fuzzy_hint(results)
    render = partial(_render_results, vault=workspace.vault, output_format=output_format)
    print_result(results, render, as_json=as_json)
    if not results.hits:
        raise SystemExit(1)


def _make_paths_absolute(results: SearchResults, vault: Vault) -> SearchResults:
    def get_absolute_path(path: str) -> str:
        return vault.get_file(path).as_posix()

    hits = [
        hit._replace(
            path=get_absolute_path(hit.path),
            embedded_in=hit.embedded_in and list(map(get_absolute_path, hit.embedded_in)),
        )
        for hit in results.hits
    ]
    return results._replace(hits=hits)


def _print_fuzzy_hint(results: SearchResults) -> None:
    corrections = ", ".join(f"{word} → {correction}" for word, correction in results.corrections.items())
    details = f" ({corrections})" if corrections else ""
    terminal.print_hint(f"No note has all those words; showing the closest{details}.")


def _render_results(results: SearchResults, *, vault: Vault, output_format: str) -> None:
    for index, hit in enumerate(results.hits):
        if output_format == "paths":
            print_line(sanitize_line(hit.path))
        elif output_format == "vimgrep":
            location = f"{sanitize_line(hit.path)}:{hit.snippet.line}:{hit.snippet.column}:"
            print_line(location, sanitize_line(hit.snippet.text or hit.title))
        else:
            if index > 0:
                print_line()
            _render_hit(hit, vault)
    if not results.hits:
        terminal.print_hint(f"No notes match {results.query}")
    elif results.total > len(results.hits):
        terminal.print_hint(f"\n{len(results.hits)} of {results.total:,} notes. --limit 0 shows all.")


def _render_hit(hit: SearchHit, vault: Vault) -> None:
    snippet = hit.snippet
    heading = f" › {snippet.heading}" if snippet.heading and snippet.heading != hit.title else ""
    file = Path(hit.path) if os.path.isabs(hit.path) else vault.get_file(hit.path)
    if hit.embedded_in is None:
        location = terminal.make_hyperlink(style_text(f"{hit.path}:{snippet.line}", "green"), file)
    else:
        location = terminal.make_attachment_link(hit.path, file, hit.page)
    terminal.print_side_by_side([style_text(hit.title, bold=True), style_text(heading, "cyan")], [location])
    if snippet.text:
        terminal.print_wrapped(snippet.text, snippet.highlights)
    terminal.print_embedding_notes(hit.embedded_in)
