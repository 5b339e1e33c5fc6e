import io
import shutil
import sys
from contextlib import closing

import pypdfium2
import pytest

from ingest.errors import SourceError
from ingest.formats.ocr import engine
from ingest.formats.ocr.languages import parse_languages
from ingest.formats.ocr.layout import parse_tsv
from ingest.formats.ocr.pages import format_page_ranges
from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import convert_to_markdown, serialize_document

requires_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not installed")
SENTENCE = "Basalt forms when thin lava cools quickly."


def build_text_pdf(*lines):
    stream = "".join(
        f"BT /F 12 Tf 20 {180 - 18 * index} Td ({line}) Tj ET\n" for index, line in enumerate(lines)
    )
    return (
        "%PDF-1.4\n1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj\n2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj\n"
        "3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 301 200] /Contents 4 0 R /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Times-Roman >> >> >> >> endobj\n"
        f"4 0 obj << /Length {len(stream)} >> stream\n{stream}endstream endobj\ntrailer << /Root 1 0 R >>\n%%EOF"
    ).encode()


def render_image(*lines):
    with closing(pypdfium2.PdfDocument(build_text_pdf(*lines))) as document:
        return document[0].render(3, grayscale=True).to_pil().copy()


def encode_image(image, image_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def build_scan(*lines):
    return encode_image(render_image(*lines), "PDF", resolution=216)


def merge_pdfs(*pdfs):
    with closing(pypdfium2.PdfDocument.new()) as document:
        for pdf in pdfs:
            document.import_pages(pypdfium2.PdfDocument(pdf))
        return serialize_document(document)


@pytest.fixture
def program_directory(tmp_path, monkeypatch):
    """The only directory in PATH, on a Linux system."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "linux")
    return tmp_path


def write_program(path, script=""):
    path.write_text(f"#!{sys.executable}\n{script}\n")
    path.chmod(0o755)


@requires_tesseract
def test_only_pages_without_a_text_layer_are_recognized():
    pdf = merge_pdfs(
        build_scan(SENTENCE), build_text_pdf("Tuff is ash."), build_scan("Pumice is #light rock.")
    )
    content = convert_document(pdf, Origin("a.pdf"))
    assert (
        content.body
        == f"*Page 1*\n\n{SENTENCE}\n\n*Page 2*\n\nTuff is ash.\n\n*Page 3*\n\nPumice is \\#light rock.\n"
    )
    assert content.notices == [
        "OCR (eng) read pages 1, 3; for another language, run ingest --refresh --language NAME"
    ]


@requires_tesseract
@pytest.mark.parametrize("image_format", ["png", "jpeg", "webp", "tiff", "gif", "bmp"])
def test_image_is_recognized(image_format):
    assert (
        convert_to_markdown(f"a.{image_format}", encode_image(render_image(SENTENCE), image_format))
        == f"{SENTENCE}\n"
    )


@requires_tesseract
def test_multipage_tiff_has_page_markers():
    tiff = encode_image(
        render_image(SENTENCE), "TIFF", save_all=True, append_images=[render_image("Tuff is ash.")]
    )
    assert convert_to_markdown("a.tif", tiff) == f"*Page 1*\n\n{SENTENCE}\n\n*Page 2*\n\nTuff is ash.\n"


@requires_tesseract
def test_upside_down_image_is_recognized():
    image = render_image(*[SENTENCE] * 6).rotate(180)
    assert SENTENCE in convert_to_markdown("a.png", encode_image(image, "PNG"))


@requires_tesseract
def test_truncated_image_is_refused():
    with pytest.raises(SourceError, match="Tesseract exited"):
        convert_to_markdown("a.png", encode_image(render_image(SENTENCE), "PNG")[:200])


def test_text_with_an_image_extension_is_not_passed_to_tesseract():
    with pytest.raises(SourceError, match="not a PNG"):
        convert_to_markdown("a.png", "another-directory/private.png\n")


def test_missing_engine_names_the_pages_and_the_install_command(program_directory):
    write_program(program_directory / "apt-get")
    scan = build_scan(SENTENCE)
    content = convert_document(
        merge_pdfs(build_text_pdf("Tuff"), scan, scan), Origin("a.pdf", language="German")
    )
    assert content.notices == [
        "no text layer on pages 2-3. OCR needs Tesseract. Install it with: sudo apt-get install tesseract-ocr tesseract-ocr-deu"
    ]
    with pytest.raises(SourceError, match=r"page 1\. .* install tesseract-ocr$"):
        convert_to_markdown("a.pdf", scan)


def test_disabled_ocr_refuses_a_scan():
    with pytest.raises(SourceError, match="needs OCR"):
        convert_document(build_scan(SENTENCE), Origin("a.pdf", is_ocr_enabled=False))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shebang")
def test_timeout_and_missing_language_are_reported(program_directory, monkeypatch):
    script = "import sys, time\nprint('Languages:\\neng') if '--list-langs' in sys.argv else time.sleep(60)"
    write_program(program_directory / "tesseract", script)
    write_program(program_directory / "dnf")
    monkeypatch.setattr(engine, "PAGE_TIMEOUT_SECONDS", 0.1)
    content = convert_document(merge_pdfs(build_text_pdf("Tuff"), build_scan(SENTENCE)), Origin("a.pdf"))
    assert content.notices == ["OCR failed on page 2: Tesseract exceeded the timeout of 0.1 seconds"]
    with pytest.raises(engine.EngineMissingError, match="dnf install tesseract tesseract-langpack-fra"):
        engine.find_engine("fr")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *(
            (value, ["deu"])
            for value in ("deu", "de", "DE", "ger", "German", "german", "de-AT", "de_DE.UTF-8")
        ),
        ("de+English, fr", ["deu", "eng", "fra"]),
        ("Chinese,zh-TW,chi_sim", ["chi_sim", "chi_tra"]),
        ("Greek+nb", ["ell", "nor"]),
    ],
)
def test_language_spellings(value, expected):
    assert parse_languages(value) == expected


def test_unknown_language_is_refused():
    with pytest.raises(SourceError, match="'Germn' is not a known language"):
        engine.validate_language("Germn")


def test_wrapped_lines_are_joined_and_short_lines_are_kept():
    lines = [("vol-", 500), ("canic", 500), ("rock", 100), ("[[Ann]]", 100)]
    rows = [
        f"5\t1\t1\t1\t{index}\t1\t0\t0\t{width}\t9\t50\t{text}" for index, (text, width) in enumerate(lines)
    ]
    (page,) = parse_tsv("\n".join(["header", "1" + "\t0" * 10 + "\t", *rows]))
    assert page.markdown.startswith("volcanic rock\n\\[") and page.is_unreliable


def test_page_ranges():
    assert format_page_ranges([0, 1, 2, 6]) == "pages 1-3, 7"
