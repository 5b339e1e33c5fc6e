import pytest

from tests.helpers import run_pumice


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [("pumice se", "search"), ("pumice show Wa", "Water"), ("pumice list --tag geo/", "geo/volcanic")],
)
def test_completes_commands_notes_and_tags(sample_notes, command_line, expected):
    environment = {
        "_PUMICE_COMPLETE": "complete_bash",
        "COMP_WORDS": command_line,
        "COMP_CWORD": str(command_line.count(" ")),
    }
    assert run_pumice(env={**environment, "PUMICE_VAULT": str(sample_notes.root)}).stdout.split() == [
        expected
    ]
