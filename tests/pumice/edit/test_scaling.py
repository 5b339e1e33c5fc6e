"""Commands whose work must be linear in the input. Work is the number of function calls, not the time."""

import cProfile

import pytest

from index import parallel
from index.browse import MAX_IMPLIED_TAG_DEPTH, count_tags


def build_same_name_notes(size):
    return {f"d{n}/index.md": f"[[index]] [[d{n}/Index]] [[./index.md]]" for n in range(size)}


def build_fragment_links(size):
    links = "".join(f"[[#S {n}]] [[#S {n}#Sub]] [[#^b{n}]] [[#S {n}x]] [[#^b{n}x]]\n" for n in range(size))
    return {"Book.md": links + "".join(f"\n# S {n}\n## Sub\ntext ^b{n}\n" for n in range(size))}


def build_sections(size):
    return {"Book.md": "".join(f"# S {n}\nfoo #t{n}\n\n- [ ] bar\n\n" for n in range(size))}


@pytest.mark.parametrize(
    ("build_files", "arguments"),
    [
        (build_same_name_notes, ["lint"]),
        (build_same_name_notes, ["list", "--orphans"]),
        (build_same_name_notes, ["links", "d0/index.md"]),
        (build_same_name_notes, ["mv", "d0/index.md", "moved/index.md", "--dry-run"]),
        (build_fragment_links, ["lint"]),
        (build_sections, ["search", "section:(block:(foo bar))"]),
        (build_sections, ["search", "section:(section:(foo bar))"]),
        (build_sections, ["search", "block:(task:(foo bar))"]),
    ],
)
def test_call_count_is_linear(notes, build_files, arguments):
    def count_calls(size):
        notes.write(build_files(size))
        notes.run_json(*arguments, code=None)  # excludes imports and indexing from the count
        with cProfile.Profile() as profile:
            notes.run_json(*arguments, code=None)
        return sum(entry.callcount for entry in profile.getstats())

    small_count = count_calls(30)
    assert count_calls(150) < 6 * small_count


def test_tags_omits_implied_ancestors_beyond_the_depth_limit(notes):
    parent = "a/" * 500 + "z"
    counts = count_tags(notes.write({"p.md": f"#{parent}", "c.md": f"#{parent}/x/y"}).load_snapshot())
    assert len(counts) == MAX_IMPLIED_TAG_DEPTH + 2
    assert (counts["a/a"], counts[parent], counts[f"{parent}/x/y"]) == (2, 2, 1)


def test_parallel_lint_equals_serial(notes, monkeypatch):
    notes.write(build_same_name_notes(5) | build_fragment_links(5))
    expected = notes.run_json("lint", code=None)
    monkeypatch.setattr(parallel, "MIN_CHUNK_SIZE", 2)
    assert notes.run_json("lint", code=None) == expected
