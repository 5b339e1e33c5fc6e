import pytest

from index.graph import LinkGraph
from index.search.filters import find_folder
from vault.errors import InputError


@pytest.fixture
def graph(notes):
    return LinkGraph(notes.write({"C#.md": "", "One/a.md": "", "Two/a.md": ""}).load_snapshot())


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("C#", ("C#.md", "")),
        ("C##Top", ("C#.md", "Top")),
        ("![[Two/a#^id|label]]", ("Two/a.md", "^id")),
        ("Two\\a.md", ("Two/a.md", "")),
    ],
)
def test_find_file_splits_path_and_fragment(graph, reference, expected):
    assert graph.find_file(reference) == expected


@pytest.mark.parametrize("reference", ["", "missing", "a\0b", "\ud800", "x" * 5000, "~nobody/a.md"])
def test_an_unresolvable_reference_is_an_input_error(graph, reference):
    with pytest.raises(InputError, match="There is no note"):
        graph.find_file(reference)


def test_paths_are_tried_from_the_working_directory_first(graph, notes, monkeypatch):
    monkeypatch.chdir(notes.root / "Two")
    assert graph.find_unique_file("a.md") == "Two/a.md"
    assert find_folder(graph.snapshot, ".") == "Two"
    assert find_folder(graph.snapshot, "one/") == "One"


def test_paths_resolve_after_the_working_directory_is_deleted(graph, tmp_path, monkeypatch):
    directory = tmp_path / "deleted"
    directory.mkdir()
    monkeypatch.chdir(directory)
    directory.rmdir()
    assert graph.find_file("Two/a") == ("Two/a.md", "")
    assert find_folder(graph.snapshot, "Two") == "Two"


@pytest.mark.parametrize(("reference", "message"), [("a", "ambiguous"), ("One/a#Top", "whole files")])
def test_find_unique_file_rejects_ambiguous_names_and_fragments(graph, reference, message):
    with pytest.raises(InputError, match=message):
        graph.find_unique_file(reference)
