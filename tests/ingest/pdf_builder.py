"""Build PDFs with several pages, positioned text and links."""

FONTS = {"regular": "Helvetica", "bold": "Helvetica-Bold", "mono": "Courier"}
# The font `hebrew` maps the codes `a` to `d` to letters, and `L` to the Arabic ligature lam-alef.
_HEBREW_CMAP = (
    "begincmap 1 begincodespacerange <00> <FF> endcodespacerange 6 beginbfchar <20> <0020> <61> <05D0> "
    "<62> <05D1> <63> <05D2> <64> <05D3> <4C> <06440627> endbfchar endcmap"
)


def draw_text(text, y, *, x=72, size=10, font="regular", is_invisible=False):
    return f"BT /{font} {size} Tf {3 * is_invisible} Tr {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"


def draw_lines(lines, y=650, **options):
    return "".join(draw_text(line, y - 12 * index, **options) for index, line in enumerate(lines))


def build_document(streams, page_entries=""):
    """Return a PDF with one 612 by 792 point page for each content stream. `page_entries` is added to each page."""
    fonts = "".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{base_font} /Encoding /WinAnsiEncoding >> "
        for name, base_font in FONTS.items()
    )
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(streams)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(streams)} >>",
        f"<< /Font << {fonts} /hebrew << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 4 0 R >> >> >>",
        _format_stream(_HEBREW_CMAP),
    ]
    for index, stream in enumerate(streams):
        references = f"/Parent 2 0 R /Resources 3 0 R /Contents {6 + 2 * index} 0 R"
        objects += [
            f"<< /Type /Page /MediaBox [0 0 612 792] {references} {page_entries} >>",
            _format_stream(stream),
        ]
    body = "".join(f"{number} 0 obj {content} endobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF".encode()


def _format_stream(content):
    return f"<< /Length {len(content)} >> stream\n{content}\nendstream"
