"""Word-processor documents and slides."""

import lzma
from pathlib import Path

import pytest

from ingest.errors import SourceError
from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import build_zip

OOXML = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{OOXML}/{path}"'
    for prefix, path in {
        "w": "wordprocessingml/2006/main",
        "p": "presentationml/2006/main",
        "a": "drawingml/2006/main",
        "c": "drawingml/2006/chart",
        "m": "officeDocument/2006/math",
        "r": "officeDocument/2006/relationships",
    }.items()
)
ODF_NAMESPACES = 'xmlns:dc="http://purl.org/dc/elements/1.1/" ' + " ".join(
    f'xmlns:{name.removesuffix("ing")}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "drawing", "presentation")
)
URL = "https://example.org/rates"


def build_part(tag, content, attributes=""):
    return f"<{tag} {NAMESPACES} {attributes}>{content}</{tag}>"


def build_relationships(*relationships):
    """Build a relationships part from (type, target) pairs. Each id is the target."""
    items = "".join(
        f'<Relationship Id="{target}" Type="{OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}" '
        f'TargetMode="{"External" if kind == "hyperlink" else "Internal"}"/>'
        for kind, target in relationships
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{items}</Relationships>'


def build_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def build_paragraph(content, properties=""):
    runs = content if content.startswith("<") else build_run(content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def build_list_item(content, list_id=1, level=0, properties=""):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return build_paragraph(content, numbering + properties)


def build_table(*rows):
    cells = ("".join(f"<w:tc>{cell}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def convert_docx(body, extra_files=None, **parts):
    files = {f"word/{name}.xml": build_part(f"w:{name}", content) for name, content in parts.items()}
    files["word/document.xml"] = build_part("w:document", f"<w:body>{body}</w:body>")
    return convert_document(build_zip(files | (extra_files or {})), Origin("a.docx"))


def build_shape(text, *, top=0, placeholder="", attributes="", paragraph_properties=""):
    paragraphs = "".join(
        f"<a:p><a:pPr>{paragraph_properties}</a:pPr><a:r><a:t>{line}</a:t></a:r></a:p>"
        for line in text.splitlines()
    )
    placeholder_element = f'<p:ph type="{placeholder}"/>' if placeholder else ""
    return (
        f"<p:sp><p:nvSpPr><p:cNvPr {attributes}/><p:nvPr>{placeholder_element}</p:nvPr></p:nvSpPr>"
        f'<p:spPr><a:xfrm><a:off x="0" y="{top}"/></a:xfrm></p:spPr><p:txBody>{paragraphs}</p:txBody></p:sp>'
    )


def build_slide(shapes, attributes="", tag="p:sld"):
    return build_part(tag, f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>", attributes)


def convert_pptx(slides, extra_files=None):
    names = [f"slide{number}.xml" for number in range(1, len(slides) + 1)]
    references = "".join(f'<p:sldId r:id="{name}"/>' for name in names)
    files = {f"ppt/{name}": slide for name, slide in zip(names, slides, strict=True)}
    files["ppt/presentation.xml"] = build_part("p:presentation", f"<p:sldIdLst>{references}</p:sldIdLst>")
    files["ppt/_rels/presentation.xml.rels"] = build_relationships(
        ("commentAuthors", "authors.xml"), *(("slide", name) for name in names)
    )
    return convert_document(build_zip(files | (extra_files or {})), Origin("a.pptx"))


def convert_opendocument(file_name, styles, body):
    content = (
        f"<office:document-content {ODF_NAMESPACES}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body>{body}</office:body></office:document-content>"
    )
    return convert_document(build_zip({"content.xml": content}), Origin(file_name))


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    '<w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>'
    '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="(%2)"/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="3"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
)


def test_docx_keeps_headings_and_escapes_tags():
    body = build_paragraph("Head", '<w:pStyle w:val="Heading1"/>') + build_paragraph("a_b #c")
    assert convert_docx(body).body == "# Head\n\na_b \\#c\n"


def test_docx_text_is_not_active_syntax():
    body = build_paragraph(build_run("[") + build_run("[Note]] %%x%% $5$ &lt;script&gt;"))
    assert convert_docx(body).body == "\\[\\[Note]] \\%\\%x\\%\\% \\$5\\$ &lt;script>\n"


def test_docx_list_counter_continues_until_an_override():
    body = (
        build_list_item("One")
        + build_list_item("Sub", level=1)
        + build_list_item(build_run("Draft", "<w:vanish/>"), properties="<w:rPr><w:vanish/></w:rPr>")
        + build_paragraph("Text")
        + build_list_item("Two", list_id=2)
        + build_paragraph("Text")
        + build_list_item("Restart", list_id=3)
    )
    expected = "1. One\n   - (i) Sub\n\nText\n\n2. Two\n\nText\n\n1. Restart\n"
    assert convert_docx(body, numbering=NUMBERING).body == expected


def test_docx_hidden_and_deleted_text_is_skipped_and_counted():
    styles = (
        '<w:style w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Derived"><w:basedOn w:val="Base"/></w:style>'
    )
    runs = (
        build_run("direct", "<w:vanish/>")
        + build_run("inherited", '<w:rStyle w:val="Derived"/>')
        + build_run("visible", '<w:rStyle w:val="Derived"/><w:vanish w:val="0"/>')
        + "<w:del><w:r><w:delText>deleted</w:delText></w:r></w:del>"
        + '<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id="1"/></w:r>'
    )
    footnotes = f'<w:footnote w:id="1">{build_paragraph("hidden note")}</w:footnote>'
    content = convert_docx(build_paragraph(runs), styles=styles, footnotes=footnotes)
    assert content.body == "visible\n"
    assert content.notices == ["hidden text runs were skipped: 2", "tracked deletions were skipped: 1"]


def test_docx_footnotes_and_comments_become_footnotes():
    runs = build_run("1912") + '<w:r><w:footnoteReference w:id="1"/><w:commentReference w:id="1"/></w:r>'
    link = f'<w:hyperlink r:id="{URL}">{build_run("rates")}</w:hyperlink>'
    content = convert_docx(
        build_paragraph(runs + build_run("(est.)")),
        {"word/_rels/comments.xml.rels": build_relationships(("hyperlink", URL))},
        footnotes=f'<w:footnote w:id="1">{build_paragraph("Source")}</w:footnote>',
        comments=f'<w:comment w:id="1" w:author="Ines">{build_paragraph(link)}</w:comment>',
    )
    assert content.body == f"1912[^1][^2]\\(est.)\n\n[^1]: Source\n\n[^2]: Comment by Ines: [rates]({URL})\n"


def test_docx_repeated_header_appears_once_without_page_numbers():
    page_number = f'<w:fldSimple w:instr="PAGE">{build_run("4")}</w:fldSimple>'
    header = build_part(
        "w:hdr", build_paragraph("Case 77") + build_paragraph(build_run("Page ") + page_number)
    )
    sections = "".join(f'<w:sectPr><w:headerReference r:id="{name}.xml"/></w:sectPr>' for name in "ab")
    files = {
        "word/a.xml": header,
        "word/b.xml": header,
        "word/_rels/document.xml.rels": build_relationships(("header", "a.xml"), ("header", "b.xml")),
    }
    expected = "Text\n\n> [!note] Page header\n> Case 77\n"
    assert convert_docx(build_paragraph("Text") + sections, files).body == expected


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (build_run("10") + build_run("-6", '<w:vertAlign w:val="superscript"/>'), "10⁻⁶"),
        (build_run("CO") + build_run("2", '<w:vertAlign w:val="subscript"/>'), "CO₂"),
        (build_run("2") + build_run("n", '<w:vertAlign w:val="superscript"/>'), "2^(n)"),
        (build_run("2") + build_run("nd", '<w:vertAlign w:val="superscript"/>'), "2nd"),
        (
            '<w:r><w:t>5</w:t><w:noBreakHyphen/><w:t>9</w:t><w:sym w:font="Symbol" w:char="F06D"/></w:r>',
            "5-9μ",
        ),
        (
            "<w:r><w:ruby><w:rt><w:t>やま</w:t></w:rt><w:rubyBase><w:t>山</w:t></w:rubyBase></w:ruby></w:r>",
            "山(やま)",
        ),
        (build_run("a ", "<w:b/>") + build_run("b ", "<w:b/><w:i/>") + build_run("c"), "**a *b*** c"),
        ("<m:oMath><m:r><m:t>a&lt;b</m:t></m:r></m:oMath>" + build_run(" holds"), "$a< b$ holds"),
        (f'<w:fldSimple w:instr="SEQ Figure">{build_run("12")}</w:fldSimple>', "12"),
        (
            '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>'
            '</w:fldChar></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>' + build_run(" Agreed"),
            "☒ Agreed",
        ),
    ],
)
def test_docx_inline_content_is_preserved(runs, expected):
    assert convert_docx(build_paragraph(runs)).body == f"{expected}\n"


def test_docx_drop_cap_joins_the_next_paragraph():
    body = build_paragraph("O", '<w:framePr w:dropCap="margin"/>') + build_paragraph("nce more")
    assert convert_docx(body).body == "Once more\n"


def test_docx_table_keeps_lists_nested_tables_and_skipped_columns():
    nested_table = build_table([build_paragraph("x"), build_paragraph("y|z")])
    table = build_table(
        [build_paragraph("A"), build_paragraph("B")],
        [build_list_item("one") + build_list_item("two"), nested_table],
    )
    last_row = f'<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc>{build_paragraph("9")}</w:tc></w:tr>'
    body = table.removesuffix("</w:tbl>") + last_row + "</w:tbl>"
    expected = "| A | B |\n| --- | --- |\n| 1. one<br>2. two | x / y\\|z |\n|  | 9 |\n"
    assert convert_docx(body, numbering=NUMBERING).body == expected


def test_pptx_keeps_titles_numbering_speaker_notes_and_comments():
    steps = build_shape("one\ntwo", top=5, paragraph_properties='<a:buAutoNum type="arabicPeriod"/>')
    shapes = build_shape("Last", top=9) + steps + build_shape("Plan", top=7, placeholder="title")
    files = {
        "ppt/_rels/slide1.xml.rels": build_relationships(("notesSlide", "n.xml"), ("comments", "c.xml")),
        "ppt/n.xml": build_slide(build_shape("Smile"), tag="p:notes"),
        "ppt/c.xml": build_part("p:cmLst", '<p:cm authorId="0"><p:text>Too #long</p:text></p:cm>'),
        "ppt/authors.xml": build_part("p:cmAuthorLst", '<p:cmAuthor id="0" name="Ines"/>'),
    }
    content = convert_pptx([build_slide(shapes)], files)
    assert content.title == "Plan"
    assert content.body == (
        "## Slide 1: Plan\n\n1. one\n2. two\n\nLast\n\n> [!note] Speaker notes\n> Smile\n\n"
        "> [!note] Comments\n> Comment by Ines: Too \\#long\n"
    )


def test_pptx_hidden_slides_and_shapes_are_skipped_and_counted():
    visible_slide = build_slide(build_shape("Visible") + build_shape("Draft", attributes='hidden="1"'))
    content = convert_pptx([build_slide(build_shape("Backup"), 'show="0"'), visible_slide])
    assert content.body == "## Slide 2\n\nVisible\n"
    assert content.notices == ["hidden shapes were skipped: 1", "hidden slides were skipped: 1"]


def test_pptx_without_text_is_rejected():
    with pytest.raises(SourceError, match="no text"):
        convert_pptx([build_slide("")])


def test_chart_values_are_formatted_and_aligned_by_point_index():
    def build_points(points):
        return "".join(f'<c:pt idx="{index}"><c:v>{value}</c:v></c:pt>' for index, value in points.items())

    series = (
        f"<c:ser><c:tx><c:v>Share</c:v></c:tx><c:cat>{build_points({0: 'Q1', 1: 'Q2'})}</c:cat><c:val>"
        f"<c:numCache><c:formatCode>0%</c:formatCode>{build_points({1: 0.25})}</c:numCache></c:val></c:ser>"
    )
    files = {
        "ppt/_rels/slide1.xml.rels": build_relationships(("chart", "chart.xml")),
        "ppt/chart.xml": build_part("c:chartSpace", series),
    }
    content = convert_pptx(
        [build_slide('<p:graphicFrame><c:chart r:id="chart.xml"/></p:graphicFrame>')], files
    )
    assert content.body.endswith("**Chart**\n\n|  | Share |\n| --- | --- |\n| Q1 |  |\n| Q2 | 25% |\n")


def test_odt_skips_hidden_text_and_keeps_comments():
    styles = '<style:style style:name="H"><style:text-properties text:display="none"/></style:style>'
    body = (
        '<office:text><text:p>Fee<text:span text:style-name="H">hidden</text:span> due<office:annotation>'
        "<dc:creator>Ines</dc:creator><text:p>When?</text:p></office:annotation>.</text:p></office:text>"
    )
    content = convert_opendocument("a.odt", styles, body)
    assert content.body == "Fee due[^1].\n\n[^1]: Comment by Ines: When?\n"
    assert content.notices == ["hidden text runs were skipped: 1"]


def test_odp_numbers_slides_and_skips_hidden_ones():
    styles = '<style:style style:name="H"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>'
    pages = "".join(
        f'<draw:page draw:style-name="{style}"><draw:frame presentation:class="title"><draw:text-box>'
        f"<text:p>{title}</text:p></draw:text-box></draw:frame></draw:page>"
        for style, title in (("H", "Backup"), ("V", "Plan"))
    )
    content = convert_opendocument("a.odp", styles, f"<office:presentation>{pages}</office:presentation>")
    assert (content.body, content.notices) == ("## Slide 2: Plan\n", ["hidden slides were skipped: 1"])


@pytest.mark.parametrize("file_name", ["a.rtf", "a.doc"])
def test_rtf_skips_hidden_text_and_keeps_comments_and_headers(file_name):
    data = (
        rb"{\rtf1\ansi{\header Case 77\par}Caf\'e9 {\v hidden}\v also\v0 5 m{\super 2}{\deleted old}"
        rb"{\*\atnauthor Ines}\chatn{\*\annotation Sure?}\par}"
    )
    content = convert_document(data, Origin(file_name))
    assert (
        content.body == "Café 5 m²[^1]\n\n> [!note] Page header\n> Case 77\n\n[^1]: Comment by Ines: Sure?\n"
    )
    assert content.notices == ["hidden text runs were skipped: 2", "tracked deletions were skipped: 1"]


def convert_binary_file(file_name):
    """Convert a fixture that LibreOffice 7.4 exported."""
    data = lzma.decompress((Path(__file__).parent / "office_files" / f"{file_name}.xz").read_bytes())
    return convert_document(data, Origin(file_name))


def test_doc_skips_hidden_text_and_keeps_comments_and_headers():
    content = convert_binary_file("lease.doc")
    assert "Area 10² in 1912[^1] ok [link](https://example.org/a) \\#tag" in content.body
    assert "1. One\n   - (a) Sub\n\nBetween\n\n2. Two\n" in content.body
    assert "> [!note] Page headers and footers\n> Ref HB-1\n\n> [!note] Comments\n> Sure?\n" in content.body
    assert content.notices[0] == "hidden text runs were skipped: 1"


def test_ppt_skips_hidden_slides_with_their_speaker_notes():
    content = convert_binary_file("slides.ppt")
    assert content.body == (
        "## Slide 2\n\nPlan\n\n> [!note] Speaker notes\n> Smile\n\n> [!note] Comments\n> Comment by Ines: Too long\n"
    )
    assert content.notices[0] == "hidden slides were skipped: 1"


def test_truncated_rtf_has_a_notice():
    content = convert_document(rb"{\rtf1\ansi First part", Origin("a.rtf"))
    assert content.body == "First part\n"
    assert content.notices == ["the file has no closing brace, so it may be truncated"]


def test_smartart_nodes_are_in_display_order():
    nodes = '<pt modelId="root" type="doc"/>' + "".join(
        f'<pt modelId="{name}"><t><a:p><a:r><a:t>{name}</a:t></a:r></a:p></t></pt>'
        for name in ("Second", "Child", "First")
    )
    connections = "".join(
        f'<cxn srcId="{parent}" destId="{child}" srcOrd="{index}"/>'
        for parent, child, index in (("root", "Second", 1), ("root", "First", 0), ("First", "Child", 0))
    )
    namespace = f'xmlns="{OOXML}/drawingml/2006/diagram"'
    files = {
        "ppt/_rels/slide1.xml.rels": build_relationships(("diagramData", "d.xml")),
        "ppt/d.xml": build_part(
            "dataModel", f"<ptLst>{nodes}</ptLst><cxnLst>{connections}</cxnLst>", namespace
        ),
    }
    slide = build_slide(f'<p:graphicFrame><relIds {namespace} r:dm="d.xml"/></p:graphicFrame>')
    assert convert_pptx([slide], files).body == "## Slide 1\n\n- First\n- – Child\n- Second\n"
