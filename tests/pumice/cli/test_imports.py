"""The modules that a reading command loads on an unchanged vault."""

import os
import subprocess
import sys

import pytest

from tests.helpers import COMMAND, PROJECT_ROOT, run_pumice

VAULT_OPTION = ["--vault", PROJECT_ROOT / "sample-vault"]
PARSER_MODULES = {"yaml", "frontmatter", "markdown_it", "inspect", "dataclasses"}
UNUSED_MODULES = {
    *("typer", "pydantic", "rich", "regex", "rapidfuzz", "w3lib", "multiprocessing", "httpx", "numpy"),
    *("ingest", "share", "whoosh.index", "whoosh.fields", "whoosh.codec"),
    *(() if os.name == "nt" else ("platformdirs",)),
}


@pytest.mark.parametrize(
    ("arguments", "allowed_modules"),
    [
        (["search", "spaced repetition"], set()),
        (["recall", "spaced repetition"], set()),
        (["related", "Spaced repetition"], set()),
        (["list"], set()),
        (["tags"], set()),
        (["links", "Spaced repetition"], PARSER_MODULES),
        (["show", "Spaced repetition"], PARSER_MODULES),
    ],
)
def test_reading_command_imports_no_unused_module(arguments, allowed_modules):
    expected_output = run_pumice(*arguments, *VAULT_OPTION).stdout
    trace = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments, *VAULT_OPTION],
        capture_output=True,
        encoding="utf-8",
    )
    imported = {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}
    assert trace.stdout == expected_output
    assert "index.refresh" in imported
    assert not imported & (UNUSED_MODULES | PARSER_MODULES) - allowed_modules
