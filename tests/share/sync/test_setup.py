"""Restoring a vault, and the local configuration."""

import json

import pytest

from tests.helpers import run_pumice
from tests.share.helpers import Machine
from vault.config.editor import update_settings


def test_restore_pulls_notes_and_only_the_synced_settings(laptops, self_remote, tmp_path):
    one, _ = laptops
    update_settings(one.root, {"share_private_paths": ["HR/"], "language": "german", "share_default": "team"})
    one.write(
        {"HR/x.md": "CANARY", "odd?.md": b"\xff\r\n", "a.exe": "CANARY", ".obsidian/app.json": "{}"}
    ).run_sync()
    run_pumice("sync", "restore", self_remote.path, tmp_path / "new")
    new = Machine(tmp_path / "new")
    assert new.read_visible_files() == {"n.md": b"a\nb\nc\n", "odd?.md": b"\xff\r\n", "other.md": b"other"}
    assert "CANARY" not in self_remote.dump_objects()
    settings = new.vault.settings
    assert settings.share_private_paths == ("HR/",)
    assert settings.language == "german"
    assert settings.share_default == "private"
    assert "not empty" in run_pumice("sync", "restore", self_remote.path, new.root, code=2).stderr


@pytest.mark.parametrize(("address", "code"), [("mien", 2), ("mien.git", 3), ("self.git", 2)])
def test_restore_from_an_invalid_remote_creates_no_vault(self_remote, tmp_path, address, code):
    run_pumice("sync", "restore", tmp_path / address, tmp_path / "new", code=code)
    assert not (tmp_path / "new").exists()


def test_modes_skipped_paths_and_the_allowlist_select_the_synced_files(laptops, self_remote):
    one, two = laptops
    one.add_destination("self", self_remote, mode="artifacts-only").run("sync", "allow", "*.jsonl")
    one.write({"chat.md": "---\ntype: session\n---\n", "s/x.md": "", "log.jsonl": '{"timestamp": 1}\n'}).run(
        "sync", "skip", "s/"
    )
    assert one.run_sync().pushed == ["log.jsonl"]
    two.run_sync()
    one.write({"log.jsonl": '{"timestamp": 1}\n{"timestamp": 10}\n'}).run("sync", "unskip", "s")
    assert one.run_sync().pushed == ["log.jsonl", "s/x.md"]
    two.write({"log.jsonl": '{"timestamp": 2}\n{"timestamp": 1}\n'}).run_sync()
    assert [json.loads(line)["timestamp"] for line in two.read("log.jsonl").splitlines()] == [1, 2, 10]
    assert one.add_destination("self", self_remote, mode="off").run_sync().pulled == []


def test_a_nested_vault_cannot_bypass_the_rules_of_the_parent(tmp_path):
    part = (
        Machine(tmp_path / "whole/Work")
        .add_destination("self", tmp_path / "folder")
        .write({"HR/pay.md": "x"})
    )
    Machine(tmp_path / "whole").run("share", "set", "--add-private-path", "Work/HR/")
    assert "never-share" in part.run("sync", "--yes", code=1).stderr
    assert "never-share" in part.run("sync", "init", "team", tmp_path / "t", "--member", "a", code=1).stderr
