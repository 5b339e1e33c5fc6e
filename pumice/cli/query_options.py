"""How `search` and `recall` take their queries: from the command line, or one per line from a file."""

import gc
import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pumice.cli.options import read_argument_file
from pumice.cli.parsing.declarations import Option
from pumice.cli.terminal import JsonResult, print_json
from vault.errors import InputError

# `-word` is a negation, so these commands have no short options and pass unknown ones to the query.
QUERY_CONTEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

RetiredOption = Annotated[
    bool, Option("--all", help="Include superseded, forgotten and expired memory records.")
]
QueriesOption = Annotated[
    str | None,
    Option("--queries", metavar="FILE", help="Answer each line of FILE (- for stdin) with a line of JSON."),
]


def parse_query_arguments(words: list[str], queries_file: str | None) -> str:
    """Join `words` to a query. Raises InputError for an unknown option, or unless exactly one source is given."""
    if "--" not in sys.argv:
        for word in words:
            if word.startswith("--") and word[2:3].isalpha() and " " not in word:
                raise InputError(f"No such option: {word}. To search for it, put `--` before the query.")
    query = " ".join(words)
    if bool(query.strip()) == bool(queries_file):
        raise InputError("Give either a query or --queries FILE. --help shows an example.")
    return query


def run_query_batch(
    queries_file: str, run_query: Callable[[str], JsonResult], empty_result: Mapping[str, Any]
) -> None:
    """Print one line of JSON for each line of `queries_file`.

    A blank or invalid query prints `empty_result`, the latter with an `error` key, so that output lines stay aligned
    with input lines. Exits with 1 if a query was invalid.
    """
    gc.enable()
    has_errors = False
    for query in read_argument_file(queries_file).replace("\r\n", "\n").rstrip("\n").split("\n"):
        try:
            print_json(run_query(query).to_json() if query.strip() else {"query": query, **empty_result})
        except InputError as error:
            has_errors = True
            print_json({"query": query, **empty_result, "error": str(error)})
    if has_errors:
        raise SystemExit(1)
