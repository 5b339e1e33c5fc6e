import pytest

from ingest.errors import SourceError
from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import (
    build_pdf,
    build_zip,
    convert_to_markdown,
)
from vault.errors import InputError

REPEATED_CELLS_XML = (
    '<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0"><t:table-row t:number-rows-repeated="1000">'
    f'<t:table-cell t:number-columns-repeated="1000"><p>{"a" * 50}</p></t:table-cell></t:table-row></t:table>'
)


ENCRYPTION_TRAILER = (
    f"/ID [<00><00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{'11' * 32}> /U <{'22' * 32}> >>"
)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", build_pdf([]), "pages are blank"),
        ("a.pdf", build_pdf([(700, "x")], ENCRYPTION_TRAILER), "password"),
        ("a.pdf", b"%PDF-1.4\n1 0 o", "corrupt"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "password"),
        ("a.xlsx", build_zip({"a": "b"})[:-9], "corrupt"),
        ("a.xls", b"nothing", "corrupt"),
        ("a.pptx", build_zip({str(n): "" for n in range(20_001)}), "limit"),
        ("a.docx", build_zip({"word/document.xml": " " * 50_000_001}), "50 MB"),
        ("a.ods", build_zip({"content.xml": REPEATED_CELLS_XML}), "20 MB"),
        ("a.bin", bytes(range(256)) * 9, "neither text"),
        ("a.txt", b" \n", "no text"),
        ("a.jsonl", b'{"a": 1}', "not a Claude Code or Codex"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_for_an_invalid_file_names_the_cause(name, data, cause):
    with pytest.raises(InputError, match=cause):
        convert_to_markdown(name, data)


@pytest.mark.parametrize(
    ("name", "chunk", "repeat_count", "cause"),
    [
        ("a.txt", b"word\n\n", 3_400_000, "20 MB"),
        ("a.md", b"word\n\n", 3_400_000, "20 MB"),
        ("a.csv", b"1,2\n", 5_000_001, "20 MB"),
        ("a.html", b"<p>word", 4_300_000, "30 MB"),
        ("a.html", b"<div>a", 1000, "1,000 levels"),
        ("a.html", b"<div>a", 3000, "1,000 levels"),
    ],
)
def test_input_above_a_size_or_depth_limit_is_rejected(name, chunk, repeat_count, cause):
    with pytest.raises(SourceError, match=cause):
        convert_document(chunk * repeat_count, Origin(name))
