import pytest

from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import (
    convert_to_markdown,
)
from vault.errors import InputError

TABLE = "| Name | Price |\n| --- | --- |\n| Café crème | 1,50 |\n| 007 | a\\|b |\n"


@pytest.mark.parametrize(
    "data",
    [
        'Name,Price\nCafé crème,"1,50"\n007,a|b\n',
        "Name;Price\r\n\r\nCafé crème;1,50\r\n;\r\n007;a|b".encode("cp1252"),
        "Name\tPrice\t\nCafé crème\t1,50\t\n007\ta|b\t\n".encode("utf-16"),
        "\ufeffsep=;\rName;Price\rCafé crème;1,50\r007;a|b\r",
    ],
)
def test_delimiter_encoding_and_newlines_are_detected(data):
    assert convert_to_markdown("a.csv", data) == TABLE


def test_title_rows_single_columns_and_unclosed_quotes():
    assert (
        convert_to_markdown("a.csv", "Prices, spring\n\nName;Price\nCafé crème;1,50\n007;a|b")
        == "Prices, spring\n\n" + TABLE
    )
    assert "| 1,5 |" in convert_to_markdown("a.csv", "Weight\n1,5\n2\n3\n")
    with pytest.raises(InputError, match="row 2"):
        convert_to_markdown("a.csv", 'a,b\n"1,2\n3,4\n')


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.tsv", 'a\tb\n"Weird Al" Live\t1\n', '| "Weird Al" Live | 1 |'),
        ("a.tsv", 'a\tb\n"Hello\t1\nsay "x" now\t2\n', '| "Hello | 1 |'),
        ("a.csv", '1,"a;b"\n2,"c;d"\n', "| 2 | c;d |"),
    ],
)
def test_quotes_and_delimiters_inside_cells_are_preserved(name, text, expected):
    assert expected in convert_to_markdown(name, text)


def test_guessed_encoding_is_named_unless_it_is_overridden():
    data = "Name,Size\nTile,3 m²\n".encode("cp1252")
    assert "guessed as cp1252" in convert_document(data, Origin("a.csv")).notices[0]
    content = convert_document(data, Origin("a.csv", encoding="cp1251"))
    assert "3 mІ" in content.body and not content.notices


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("5%%", "5\\%\\%"), ("#tag", "\\#tag"), ("_a_", "\\_a\\_"), ("a  b ", "a b"), ("$5", "\\$5"), ("<b>", "&lt;b>")],
)  # fmt: skip
def test_one_special_cell_in_a_plain_row_is_escaped(cell, expected):
    assert f"| x | {expected} | y |" in convert_to_markdown("a.csv", f"a,b,c\nx,{cell},y\n")
