import pytest
from liteparse.types import LayoutBlock, ParsedPage

from ingest.errors import SourceError
from ingest.formats.pdf.blocks import Block
from ingest.formats.pdf.headings import correct_headings
from ingest.formats.pdf.layout import build_blocks
from ingest.formats.pdf.lines import Line
from ingest.formats.pdf.pages import read_markdown_pages
from ingest.formats.pdf.plain_text import read_text_pages
from ingest.formats.pdf.tables import build_table
from tests.ingest.pdf_builder import build_document, draw_lines, draw_text
from tests.ingest.samples import convert_to_markdown

PROSE = [
    "Basalt forms when thin lava cools quickly at the surface",
    "of the earth and then cracks into tall columns of stone",
    "that stand along the coast for many thousands of years.",
]
BODY = draw_lines(PROSE)


def convert_page(stream, page_entries=""):
    (page,), _ = read_markdown_pages(build_document([stream], page_entries))
    return page


def format_link(url):
    return f"/Annots [<< /Subtype /Link /Rect [198 496 252 510] /A << /S /URI /URI ({url}) >> >>]"


def test_large_text_is_a_heading_below_the_note_title():
    page = convert_page(draw_text("Volcanic rocks", 690, size=20, font="bold") + BODY)
    assert page == f"## Volcanic rocks\n\n{' '.join(PROSE)}"


def test_columns_are_read_in_order_when_drawn_row_by_row():
    left, right = ([f"{name} {line[:40]}" for line in PROSE * 6] for name in ("left", "right"))
    rows = (draw_text(left[n], 650 - 12 * n) + draw_text(right[n], 650 - 12 * n, x=330) for n in range(18))
    page = convert_page("".join(rows))
    assert page.rindex("left") < page.index("right")


def test_table_cells_are_kept_and_escaped():
    rows = [
        ("Rock", "Density", "Note"),
        ("Basalt", "3.0", "a|b"),
        ("Tuff", "1.5", "[[x]]"),
        ("Slate", "2.8", "*y*"),
    ]
    cells = (
        draw_text(cell, 560 - 16 * row_index, x=72 + 120 * column_index)
        for row_index, row in enumerate(rows)
        for column_index, cell in enumerate(row)
    )
    assert convert_page(BODY + "".join(cells)).endswith(
        "| Rock | Density | Note |\n| --- | --- | --- |\n| Basalt | 3.0 | a\\|b |\n"
        "| Tuff | 1.5 | \\[\\[x]] |\n| Slate | 2.8 | \\*y\\* |"
    )


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (["• Basalt is dark", "• Tuff is soft"], "- Basalt is dark\n- Tuff is soft"),
        (["3. Basalt is dark", "4. Tuff is soft"], "3. Basalt is dark\n4. Tuff is soft"),
    ],
)
def test_list_keeps_its_markers(items, expected):
    assert convert_page(BODY + draw_lines(items, 580)).endswith(f"\n\n{expected}")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://example.org/a b", "Read the [tide tables](https://example.org/a%20b) first."),
        ("javascript:run", "Read the tide tables first."),
    ],
)
def test_only_web_links_keep_their_target(url, expected):
    stream = BODY + draw_text("Read the tide tables first.", 500, x=157)
    assert convert_page(stream, format_link(url)).endswith(expected)


@pytest.mark.parametrize(("rise", "tag"), [(4, "sup"), (-2, "sub")])
def test_shifted_digit_is_not_joined_to_the_number_before_it(rise, tag):
    stream = f"BT /regular 10 Tf 72 500 Td (It holds 10) Tj /regular 7 Tf {rise} Ts (6) Tj /regular 10 Tf 0 Ts ( litres.) Tj ET"
    assert f"It holds 10<{tag}>6</{tag}> litres." in convert_page(BODY + stream)


def test_line_end_hyphen_is_kept_only_in_a_compound_of_the_document():
    lines = [
        "The surveyor wrote in his report that the boat has a self-",
        "draining cockpit with two outlets, and that it is a com-",
        "fort in any kind of sea.",
    ]
    data = build_document([draw_lines(lines), draw_lines(["It is self-draining."])])
    for pages in (read_markdown_pages(data)[0], read_text_pages(data)):
        assert "a self-draining cockpit" in pages[0]
        assert "a comfort in" in pages[0]


def test_typographic_quotes_and_dashes_are_kept():
    text = '“It’s late”—she said – in 1990–95, and "it\'s" plain…'
    assert convert_page(BODY + draw_text(text, 500)).endswith(text)


def test_markdown_syntax_in_the_source_is_escaped():
    text = "Pay $5 or $6 for #tag [[Note]] `x` <b> *y* %%z%% ~~s~~"
    expected = r"Pay \$5 or \$6 for \#tag \[\[Note]] \`x\` &lt;b> \*y\* \%\%z\%\% \~~s\~~"
    assert convert_page(BODY + draw_text(text, 500)).endswith(expected)


