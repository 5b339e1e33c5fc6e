import pytest

from ingest.web.html import convert_html
from tests.ingest.samples import (
    FILLER,
    convert_to_markdown,
)


@pytest.mark.parametrize(
    "markup",
    ["<div>" * 900, "<pre>x</pre>" + "<div>" * 900, f'<img src="data:image/png;base64,{"A" * 31_000_000}">'],
    ids=["deep article", "deep docs", "large image"],
)
def test_deep_nesting_and_large_images_do_not_truncate_the_page(notes, tmp_path, markup):
    (tmp_path / "a.html").write_text(f"<main><p>First. {FILLER}</p>{markup}<p>Last. {FILLER}</p></main>")
    assert "Last." in notes.read(notes.ingest(tmp_path / "a.html").notes[0])


def test_nested_list_in_a_layout_table_keeps_the_levels():
    page = "<table><tr><td><ul><li>a\n<ul><li>b</li></ul></li></ul></td><td><ul><li>c</li></ul></td></tr></table>"
    assert [line for line in convert_html(page).splitlines() if line] == ["- a", "  - b", "- c"]


def test_code_lines_in_divs_are_kept_next_to_a_small_article():
    html = "<main><p>The real text of it.</p><pre><div>// a</div><div>b()</div></pre><article><p>Card</p></article></main>"
    assert "```\n// a\nb()\n```" in convert_to_markdown("a.html", html)


def test_button_is_kept_only_inside_a_sentence():
    html = "<main><p>Click <button>Save</button> now</p><button>Copy</button><pre>x</pre></main>"
    assert "Click Save now\n\n```" in convert_to_markdown("a.html", html)
