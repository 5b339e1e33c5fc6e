import os
from contextlib import nullcontext
from hashlib import sha256

import pytest

from vault.errors import OperationError
from vault.storage import journal
from vault.storage.atomic_write import ConflictError
from vault.storage.backups import list_backups, read_backup
from vault.storage.changes import Delete, Move, Write, apply_change, apply_changes
from vault.storage.journal import Action, read_journal_entries

INITIAL_FILES = {"old.md": b"old text", "trash/deleted.md": b"deleted text", "a/moved.md": b"moved text"}
CHANGES = [
    Write("new.md", b"new text", None),
    Write("old.md", b"replaced text", b"old text"),
    Delete("trash/deleted.md", b"deleted text"),
    Write("b/moved.md", b"rewritten text", b"moved text"),
    Move("a", "b"),
]
FINAL_FILES = {"new.md": b"new text", "old.md": b"replaced text", "b/moved.md": b"rewritten text"}
CHANGED_PATHS = [change.path for change in CHANGES]


def read_backups(vault):
    return {backup.path: read_backup(vault, backup.id)[1] for backup in list_backups(vault)}


def test_changes_are_applied_backed_up_and_journaled(notes):
    vault = notes.write(INITIAL_FILES).vault
    result = apply_changes(vault, CHANGES, "test")
    assert (result.applied, result.conflicts, notes.read_files()) == (CHANGED_PATHS, {}, FINAL_FILES)
    assert not (notes.root / "trash").exists()
    assert read_backups(vault) == {
        "old.md": b"old text",
        "trash/deleted.md": b"deleted text",
        "b/moved.md": b"moved text",
    }
    entries = read_journal_entries(vault)
    assert {(entry.operation_id, entry.reason) for entry in entries} == {(result.operation_id, "test")}
    moved, created, replaced, deleted, _ = (change for entry in entries for change in entry.changes)
    assert (moved.action, moved.path, moved.destination) == (Action.MOVE, "a", "b")
    assert (created.action, created.backup_id) == (Action.CREATE, "")
    assert (replaced.action, replaced.new_hash) == (Action.REPLACE, sha256(b"replaced text").hexdigest())
    assert (deleted.action, read_backup(vault, deleted.backup_id)[1]) == (Action.DELETE, b"deleted text")
    assert b"text" not in (vault.state_directory / journal.JOURNAL_FILE).read_bytes()


def test_dry_run_returns_the_same_result_and_writes_nothing(notes):
    vault = notes.write(INITIAL_FILES).vault
    result = apply_changes(vault, CHANGES, "test", dry_run=True)
    assert (result.applied, result.conflicts, notes.read_files()) == (CHANGED_PATHS, {}, INITIAL_FILES)
    assert not vault.state_directory.exists()


def test_files_in_the_target_state_count_as_applied(notes):
    vault = notes.write(FINAL_FILES).vault
    assert apply_changes(vault, CHANGES, "test").applied == CHANGED_PATHS
    assert not vault.state_directory.exists()


@pytest.mark.parametrize(
    "change",
    [
        Write("a.md", b"new", None),
        Write("a.md", b"new", b"stale"),
        Write("a.md", b"new", lambda data: data == b"stale"),
        Write("missing.md", b"new", b"stale"),
        Write("folder", b"new", None),
        Delete("a.md", b"stale"),
        Move("a.md", "folder/b.md"),
    ],
)
def test_conflict_skips_only_its_own_change(notes, change):
    files = {"a.md": b"a", "folder/b.md": b"b"}
    vault = notes.write(files).vault
    with pytest.raises(ConflictError):
        apply_change(vault, change, "test")
    result = apply_changes(vault, [change, Write("c.md", b"c", None)], "test")
    assert (result.applied, list(result.conflicts)) == (["c.md"], [change.path])
    assert notes.read_files() == {**files, "c.md": b"c"}


def test_edit_after_the_version_check_is_a_conflict(notes):
    edits = {"a.md": b"edited", "b.md": b"edited"}

    def edit_files(label, total):
        notes.write(edits)
        return nullcontext(lambda steps: None)

    vault = notes.write({"a.md": "a", "b.md": "b"}).vault
    changes = [Write("a.md", b"new", b"a"), Delete("b.md", b"b")]
    result = apply_changes(vault, changes, "test", progress=edit_files)
    assert (list(result.conflicts), notes.read_files()) == (["a.md", "b.md"], edits)


def test_write_to_a_symlink_keeps_the_link(notes):
    vault = notes.write({"target.md": "old"}).vault
    (notes.root / "link.md").symlink_to("target.md")
    apply_change(vault, Write("link.md", b"new", b"old"), "test")
    assert (notes.root / "link.md").is_symlink() and notes.read("target.md") == "new"


def test_symlinks_are_conflicts_when_not_followed(notes, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.md").write_bytes(b"old")
    vault = notes.write({"b.md": "b"}).vault
    for name, target in {"link": outside, "Mu\u0308sli": outside, "link.md": outside / "a.md"}.items():
        (notes.root / name).symlink_to(target)
    changes = [
        Write("link.md", b"new", b"old"),
        Write("link/new.md", b"new", None),
        Write("M\u00fcsli/new.md", b"new", None),
        Delete("link/a.md", b"old"),
        Move("b.md", "link/b.md"),
    ]
    assert apply_changes(vault, changes, "test", follow_symlinks=False).applied == []
    assert os.listdir(outside) == ["a.md"] and (outside / "a.md").read_bytes() == b"old"


def test_backup_of_a_file_outside_the_vault_has_its_absolute_path(notes, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (file := outside / "a.md").write_bytes(b"old")
    apply_changes(notes.vault, [Delete("a.md", b"old")], "test", root=outside, follow_symlinks=False)
    assert read_backups(notes.vault) == {str(file): b"old"} and os.listdir(outside) == []
    apply_change(notes.vault, Write(str(file), b"old", None), "test")
    assert file.read_bytes() == b"old"


def test_write_without_a_backup_syncs_only_the_file(notes, monkeypatch):
    vault, fsync_calls = notes.write({"a.md": "old"}).vault, []
    monkeypatch.setattr(os, "fsync", fsync_calls.append)
    apply_changes(vault, [Write("a.md", b"new", b"old", backup=False), Write("b.md", b"", None)], "test")
    assert len(fsync_calls) == 2 and os.listdir(vault.state_directory) == [journal.JOURNAL_FILE]


def test_unwritable_state_directory_blocks_a_replace_but_not_a_create(notes):
    vault = notes.write({"a.md": "old"}).vault
    for name in (journal.JOURNAL_FILE, "rescue.sqlite"):
        (vault.state_directory / name).mkdir(parents=True)
    apply_change(vault, Write("b.md", b"new", None), "test")
    with pytest.raises(OperationError):
        apply_change(vault, Write("a.md", b"new", b"old"), "test")
    assert notes.read_files() == {"a.md": b"old", "b.md": b"new"}


def test_journal_rotation_bounds_its_size_and_keeps_the_newest_entries(notes, monkeypatch):
    monkeypatch.setattr(journal, "MAX_JOURNAL_BYTES", 1000)
    vault, paths = notes.vault, [f"{number}.md" for number in range(50)]
    for path in paths:
        apply_change(vault, Write(path, b"", None), "test")
    journaled_paths = [entry.changes[0].path for entry in read_journal_entries(vault)]
    assert len(journaled_paths) > 4 and journaled_paths == paths[-len(journaled_paths) :]
    assert sum(file.stat().st_size for file in vault.state_directory.iterdir()) < 2500
