import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.markdown.merge import merge_text


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("A b c", "a b C", "A b C"),
        ("A b c", "a B c", "A B c"),
        ("a b c x", "a b c y", "a b c y x"),
        ("a b x c", "a B c", "a B x c"),
        ("a X c", "a Y c", None),
        ("a c", "a B c", None),
    ],
)
def test_changes_merge_unless_they_touch_the_same_line(ours, theirs, expected):
    def to_lines(words):
        return words and words.replace(" ", "\n") + "\n"

    assert merge_text(to_lines("a b c"), to_lines(ours), to_lines(theirs)) == to_lines(expected)


LINES = st.lists(st.sampled_from("abcd"), max_size=6)


@given(LINES, LINES, LINES, st.integers(0, 6), st.integers(0, 6))
def test_a_merge_never_drops_a_new_line(base, ours, theirs, our_index, their_index):
    ours.insert(our_index, "ours")
    theirs.insert(their_index, "theirs")
    merged = merge_text(*("\n".join(side) for side in (base, ours, theirs)))
    assert merged is None or {"ours", "theirs"} <= set(merged.split("\n"))
