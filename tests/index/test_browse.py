import pytest

from index.browse import get_note_content, get_note_links, list_note_entries
from index.graph import LinkGraph
from index.search.related import find_related_notes


@pytest.fixture
def graph(notes):
    files = {"a.md": "# One\nlava [[b]] [[missing]] #geo\n# Two\nash", "b.md": "lava", "c.md": "other"}
    return LinkGraph(notes.write(files).load_snapshot())


def test_note_entries_serialize_a_missing_type_as_null(graph):
    entries = list_note_entries(graph.snapshot, orphans_only=True)
    assert [entry.to_json() for entry in entries] == [
        {"path": "c.md", "title": "c", "type": None, "tags": []}
    ]


def test_note_links_include_backlinks(graph):
    expected = {"path": "b.md", "links": {"resolved": [], "unresolved": []}, "backlinks": ["a.md"]}
    assert get_note_links(graph, "b").to_json() == expected


def test_note_content_has_the_selected_section_and_all_links(graph):
    assert list(get_note_content(graph, "a#Two").to_json().items()) == [
        ("path", "a.md"),
        ("title", "a"),
        ("properties", {}),
        ("tags", ["geo"]),
        ("links", {"resolved": ["b.md"], "unresolved": ["missing"]}),
        ("backlinks", []),
        ("body", "# Two\nash"),
    ]


def test_related_notes_name_their_shared_terms(graph):
    result = find_related_notes(graph, "a", limit=0).to_json()
    assert result["related"][0].pop("score") > 0
    assert result == {
        "path": "a.md",
        "related": [{"path": "b.md", "title": "b", "linked": True, "terms": ["lava"]}],
    }


def test_related_notes_exclude_template_folders(notes):
    files = {"a.md": "lava", "b.md": "lava", "90 Templates/c.md": "lava"}
    result = find_related_notes(LinkGraph(notes.write(files).load_snapshot()), "a", limit=0)
    assert [note.path for note in result.related] == ["b.md"]
