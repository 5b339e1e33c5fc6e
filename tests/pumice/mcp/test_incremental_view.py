"""A redacted view that is updated after each edit equals one that is built from nothing."""

import random

import pytest

from index.search.searcher import SearchOptions
from pumice.agent import masked_segments, redacted_view
from pumice.workspace.redacted import RedactedWorkspace

CONFIG = '[share]\nprivate_paths = ["hr/"]\nprivate_types = ["diary"]'
PRIVATE_TEXT = "walrus ![[photo.png]] and enough other words to identify this note"
HEADERS = ("", "", "", "", "---\ntype: diary\n---\n", "type:: diary\n", "---\nbroken: [\n---\n")
LINES = (
    "[[Therapy]]", "[[Couch]]", "[[n0]]", "[[n1#Plan Therapy]]", "## Plan [[Therapy]]", "## Plan Therapy",
    "![[photo.png]]", "`![[photo.png]]`", "[[salary.xyz]]", "gecko", "heron",
)  # fmt: skip


def read_view(workspace):
    results = workspace.search_notes("walrus OR therapy OR photo OR salary", SearchOptions(limit=0))
    return results.to_json(), [workspace.read_note(hit.path).to_json() for hit in results.hits]


@pytest.fixture
def workspace(notes):
    notes.write({".pumice/config.toml": CONFIG, "photo.png": "image", "hr/Old.md": PRIVATE_TEXT})
    notes.write({"hr/Therapy.md": "---\naliases: [Couch]\n---\n![[photo.png]]"})
    notes.write({f"n{index}.md": "walrus [[Therapy]]" for index in range(12)})
    workspace = RedactedWorkspace(notes.vault, notes.root)
    read_view(workspace)
    return workspace


def assert_is_fresh(workspace, notes):
    assert read_view(workspace) == read_view(RedactedWorkspace(notes.vault, notes.root))


@pytest.mark.parametrize("seed", range(2))
def test_random_edits_give_the_view_of_a_new_server(workspace, notes, seed):
    generator = random.Random(seed)
    for _ in range(40):
        text = generator.choice(HEADERS) + "\n".join(["walrus", *generator.sample(LINES, 3)])
        notes.write({f"n{generator.randrange(3)}.md": text})
        assert_is_fresh(workspace, notes)


def test_a_new_private_file_that_is_not_indexed_is_masked(workspace, notes):
    notes.write({"n0.md": "walrus [[other.xyz]]"})
    read_view(workspace)
    notes.write({"hr/salary.xyz": "", "n0.md": "walrus [[salary.xyz]]"})
    assert "salary" not in str(read_view(workspace)[1])


def test_the_text_of_a_deleted_private_note_stays_private(workspace, notes):
    (notes.root / "hr/Old.md").unlink()
    read_view(workspace)
    notes.write({"n0.md": PRIVATE_TEXT})
    assert_is_fresh(workspace, notes)


def test_an_edit_masks_only_the_edited_note(workspace, notes, monkeypatch):
    if not workspace._resident_index.is_watching:
        pytest.skip("needs change notifications")
    build_segments, indexed_paths = masked_segments.build_memory_segments, []

    def record_paths(vault, paths):
        indexed_paths.append(list(paths))
        return build_segments(vault, paths)

    with monkeypatch.context() as patch:
        patch.setattr(masked_segments, "build_memory_segments", record_paths)
        patch.delattr(redacted_view, "load_coverage")
        for index in range(11):  # enough to merge the small segments
            notes.write({f"n{index}.md": "walrus gecko [[Therapy]]"})
            read_view(workspace)
    assert indexed_paths[:2] == [["n0.md"], ["n1.md"]]
    assert_is_fresh(workspace, notes)