def test_address_keeps_its_line_breaks():
    lines = ["Ada Stone", "12 Quay Street", "Portree"]
    assert convert_page(BODY + draw_lines(lines, 560)).endswith("\n".join(lines))


def test_right_to_left_words_and_ligatures_are_in_reading_order():
    assert convert_page(draw_lines(["dc ba", "L"], font="hebrew")).split() == ["אב", "גד", "لا"]


def test_ocr_layer_is_used_without_layout_analysis():
    stream = draw_text("Rocks", 690, size=20, is_invisible=True) + draw_lines(PROSE, is_invisible=True)
    pages, notices = read_markdown_pages(build_document([stream]))
    assert pages == [f"Rocks\n\n{' '.join(PROSE)}"]
    assert notices == ["page 1: read as plain text, so tables appear as lines"]


def test_running_heads_are_removed_and_footnotes_are_kept():
    sections = ["Lava", "Ash", "Glass", "Dust"]
    streams = [
        draw_text(f"{index + 11} {section}", 750)
        + BODY
        + draw_text(f"{index + 1} See the survey of {section.lower()}.", 90)
        + draw_text(f"Field guide, page {index + 11}", 40)
        for index, section in enumerate(sections)
    ]
    assert read_markdown_pages(build_document(streams))[0] == [
        f"{' '.join(PROSE)}\n\n{index + 1} See the survey of {section.lower()}."
        for index, section in enumerate(sections)
    ]


def test_repeated_slide_title_is_kept():
    pages, _ = read_markdown_pages(build_document([draw_text("Results", 740, size=24) + BODY] * 3))
    assert all("Results" in page for page in pages)


def test_pages_after_the_thousandth_are_converted_with_layout():
    streams = [draw_text(f"Sample {index} is basalt.", 500) for index in range(1005)]
    assert read_markdown_pages(build_document(streams)) == (
        [f"Sample {index} is basalt." for index in range(1005)],
        [],
    )


def test_page_without_text_is_empty_and_corrupt_page_is_reported():
    data = build_document([BODY, "", BODY]).replace(b"9 0 R]", b"99 0 R]")
    pages, notices = read_markdown_pages(data)
    assert pages == [" ".join(PROSE), "", ""]
    assert notices == ["page 3: corrupt, and could not be read"]


def test_truncated_file_is_reported_as_corrupt():
    with pytest.raises(SourceError, match="corrupt or incomplete"):
        read_text_pages(build_document([BODY])[:60])


def test_sideways_page_keeps_its_line_order():
    assert convert_page(BODY, "/Rotate 90") == " ".join(PROSE)


def test_text_outside_the_crop_box_is_omitted():
    assert convert_page(BODY + draw_text("Proof sheet", 20), "/CropBox [0 100 612 792]") == " ".join(PROSE)


def test_heading_is_separated_from_the_first_line_of_its_section():
    blocks = [Block("heading", f"Rocks\n{PROSE[0]}", 1), Block("paragraph", PROSE[1])]
    assert correct_headings(blocks) == [
        Block("heading", "Rocks", 1),
        Block("paragraph", "\n".join(PROSE[:2])),
    ]


def test_justified_lines_are_not_a_table():
    rows = [["Basalt", "forms", "when", "lava"], ["cools,", "and", "then", "cracks."]]
    assert build_table(rows) == [Block("paragraph", "Basalt forms when lava cools, and then cracks.")]


def test_source_line_is_not_a_table_row():
    rows = [["Rock", "Density"], ["Tuff", "1.5"]]
    assert build_table([*rows, ["Source: survey", ""]]) == [
        Block("table", rows=rows),
        Block("paragraph", "Source: survey"),
    ]


def test_text_that_the_layout_omits_is_restored():
    lines = [Line(text, 650 - 12 * index, 650 - 12 * index, 10) for index, text in enumerate(PROSE)]
    for layout_text, expected_has_layout in (
        (PROSE[0], True),
        (" ".join(PROSE).replace("quickly", ""), False),
    ):
        page = ParsedPage(1, 612, 792, "", blocks=[LayoutBlock("paragraph", layout_text)])
        blocks, has_layout = build_blocks(page, lines, [])
        assert " ".join(block.text for block in blocks).split() == " ".join(PROSE).split()
        assert has_layout == expected_has_layout


def test_corrupt_page_does_not_fail_the_other_pages():
    data = build_document([BODY, BODY]).replace(b"[5 0 R", b"[99 0 R")
    assert convert_to_markdown("a.pdf", data) == f"*Page 2*\n\n{' '.join(PROSE)}\n"
