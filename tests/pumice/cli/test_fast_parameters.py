"""Commands that Typer parses do not import pydantic."""

import pytest


@pytest.mark.parametrize(
    "arguments",
    [
        ["sync", "status"],
        ["lint", "--json"],
        ["mv", "a", "b", "--dry-run"],
        ["memory", "add", "x", "-c", "7"],
    ],
)
def test_a_valid_command_line_does_not_import_pydantic(notes, arguments):
    notes.write({"a.md": "text"})
    result = notes.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported_modules
    assert "pydantic" not in imported_modules
