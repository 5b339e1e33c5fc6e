import pytest

from vault.storage.walk import walk_files


def test_walk_is_sorted_and_does_not_follow_symlinks(notes):
    notes.write(dict.fromkeys(["z.md", "b/x.md", "a/y.md", "skipped/x.md", ".hidden/x.md", ".x.md"], ""))
    (notes.root / "link").symlink_to("a")
    files = walk_files(notes.root, skip_directory=lambda directory: directory.name == "skipped")
    assert [(file.path, file.is_regular) for file in files] == [
        ("link", False),
        ("z.md", True),
        ("a/y.md", True),
        ("b/x.md", True),
    ]
    assert {".x.md", ".hidden/x.md"} < {file.path for file in walk_files(notes.root, include_hidden=True)}


def test_only_a_missing_directory_counts_as_empty(notes):
    assert list(walk_files(notes.root / "missing")) == []
    with pytest.raises(NotADirectoryError):
        list(walk_files(notes.write({"a.md": ""}).root / "a.md"))
