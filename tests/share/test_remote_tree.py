"""Validation of what a remote contains."""

import pytest

from share.remote_tree import OPT_INS_PATH, SETTINGS_PATH, get_tombstone_path
from tests.share.helpers import Machine, build_note
from vault.errors import InputError, RefusedError


def test_unsafe_entries_are_skipped_and_the_other_files_sync(laptops, self_remote, monkeypatch, tmp_path):
    monkeypatch.setattr("share.remote_tree.MAX_FILE_BYTES", 999)
    unsafe_entries = dict.fromkeys(
        ("../out.md", ".obsidian/app.json", "a\\b.md", "aux.md", "_shared/team/x/a.md"), (100644, b"x")
    )
    unsafe_entries |= {"link.md": (120000, b"n.md"), "module": (160000, b""), "big.md": (100644, b"x" * 1000)}
    self_remote.commit_entries({**unsafe_entries, "good.md": (100644, b"g")})
    report = laptops[0].run_sync()
    assert set(report.skipped) == set(unsafe_entries)
    assert report.pulled == ["good.md"]
    assert sorted(laptops[0].read_files()) == [".pumice/config.toml", "good.md", "n.md", "other.md"]
    assert not (tmp_path / "out.md").exists()


def test_two_destinations_cannot_share_a_remote(ann, team, tmp_path):
    ann.write({"a.md": build_note("x"), "private.md": "CANARY"}).run_sync()
    with pytest.raises(RefusedError):
        ann.add_destination("self", team.path.as_uri())
    other = Machine(tmp_path / "other").write({"private.md": "CANARY"}).add_destination("self", team)
    assert other.run_sync().status == "blocked"
    assert "CANARY" not in team.dump_objects()


def test_a_member_name_must_be_a_portable_and_distinct_directory_name(ann, team, tmp_path):
    with pytest.raises(InputError):
        Machine(tmp_path / "con").add_destination("team", team, "Con")
    ann.write({"a.md": build_note("a")}).run_sync()
    report = (
        Machine(tmp_path / "other")
        .add_destination("team", team, "Ann")
        .write({"a.md": build_note("b")})
        .run_sync()
    )
    assert report.status == "blocked"
    assert team.list_files() == ["ann/a.md"]


@pytest.mark.parametrize("path", [SETTINGS_PATH, OPT_INS_PATH, get_tombstone_path("n.md")])
def test_a_newer_format_on_the_remote_is_refused(laptops, self_remote, path):
    one, _ = laptops
    self_remote.commit_entries({path: (100644, b'{"version": 2}\n')})
    tip, report = self_remote.get_tip(), one.write({"new.md": "new"}).run_sync()
    assert report.status == "blocked"
    assert self_remote.get_tip() == tip
    assert "Upgrade Pumice" in report.error


def test_remote_paths_that_differ_only_by_case_set_the_collision_status(bo, team):
    team.commit_entries({"ann/A.md": (100644, b"first"), "ann/a.md": (100644, b"second")})
    report = bo.run_sync()
    assert report.status == "collision"
    assert list(report.skipped) == ["ann/a.md"]
