import json

import pytest

from vault.links.reference_types import ReferenceKind as Kind
from vault.links.references import REWRITABLE_KINDS, find_references, find_unparsed_targets

NOTE_CASES = [
    ("x [[a|b]] y", Kind.LINK, "[[a|b]]", "a"),
    ("---\nup: '[[a]]'\n---\n", Kind.PROPERTY_LINK, "[[a]]", "a"),
    ("---\nup: see [[a]]\n---\n", Kind.UNPARSED_WIKILINK, "[[a]]", "a"),
    ("[r]: a", Kind.DEFINITION, "[r]: a", "a"),
    ("x [text][R]\n\n[r]: a", Kind.DEFINITION_USE, "[text][R]", "a"),
    ("x\n[r]: a", Kind.UNPARSED_DEFINITION, "[r]: a", "a"),
    ("<div>\r\n[[a#h]]\r\n</div>", Kind.UNPARSED_WIKILINK, "[[a#h]]", "a"),
    ("<div>[x](a)</div>", Kind.UNPARSED_MARKDOWN_LINK, "[x](a)", "a"),
    ("x <img src=a> y", Kind.HTML_ATTRIBUTE, "<img src=a>", "a"),
    ('x <a href="a">label</a> y', Kind.HTML_ATTRIBUTE, '<a href="a">label</a>', "a"),
    ("<img srcset='b 1x, a 2x'>", Kind.HTML_ATTRIBUTE, "<img srcset='b 1x, a 2x'>", "b 1x, a 2x"),
    ('<img src="a" alt=it\'s>', Kind.UNPARSED_ATTRIBUTE, "a", "a"),
    ("(obsidian://open?vault=V&file=a)", Kind.URI, "obsidian://open?vault=V&file=a", "a"),
    ("[x](obsidian://vault/V/a)", Kind.URI, "[x](obsidian://vault/V/a)", "a"),
    ('```base\nx: link("[[a|b]]")\n```', Kind.FORMULA_LINK, "[[a|b]]", "[[a|b]]"),
    ('```base\nx: file.inFolder("a/")\n```', Kind.FORMULA_FOLDER, "a/", "a/"),
]


def describe_references(path, text):
    return [
        (reference.kind, reference.target, text[slice(*reference.span)], text[slice(*reference.target_span)])
        for reference in find_references(path, text)
    ]


@pytest.mark.parametrize(("text", "kind", "source", "raw_target"), NOTE_CASES)
def test_each_reference_kind_has_a_target_and_spans(text, kind, source, raw_target):
    assert (kind, "a", source, raw_target) in describe_references("n.md", text)
    assert "a" in find_unparsed_targets("n.md", text)


def test_parsed_links_are_reported_once_and_web_urls_in_html_are_not_reported():
    text = '[[a]] [x](b.md) <a href="https://example.org">c</a>\n\n[r]: d.md'
    assert [reference.target for reference in find_references("n.md", text)] == ["a", "b.md", "d.md"]


def test_references_in_code_are_flagged():
    text = "`[[a]]` <div>[[b]]\n\n```\n<img src=c>\n```\n\n    [[d]]"
    flags = {reference.target: reference.in_code for reference in find_references("n.md", text)}
    assert flags == {"a": True, "b": False, "c": True, "d": False}


def test_canvas_references_have_file_offsets():
    nodes = [
        {"file": "é.md"},
        {"background": "b.png"},
        {"text": '"\n[[c]] <img src="d.png">'},
        {"label": "[[e]]"},
    ]
    text = json.dumps({"nodes": nodes})
    assert describe_references("c.canvas", text) == [
        (Kind.CANVAS_FILE, "é.md", "\\u00e9.md", "\\u00e9.md"),
        (Kind.CANVAS_BACKGROUND, "b.png", "b.png", "b.png"),
        (Kind.LINK, "c", "[[c]]", "c"),
        (Kind.HTML_ATTRIBUTE, "d.png", '<img src=\\"d.png\\">', "d.png"),
        (Kind.UNPARSED_WIKILINK, "e", "[[e]]", "e"),
    ]
    links = [reference.link for reference in find_references("c.canvas", text, REWRITABLE_KINDS)]
    assert [text[slice(*link.target_span)] for link in links] == ["\\u00e9.md", "b.png", "c"]


def test_invalid_canvas_is_scanned_as_raw_text():
    assert describe_references("c.canvas", "{[[a]]") == [(Kind.UNPARSED_WIKILINK, "a", "[[a]]", "a")]


def test_base_formulas_are_references():
    (reference,) = find_references("b.base", 'filters: file.hasLink("a")')
    assert (reference.kind, reference.target, reference.label) == (Kind.FORMULA_LINK, "a", "hasLink")
