"""A command that the daemon serves behaves as it does in its own process."""

import json
import subprocess
import sys

import pytest

from pumice.daemon.client import is_reading_command
from tests.helpers import COMMAND
from tests.index.resident.random_changes import QUERY, RandomChanges, overflow_event_queue, query_fresh_index
from tests.pumice.daemon.daemon_helpers import (
    get_cold_environment,
    read_terminal_output,
    run_client,
    run_cold,
    run_served,
    start_client,
)


def test_output_and_exit_code_equal_cold(daemon):
    for arguments in (
        ["search", "rock", "--limit", "1"],
        ["search", "glasy", "--json"],
        ["search", "missing"],
        ["search", "--limit", "many"],
        ["recall", "which rock is dark?"],
        ["list"],
        ["show", "Basalt"],
        ["show", "Ünknown"],
        ["links", "Obsidian"],
        ["tags", "--json"],
        ["related", "Basalt"],
    ):
        assert run_served(*arguments) == run_cold(*arguments), arguments


def test_environment_and_working_directory_apply_to_one_command(daemon, tmp_path, monkeypatch):
    other_vault = tmp_path / "other"
    (other_vault / ".obsidian").mkdir(parents=True)
    (other_vault / "Other.md").write_text("rock")
    assert "Basalt" in run_served("list")[1]
    monkeypatch.delenv("PUMICE_VAULT")
    assert run_served("search", "rock", "--format", "paths", cwd=other_vault)[1] == "Other.md\n"
    assert "Other" in run_served("--vault", other_vault, "list")[1]
    assert "No vault here" in run_served("list")[2]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_terminal_output_equals_cold(daemon, notes, no_color):
    notes.write({"Long.md": "rock and many more words " * 10})
    environment = {"TERM": "xterm", "NO_COLOR": no_color}
    run_served("list")
    served = read_terminal_output("search", "rokc", env=environment)
    assert served == read_terminal_output("search", "rokc", env=environment | get_cold_environment())
    assert (b"\x1b[" in served) == (not no_color)
    assert "\x1b" not in run_served("search", "rock")[1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_write_errors_equal_cold(daemon):
    with start_client("list") as client:
        client.stdout.close()
        assert (client.stderr.read(), client.wait()) == ("", 1)
    with open("/dev/full", "w") as full_device:
        process = subprocess.run([*COMMAND, "list"], stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert process.returncode == 3
    assert process.stderr.startswith("error: ") and "No space left" in process.stderr


def test_queries_are_read_from_stdin(daemon):
    assert "Basalt" in run_client("search", "--queries", "-", stdin="dark\n")[1]


def test_answers_equal_a_fresh_index_after_random_changes(daemon, notes):
    changes = RandomChanges(notes.root, seed=1)
    for step in range(40):
        if step == 30 and sys.platform == "linux":
            overflow_event_queue(notes.root)
        change_name = changes.apply_change()
        _, stdout, _ = run_served("search", QUERY, "--json", "--limit", "0")
        expected = json.loads(json.dumps(query_fresh_index(notes.root)))
        assert json.loads(stdout) == expected, (step, change_name)


def test_changed_settings_apply_to_the_next_command(daemon, notes):
    assert "Glass/Obsidian.md" in run_served("search", "rock")[1]
    notes.write({".obsidian/app.json": '{"userIgnoreFilters": ["Glass/"]}'})
    served = run_served("search", "rock")
    assert "Glass/Obsidian.md" not in served[1]
    assert served == run_cold("search", "rock")


def test_recall_with_vectors_equals_cold_and_reloads_a_changed_model(daemon, notes, model):
    notes.write({"Pet.md": "feline"})
    assert run_client("embed", "--model", model)[0] == 0
    served = run_served("recall", "cat", "--json")
    assert "Pet.md" in served[1]
    assert served == run_served("recall", "cat", "--json") == run_cold("recall", "cat", "--json")
    (model / "model.onnx").write_bytes(b"invalid")
    served = run_served("recall", "cat", "--json")
    assert "cannot be loaded" in served[2]
    assert served == run_cold("recall", "cat", "--json")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("search rock", True),
        ("--vault sync search rock", True),
        ("--vault=notes tags", True),
        ("--vault search sync", False),
        ("--vault", False),
        ("", False),
        ("mv search list", False),
        ("search --queries=/dev/fd/5", False),
        ("search rock --debug", False),
    ],
)
def test_only_reading_commands_are_relayed(arguments, expected):
    assert is_reading_command(arguments.split()) == expected
