import json
import subprocess

from tests.helpers import Notes, run_git

SHARED_NOTE = "---\nshare: team\n---\nx"


def run_claude_hook(repo, event):
    """Run the installed command for `event` as Claude Code does, and return its message."""
    group = json.loads(repo.read(".claude/settings.local.json"))["hooks"][event][-1]
    command = group["hooks"][0]["command"]
    process = subprocess.run(command, shell=True, cwd=repo.root, capture_output=True, text=True)
    assert process.returncode == 0
    return json.loads(process.stdout)["systemMessage"] if process.stdout else process.stderr


def list_remote_files(remote):
    return run_git(remote, "ls-tree", "-r", "--name-only", "HEAD").splitlines()


def test_session_hooks_preserve_unmirrored_edits_and_pull_once_a_day(
    notes, repo, agent_memory, repo_memory, tmp_path
):
    remote, other_vault = tmp_path / "self.git", Notes(tmp_path / "other")
    run_git(tmp_path, "init", "--bare", remote)
    for vault in (notes, other_vault):
        vault.run("sync", "init", "self", remote)
    other_vault.write({"first.md": ""}).run("sync", "--yes")
    notes.run("hooks", "install", "--claude", cwd=repo.root)
    repo_memory.write({"a.md": "1", "b.md": "1"})
    run_claude_hook(repo, "SessionStart")

    # The session crashes, so its end hook does not run.
    other_vault.write({"second.md": ""}).run("sync", "--yes")
    agent_memory.write({"a.md": "edited before a crash", "new.md": "n"})
    repo_memory.write({"b.md": "2"})
    assert run_claude_hook(repo, "SessionStart").startswith("pumice: new.md was not mirrored: it is new.")
    assert ".claude" not in run_git(repo.root, "status", "--short")
    assert agent_memory.read_files() == {"a.md": b"edited before a crash", "b.md": b"2", "new.md": b"n"}
    assert [path for path in notes.read_files() if not path.startswith(".")] == ["first.md"]

    # Neither new.md nor the first push of this vault has been confirmed.
    notes.write({"unconfirmed.md": ""})
    run_claude_hook(repo, "SessionEnd")
    assert repo_memory.read_files() == {"a.md": b"edited before a crash", "b.md": b"2"}
    assert "unconfirmed.md" not in list_remote_files(remote)

    notes.run("sync", "--yes")
    notes.write({"later.md": ""})
    run_claude_hook(repo, "SessionEnd")
    assert "later.md" in list_remote_files(remote)

    remote.rename(tmp_path / "unreachable")
    notes.write({"last.md": ""})
    assert "git ls-remote failed" in run_claude_hook(repo, "SessionEnd")


def test_a_destination_in_the_repository_is_staged_and_warns_who_can_read_it(notes, repo):
    process = notes.run("sync", "init", "team", "kb", "--member", "ann", "--stage", cwd=repo.root)
    assert "everyone who can read" in process.stdout
    notes.write({"a.md": SHARED_NOTE}).run("sync", "--yes")
    assert "A  kb/ann/a.md" in run_git(repo.root, "status", "--short")


def test_a_commit_of_named_files_includes_no_other_file(notes, repo):
    notes.run("sync", "init", "team", "kb", "--member", "ann", cwd=repo.root)
    notes.write({"a.md": SHARED_NOTE}).run("sync", "--yes")
    notes.run("hooks", "install", "--git", cwd=repo.root)
    repo.write({"code.py": ""})
    run_git(repo.root, "add", "code.py")
    run_git(repo.root, "commit", "-m", "Code", "code.py")
    assert run_git(repo.root, "show", "--name-only", "--format=").split() == ["code.py"]
    assert "D " not in run_git(repo.root, "status", "--short")
