import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from index.engine.store import IndexStore
from index.locks import acquire_lock
from index.refresh import IndexChanges, refresh_index
from vault.markdown.generated import render_region


def test_an_edit_that_preserves_size_and_mtime_is_detected(notes):
    file = notes.write({"a.md": "walrus"}).root / "a.md"
    for old, new in [("walrus", "tundra"), ("tundra", "walrus")] * 10:
        assert notes.search_paths(old) == ["a.md"]
        status = file.stat()
        file.write_text(new)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert notes.search_paths(old) == []


def test_changes_are_counted_by_content(notes):
    notes.write({"a.md": "1", "b.md": "2", "c.md": "3"}).load_snapshot()
    notes.write({"a.md": "1", "b.md": "two", "d.md": "4"})
    (notes.root / "c.md").unlink()
    _, changes = refresh_index(notes.vault)
    assert changes == IndexChanges(added=["d.md"], changed=["b.md"], removed=["c.md"])


@pytest.mark.parametrize("pattern", ["*.toc", "*.packed"])
@pytest.mark.parametrize(
    "corrupt", [lambda data: b"", lambda data: data[:40], lambda data: b"\xff" * len(data), None]
)
def test_a_corrupt_or_missing_index_file_causes_a_rebuild(notes, pattern, corrupt):
    notes.write({"a.md": "walrus"}).load_snapshot()
    (file,) = IndexStore(notes.vault).directory.glob(pattern)
    if corrupt:
        file.write_bytes(corrupt(file.read_bytes()))
    else:
        file.unlink()
    assert notes.search_paths("walrus") == ["a.md"]
    assert IndexStore(notes.vault).open_segments()


def test_search_is_fresh_while_the_lock_is_held_or_the_cache_is_unusable(notes, monkeypatch):
    notes.write({"a.md": "walrus"}).load_snapshot()
    with acquire_lock(IndexStore(notes.vault).lock_file, 0):
        assert notes.write({"b.md": "walrus"}).search_paths("walrus") == ["a.md", "b.md"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(notes.root / "a.md"))
    assert notes.search_paths("walrus") == ["a.md", "b.md"]


def test_concurrent_searches_see_their_own_edits(notes):
    notes.write({f"base{number}.md": "filler " * 2000 for number in range(40)})

    def edit_and_search(worker):
        for iteration in range(4):
            notes.write({f"w{worker}.md": f"word{worker}x{iteration}"})
            hits = notes.run_json("search", f"word{worker}x{iteration}", "--exact")["hits"]
            assert [hit["path"] for hit in hits] == [f"w{worker}.md"]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(edit_and_search, range(4)))
    assert notes.search("filler").total == 40


def test_merging_bounds_the_segment_count(notes):
    notes.write({f"n{number}.md": "filler " * 1000 for number in range(60)})
    for number in range(60):
        notes.write({f"n{number}.md": "edited " * 1000}).load_snapshot()
        assert len(IndexStore(notes.vault).open_segments()) <= 7


def test_a_note_over_the_line_limit_is_skipped_and_reported(notes):
    notes.write({"large.md": "zebra" + "\n" * 2_000_001, "a.md": "zebra"})
    process = notes.run("search", "zebra", "--format", "paths")
    assert (
        process.stdout == "a.md\n"
        and "large.md: skipped: it is over the limit of 2,000,000" in process.stderr
    )


def test_an_edit_does_not_reindex_large_generated_files(notes):
    notes.write({"Map.md": "---\ngenerated: pumice\n---\n" + render_region("- [[a]]\n" * 20_000)})
    time.sleep(0.05)  # a file with a racy signature is always reindexed
    notes.load_snapshot()
    (original_segment,) = IndexStore(notes.vault).open_segments()
    notes.write({"a.md": "new"}).load_snapshot()
    assert original_segment.file_name in [
        segment.file_name for segment in IndexStore(notes.vault).open_segments()
    ]
