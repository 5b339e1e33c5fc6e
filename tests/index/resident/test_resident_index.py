import os
import shutil
import sys

import pytest

from index.refresh import refresh_index
from index.resident import resident_index as resident_module
from index.resident.mounts import is_local_tree
from index.resident.resident_index import MAX_MEMORY_SEGMENTS, ResidentIndex
from index.search.searcher import SearchOptions, search_notes
from tests.index.resident.random_changes import QUERY, query_fresh_index

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


@pytest.fixture
def resident(notes):
    notes.write({"a.md": "walrus", "sub/b.md": "gecko"})
    resident = ResidentIndex()
    resident.refresh_snapshot(notes.vault)
    yield resident
    resident.close()


def assert_is_fresh(resident, notes):
    for _ in range(3):  # the later calls start from a settled state
        snapshot, _ = resident.refresh_snapshot(notes.vault)
        assert search_notes(snapshot, QUERY, SearchOptions(limit=0)).to_json() == query_fresh_index(
            notes.root
        )


def test_file_and_directory_changes_need_no_scan(resident, notes, monkeypatch):
    if not resident.is_watching:
        pytest.skip("the temporary directory cannot be watched")
    monkeypatch.delattr(resident_module, "refresh_by_scan")
    snapshot, _ = resident.refresh_snapshot(notes.vault)
    assert resident.refresh_snapshot(notes.vault)[0] is snapshot
    notes.write({"a.md": "heron", "sub/c.md": "otter"})
    (notes.root / "sub/b.md").unlink()
    assert resident.refresh_snapshot(notes.vault)[1] == (["sub/c.md"], ["a.md"], ["sub/b.md"])
    (notes.root / "sub").rename(notes.root / "moved")
    assert resident.refresh_snapshot(notes.vault)[1] == (["moved/c.md"], [], ["sub/c.md"])
    notes.write({"moved/d.md": "lemur", "new/nested/e.md": "lemur"})
    assert_is_fresh(resident, notes)


def test_many_edits_are_committed(resident, notes):
    for index in range(MAX_MEMORY_SEGMENTS + 1):
        notes.write({f"note{index}.md": "heron"})
        assert_is_fresh(resident, notes)
    assert refresh_index(notes.vault)[1].added == []


def test_symlink_targets_outside_the_vault_are_followed(resident, notes, tmp_path):
    target = tmp_path / "parent/target"
    (notes.root / "file.md").symlink_to(tmp_path / "file")
    (notes.root / "linked").symlink_to(target)
    assert_is_fresh(resident, notes)
    for word in ("heron", "otter"):
        target.mkdir(parents=True)
        for text in (word, "lemur", f"{word} {word}"):
            (target / "note.md").write_text(text)
            assert_is_fresh(resident, notes)
            (tmp_path / "file").write_text(text)
            assert_is_fresh(resident, notes)
        target.parent.rename(tmp_path / word)
        assert_is_fresh(resident, notes)


def test_a_replaced_root_is_scanned(resident, notes, tmp_path):
    notes.root.rename(tmp_path / "old")
    notes.write({"new.md": "heron"})
    assert_is_fresh(resident, notes)


def test_names_that_map_to_one_path(resident, notes):
    names = ["cafe\u0301.md", "caf\u00e9.md", ".caf\u00e9.md.icloud"]
    for name, text in zip(names, ["heron", "otter", ""], strict=True):
        (notes.root / name).write_text(text)
        assert_is_fresh(resident, notes)
    for name in names[1::-1]:
        (notes.root / name).unlink()
        assert_is_fresh(resident, notes)
    assert list(resident.refresh_snapshot(notes.vault)[0].scan_errors) == ["caf\u00e9.md"]


def test_changed_settings_apply(resident, notes):
    notes.write({".obsidian/app.json": '{"userIgnoreFilters": ["sub/"]}'})
    assert_is_fresh(resident, notes)
    assert query_fresh_index(notes.root)["total"] == 1


def test_other_writers_of_the_index_have_no_effect(resident, notes):
    notes.write({"a.md": "heron"})
    refresh_index(notes.vault, full=True)
    assert_is_fresh(resident, notes)
    shutil.rmtree(notes.vault.cache_directory)
    notes.write({"a.md": "otter"})
    assert_is_fresh(resident, notes)


def test_a_failed_refresh_loses_no_change(resident, notes, monkeypatch):
    notes.write({"a.md": "heron"})
    with monkeypatch.context() as patch, pytest.raises(NameError):
        patch.delattr(resident_module, "build_memory_segments")
        patch.delattr(resident_module, "refresh_by_scan")
        resident.refresh_snapshot(notes.vault)
    assert_is_fresh(resident, notes)


@pytest.mark.parametrize(
    ("directory", "expected"),
    [("/home/notes", True), ("/mnt/my nas/notes", False), ("/mnt/my nas2", True), ("/mnt", False)],
)
def test_only_local_file_systems_are_watched(directory, expected):
    mount_table = b"/dev/sda1 / ext4 rw 0 0\nnas:/notes /mnt/my\\040nas nfs4 rw 0 0\n"
    assert is_local_tree(mount_table, os.path.normpath(directory)) is expected
