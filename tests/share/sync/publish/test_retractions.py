"""A member's directory on the remote follows the vault, and readers follow that directory."""

import shutil

import pytest

from tests.helpers import commit_files, run_git
from tests.share.helpers import Machine, build_note, get_held_codes


def test_a_deleted_note_is_retracted_with_its_attachment(ann, bo, team):
    ann.write({"a.md": build_note("![[p.png]]"), "p.png": "p", "b.md": build_note("b")}).run_sync()
    bo.run_sync()
    assert ann.delete_files("a.md").run_sync(yes=False).retracted == ["a.md", "p.png"]
    assert team.list_files() == ["ann/b.md"]
    bo.run_sync(yes=False)
    assert list(bo.read_visible_files()) == ["_shared/team/ann/b.md"]


@pytest.mark.parametrize("emptied_count", [0, 10, 21])
def test_more_than_20_deleted_or_emptied_notes_need_confirmation(ann, team, emptied_count):
    paths = [f"{index}.md" for index in range(21)]
    ann.write({path: build_note(path) for path in paths}).run_sync()
    ann.write(dict.fromkeys(paths[:emptied_count], "")).delete_files(*paths[emptied_count:])
    assert get_held_codes(ann.run_sync(yes=False)) == {path: ["mass_removal"] for path in paths}
    assert len(team.list_files()) == 21
    ann.run_sync()
    assert team.list_files() == []


def test_more_than_20_notes_moved_under_a_rule_are_retracted_without_confirmation(ann, team):
    ann.run("share", "set", "--add-private-path", "HR/")
    ann.write({f"Work/{index}.md": build_note(index) for index in range(21)}).run_sync()
    ann.move_file("Work", "HR").run_sync(yes=False)
    assert team.list_files() == []


def test_files_behind_cloud_placeholders_stay_published(ann, team):
    ann.write({"a.md": build_note("a"), "b.md": build_note("![[p.png]]"), "p.png": "p"}).run_sync()
    ann.delete_files("a.md", "p.png").write({".a.md.icloud": "", ".p.png.icloud": ""})
    assert ann.run_sync().retracted == []
    assert ann.write({"b.md": "private"}).run_sync().retracted == ["b.md", "p.png"]


def test_a_skipped_note_stays_published_after_deletion(ann, team):
    ann.write({"a.md": build_note("a")}).run_sync()
    ann.run("sync", "skip", "a.md")
    assert ann.delete_files("a.md").run_sync().retracted == []


def test_a_version_that_git_checked_out_needs_confirmation(ann, team):
    commit_files(ann, {"a.md": build_note("CANARY")})
    commit_files(ann, {"a.md": build_note("current")})
    ann.run_sync()
    run_git(ann.root, "checkout", "HEAD~1", "--", "a.md")
    for _ in range(2):
        assert get_held_codes(ann.run_sync(yes=False)) == {"a.md": ["reverted"]}
    assert "CANARY" not in team.dump_objects()
    assert ann.run_sync().pushed == ["a.md"]


def test_a_path_that_this_machine_never_had_is_retracted_on_confirmation(ann, team, tmp_path):
    ann.write({"a.md": build_note("![[p.png]]"), "p.png": "p"}).run_sync()
    new = Machine(tmp_path / "new").add_destination("team", team, "ann")
    assert get_held_codes(new.run_sync(yes=False)) == {"a.md": ["not_in_vault"]}
    assert team.list_files() == ["ann/a.md", "ann/p.png"]
    assert new.run_sync().retracted == ["a.md", "p.png"]


def test_an_unknown_path_is_not_retracted_before_self_is_pulled(team_laptops, team, self_remote):
    one, two = team_laptops
    one.write({"b.md": build_note("b")}).run_sync()
    assert get_held_codes(two.run_sync("team")) == {"b.md": ["needs_pull"]}
    assert get_held_codes(two.run_sync(pull=False)) == {"b.md": ["needs_pull"]}
    offline_path = self_remote.path.rename(self_remote.path.with_name("offline"))
    assert get_held_codes(two.run_sync()) == {"b.md": ["needs_pull"]}
    offline_path.rename(self_remote.path)
    assert two.run_sync().status == "idle"
    assert "ann/b.md" in team.list_files()


