"""What survives the conversion of HTML, both in a whole document and in an extracted article."""

import pytest

from ingest.formats.registry import Origin, convert_document
from ingest.web.extraction import map_anchors_to_headings
from ingest.web.html import convert_html, parse_html
from tests.ingest.samples import FILLER
from vault.markdown.parser import parse_note

API_ENTRY = (
    '<h2>Kilns</h2><dl class="py function"><dt class="sig" id="kiln.fire"><span class="descclassname">kiln.</span>'
    '<span class="descname">fire</span>(<em>*pots</em>)<a class="headerlink" href="#kiln.fire">¶</a></dt><dd><p>Heats.</p></dd></dl>'
)
TEX_ANNOTATION = (
    '<math><semantics><mi>a</mi><annotation encoding="application/x-tex">a_1</annotation></semantics></math>'
)
CONVERSIONS = {
    "mathml": (
        "<p>So <math><mfrac><mi>a</mi><mn>2</mn></mfrac></math> holds.</p>",
        r"So $\frac{a}{2}$ holds.",
    ),
    "display mathml": ('<math display="block"><msqrt><mi>x</mi></msqrt></math>', "\n$$\\sqrt{x}$$\n"),
    "katex": (
        f'<p>So <span class="katex">{TEX_ANNOTATION}<span class="katex-html">a1</span></span>.</p>',
        "So $a_1$.",
    ),
    "mathjax script": (
        '<p>So <span class="MathJax">b2</span><script type="math/tex">b^2</script>.</p>',
        "So $b^2$.",
    ),
    "tex in a class": ('<div class="math">\\[a&lt;b % why\n+ c\\]</div>', "$$a< b + c$$"),
    "math in a cell": (
        '<table><tr><th>n</th></tr><tr><td><span class="math">\\(|x|\\)</span></td></tr></table>',
        r"| $\vert x\vert$ |",
    ),
    "prices": ("<p>From $5 to 6$, or <code>$x$</code>.</p>", r"From \$5 to 6\$, or `$x$`."),
    "admonition": (
        '<div class="admonition warning"><p class="admonition-title">Hot <b>ash</b></p>\n<p>Stay back.</p>\n</div>',
        "> [!warning] Hot **ash**\n>\n> Stay back.",
    ),
    "aside": ('<aside class="tip">Wear gloves.</aside>', "> [!tip]\n>\n> Wear gloves."),
    "adjacent admonitions": (
        '<div class="markdown-alert markdown-alert-tip"><p class="markdown-alert-title">Tip</p><p>Dig.</p></div><div class="note">Sift.</div>',
        "\n\n> [!tip]\n>\n> Dig.\n\n> [!note]\n>\n> Sift.\n\n",
    ),
    "details": ("<details><summary>Tools</summary><p>A spade.</p></details>", "**Tools**\n\nA spade."),
    "accordion": ("<h2><button>Why dig?</button></h2>", "## Why dig?"),
    "sidenote": ('<p>Tuff<span class="sidenote">A soft rock.</span> forms.</p>', "[^note]: A soft rock."),
    "inline element around a block": (
        f"<div><font>Dig <i>very</i> deep, and then sift all of the ash that is left.<p>Next. {FILLER}</p></font></div>",
        "Dig *very* deep",
    ),
    "wrapped heading": (
        '<div class="titlepage"><div><h2>Tools<a href="#tools">#</a></h2></div></div>',
        "## Tools\n",
    ),
    "alternative listings": (
        '<pre><code class="language-js">a()</code><code class="language-js">b()</code></pre>',
        "a()\n\nb()",
    ),
    "api entry": (API_ENTRY, "### kiln.fire\n\n`kiln.fire(*pots)`\n\nHeats."),
    "figure": (
        '<figure><img src="data:," data-src="https://example.org/a.png" alt="Cone"><figcaption>In May.</figcaption></figure>',
        "![Cone](https://example.org/a.png)\n\n*In May.*",
    ),
    "list start": ('<ol start="7"><li>Dig</li><li>Sift</li></ol>', "7. Dig\n8. Sift"),
    "list gap": ('<ol><li>Dig</li><li value="9">Sift</li></ol>', "- 9\\. Sift"),
    "roman list": ('<ol type="i" start="4"><li>Dig</li></ol>', "- iv. Dig"),
    "list in a cell": (
        '<table><tr><th>Steps</th></tr><tr><td><ol start="2"><li>Dig</li><li>Sift</li></ol></td></tr></table>',
        "| 2. Dig<br>3. Sift |",
    ),
    "checkboxes": (
        '<ul><li><span role="checkbox" aria-checked="true"></span> Map</li><li><input type="checkbox"> Rope</li></ul>',
        "- [x] Map\n- [ ] Rope",
    ),
    "superscripts": (
        "<p>10<sup>3</sup>, 2<sup>n + 1</sup>, CO<sub>2</sub>, 4<sup>th</sup></p>",
        "10^3, 2^(n + 1), CO₂, 4th",
    ),
    "dangling mark": (
        '<p>In 1883<a href="notes.html#n"><sup>4</sup></a> it blew.</p>',
        r"In 1883\[4\] it blew.",
    ),
    "control characters": ("<p>a\x01b&#2;c\nd</p>", "abc d"),
}
FOOTNOTES = {
    "list": ('<sup id="r"><a href="#n">2</a></sup>', '<ol><li id="n">Or later. <a href="#r">↩</a></li></ol>'),
    "aside": (
        '<a role="doc-noteref" href="#n">2</a>',
        '<aside role="doc-footnote" id="n"><p>Or later.</p></aside>',
    ),
    "anchor": (
        '<a href="#_ftn2" name="_ftnref2">[2]</a>',
        '<p><a href="#_ftnref2" name="_ftn2">[2]</a> Or later.</p>',
    ),
}


