"""Adopting the state of a moved or renamed vault."""

import pytest

from tests.share.helpers import Machine, build_note


@pytest.mark.parametrize("leaves_symlink", [False, True])
def test_a_moved_vault_gets_a_hint_and_adopts_the_state(laptops, self_remote, team, tmp_path, leaves_symlink):
    one, two = laptops
    one.add_destination("team", team, "ann").write({"a.md": build_note("text"), "Skipped.md": "CANARY"})
    one.run("sync", "skip", "Skipped.md")
    two.write({"other.md": "changed"}).run_sync()
    one.run_sync()
    two.write({"n.md": "A\nb\nc\n"}).run_sync()
    moved = Machine(one.root.rename(tmp_path / "moved")).write({"a.md": "private", "n.md": "a\nb\nC\n"})
    if leaves_symlink:
        one.root.symlink_to(moved.root)
    assert f"pumice sync adopt '{one.root}'" in moved.run("sync", code=2).stderr
    assert moved.run_json("sync", "adopt", one.root) == {"destinations": ["self", "team"], "left": []}
    moved.run("sync", code=1)
    assert team.list_files() == []
    assert self_remote.read_file("n.md") == "A\nb\nc"
    moved.run("sync", "--yes")
    assert self_remote.read_file("n.md") == "A\nb\nC"
    assert "CANARY" not in self_remote.dump_objects()
    assert moved.read_backups()[-1] == b"other"
    assert moved.run_json("sync", "receipts", "--verify")["verified"]
    moved.run("sync", "adopt", one.root, code=2)


def test_a_directory_destination_moves_with_the_project(tmp_path):
    cy = Machine(tmp_path / "old/vault").add_destination("team", tmp_path / "old/shared", "cy")
    cy.write({"a.md": build_note("text")}).run_sync()
    moved = Machine((tmp_path / "old").rename(tmp_path / "new") / "vault").write({"a.md": "private"})
    moved.run("sync", "adopt", cy.root)
    assert moved.run_sync().retracted == ["a.md"]
    assert not (tmp_path / "new/shared/cy/a.md").exists()


def test_a_vault_with_other_destinations_adopts_nothing(ann, bo, tmp_path):
    ann.root.rename(tmp_path / "gone")
    assert "uninstall" in bo.run("sync", "adopt", ann.root, code=1).stderr


def test_a_vault_that_still_exists_is_not_adopted(ann, tmp_path):
    ann.write({"a.md": build_note("text")}).run_sync()
    assert "still exists" in Machine(tmp_path / "other").run("sync", "adopt", ann.root, code=1).stderr
