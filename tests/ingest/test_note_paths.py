from tests.ingest.samples import (
    build_article,
)


def test_names_are_portable_and_unique_in_the_vault(notes, site):
    notes.write({"Very/Deep/Folder/C - a b.md": ""})
    site.pages |= {
        "/1": build_article("1", title="C#: a/b?"),
        "/2": build_article("2", title="c - A b"),
        "/3": build_article("3", title="NUL"),
    }
    paths = [notes.ingest(f"{site.url}/{number}").notes[0] for number in (1, 2, 3)]
    assert paths == ["Articles/C - a b 2.md", "Articles/c - A b 3.md", "Articles/_NUL.md"]
    assert notes.parse_note(paths[0]).title == "C#: a/b?"


def test_configured_folder_uses_the_case_of_an_existing_parent(notes, tmp_path):
    notes.write({".pumice/config.toml": '[folders]\ndocument = "Clips/Files"', "clips/note.md": ""})
    (tmp_path / "a.txt").write_text("one")
    assert notes.ingest(tmp_path / "a.txt").notes == ["clips/Files/a.md"]
