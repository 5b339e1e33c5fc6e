from tests.helpers import Notes
from tests.ingest.samples import (
    get_outcome,
)


def test_directory_is_ingested_without_foreign_brackets_and_a_moved_file_is_skipped(notes, tmp_path):
    directory = Notes(tmp_path / "in").write(
        {"a.md": "---\nshare: global\ntitle: T\n---\none", "d/b.txt": "two", ".x.md": "no", "p.png": ""}
    )
    assert [result["notes"] for result in notes.run_json("ingest", directory.root)["results"]] == [
        ["Documents/T.md"],
        ["Documents/b.md"],
    ]
    assert notes.parse_note("Documents/T.md").properties["share"] == "private"
    moved_file = (directory.root / "a.md").rename(tmp_path / "elsewhere.md")
    assert get_outcome(notes.ingest(moved_file)) == (
        "skipped_unchanged",
        ["Documents/T.md"],
    )


def test_renamed_file_updates_the_note_and_keeps_the_custom_title(notes, tmp_path):
    (tmp_path / "a.txt").write_text("one")
    notes.ingest(tmp_path / "a.txt", title="Mine")
    renamed_file = (tmp_path / "a.txt").rename(tmp_path / "b.txt")
    notes.ingest(renamed_file)
    renamed_file.write_text("two")
    assert notes.ingest(renamed_file).notes == ["Documents/Mine.md"]
    assert (notes.parse_note("Documents/Mine.md").title, notes.parse_note("Documents/Mine.md").body) == (
        "Mine",
        "two\n",
    )