def test_a_new_note_at_a_retracted_path_does_not_look_deleted_to_another_machine(team_laptops, team):
    one, two = team_laptops
    one.delete_files("a.md").run_sync(publish_removals=True)
    two.run_sync()
    one.write({"a.md": build_note("new")}).run_sync()
    assert two.run_sync("team").retracted == []


def test_a_member_change_retracts_the_former_directory(ann, bo, team):
    ann.write({"a.md": build_note("![[p.png]]"), "p.png": "p"}).run_sync()
    bo.run_sync()
    report = ann.add_destination("team", team, "anne").add_destination("team", team, "anna").run_sync()
    assert (report.pulled, report.retracted) == ([], ["ann/a.md", "ann/p.png"])
    assert team.list_files() == ["anna/a.md", "anna/p.png"]
    bo.run_sync()
    assert {path.split("/")[2] for path in bo.read_visible_files()} == {"anna"}
    team.commit_entries({"ann/b.md": (100644, b"another user")})
    report = ann.run_sync()
    assert (report.pulled, report.retracted) == (["_shared/team/ann/b.md"], [])


def test_correcting_a_mistyped_member_leaves_that_member_unchanged(ann, bo, team):
    bo.write({"b.md": build_note("b")}).run_sync()
    ann.add_destination("team", team, "bo").run_sync(yes=False)
    ann.add_destination("team", team, "ann").run_sync()
    assert team.list_files() == ["bo/b.md"]


@pytest.mark.parametrize(
    "name", ["a (Ann's conflicted copy 2027-01-04).md", "a.sync-conflict-20270104-101500-ABCDEFG.md"]
)
def test_a_cloud_conflict_copy_is_not_imported_and_is_retracted(tmp_path, name):
    directory = tmp_path / "cloud"
    ann, bo = (
        Machine(tmp_path / member).add_destination("team", directory, member) for member in ("ann", "bo")
    )
    ann.write({"a.md": build_note("a")}).run_sync()
    shutil.copy(directory / "ann/a.md", directory / "ann" / name)
    report = bo.run_sync()
    assert (report.pulled, list(report.skipped)) == (["_shared/team/ann/a.md"], [f"ann/{name}"])
    assert ann.run_sync(yes=False).retracted == [name]


@pytest.mark.parametrize("name", ["a 2.md", "a (1).md", "a-DESKTOP-4F2K9.md"])
def test_an_ambiguous_name_is_a_conflict_copy_only_with_published_contents(tmp_path, name):
    directory = tmp_path / "cloud"
    ann = Machine(tmp_path / "ann").add_destination("team", directory, "ann")
    ann.write({"a.md": build_note("a")}).run_sync()
    shutil.copy(directory / "ann/a.md", directory / "ann" / name)
    (directory / "ann/a 3.md").write_text("from another machine")
    report = ann.run_sync(yes=False)
    assert (report.retracted, list(report.held)) == ([name], ["a 3.md"])


def test_a_retraction_deletes_the_backups_of_unedited_versions_only(ann, bo):
    for version in ("CANARY 1", "CANARY 2"):
        ann.write({"a.md": build_note(f"{version} ![[p.png]]"), "p.png": version}).run_sync()
        assert bo.run_sync().rescued == []
    assert len(bo.read_backups()) == 2
    result = bo.write({"_shared/team/ann/a.md": "my edit"}).run("sync")
    assert "rescue list" in result.stderr
    ann.delete_files("a.md").run_sync()
    assert bo.run_sync().rescued == []
    assert bo.read_backups() == [b"my edit"]


def test_an_edited_copy_is_backed_up_when_it_is_retracted(ann, bo):
    ann.write({"a.md": build_note("a")}).run_sync()
    bo.run_sync()
    ann.delete_files("a.md").run_sync()
    assert bo.write({"_shared/team/ann/a.md": "my edit"}).run_sync().rescued == ["_shared/team/ann/a.md"]
    assert bo.read_backups() == [b"my edit"]


def test_a_copy_that_disappears_without_a_tombstone_is_backed_up(tmp_path):
    directory = tmp_path / "cloud"
    ann, bo = (
        Machine(tmp_path / member).add_destination("team", directory, member) for member in ("ann", "bo")
    )
    ann.write({"a.md": build_note("![[p.png]]"), "p.png": "p"}).run_sync()
    bo.run_sync()
    shutil.rmtree(directory / "ann")
    assert len(bo.run_sync().deleted) == len(bo.read_backups()) == 2
