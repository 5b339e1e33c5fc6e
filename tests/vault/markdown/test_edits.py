import pytest

from vault.errors import RefusedError
from vault.markdown.edits import merge_overlapping_edits, set_properties


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("body", "---\nshare: team\n---\nbody"),
        ("\ufeffa\r\nb", "\ufeff---\r\nshare: team\r\n---\r\na\r\nb"),
        ("---\n---\n", "---\nshare: team\n---\n"),
        ("---\r\na:   010 # c\r\n--- \r\nx", "---\r\na:   010 # c\r\nshare: team\r\n--- \r\nx"),
        ("---\nShare:  'private' # why\nb: 1\n---", "---\nShare:  team # why\nb: 1\n---"),
        ("---\nshare:\nb: 1\n---\n", "---\nshare: team\nb: 1\n---\n"),
        ("---\nshare:\n  - a\n  - b\n# c\n---\n", "---\nshare: team\n# c\n---\n"),
        ('---\n{"a": 1}\n---\n', '---\n{"share": "team", "a": 1}\n---\n'),
    ],
)
def test_setting_a_property_changes_nothing_else(before, after):
    assert set_properties(before, {"share": "team"}) == after


def test_none_removes_a_property():
    assert (
        set_properties("---\na: 1\nb:\n  - x\nc: 2\n---\n", {"b": None, "z": None})
        == "---\na: 1\nc: 2\n---\n"
    )


def test_invalid_frontmatter_is_not_edited():
    with pytest.raises(RefusedError):
        set_properties("---\na: b: c\n---\n", {"share": "team"})


def test_overlapping_edits_are_merged_and_nested_edits_are_dropped():
    edits = [((6, 7), "d"), ((2, 6), "c"), ((1, 2), "b"), ((0, 4), "a")]
    assert merge_overlapping_edits(edits, "merged") == [((0, 6), "merged"), ((6, 7), "d")]