def convert_page(markup, *, head="", after_article=""):
    html = (
        f"<html><head><title>Lava</title>{head}</head><body><nav><a href='/'>Menu</a></nav>"
        f"<article><p>First. {FILLER}</p>{markup}<p>Last. {FILLER}</p></article>{after_article}</body></html>"
    )
    return convert_document(html.encode(), Origin("a.html"))


@pytest.mark.parametrize(("markup", "expected"), CONVERSIONS.values(), ids=CONVERSIONS)
def test_markup_is_preserved(markup, expected):
    assert expected in convert_html(f"<p>Before.</p>{markup}<p>After.</p>")
    assert expected in convert_page(markup).body


@pytest.mark.parametrize(("reference", "definition"), FOOTNOTES.values(), ids=FOOTNOTES)
def test_footnote_outside_the_article_is_kept(reference, definition):
    body = convert_page(
        f"<p>In 1883{reference} it blew.</p>", after_article=f"<footer>{definition}</footer>"
    ).body
    assert "In 1883[^2] it blew." in body
    assert body.endswith("\n\n[^2]: Or later.\n")


def test_shared_label_set_keeps_footnotes_of_chapters_distinct():
    chapter, labels = "<p>Then{}</p>{}".format(*FOOTNOTES["aside"]), set()
    assert "Then[^2]" in convert_html(chapter, labels)
    assert "Then[^2-2]" in convert_html(chapter, labels)


def test_delimited_tex_is_math_only_if_the_page_loads_a_renderer():
    markup = r"<p>Both \(a_1\) and <b>also</b> \(b_2\) hold.</p>"
    assert (
        "Both $a_1$ and **also** $b_2$ hold."
        in convert_page(markup, head='<script src="/MathJax.js"></script>').body
    )
    assert "$" not in convert_page(markup).body


@pytest.mark.parametrize(
    "tex", ["[[Secret]] #tag", "a$ [[Secret]] $b", "<script>x</script> %% <%", r"\href{x}{[[Secret]]}"]
)
def test_formula_cannot_contain_active_syntax(tex):
    body = convert_html(f'<p><span class="math">\\({tex.replace("<", "&lt;")}\\)</span></p>')
    note = parse_note("a.md", body)
    assert body.strip() and not note.links and not note.tags
    assert not any(marker in body for marker in ("<script", "%%", "<%", "$\\href"))


def test_boilerplate_and_hidden_copies_are_omitted():
    body = convert_page(
        f'<div class="share"><img src="https://example.org/icon.png"></div><div hidden>First. {FILLER}</div>',
        after_article='<aside><img src="https://example.org/ad.png"><a href="/more">More stories</a></aside>',
    ).body
    assert body == f"First. {FILLER.strip()}\n\nLast. {FILLER.strip()}\n"


def test_omitted_frame_is_reported():
    assert convert_page('<iframe src="https://example.org/map"></iframe>').notices == [
        "embedded frames or drawings left out: 1"
    ]


def test_citation_metadata_becomes_properties():
    values = [
        ("title", "On tuff"),
        ("author", "Ash, A."),
        ("author", "Basalt, B."),
        ("date", "2020/3/9"),
        ("doi", "10.1/x"),
    ]
    content = convert_page(
        "", head="".join(f'<meta name="citation_{name}" content="{value}">' for name, value in values)
    )
    assert content.title == "On tuff"
    assert (
        content.properties.items()
        >= {"author": "Ash, A.; Basalt, B.", "published": "2020-03-09", "doi": "10.1/x"}.items()
    )


def test_class_that_starts_with_author_is_not_a_byline():
    assert not convert_page('<div class="authority-list">Harbour Board</div>').properties["author"]


def test_anchor_of_an_api_entry_maps_to_its_heading():
    assert map_anchors_to_headings(parse_html(API_ENTRY)) == {"kiln.fire": "kiln.fire"}


def test_uncited_reference_keeps_its_number():
    html = '<p>So<sup><a href="#a">1</a></sup>.</p><ol><li id="a">Cited.</li><li>Uncited.</li></ol>'
    assert convert_html(html) == "So[^1].\n\n2. Uncited.\n\n[^1]: Cited.\n"


def test_short_section_next_to_a_long_one_is_kept():
    html = f"<body><section><p>{FILLER * 4}</p></section><section><h2>Map</h2><img src='https://example.org/m.png'></section></body>"
    assert (
        "## Map\n\n![](https://example.org/m.png)" in convert_document(html.encode(), Origin("a.html")).body
    )
