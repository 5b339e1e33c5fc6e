import json

from tests.pumice.cli.sample_notes import SAMPLE_FILES


def test_search_formats_and_exit_codes(sample_notes):
    result = sample_notes.run_json("search", "float")
    assert result["hits"][0].pop("score") > 0
    expected_hit = {
        "path": "Rocks/Pumice.md",
        "title": "Pumice",
        "heading": "Why",
        "line": 6,
        "snippet": "It floats on Water and Air.",
        "page": None,
    }
    assert result == {"query": "float", "total": 1, "relaxed": False, "hits": [expected_hit]}
    assert (
        sample_notes.run("search", "float", "--format", "vimgrep").stdout
        == "Rocks/Pumice.md:6:4:It floats on Water and Air.\n"
    )
    assert sample_notes.run("search", "-geo", "-hot", "--format", "paths").stdout == "Alone.md\n"
    assert "flaots → floats" in sample_notes.run("search", "flaots").stderr
    assert sample_notes.run_json("search", "zzzzqq", code=1)["hits"] == []
    assert "^" in sample_notes.run("search", "a (b", code=2).stderr
    assert "--limt" in sample_notes.run("search", "a", "--limt", code=2).stderr
    assert sample_notes.read_files() == {path: text.encode() for path, text in SAMPLE_FILES.items()}


def test_batch_prints_one_result_per_input_line(sample_notes):
    lines = sample_notes.run(
        "search", "--queries", "-", stdin="soap\r\n(\nzzzzqq\n", code=1
    ).stdout.splitlines()
    assert [(result["query"], result["total"], "error" in result) for result in map(json.loads, lines)] == [
        ("soap", 1, False), ("(", 0, True), ("zzzzqq", 0, False),
    ]  # fmt: skip


def test_truncation_hint_and_absolute_paths(notes):
    notes.write({f"{n}.md": "word" for n in range(12)})
    assert "10 of 12" in notes.run("search", "word", "--format", "paths").stderr
    assert (
        notes.run_json("search", "word", "--absolute")["hits"][0]["path"] == (notes.root / "0.md").as_posix()
    )


def test_invalid_files_are_reported_and_the_others_are_searched(notes):
    notes.write(
        {
            "yaml.md": "---\na: b: c\n---\nwalrus", "latin.md": b"caf\xe9 walrus", "huge.md": b"walrus " * 3_000_000,
            "nested.md": "[" * 10_000 + " walrus", "bad.canvas": "{", "escape.md": "walrus \x1b[2J\x9b",
        }
    )  # fmt: skip
    result = notes.run("search", "walrus")
    assert all(name in result.stderr for name in ("yaml.md", "latin.md", "huge.md", "bad.canvas"))
    assert all(name in result.stdout for name in ("yaml.md", "latin.md", "nested.md"))
    assert not {"\x1b", "\x9b"} & set(result.stdout + notes.run("show", "escape", "--json").stdout)
    assert notes.run_json("reindex", "--no-catalog")["skipped"] == [
        {"path": "huge.md", "reason": "it is over the limit of 20 MB"}
    ]
