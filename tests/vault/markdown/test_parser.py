import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.markdown.frontmatter import render_frontmatter
from vault.markdown.parser import parse_note
from vault.markdown.sections import find_fragment_lines


def parse_text(text):
    return parse_note("n.md", text)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#One and #two/Three.", ["one", "two/three"]),
        ("#404 #4x4 #a/ #🌋 #火山", ["4x4", "a", "火山", "🌋"]),
        ("x#a (#b) '#c' \\#d http://h/#e [[n#f]] [#g] color=#fff &#x41;", []),
        ("**#a** _#b_ ==#c== ~~#d~~ %%#e%% [#f](u) [x #g](u)", list("abcdefg")),
        ("`#a` ``x ` #b`` $x #c$ <!-- #d --> <i title=' #e'>\n\n    #f\n\n~~~\n#g\n~~~\n$$\n\n#h\n$$", []),
        ("It costs $5 #a or $6 #b", ["a", "b"]),
        (">#a\n\n|x|y|\n|-|-|\n|#b|#c|", ["a", "b", "c"]),
        ("[^1]: #a\n\n    #b\n\ntext\n\n    #c", ["a", "b"]),
        ("---\nTAGS: ['#a', 7, null, b c, no]\nother: '#x'\n---\n", ["a", "no"]),
        ("---\ntags: a, b\ntag: c\n---\n", []),
        ("\ufeff---\r\ntags: a\r\n---  \r\n#b\r\n", ["a", "b"]),
        ("\ufeff#a", ["a"]),
        ("text $$\n#a\n$$\n#b\n\n#c\n\n$$\nx\n$$ https://h/_#d https://h/a==#e", ["b", "c"]),
        ('---\ntags:\n-\ta\n\t\n- "\\ud83c\\udf0b"\n---\n', ["a", "🌋"]),
        ("---\ntags: a\ntags: b\n---\n#c", ["c"]),
        ("".join("  " * depth + "- x\n" for depth in range(30)) + "  " * 30 + "- #deep", ["deep"]),
    ],
)
def test_tags_follow_obsidian(text, tags):
    assert parse_text(text).tag_names == tags


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("[[ a | b ]] ![[c#d#e]] [[#f]] [[g]h]]", [("a", ""), ("c", "d#e"), ("", "f"), ("g]h", "")]),
        (
            "[x](a%20b.md#C%20d) [y](<e f.md> 'title') [z](g(1).md)",
            [("a b.md", "C d"), ("e f.md", ""), ("g(1).md", "")],
        ),
        ("[[a%20b]] [x](https://h/a.md) [y](mailto:a@b) [z](zotero://x)", [("a%20b", "")]),
        ("[![i](a.png)](b.md)", [("a.png", ""), ("b.md", "")]),
        ("`[[a]]` \\[\\[b]] [[c\nd]] %% [[e]] %%", [("e", "")]),
        ("|a|\n|-|\n|[[b\\|c]]|", [("b", "")]),
        ('---\na: "[[b]]"\nc: [[d]]\ne: "see [[f]]"\ng: ["[x](h.md)"]\n---\n', [("b", ""), ("h.md", "")]),
        ("[x][r]\n\n[r]: a.md", [("a.md", "")]),
    ],
)
def test_links_follow_obsidian(text, links):
    assert [(link.target, link.fragment) for link in parse_text(text).links] == links


def test_spans_are_exact_with_bom_crlf_quotes_and_escapes():
    text = "\ufeff---\r\né: '[[Bo''s|x]]'\r\nb: \"[[\\u00e9 c]]\"\r\n---\r\n> - 😀 ![[ A#h|l]]\r\n>   [t](<b c.md#x>) #tag\r\n"
    parsed = parse_text(text)
    assert [text[slice(*link.target_span)] for link in parsed.links] == ["Bo''s", "\\u00e9 c", "A", "b c.md"]
    assert [text[slice(*link.span)] for link in parsed.links[2:]] == ["![[ A#h|l]]", "[t](<b c.md#x>)"]
    assert [link.line for link in parsed.links] == [2, 3, 5, 6]
    assert text[slice(*parsed.tags[0].span)] == "#tag"


@pytest.mark.parametrize(
    ("raw_value", "value"),
    [
        *[(word, word) for word in ("no", "on", "12:30", "2031-04-09", "2031-13-45", "<% x %>", "1_000", ".inf")],
        ("010", 10), ("0x1f", 31), ("-2.5e3", -2500.0), ("TRUE", True), ("~", None), ("'7'", "7"),
        ("{{date}}", {"{ date }": None}),
    ],
)  # fmt: skip
def test_values_are_read_by_yaml_1_2(raw_value, value):
    assert parse_text(f"---\ncontent: {raw_value}\n---\n").properties == {"content": value}


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    "frontmatter", ["a: @x", "a: b: c", "- a", "\ta: 1", "a: *nowhere", ALIAS_BOMB, "a: " + "[" * 10_000]
)
def test_invalid_frontmatter_gives_no_properties_but_the_body_is_parsed(frontmatter):
    parsed = parse_text(f"---\n{frontmatter}\n---\n#tag")
    assert (parsed.properties, parsed.tag_names, parsed.problems[0].kind) == ({}, ["tag"], "header")


@pytest.mark.parametrize(
    "opener", ["[", "[[", "[a](", "<!--", "$a ", "`a`` ", "> ", "- ", "<a b='", "![", "$$\n", "[a]:\n"]
)
def test_text_after_ten_thousand_unclosed_openers_is_parsed(opener):
    assert "end" in parse_text(opener * 10_000 + "\n\n-->\n\n#end").tag_names


@given(
    st.dictionaries(
        st.text("abc: #", min_size=1), st.one_of(st.text(), st.lists(st.text()), st.integers(-99, 99))
    )
)
def test_rendered_frontmatter_round_trips(properties):
    assert parse_text(render_frontmatter(properties) + "body").properties == properties


def test_tasks_and_fragments_have_line_ranges():
    parsed = parse_text("# A\n\n- [ ] one\n  more\n  - [x] two ^t\n\n## B: c\n\n> q\n\n^q\n\n# D\n")
    assert [(block.first_line, block.last_line, block.task) for block in parsed.blocks if block.task] == [
        (3, 4, " "),
        (5, 5, "x"),
    ]
    assert [find_fragment_lines(parsed, fragment) for fragment in ("a", "A#b c", "^T", "^q", "D", "D#B c")] == [
        (1, 12), (7, 12), (5, 5), (9, 11), (13, None), None,
    ]  # fmt: skip


def test_canvas_links_come_from_file_and_text_cards():
    text = json.dumps(
        {"nodes": [{"file": "a/é.md"}, {"text": 'say "hi"\n[[B]] #t'}, {"label": "[[no]]"}]}, indent=1
    )
    canvas = parse_note("c.canvas", text)
    assert [(link.target, text[slice(*link.target_span)]) for link in canvas.links] == [
        ("a/é.md", "a/\\u00e9.md"),
        ("B", "B"),
    ]
    assert canvas.tag_names == ["t"]
    assert parse_note("c.canvas", "{nope").problems[0].kind == "json"
