"""Which directories the mirror command and the session hooks accept."""

import json

import pytest

from pumice.agent.directories import get_claude_directory, get_claude_memory_directory
from tests.helpers import Notes, run_git
from vault.errors import RefusedError


def build_settings(directory):
    return json.dumps({"autoMemoryDirectory": str(directory)})


@pytest.mark.parametrize("source", ["tracked", "file symlink", "directory symlink", "submodule"])
def test_a_repository_cannot_select_the_memory_directory(notes, repo, repo_memory, tmp_path, source):
    documents = Notes(tmp_path / "documents").write({"thesis.md": "text"})
    repo_memory.write({"fact.md": "fact"})
    settings = build_settings(documents.root)
    repo.write({"config/settings.local.json": settings})
    if source == "directory symlink":
        (repo.root / ".claude").symlink_to("config")
    elif source == "file symlink":
        (repo.root / ".claude").mkdir()
        (repo.root / ".claude/settings.local.json").symlink_to("../config/settings.local.json")
    else:
        repo.write({".claude/settings.local.json": settings})
        run_git(repo.root, *(("init", ".claude") if source == "submodule" else ("add", "--force", ".claude")))
    for command in (("mirror", "pull"), ("mirror", "push"), ("hooks", "run", "session-start")):
        assert "autoMemoryDirectory" in notes.run(*command, cwd=repo.root, code=None).stderr
    assert documents.read_files() == {"thesis.md": b"text"}
    assert repo_memory.read_files() == {"fact.md": b"fact"}


def test_a_user_level_memory_directory_is_refused_unless_the_project_overrides_it(notes, repo, tmp_path):
    Notes(get_claude_directory()).write({"settings.json": build_settings(tmp_path / "all")})
    with pytest.raises(RefusedError, match="for all projects"):
        get_claude_memory_directory(repo.root)
    assert notes.run("hooks", "run", "session-start", cwd=repo.root).stderr == ""
    repo.write({".claude/settings.local.json": build_settings(tmp_path / "own")})
    assert get_claude_memory_directory(repo.root) == tmp_path / "own"


def test_the_project_directory_name_needs_a_valid_value_and_a_config_directory(
    repo, agent_memory, monkeypatch
):
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "../work")
    assert get_claude_memory_directory(repo.root) == agent_memory.root
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "work")
    assert get_claude_memory_directory(repo.root) == get_claude_directory() / "projects/work/memory"
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert get_claude_memory_directory(repo.root).parent.name == agent_memory.root.parent.name


@pytest.mark.parametrize("directory", [".", "source/..", "..", ".git", ".GIT/hooks", "link"])
def test_the_command_and_the_hook_reject_the_same_directories(notes, repo, agent_memory, directory):
    repo.write({"source/private.md": "text"})
    (repo.root / "link").symlink_to("source")
    for command in (("mirror", "pull"), ("hooks", "run", "session-start")):
        assert "--dir" in notes.run(*command, "--dir", directory, cwd=repo.root, code=None).stderr
    assert agent_memory.read_files() == {}
