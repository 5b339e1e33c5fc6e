"""Distinguishing renamed notes from deleted ones."""

import pytest

from tests.share.helpers import Machine, build_note
from vault.config.editor import update_settings

TEXT = "The plan for spring, with [[Unwritten]] and %% an aside %% some more words."


def test_a_note_moved_under_a_private_path_is_retracted(ann, team, self_remote, tmp_path):
    update_settings(ann.add_destination("self", self_remote).root, {"share_private_paths": ["HR/"]})
    ann.write({"a.md": build_note("x"), "keep.md": "k"}).run_sync()
    other = Machine(tmp_path / "other").add_destination("self", self_remote)
    other.run_sync()
    ann.move_file("a.md", "hr/a.md").write({"hr/a.md": build_note("edited too")}).run_sync(yes=False)
    other.run_sync()
    assert team.list_files() == []
    assert self_remote.list_files() == ["keep.md"]
    assert sorted(other.read_visible_files()) == ["a.md", "keep.md"]


@pytest.mark.parametrize("label", ["private", "team"])
def test_a_renamed_note_is_retracted_even_if_relabelled_or_edited(ann, team, label):
    ann.write({"Old.md": build_note(TEXT)}).run_sync()
    team.set_push_rejection(enabled=True)
    ann.delete_files("Old.md").write({"New.md": build_note(f"{TEXT}\nmore", label)}).run_sync()
    team.set_push_rejection(enabled=False)
    assert ann.run_sync().retracted == ["Old.md"]


def test_a_deleted_note_matches_neither_an_existing_name_nor_an_unrelated_new_note(
    team_laptops, self_remote, team
):
    one, _ = team_laptops
    one.write({"d/x.md": build_note(TEXT), "HR/x.md": "unrelated"}).run_sync()
    one.delete_files("d/x.md").write({"HR/y.md": "The plan is another"}).run_sync()
    one.write({"HR/later/x.md": "unrelated too"}).run_sync()
    assert "d/x.md" in self_remote.list_files()
    assert "ann/d/x.md" not in team.list_files()
