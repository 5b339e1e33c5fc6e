"""An inaccessible file is an error. It never counts as deleted or moved."""

import sys

import pytest

from pumice.agent.directories import get_claude_memory_directory
from tests.helpers import Notes, run_git

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX modes and Linux capabilities")


@pytest.mark.parametrize("mode", [0o644, 0o000, 0o300])
@pytest.mark.parametrize("direction", ["push", "pull"])
def test_mirror_deletes_nothing_when_a_source_directory_is_inaccessible(tmp_path, notes, direction, mode):
    files = {"MEMORY.md": "index", "topics/deploy.md": "steps"}
    repo = Notes(tmp_path / "repo")
    agent = Notes(get_claude_memory_directory(repo.root)).write(files)
    run_git(repo.root, "init")
    mirrored = Notes(repo.root / "memory").write(files)
    source, destination = (agent, mirrored) if direction == "push" else (mirrored, agent)
    (source.root / "topics").chmod(mode)
    arguments = ("mirror", direction, "--dir", "memory")
    result = notes.run(*arguments, cwd=repo.root, unprivileged=True, code=3)
    assert "Permission denied" in result.stderr
    assert destination.read("topics/deploy.md") == "steps"


def test_ingest_keeps_the_source_of_a_note_whose_file_is_inaccessible(tmp_path, notes):
    files = Notes(tmp_path / "files").write({"locked/a.txt": "Same text.", "b.txt": "Same text."})
    notes.run("ingest", files.root / "locked/a.txt")
    before = notes.read_files()
    (files.root / "locked").chmod(0o644)
    notes.run("ingest", files.root / "b.txt", unprivileged=True)
    assert before.items() <= notes.read_files().items()


def test_adopt_keeps_the_state_of_an_inaccessible_vault(tmp_path, notes):
    previous_vault = Notes(tmp_path / "locked/former").write({"a.md": "a"})
    previous_vault.run("sync", "init", "self", tmp_path / "remote")
    previous_vault.root.parent.chmod(0o644)
    result = notes.run("sync", "adopt", previous_vault.root, unprivileged=True, code=3)
    assert "Permission denied" in result.stderr
    previous_vault.root.parent.chmod(0o755)
    assert (previous_vault.vault.state_directory / "choices.json").exists()


def test_unreadable_rules_of_an_enclosing_vault_stop_sync(tmp_path):
    outer = Notes(tmp_path / "outer").write({".pumice/config.toml": '[share]\nprivate_paths = ["inner/"]\n'})
    inner = Notes(outer.root / "inner").write({"a.md": "a"})
    (outer.root / ".pumice").chmod(0o644)
    result = inner.run("sync", "init", "self", tmp_path / "remote", unprivileged=True, code=2)
    assert "Permission denied" in result.stderr
