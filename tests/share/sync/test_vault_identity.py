"""Destinations belong to a vault, not to its path."""

import shutil

import pytest

from share.sync.vault_identity import IDENTITY_FILE
from tests.share.helpers import BareRepo, Machine


@pytest.fixture
def original(tmp_path, self_remote):
    machine = Machine(tmp_path / "notes").add_destination("self", self_remote)
    machine.write({"Welcome.md": "default text", "Work.md": "work"}).run_sync()
    return machine


def replace_vault(original):
    moved = Machine(original.root.rename(original.root.with_name("moved")))
    return moved, Machine(original.root).write({"Welcome.md": "default text", "Diary.md": "CANARY"})


@pytest.mark.parametrize("has_identity_file", [True, False])
def test_another_vault_at_the_same_path_does_not_sync(original, self_remote, has_identity_file):
    if not has_identity_file:
        (original.vault.state_directory / IDENTITY_FILE).unlink()
    moved, other = replace_vault(original)
    assert "sync adopt" in other.run("sync", "--yes", code=1).stderr
    assert "CANARY" not in self_remote.dump_objects()
    assert f"sync adopt '{original.root}'" in moved.run("sync", code=2).stderr
    moved.run("sync", "adopt", original.root)
    assert moved.write({"New.md": "new"}).run_sync().pushed == ["New.md"]
    other.run("sync", code=2)


def test_sync_init_detaches_the_destinations_of_the_replaced_vault(original, self_remote, tmp_path):
    moved, other = replace_vault(original)
    other.add_destination("team", BareRepo(tmp_path / "other.git"), "ann").run_sync()
    assert "CANARY" not in self_remote.dump_objects()
    archive = f"{original.root} (replaced 1)"
    assert archive in moved.run("sync", code=2).stderr
    assert moved.run_json("sync", "adopt", archive)["destinations"] == ["self"]
    assert moved.write({"Work.md": "edited"}).run_sync().pushed == ["Work.md"]


@pytest.mark.parametrize("ignored_pattern", ["none", ".*"])
def test_a_restored_vault_keeps_syncing(original, ignored_pattern):
    backup = original.root.rename(original.root.with_name("backup"))
    shutil.copytree(backup, original.root, ignore=shutil.ignore_patterns(ignored_pattern))
    assert original.write({"Work.md": "edited"}).run_sync(yes=False).pushed == ["Work.md"]


def test_adopting_the_own_path_claims_the_destinations_and_asks_again(original, self_remote):
    _, other = replace_vault(original)
    other.run("sync", "adopt", other.root)
    other.run_sync(yes=False)
    assert "Diary.md" not in self_remote.list_files()
    assert other.run_sync().pushed == ["Diary.md"]
