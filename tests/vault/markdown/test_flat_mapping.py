"""Differential tests of the frontmatter fast path against the PyYAML handler."""

import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from vault.markdown.frontmatter.flat_mapping import read_flat_mapping
from vault.markdown.frontmatter.yaml_handler import ObsidianHandler

MARKERS = ["a:", "b c:", "é-1:", "1:", "true:", "d :", " e:", "-", "-", "  -", ""]
SCALAR_FRAGMENTS = [*"a1é😀 :#-?,[]{}&*!|>'\"%@`~\\\t\xa0", "true", ".5", '"[[b]]"', "'c'", "http://d", "..."]
SCALARS = st.lists(st.sampled_from(SCALAR_FRAGMENTS), max_size=3).map("".join)
LINES = st.tuples(
    st.sampled_from(MARKERS),
    st.sampled_from([" ", " ", "  ", ""]),
    st.sampled_from(["", "a"]) | SCALARS,
    st.sampled_from(["\n", " \n"]),
).map("".join)


def read_with_yaml(source):
    return ObsidianHandler().read(source, 4, 99, keep_spelling=False)


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(LINES, max_size=4).map("".join))
def test_accepted_source_matches_yaml_handler(source):
    assert read_flat_mapping(source, 4, 99) in (None, read_with_yaml(source))


def test_obsidian_style_properties_are_accepted():
    source = (
        'up: "[[A]]"\ntags:\n  - b\n  - \n  - 3\nurl: https://c.example/#d\nempty:\ndue date: 2024-01-02\n'
    )
    assert read_flat_mapping(source, 4, 99) == read_with_yaml(source)


def test_plain_note_imports_neither_yaml_nor_markdown_it():
    text = "---\ntags:\n  - a\n---\n# B\n\n- [[c]] [d](e.md)\n\n```\nf\n```\n"
    script = (
        f"import sys; from vault.markdown.parser import parse_note; parse_note('a.md', {text!r});"
        "print([name for name in ('yaml', 'markdown_it') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
