from tests.ingest.samples import (
    build_pdf,
    convert_to_markdown,
)


def test_pdf_has_page_markers_headings_and_paragraphs():
    full_line = "Basalt forms when thin lava cools quickly at the surface of the"
    lines = [
        (700, "1.2 Rocks"),
        (680, full_line),
        (668, "earth and then"),
        (656, "cracks."),
        (630, "Tuff is #ash."),
    ]
    assert (
        convert_to_markdown("a.pdf", build_pdf(lines))
        == f"*Page 1*\n\n## 1.2 Rocks\n\n{full_line} earth and then cracks.\n\nTuff is \\#ash.\n"
    )


def test_right_to_left_words_are_in_reading_order():
    visual_order = r"The words \203\202 \201\200 mean nothing"
    assert "The words \u05d0\u05d1 \u05d2\u05d3 mean" in convert_to_markdown(
        "a.pdf", build_pdf([(700, visual_order)])
    )
