from tests.helpers import run_pumice


def test_list_show_links_and_tags(sample_notes):
    assert sample_notes.run_json("list", "--type", "rock")["notes"] == [
        {"path": "Rocks/Pumice.md", "title": "Pumice", "type": "rock", "tags": ["geo/volcanic"]}
    ]
    assert sample_notes.run("list", "--orphans").stdout.split() == ["Alone.md"]
    note = sample_notes.run_json("show", "pumice#uses")
    assert (note["body"], note["links"]) == (
        "# Uses\nSoap.\n",
        {"resolved": ["Water.md"], "unresolved": ["Air"]},
    )
    assert sample_notes.run("links", "[[Water]]").stdout == "backlink\tRocks/Pumice.md\n"
    assert sample_notes.run("tags").stdout == "#geo\t2\n#geo/volcanic\t1\n"
    assert "Did you mean 'Pumice'" in sample_notes.run("show", "Pumcie", code=2).stderr
    assert run_pumice(
        "show", "Pumice.md", "--vault", "..", cwd=sample_notes.root / "Rocks"
    ).stdout.startswith("# Why")


def test_note_arguments_accept_hashes_and_paths_relative_to_the_working_directory(sample_notes):
    sample_notes.write({"C#.md": "# C# | notes\nsharp", "Rocks/Water.md": "inner"})
    assert sample_notes.run("show", "C#.md#C# | notes").stdout.endswith("sharp\n")
    assert sample_notes.run("show", "Water.md", cwd=sample_notes.root / "Rocks").stdout == "inner\n"
    assert len(sample_notes.run_json("list", "--folder", ".", cwd=sample_notes.root / "Rocks")["notes"]) == 2


def test_open_builds_a_uri_or_runs_the_editor(sample_notes):
    assert sample_notes.run("open", "Pumice#Uses", "--print").stdout.endswith("%2FRocks%2FPumice.md%23Uses\n")
    assert (
        sample_notes.run("open", "Pumice#Uses", "--editor", env={"VISUAL": "echo -n"}).stdout
        == f"+7 {sample_notes.root}/Rocks/Pumice.md"
    )
