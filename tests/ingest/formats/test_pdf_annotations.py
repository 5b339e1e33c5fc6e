import pytest

from tests.ingest.samples import convert_to_markdown

APPEARANCE = "/AP << /N << /{} 4 0 R /Off 4 0 R >> >>"


def render_annotations(*annotations, has_form=False):
    """Return the Markdown after the text of a page with `annotations`. Each character is 6 points wide."""
    stream = "BT /F 10 Tf 50 700 Td (Basalt forms when lava) Tj 0 -11 Td (cools at the surface.) Tj ET\n"
    references = " ".join(f"{5 + index} 0 R" for index in range(len(annotations)))
    objects = [
        "/Type /Catalog /Pages 2 0 R" + (f" /AcroForm << /Fields [{references}] >>" if has_form else ""),
        "/Type /Pages /Kids [3 0 R] /Count 1",
        f"/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Annots [{references}] "
        "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Courier >> >> >>",
        f"/Length {len(stream)}",
        *(f"/Type /Annot /Rect [300 300 400 320] {annotation}" for annotation in annotations),
    ]
    pdf = "%PDF-1.4\n"
    for number, dictionary in enumerate(objects, 1):
        content = f" stream\n{stream}endstream" if dictionary.startswith("/Length") else ""
        pdf += f"{number} 0 obj << {dictionary} >>{content} endobj\n"
    return (
        convert_to_markdown("a.pdf", f"{pdf}trailer << /Root 1 0 R >>\n%%EOF")
        .partition("surface.")[2]
        .strip()
    )


@pytest.mark.parametrize("has_form", [True, False])
def test_text_fields_are_listed_without_passwords_and_empty_fields(has_form):
    fields = [
        "/T (Boat) /V (Kittiwake #1a)",
        "/T (Empty)",
        "/T (PIN) /V (1234) /Ff 8192",
        "/T (Hidden) /V (x) /F 2",
    ]
    widgets = [f"/Subtype /Widget /FT /Tx {field}" for field in fields]
    assert render_annotations(*widgets, has_form=has_form) == "- Boat: Kittiwake \\#1a"


def test_buttons_and_choices_show_their_selection():
    fields = [
        f"/FT /Btn /T (c1) /TU (Insured) /V /Yes /AS /Yes {APPEARANCE.format('Yes')}",
        f"/FT /Btn /T (Motor) /V /Off /AS /Off {APPEARANCE.format('Yes')}",
        f"/FT /Btn /Ff 32768 /T (Hull) /V /Wood /AS /Wood {APPEARANCE.format('Wood')}",
        "/FT /Ch /Ff 131072 /T (Flag) /V (NO) /Opt [[(SE) (Sweden)] [(NO) (Norway)]]",
        "/FT /Ch /Ff 2097152 /T (Sails) /V [(Jib) (Main)] /Opt [(Jib) (Genoa) (Main)]",
    ]
    markdown = render_annotations(*(f"/Subtype /Widget {field}" for field in fields), has_form=True)
    assert markdown == "- Insured: checked\n- Hull: Wood\n- Flag: Norway\n- Sails: Jib, Main"


def test_highlight_quotes_the_marked_words_of_each_line():
    quad_points = "128 709 182 709 128 697 182 697 50 698 80 698 50 686 80 686"
    markdown = render_annotations(f"/Subtype /Highlight /QuadPoints [{quad_points}] /Contents (How fast?)")
    assert markdown == "> [!quote] Highlight\n> when lava cools\n>\n> Comment:\n> How fast?"


def test_comment_is_escaped_and_its_popup_is_ignored():
    markdown = render_annotations("/Subtype /Text /Contents (Ask\\r#ann)", "/Subtype /Popup /Contents (Ask)")
    assert markdown == "> [!note] Comment\n> Ask\n> \\#ann"
