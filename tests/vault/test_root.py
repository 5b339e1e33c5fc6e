import pytest


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("a.md", "folder/a.md"),
        ("../a.md", "a.md"),
        ("~/a.md", "a.md"),
        ("./folder\\a.md", "folder/a.md"),
        ("folder/", "folder"),
        ("folder/a", "folder/a.md"),
        ("back\\slash.md", "back\\slash.md"),
        ("../../home", None),
        ("../home", None),
        ("missing", None),
    ],
)
def test_argument_resolves_from_the_working_directory_then_from_the_root(
    notes, monkeypatch, argument, expected
):
    vault = notes.write({"a.md": "", "folder/a.md": "", "back\\slash.md": ""}).vault
    monkeypatch.setenv("HOME", str(notes.root))
    monkeypatch.chdir(notes.root / "folder")
    path = vault.resolve_argument(
        argument, lambda path: vault.get_file(path).exists(), try_note_extension=True
    )
    assert path == expected
