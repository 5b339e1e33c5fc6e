"""Pulling another machine's changes, and merging them."""

import pytest

from tests.share.helpers import Machine
from vault.config.editor import update_settings


def test_nothing_is_read_or_written_through_a_symlinked_folder(laptops, self_remote, tmp_path):
    one, two = laptops
    outside = Machine(tmp_path / "outside").write({"x.md": "CANARY"})
    (two.root / "d").symlink_to(outside.root)
    one.write({"d/new.md": "new"}).run_sync()
    assert "d/new.md" in two.run_sync(publish_removals=True).skipped
    assert list(outside.read_files()) == ["x.md"]
    assert "d/new.md" in self_remote.list_files()
    assert "CANARY" not in self_remote.dump_objects()


def test_a_case_only_rename_creates_no_duplicate(laptops, self_remote):
    one, two = laptops
    two.write({"n.md": "a\nb\nc\nd\n"})
    one.move_file("n.md", "N.md").run_sync()
    assert self_remote.list_files() == ["N.md", "other.md"]
    two.run_sync()
    assert two.read_visible_files() == {"N.md": b"a\nb\nc\nd\n", "other.md": b"other"}


def test_line_endings_cause_no_conflict_and_unmerged_files_keep_their_bytes(laptops, own_home):
    (own_home / ".gitconfig").write_text("[core]\nautocrlf = true\n")
    one, two = laptops
    one.write({"n.md": "A\r\nb\r\nc\r\n", "mixed.md": "x\r\ny\n"}).run_sync()
    assert two.write({"n.md": "a\nb\nC\n"}).run_sync().conflicts == []
    assert two.read("n.md") == "A\nb\nC\n"
    assert two.read("mixed.md") == "x\r\ny\n"


@pytest.mark.parametrize("path", ["n.md", "new.md", "p.png"])
def test_both_versions_of_a_conflict_are_kept(laptops, path):
    one, two = laptops
    one.write({path: "a\nONE\nc\n"}).run_sync()
    report = two.write({path: "a\nTWO\nc\n"}).run_sync()
    one.run_sync()
    assert report.status == "collision"
    assert one.read(path) == "a\nONE\nc\n"
    assert one.read(report.conflicts[0]) == "a\nTWO\nc\n"
    assert one.read_visible_files() == two.read_visible_files()
    assert one.run_json("sync", "status")["status"] == "collision"


@pytest.mark.parametrize("delete_first", [True, False])
def test_an_edit_wins_over_a_deletion(laptops, delete_first):
    one, two = laptops
    order = [one.delete_files("n.md"), two.write({"n.md": "edited"})]
    for machine in (order if delete_first else order[::-1]) * 2:
        machine.run_sync(publish_removals=True)
    assert one.read("n.md") == two.read("n.md") == "edited"


def test_a_file_that_changes_during_a_pull_is_skipped_until_the_next_run(laptops, monkeypatch):
    one, two = laptops
    one.write({"n.md": "A\nb\nc\n"}).run_sync()
    with monkeypatch.context() as patch:
        patch.setattr(
            "vault.storage.backups.save_backups", lambda *_: two.write({"n.md": "a\nb\nc\ntyped\n"})
        )
        assert list(two.run_sync().skipped) == ["n.md"]
    two.run_sync()
    assert two.read("n.md") == "A\nb\nc\ntyped\n"


def test_a_property_changed_on_both_sides_conflicts_and_keeps_a_demotion(laptops):
    one, two = laptops
    one.write({"n.md": "---\nshare: team\na: 1\nb: 1\nc: 1\n---\n"}).run_sync()
    two.run_sync()
    one.write({"n.md": "---\nshare: team\na: 1\nb: 1\nc: 2\n---\n"}).run_sync()
    report = two.write({"n.md": "---\nshare: private\na: 1\nb: 1\nc: 3\n---\n"}).run_sync()
    assert len(report.conflicts) == 1
    assert two.parse_note("n.md").properties == {
        "share": "private",
        "a": 1,
        "b": 1,
        "c": 2,
    }


def test_two_versions_of_one_record_id_are_kept_and_reported(laptops):
    one, two = laptops
    path = one.run_json("memory", "add", "Fact", "-b", "first")["path"]
    two.write({path: one.read(path).replace("first", "second")})
    one.run_sync()
    two.run_sync()
    records = two.run_json("memory", "list")["records"]
    assert [record["remark"] for record in records] == ["another file has this id"] * 2
    assert two.run_json("sync", "status")["destinations"][0]["records"]["conflicts"] == 1


def test_a_setting_changed_twice_keeps_the_last_value(laptops):
    one, two = laptops
    for language in ("german", "french"):
        update_settings(one.root, {"language": language})
        one.run_sync()
    two.run_sync()
    assert one.vault.settings.language == two.vault.settings.language == "french"
