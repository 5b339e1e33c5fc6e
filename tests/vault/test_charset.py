import pytest

from vault.charset import decode_bytes, validate_encoding
from vault.errors import InputError


@pytest.mark.parametrize("text", ["Kiln,950°C\n", "Muñoz,Córdoba\n", "Tile,3 m²\n"])
def test_short_windows_1252_text_is_decoded_and_the_guess_is_named(text):
    assert decode_bytes(text.encode("cp1252")) == (text, "cp1252")


@pytest.mark.parametrize(
    ("text", "encoding", "content_type"),
    [
        ("Żółć", "utf-8", ""),
        ("Żółć", "utf-8-sig", "text/plain; charset=latin1"),
        ("Żółć", "utf-16", ""),
        ("Żółć", "cp1250", "text/plain; charset=windows-1250"),
        ('<meta charset="iso-8859-2">Żółć', "iso8859-2", ""),
    ],
)
def test_declared_encoding_is_not_a_guess(text, encoding, content_type):
    assert decode_bytes(text.encode(encoding), content_type) == (text, "")


def test_encoding_argument_overrides_the_declared_charset():
    assert decode_bytes("Größe".encode("cp850"), "text/csv; charset=utf-8", "cp850") == ("Größe", "")


def test_binary_data_and_unknown_encodings_are_rejected():
    with pytest.raises(InputError, match="binary"):
        decode_bytes(b"\x89PNG\0\0")
    with pytest.raises(InputError, match="'base64'"):
        validate_encoding("base64")


def test_quoted_meta_tag_does_not_override_utf8():
    text = 'Use `<meta charset="iso-8859-1">` for café.'
    assert decode_bytes(text.encode()) == (text, "")


def test_single_nul_is_not_binary():
    text = "a,b\n" * 20 + "\0"
    assert decode_bytes(text.encode()).text == text
