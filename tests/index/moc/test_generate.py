import json
import shutil

import pytest

from index.graph import LinkGraph
from index.moc.generate import generate_maps
from index.moc.model import FOLDER, MapSubject
from tests.helpers import PROJECT_ROOT, Notes

GEOLOGY = MapSubject(FOLDER, "Geology")
GEOLOGY_PAGE = "MOCs/Geology MOC.md"
GEOLOGY_CANVAS = "MOCs/Geology MOC.canvas"
READ_COMMANDS = [
    ("search", "geology OR moc OR notes", "--limit", 0),
    ("list", "--orphans"),
    ("tags",),
    ("links", "Basalt"),
    ("lint",),
]


@pytest.fixture
def sample(tmp_path):
    return Notes(shutil.copytree(PROJECT_ROOT / "sample-vault", tmp_path / "sample"))


def find_broken_links(notes, paths):
    """Return the link targets in `paths` that do not match exactly one file."""
    resolver = LinkGraph(notes.load_snapshot()).resolver
    return [
        link.target
        for path in paths
        if not path.endswith(".yaml")
        for link in notes.parse_note(path).links
        if len(resolver.find_candidates(link.target, path)) != 1
    ]


def run_read_commands(notes):
    return [notes.run_json(*arguments, code=None) for arguments in READ_COMMANDS]


@pytest.mark.parametrize("app_settings", ["{}", '{"useMarkdownLinks": true, "newLinkFormat": "relative"}'])
def test_generation_is_idempotent_and_affects_no_other_file_or_command(sample, app_settings):
    sample.write(
        {
            ".obsidian/app.json": app_settings,
            "Odd [x] #1/50% (a).md": "A #tag and [[Pumice]] with %% and `code` in it.",
            "Kitchen/Geology/Pumice.md": "",
        }
    )
    files_before = sample.read_files()
    outputs_before = run_read_commands(sample)

    written = sample.run_json("moc-generate", "--canvas")["written"] + sample.run_json("reindex")["catalog"]
    assert {GEOLOGY_PAGE, GEOLOGY_CANVAS, "MOCs/Geology MOC (Kitchen).md", "index.md"} <= set(written)
    assert find_broken_links(sample, written) == []
    assert ("[[" in sample.read(GEOLOGY_PAGE)) == (app_settings == "{}")
    assert run_read_commands(sample) == outputs_before
    files_after = sample.read_files()
    assert files_before.items() <= files_after.items()

    assert sample.run_json("moc-generate")["written"] == []
    assert sample.run_json("reindex")["catalog"] == []
    assert sample.read_files() == files_after


def test_a_map_features_the_most_linked_notes_and_links_to_parent_and_children(sample):
    sample.run("moc-generate")
    text = sample.read(GEOLOGY_PAGE)
    assert "## Start here\n\n- [[Pumice]]: Frothy volcanic glass" in text
    assert "Up: [[Vault MOC]]" in text
    assert "```mermaid" in text
    assert "[[Tremor MOC|Tremor]]" in sample.read("MOCs/Projects MOC.md")
    assert sample.run_json("moc-generate", "--tag", "#Kitchen")["written"] == ["MOCs/Tag kitchen MOC.md"]
    query_page = sample.run_json("moc-generate", "--query", "path:Geology lava")["written"][0]
    assert "[[Basalt]]" in sample.read(query_page)


def test_a_large_folder_is_grouped_and_paginated(notes):
    topics = ["Calendar", "Canvas", "Export", "Table", "Timer"] * 80
    for index, topic in enumerate(topics):
        notes.write({f"P/{topic} x{index}.md": f"Number {index} of the {topic} kind of thing."})
    written = generate_maps(notes.load_snapshot(), MapSubject(FOLDER, "P")).written
    assert "[[P MOC, part 1#Calendar|Calendar]] (80)" in notes.read("MOCs/P MOC.md")
    link_counts = [len(notes.parse_note(path).links) for path in written]
    assert max(link_counts) < 160
    assert sum(link_counts) > 400
    assert find_broken_links(notes, written) == []


