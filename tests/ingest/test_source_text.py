import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.source_text import sanitize_source_text
from vault.markdown.escape import escape_text
from vault.markdown.parser import parse_note, scan_markdown

MARKUP_TOKENS = [
    "#a",
    " ",
    "\n",
    "\n\n",
    "[[",
    "]]",
    "[",
    "]",
    "(b)",
    "!",
    "%",
    "%%",
    "$",
    "$$",
    "`",
    "```",
    "<",
    "<div>",
    "<!--",
    "\\",
    "    ",
    "> ",
    "*",
    ": c",
]


def test_scripts_are_disabled():
    text = sanitize_source_text(
        "```dataviewjs\nx()\n```\n\n`$= x()` <script>x()</script> [a](javascript:x) `<% x %>` <%* x %>"
    )
    assert not [syntax for syntax in ("dataviewjs", "`$=", "<script", "javascript:", "<%") if syntax in text]


@settings(max_examples=settings().max_examples * 8)
@given(st.lists(st.sampled_from(MARKUP_TOKENS), max_size=12).map("".join), st.booleans())
def test_sanitized_text_has_no_tags_links_html_or_math(text, is_plain):
    sanitized = sanitize_source_text(escape_text(text) if is_plain else text)
    note = parse_note("n.md", sanitized)
    layout, inline, _ = scan_markdown(sanitized)
    assert (note.tags, note.links, "<%" in sanitized) == ([], [], False)
    assert not {"html", "math"} & {leaf.kind for leaf in layout.leaves}
    assert all(sanitized[start] == "`" for start, _ in inline.verbatim_spans)


@pytest.mark.parametrize("prefix", ["", "> ", "  "])
@pytest.mark.parametrize("block_opener", ["<div>", "<!--", "<?php", "<script>", "$$"])
def test_a_line_in_a_code_span_starts_no_block(prefix, block_opener):
    layout = scan_markdown(sanitize_source_text(f"{prefix}`a\n{prefix}{block_opener}`")).layout
    assert [leaf.kind for leaf in layout.leaves] == ["text"]
