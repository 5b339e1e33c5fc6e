import shutil

import pytest

from share.sync.two_way.merge import merge_file


def create_sync_conflict(notes, path, base, ours, theirs):
    data, copy = merge_file(path, base.encode(), ours.encode(), theirs.encode())
    notes.write({path: data, copy.path: copy.data})
    return copy.path


def build_note(body, label="team"):
    return f"---\nshare: {label}\n---\n{body}\n"


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_a_sync_conflict_is_listed_compared_and_settled(notes, side):
    copy_path = create_sync_conflict(notes, "a/n.md", *map(build_note, ("base", "ours", "theirs")))
    assert notes.run("resolve").stdout == f"a/n.md\tsync\t{copy_path}\n"
    assert {"-ours", "+theirs"} <= set(notes.run("resolve", "n").stdout.splitlines())
    old_files = notes.read_files()
    planned = notes.run_json("resolve", "n", f"--{side}", "--dry-run")
    assert notes.read_files() == old_files
    assert notes.run_json("resolve", "n", f"--{side}") == planned
    assert notes.read_files() == {"a/n.md": build_note(side).encode()}
    assert notes.run_json("resolve") == {"conflicts": []}
    assert copy_path in notes.run("rescue", "list").stdout


def test_ours_does_not_inherit_a_wider_label(notes):
    create_sync_conflict(
        notes, "n.md", build_note("base"), build_note("ours", "private"), build_note("theirs")
    )
    notes.write({"n.md": build_note("theirs", "global")})
    assert "from global to private" in notes.run("resolve", "n", "--ours").stderr
    assert notes.read("n.md") == build_note("ours", "private")


def test_ours_needs_the_path_of_one_of_several_copies(notes):
    create_sync_conflict(notes, "p.png", "base", "first", "theirs")
    copy_path = create_sync_conflict(notes, "p.png", "base", "second", "theirs")
    assert copy_path in notes.run("resolve", "p.png", "--ours", code=2).stderr
    notes.run("resolve", copy_path, "--ours")
    notes.run("resolve", "p.png", "--theirs")
    assert notes.read_files() == {"p.png": b"second"}


@pytest.mark.parametrize(
    "arguments", [["--ours"], ["n", "--ours", "--theirs"], ["n"], ["missing", "--theirs"]]
)
def test_an_invalid_call_exits_2(notes, arguments):
    assert notes.write({"n.md": "x"}).run("resolve", *arguments, code=2).stderr


@pytest.mark.parametrize(
    ("side", "expected_text"), [("ours", "==effect== held in every"), ("theirs", "in most")]
)
def test_an_ingest_conflict_is_settled_without_local_state(notes, tmp_path, side, expected_text):
    source = tmp_path / "report.md"
    source.write_text("The effect held in every model.\n")
    path = notes.ingest(source).notes[0]
    notes.write({path: notes.read(path).replace("effect", "==effect==").replace("private", "team")})
    source.write_text("The effect held in most models.\n")
    notes.ingest(source)
    shutil.rmtree(notes.vault.state_directory)
    assert notes.run_json("resolve")["conflicts"][0]["kind"] == "ingest"
    notes.run("resolve", "report", f"--{side}")
    assert notes.ingest(source).decision == "skipped_unchanged"
    assert list(notes.read_files()) == [path]
    assert expected_text in notes.read(path)
    assert notes.parse_note(path).properties["share"] == "team"
