"""Correcting the letter case of directories."""

from pathlib import Path

from share.directory_case import iter_case_renames


def test_directories_are_renamed_on_a_case_insensitive_file_system(notes, monkeypatch):
    notes.write({"Notes/Old/a.md": "a"})
    with monkeypatch.context() as patch:
        patch.setattr(Path, "is_dir", lambda path: True)  # on such a file system, every case variant exists
        for old_path, new_path in iter_case_renames(notes.root, ["notes/old/b.md"]):
            (notes.root / old_path).rename(notes.root / new_path)
    assert notes.read_files() == {"notes/old/a.md": b"a"}


def test_nothing_is_renamed_if_the_case_matches(notes):
    notes.write({"Notes/a.md": "a"})
    assert list(iter_case_renames(notes.root, ["Notes/b.md", "New/c.md"])) == []