def test_regeneration_preserves_the_users_text_and_files(notes):
    notes.write({"A/a.md": "x", "B/b.md": "x", "C/c.md": "x", "MOCs/C MOC.md": "mine", "index.md": "mine"})
    result = notes.run_json("moc-generate", "--canvas")
    assert [skipped["path"] for skipped in result["skipped"]] == ["MOCs/C MOC.md"]
    assert [skipped["path"] for skipped in notes.run_json("reindex")["skipped"]] == ["index.md"]

    canvas = json.loads(notes.read("MOCs/A MOC.canvas"))
    canvas["nodes"].append({"id": "1", "type": "text", "text": "gecko"})
    notes.write(
        {
            "MOCs/A MOC.md": notes.read("MOCs/A MOC.md") + "\nwalrus\n",
            "MOCs/A MOC.canvas": json.dumps(canvas),
            "A/new.md": "y",
        }
    )
    notes.run("moc-generate")
    assert "[[new]]" in notes.read("MOCs/A MOC.md")
    assert "A/new.md" in notes.read("MOCs/A MOC.canvas")
    assert sorted(notes.search_paths("walrus OR gecko")) == ["MOCs/A MOC.canvas", "MOCs/A MOC.md"]

    shutil.rmtree(notes.root / "A")
    shutil.rmtree(notes.root / "B")
    assert notes.run_json("moc-generate")["removed"] == ["MOCs/B MOC.canvas", "MOCs/B MOC.md"]
    assert "walrus" in notes.read("MOCs/A MOC.md")
    assert notes.read("MOCs/C MOC.md") == notes.read("index.md") == "mine"


def test_a_link_to_a_map_does_not_change_the_maps(notes):
    notes.write({"A/a.md": "Hello there. [[A MOC]] [[b]]", "B/b.md": "Bee here. [[a]]"})
    assert notes.run_json("moc-generate", "--canvas")["written"]
    assert notes.run_json("moc-generate", "--canvas")["written"] == []


def test_only_files_with_an_edited_generated_part_are_backed_up(sample):
    written = generate_maps(sample.load_snapshot(), GEOLOGY, canvas=True).written
    assert {GEOLOGY_PAGE, GEOLOGY_CANVAS} <= set(written)
    sample.write({"Geology/Tuff.md": "Consolidated volcanic ash."})
    assert GEOLOGY_PAGE in generate_maps(sample.load_snapshot(), GEOLOGY).written
    assert "MOC" not in sample.run("rescue", "list", code=None).stdout

    canvas = json.loads(sample.read(GEOLOGY_CANVAS))
    canvas["nodes"][0]["x"] += 50
    edited_page = sample.read(GEOLOGY_PAGE).replace("]]", "]] [[My idea]]", 1)
    sample.write({GEOLOGY_PAGE: edited_page, GEOLOGY_CANVAS: json.dumps(canvas)})
    generate_maps(sample.load_snapshot(), GEOLOGY)
    backups = sample.run("rescue", "list").stdout
    assert GEOLOGY_PAGE in backups
    assert GEOLOGY_CANVAS in backups


@pytest.mark.parametrize(
    ("original", "replacement", "expected_reason"),
    [
        ("%% pumice:end %%", "", "line is missing"),
        ("generated_format: 1", "generated_format: 2", "newer Pumice"),
    ],
)
def test_a_map_that_cannot_be_regenerated_is_skipped_and_stays_searchable(
    sample, original, replacement, expected_reason
):
    generate_maps(sample.load_snapshot(), GEOLOGY)
    sample.write({GEOLOGY_PAGE: sample.read(GEOLOGY_PAGE).replace(original, replacement) + "\nquokka"})
    assert expected_reason in generate_maps(sample.load_snapshot(), GEOLOGY).skipped[GEOLOGY_PAGE]
    assert sample.search_paths("quokka") == [GEOLOGY_PAGE]
