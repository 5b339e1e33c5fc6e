import pytest

from tests.ingest.samples import build_zip, convert_to_markdown


def convert_book(*chapters, ncx="", navigation=""):
    names = [f"c{index}" for index in range(len(chapters))]
    items = "".join(
        f'<item id="{name}" href="{name}.xhtml" media-type="application/xhtml+xml"/>' for name in names
    )
    items += '<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
    items += '<item id="nav" href="nav/toc.xhtml" properties="nav" media-type="application/xhtml+xml"/>'
    spine = "".join(f'<itemref idref="{name}"/>' for name in names)
    files = {
        "META-INF/container.xml": '<c><rootfile full-path="x/p.opf"/></c>',
        "x/p.opf": f"<p>{items}{spine}</p>",
        "x/toc.ncx": f"<ncx><navMap>{ncx}</navMap></ncx>",
        "x/nav/toc.xhtml": f'<nav epub:type="toc"><ol>{navigation}</ol></nav>',
        **{f"x/{name}.xhtml": chapter for name, chapter in zip(names, chapters, strict=True)},
    }
    return convert_to_markdown("a.epub", build_zip(files))


def test_namespace_prefixes_and_self_closing_tags_are_read_as_xml():
    chapter = (
        "<h:html><h:head><h:style>p { top: 0 }</h:style></h:head>"
        "<h:body><h:h1>Moss</h:h1><h:p><h:b/>one</h:p><h:p><![CDATA[1 > 0]]></h:p></h:body></h:html>"
    )
    assert convert_book(chapter) == "# Moss\n\none\n\n1 > 0\n"


def test_ncx_entry_promotes_a_paragraph_or_inserts_a_heading():
    ncx = "".join(
        f'<navPoint><navLabel><text>{label}</text></navLabel><content src="c{index}.xhtml"/></navPoint>'
        for index, label in enumerate(["Moss", "Fern", "3. Ivy"])
    )
    body = convert_book("<p>MOSS</p><p>one</p>", "<p>two</p>", "<h2>Ivy</h2><p>three</p>", ncx=ncx)
    assert body == "# MOSS\n\none\n\n# Fern\n\ntwo\n\n## Ivy\n\nthree\n"


def test_navigation_document_gives_levels_and_fragments():
    navigation = '<li><a href="../c0.xhtml">Moss</a><ol><li><a href="../c0.xhtml#s">Spores</a></li></ol></li>'
    body = convert_book('<p>one</p><p><a id="s"/>Spores</p><p>two</p>', navigation=navigation)
    assert body == "# Moss\n\none\n\n## Spores\n\ntwo\n"


@pytest.mark.parametrize(("marker", "expected"), [("12", ""), ("xiv", ""), ("[Pg 3]", ""), ("un", "un")])
def test_page_number_is_removed_and_other_text_in_a_page_break_is_kept(marker, expected):
    assert (
        convert_book(f'<p>is <span epub:type="pagebreak">{marker}</span>tied</p>') == f"is {expected}tied\n"
    )


def test_endnotes_in_another_chapter_become_footnotes_with_distinct_labels():
    chapters = [f'<p>text<a epub:type="noteref" href="c2.xhtml#{name}">1</a></p>' for name in "ab"]
    notes = "".join(f'<aside epub:type="endnote" id="{name}"><p>note {name}</p></aside>' for name in "ab")
    assert convert_book(*chapters, notes) == "text[^1]\n\ntext[^1-2]\n\n[^1]: note a\n\n[^1-2]: note b\n"
