import shutil

import pytest

from pumice.agent.mirror import MirrorRequest, run_mirror
from tests.helpers import run_git
from vault.storage.backups import list_backups, read_backup

GITHUB_TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def mirror_files(notes, repo_memory, agent_memory):
    """A function that runs a mirror. Both directories start with `a.md` and `wrong.md`, after one pull."""

    def run_request(direction, *, is_unattended=False, exclude=()):
        request = MirrorRequest(
            repo_memory.root,
            agent_memory.root,
            is_push=direction == "push",
            exclude=exclude,
            is_unattended=is_unattended,
        )
        return run_mirror(notes.vault, request)

    repo_memory.write({"a.md": "a", "wrong.md": "w"})
    run_request("pull")
    return run_request


def test_the_source_wins_and_replaced_files_are_backed_up(notes, repo, agent_memory, repo_memory):
    repo_memory.write({"MEMORY.md": "1", "d/deleted.md": "deleted", "skip.md": "s"})
    notes.run("mirror", "pull", cwd=repo.root)
    for path in ("d/deleted.md", "skip.md"):
        (repo_memory.root / path).unlink()
    repo_memory.write({"MEMORY.md": "repo edit"})
    files_before = agent_memory.write({"MEMORY.md": "agent edit"}).read_files()

    plan = notes.run_json("mirror", "pull", "--dry-run", cwd=repo.root)
    assert plan["deleted"] == ["d/deleted.md", "skip.md"]
    assert agent_memory.read_files() == files_before

    process = notes.run("mirror", "pull", "--exclude", "skip*", cwd=repo.root)
    assert "MEMORY.md changed on both sides" in process.stderr
    assert agent_memory.read_files() == {"MEMORY.md": b"repo edit", "skip.md": b"s"}
    assert not (agent_memory.root / "d").exists()
    backups = [read_backup(notes.vault, backup.id)[1] for backup in list_backups(notes.vault)]
    assert sorted(backups) == [b"agent edit", b"deleted"]


def test_an_empty_source_is_an_error(notes, repo, agent_memory, repo_memory):
    repo_memory.write({"a.md": "a"})
    notes.run("mirror", "push", cwd=repo.root, code=2)
    assert repo_memory.read_files() == {"a.md": b"a"}


def test_the_repository_root_is_not_a_valid_mirror_directory(notes, repo, agent_memory):
    agent_memory.write({"a.md": "a"})
    notes.run("mirror", "push", "--dir", ".", cwd=repo.root, code=2)


def test_a_push_holds_a_file_with_a_secret(notes, repo, agent_memory, repo_memory):
    repo_memory.write({"a.md": "a"})
    agent_memory.write({"a.md": GITHUB_TOKEN, "b.md": "b"})
    assert "secret" in notes.run("mirror", "push", cwd=repo.root, code=1).stderr
    assert repo_memory.read_files() == {"a.md": b"a", "b.md": b"b"}


def test_a_linked_worktree_is_not_mirrored(notes, repo, tmp_path):
    run_git(repo.root, "worktree", "add", tmp_path / "tree")
    assert "worktree" in notes.run("mirror", "pull", cwd=tmp_path / "tree").stderr


def test_a_file_can_become_a_directory(mirror_files, repo_memory, agent_memory):
    (repo_memory.root / "a.md").unlink()
    repo_memory.write({"a.md/b.md": "b"})
    mirror_files("pull")
    assert agent_memory.read_files() == repo_memory.read_files()


def test_a_symlink_at_the_destination_is_not_written_through(
    mirror_files, repo_memory, agent_memory, tmp_path
):
    target = tmp_path / "target.md"
    target.write_text("unchanged")
    (agent_memory.root / "link.md").symlink_to(target)
    repo_memory.write({"link.md": "new"})
    assert mirror_files("pull").skipped == ["link.md"]
    assert target.read_text() == "unchanged"


@pytest.mark.parametrize(("first", "second"), [("push", "pull"), ("pull", "push")])
def test_an_unattended_mirror_propagates_a_deletion_at_the_destination(
    mirror_files, repo_memory, agent_memory, first, second
):
    destination = repo_memory if first == "push" else agent_memory
    (destination.root / "wrong.md").unlink()
    assert mirror_files(first, is_unattended=True).skipped == ["wrong.md"]
    mirror_files(second, is_unattended=True)
    assert repo_memory.read_files() == agent_memory.read_files() == {"a.md": b"a"}


def test_an_unattended_push_holds_new_files_and_reuses_exclusions(mirror_files, repo_memory, agent_memory):
    agent_memory.write({"a.md": "2", "new.md": "1", "personal.md": "p"})
    assert list(mirror_files("push", is_unattended=True).held) == ["new.md", "personal.md"]
    assert repo_memory.read_files() == {"a.md": b"2", "wrong.md": b"w"}

    mirror_files("push", exclude=["personal.md", "wrong.md"])
    agent_memory.write({"new.md": "2", "wrong.md": "agent edit"})
    mirror_files("pull", is_unattended=True)
    assert mirror_files("push", is_unattended=True).held == {}
    assert repo_memory.read_files() == {"a.md": b"2", "new.md": b"2", "wrong.md": b"w"}
    assert agent_memory.read("personal.md") == "p"


def test_an_unattended_pull_recreates_a_missing_agent_directory(mirror_files, repo_memory, agent_memory):
    shutil.rmtree(agent_memory.root)
    mirror_files("pull", is_unattended=True)
    assert agent_memory.read_files() == repo_memory.read_files()
