"""Git remotes and the cache repo."""

import shutil

import pytest

from tests.helpers import run_git
from tests.share.helpers import build_note


def test_a_rewritten_history_blocks_the_sync_until_reset(ann, team):
    ann.write({"a.md": build_note("x")}).run_sync()
    ann.write({"b.md": build_note("purged")}).run_sync()
    run_git(team.path, "update-ref", "HEAD", "HEAD~")
    assert ann.write({"c.md": build_note("c")}).run_sync().status == "blocked"
    assert team.list_files() == ["ann/a.md"]
    ann.delete_files("b.md").run("sync", "init", "team", team.path, "--member", "ann", "--reset")
    assert ann.run_sync().pushed == ["c.md"]


def test_a_stale_lock_file_on_the_remote_is_reported(ann, team):
    ann.write({"a.md": build_note("a")}).run_sync()
    (team.path / "refs/heads/main.lock").touch()
    report = ann.write({"a.md": build_note("b")}).run_sync()
    assert report.status == "push_failed"
    assert "main.lock" in report.error


def test_the_rejection_message_of_the_remote_is_reported(ann, team):
    team.set_push_rejection(enabled=True)
    assert "pre-receive hook declined" in ann.write({"a.md": build_note("a")}).run_sync().error


def test_the_git_config_of_the_working_directory_is_ignored(ann, team, tmp_path):
    run_git(ann.root, "init")
    run_git(ann.root, "config", f"url.{tmp_path / 'elsewhere'}.insteadOf", team.path)
    ann.write({"a.md": build_note("a")}).run("sync", "--yes", cwd=ann.root)
    assert team.list_files() == ["ann/a.md"]


@pytest.mark.parametrize("part", ["HEAD", "refs", "objects"])
def test_a_partially_deleted_cache_repo_is_recreated(ann, part):
    ann.write({"a.md": build_note("a")}).run_sync()
    path = ann.vault.state_directory / "sync/team/repo.git" / part
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
    assert ann.write({"a.md": build_note("b")}).run_sync().pushed == ["a.md"]


def test_a_partially_initialized_cache_repo_is_recreated(ann, team):
    repo = ann.vault.state_directory / "sync/team/repo.git"
    shutil.rmtree(repo, ignore_errors=True)
    repo.mkdir(parents=True)
    (repo / "HEAD.lock").touch()
    assert ann.write({"a.md": build_note("text")}).run_sync().pushed == ["a.md"]


def test_failed_authentication_does_not_prompt_or_print_the_password(notes, site):
    site.pages["/r.git/info/refs"] = (401, {"WWW-Authenticate": "Basic"}, b"")
    for url in (site.url, site.url.replace("//", "//ann:hunter2@")):
        results = (
            notes.run("sync", "init", "self", url + "/r.git"),
            notes.run("sync", "--yes", code=3, env={"GIT_ASKPASS": "false"}),
        )
        for result in results:
            assert "hunter2" not in result.stdout + result.stderr
        assert "hunter2" not in str(notes.run_json("sync", "status"))


def test_the_git_repo_of_the_vault_is_not_modified(ann):
    run_git(ann.root, "init")
    before = {path: data for path, data in ann.read_files().items() if path.startswith(".git/")}
    ann.write({"a.md": build_note("x")}).run("sync", "--yes", env={"GIT_DIR": str(ann.root / ".git")})
    assert before == {path: data for path, data in ann.read_files().items() if path.startswith(".git/")}
