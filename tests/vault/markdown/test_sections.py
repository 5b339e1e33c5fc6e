import pytest

from vault.markdown.parser import parse_note
from vault.markdown.sections import find_fragment_lines


@pytest.mark.parametrize(
    ("text", "expected_lines"),
    [
        ("Before.\n\n- a\n  - b\n- c\n\n^id\n\nAfter.", (3, 7)),
        ("---\na: 1\n---\n1. a\n\n   more\n\n2. b\n\n^id", (4, 10)),
        ("- other list\n\n1. a\n2. b\n\n^id", (3, 6)),
        ("Before.\r\n- a\r\n- b\r\n\r\n^id", (2, 5)),
        ("> [!note]\n> - a\n> - b\n\n^id", (1, 5)),
        ("> - quoted\n\n- a\n- b\n\n^id", (3, 6)),
        ("- a\n- b ^id\n- c", (2, 2)),
        ("- a\n\nText.\n\n^id", (3, 5)),
    ],
)
def test_block_id_on_its_own_line_selects_the_whole_previous_block(text, expected_lines):
    assert find_fragment_lines(parse_note("n.md", text), "^id") == expected_lines
