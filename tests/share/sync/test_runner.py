"""Whole runs: commands, confirmation, locking, retries and crash recovery."""

import json
import os
import shutil
import subprocess

import pytest

from share.remotes import git as git_remote
from share.sync.receipts import read_receipts
from share.sync.state import lock_sync_state
from tests.helpers import COMMAND
from tests.share.helpers import Machine, build_note, get_held_codes
from vault.storage import scan
from vault.storage.journal import JOURNAL_FILE, read_journal_entries
from vault.storage.json_state import NewerFormatError


def test_two_members_sync_through_the_command_line(tmp_path, team):
    ann = Machine(tmp_path / "a").write({"a.md": build_note("A walrus."), "p.md": "private"})
    bo = Machine(tmp_path / "b")
    assert "Nothing was sent" in ann.run("sync", "init", "team", team.path, "--member", "ann").stdout
    assert "would push 1" in ann.run("sync", "--dry-run").stdout
    assert "--yes" in ann.run("sync", code=1).stdout
    assert team.list_files() == []
    ann.run("sync", "team", "--yes")
    ann.write({"a.md": build_note("A walrus, edited."), "b.md": build_note("new")})
    assert get_held_codes(ann.run_sync(yes=False)) == {"b.md": ["needs_confirmation"]}
    assert team.read_file("ann/a.md") == "A walrus, edited."
    assert ann.run_json("sync", "status")["pending"] == 1
    assert ann.run_json("sync", "receipts", "--verify")["verified"] is True
    bo.run("sync", "init", "team", team.path, "--member", "bo")
    bo.run("sync", "pull")
    assert bo.search_paths("walrus") == ["_shared/team/ann/a.md"]
    bo.run("sync", "uninstall")
    assert bo.read_visible_files()
    assert "sync init" in bo.run("sync", code=2).stderr


def test_private_edits_and_idle_runs_change_nothing(ann, bo, team):
    ann.write({"a.md": build_note("one [[p]]\n\ntwo"), "p.md": "x"}).run_sync()
    bo.run_sync()
    tip, change_time = team.get_tip(), (bo.root / "_shared/team/ann/a.md").stat().st_ctime_ns
    ann.write(
        {
            "a.md": "---\nshare: team\nmine: 1\n---\none [[p|other]] %% x %%\n\n%%\ny\n%%\n\ntwo\n\n<!-- z -->\n",
            "p.md": "y",
        }
    )
    assert [machine.run_sync().status for machine in (ann, bo, ann, bo)] == ["idle"] * 4
    assert team.get_tip() == tip
    assert (bo.root / "_shared/team/ann/a.md").stat().st_ctime_ns == change_time


def test_progress_is_shown_only_on_a_terminal(ann):
    ann.write({"a.md": build_note("A walrus.")})
    screen, terminal = os.openpty()
    command = [*COMMAND, "sync", "--yes", "--vault", ann.root]
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    output = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert "Fetching from team" in output
    assert "Pushing to team" in output
    assert "Fetching" not in ann.run("sync").stderr


def test_a_concurrent_sync_is_refused(ann):
    with lock_sync_state(ann.vault):
        assert "busy" in ann.run("sync", code=1).stderr


def test_a_rejected_push_is_planned_again_and_gets_a_new_receipt(ann, bo, team, monkeypatch):
    prepare = git_remote.GitRemote.prepare_commit

    def prepare_then_race(*arguments):
        monkeypatch.setattr(git_remote.GitRemote, "prepare_commit", prepare)
        commit = prepare(*arguments)
        bo.write({"b.md": build_note("b")}).run_sync()
        ann.write({"demoted.md": "CANARY"})
        return commit

    monkeypatch.setattr(git_remote.GitRemote, "prepare_commit", prepare_then_race)
    ann.write({"a.md": build_note("a"), "demoted.md": build_note("CANARY")}).run_sync()
    receipts, chain_error = read_receipts(ann.vault)
    assert team.list_files() == ["ann/a.md", "bo/b.md"]
    assert len(receipts) == 2
    assert receipts[-1]["commit"] == team.get_tip().strip()
    assert chain_error is None
    assert "CANARY" not in team.dump_objects()


@pytest.mark.parametrize("step", range(1, 16))
def test_a_rerun_after_a_kill_converges(laptops, self_remote, kill_after_steps, step):
    one, two = laptops
    one.write({"n.md": "a\nb\nc\none\n", "other.md": "ONE", "new.md": "new"}).run_sync()
    two.write({"n.md": "a\nb\nc\ntwo\n", "other.md": "TWO"})
    with kill_after_steps(step):
        two.run_sync()
    (two.vault.state_directory / "sync/self/repo.git/refs/pumice/outgoing.lock").touch()
    two.run_sync()
    one.run_sync()
    assert one.read_visible_files() == two.read_visible_files()
    assert sorted(two.read_visible_files().values()) == [b"ONE", b"TWO", b"a\nb\nc\none\ntwo\n", b"new"]


def test_a_push_whose_reply_is_lost_is_adopted(laptops, monkeypatch):
    one, _ = laptops
    push = git_remote.GitRemote.push_commit

    def push_then_fail(*arguments):
        push(*arguments)
        raise ConnectionResetError

    with monkeypatch.context() as patch:
        patch.setattr(git_remote.GitRemote, "push_commit", push_then_fail)
        assert one.write({"n.md": "second"}).run_sync().status == "push_failed"
    report = one.write({"n.md": "third"}).run_sync()
    assert report.pushed == ["n.md"]
    assert report.conflicts == []


def test_nothing_is_deleted_when_the_vault_a_folder_or_the_state_is_lost(laptops, self_remote, monkeypatch):
    one, two = laptops
    one.write({"d/x.md": "x"}).run_sync()
    remote_files, open_listing = self_remote.list_files(), scan._open_listing
    with monkeypatch.context() as patch:
        patch.setattr(
            "vault.storage.scan._open_listing",
            lambda directory: open_listing("/nonexistent" if directory.endswith("/d") else directory),
        )
        one.run_sync(publish_removals=True)
    shutil.rmtree(one.root)
    one.root.mkdir()
    assert one.run_sync(publish_removals=True).status == "blocked"
    shutil.rmtree(two.vault.state_directory)
    two.delete_files("n.md").add_destination("self", self_remote).run_sync(publish_removals=True)
    assert self_remote.list_files() == remote_files == sorted(two.read_visible_files())


def test_every_state_file_has_a_version_and_a_newer_one_is_refused(ann):
    ann.write({"a.md": build_note("a")}).run_sync()
    ann.write({"b.md": build_note("b")}).run_sync(yes=False)
    directory = ann.vault.state_directory
    files = [
        file
        for file in directory.rglob("*")
        if file.is_file() and "repo.git" not in file.parts and file.stat().st_size
    ]
    assert len(files) >= 5
    for file in files:
        original = file.read_bytes()
        file.write_text(json.dumps({**json.loads(original), "version": 2}) + "\n")
        if file.name == JOURNAL_FILE:  # commands only append to it
            with pytest.raises(NewerFormatError):
                read_journal_entries(ann.vault)
        else:
            runs = (ann.run(*command, code=None) for command in (["list"], ["sync", "receipts"], ["sync"]))
            assert any("Upgrade Pumice" in run.stderr for run in runs), file
        file.write_bytes(original)
