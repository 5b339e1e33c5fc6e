"""`pumice share check`."""

from tests.share.helpers import build_note

FILES = {
    "Open.md": build_note("o"),
    "Wide.md": build_note("w", "global"),
    "X.md": "private",
    "X.png": "",
    "p.png": "",
}


def test_share_check_reports_rules_labels_and_collisions(notes):
    notes.write({**FILES, "Büro/n.md": build_note("x"), "OPEN.md": build_note("o"), "b.canvas": "{"})
    path_options = ("--add-private-path", "BU\u0308RO/", "--add-private-path", "Typo/")
    assert "matches no file" in notes.run("share", "set", *path_options, "--add-private-type", "Diary").stderr

    def check_reasons(*arguments):
        return notes.run_json("share", "check", *arguments, code=1)["reasons"]

    assert check_reasons("Büro/n.md", "--to", "self") == ["private_always_path"]
    assert check_reasons("Büro/new.md", "--type", "diary", "--to", "global") == [
        "private_always_path",
        "private_always_type",
    ]
    assert check_reasons("X") == ["not_shared"]
    assert check_reasons("Open.md") == ["case_collision"]
    assert check_reasons("b.canvas", "--to", "team")[0] == "invalid_json"
    assert notes.run_json("share", "check", "X", "--to", "team")["text"] == "private\n"
    assert [(row["path"], row["allowed"]) for row in notes.run_json("share", "check", code=1)["notes"]] == [
        ("Büro/n.md", False), ("OPEN.md", False), ("Open.md", False), ("Wide.md", True),
    ]  # fmt: skip
    assert notes.run_json("share", "show")["auto_publish"] is False
    notes.run("share", "set", "--auto-publish", code=1)
    notes.write({".pumice/config.toml": "[share]\nauto_publish = true"}).run("share", "show", code=2)


def test_a_new_note_can_be_checked_by_absolute_path(notes):
    notes.write({".pumice/config.toml": '[share]\nprivate_paths = ["/HR/"]'})
    result = notes.run_json(
        "share", "check", notes.root / "HR/new.md", "--type", "note", "--to", "team", code=1
    )
    assert result["path"] == "HR/new.md"
    assert result["reasons"] == ["private_always_path"]
