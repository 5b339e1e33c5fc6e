"""`pumice share note`."""

import pytest

from share.labels import set_labels
from tests.share.helpers import Machine, build_note
from vault.errors import InputError


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "vault").write({"a.md": "text\n", "b.md": build_note("b"), "p.png": "p"})


def test_only_changed_notes_are_written_and_backed_up(machine):
    assert set_labels(machine.vault, ["a.md", "b.md"], "team", dry_run=False) == ["a.md"]
    assert machine.read("a.md") == build_note("text")
    assert machine.read_backups() == [b"text\n"]


def test_a_dry_run_writes_nothing(machine):
    assert set_labels(machine.vault, ["a.md"], "team", dry_run=True) == ["a.md"]
    assert machine.read("a.md") == "text\n"


def test_nothing_is_written_if_one_path_is_not_a_note(machine):
    with pytest.raises(InputError):
        set_labels(machine.vault, ["a.md", "p.png"], "team", dry_run=False)
    assert machine.read("a.md") == "text\n"
