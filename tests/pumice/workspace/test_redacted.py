import pytest

from index.search.searcher import SearchOptions
from pumice.workspace.redacted import RedactedWorkspace
from vault.errors import InputError


def test_a_new_privacy_rule_applies_to_the_next_call(notes):
    notes.write({"HR/Salaries.md": "walrus", "Open.md": "walrus"})
    workspace = RedactedWorkspace(notes.vault, notes.root)
    assert workspace.search_notes("walrus", SearchOptions()).total == 2

    notes.write({".pumice/config.toml": '[share]\nprivate_paths = ["HR/"]'})
    assert [hit.path for hit in workspace.search_notes("walrus", SearchOptions()).hits] == ["Open.md"]
    assert workspace.list_note_paths() == ["Open.md"]
    with pytest.raises(InputError):
        workspace.read_note("HR/Salaries.md")
