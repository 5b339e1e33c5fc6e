import pytest
from hypothesis import given
from hypothesis import strategies as st

from share.sync.two_way.merge import find_original_path, is_conflict_copy, merge_file, restore_our_version
from vault.markdown.frontmatter import parse_frontmatter

LABEL_RANKS = {"team": 1, "company": 2, "global": 3}  # any other value shares nothing
LABEL_LINES = [
    "",
    "share: private\n",
    "share: team\n",
    "Share: 'Company' # c\n",
    "share: global\n",
    "share: [team]\n",
]
VALUES = [
    "",
    " 3.10",
    " 007",
    "   'x' # why",
    "\n  - a\n  - b",
    " |\n  text\n\n  more",
    " [a,  b]",
    " {k: 1e3}",
]


def build_note(frontmatter, body="text\n"):
    return (f"---\n{frontmatter}---\n{body}" if frontmatter else body).encode()


def get_label_rank(data):
    properties = {name.lower(): value for name, value in parse_frontmatter(data.decode()).properties.items()}
    return LABEL_RANKS.get(str(properties.get("share")).lower(), 0)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("owner: a\n", "owner: b\n", "owner: a\nreviewed: true\n", "owner: b\nreviewed: true\n"),
        (
            "# c\na: 1\n\nb: 1\n",
            "# c\na: 3.10\n\nb: 1\n",
            "# c\na: 1\n\nb:  007\n",
            "# c\na: 3.10\n\nb:  007\n",
        ),
        ("a: 1\nb: 1\n", "b: 1\n", "a: 1\nb: 2\n", "b: 2\n"),
        ("a: 1\nb: 1\n", "b: 1\na: 1\n", "a: 2\nb: 1\n", "b: 1\na: 2\n"),
        ("", "a: 1\n", "b: 2\n", "a: 1\nb: 2\n"),
        ("a: 1\n", "", "a: 1\nb: 2\n", "b: 2\n"),
        ("share: global\n", "share: team\n", "share: company\n", "share: team\n"),
        ("a: 1\n", "Share: global\na: 1\n", "a: 1\nshare: team\n", "a: 1\nshare: team\n"),
    ],
)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_frontmatter_merges_by_key(base, ours, theirs, expected, newline):
    result = merge_file(
        "n.md", build_note(base), build_note(ours).replace(b"\n", newline), build_note(theirs)
    )
    assert result == (build_note(expected).replace(b"\n", newline), None)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("a: 1\n", "a: 2\n", "a: 3\n"),
        ("a: 3\n", "a: 3.1\n", "a: 3.10\n"),
        ("a: 1\nb: 1\n", "b: 1\n", "a: 2\nb: 1\n"),
        ("a: &x 1\n", "a: 1\n", "a: &x 1\nb: *x\n"),
        ("a: 1\n", "a: [\n", "a: 1\nb: 1\n"),
    ],
)
def test_incompatible_frontmatter_changes_keep_both_versions(base, ours, theirs):
    result = merge_file("n.md", build_note(base), build_note(ours), build_note(theirs))
    assert result.conflict_copy.data == build_note(ours)
    assert theirs.encode() in result.data


@given(*[st.lists(st.sampled_from(VALUES), min_size=4, max_size=4)] * 2, st.sets(st.integers(0, 3)))
def test_changes_to_different_keys_keep_every_byte(old_values, new_values, our_indexes):
    def build_version(changed_indexes):
        values = [(new_values if index in changed_indexes else old_values)[index] for index in range(4)]
        return build_note("".join(f"# comment\nk{index}:{value}\n" for index, value in enumerate(values)))

    all_indexes = {0, 1, 2, 3}
    versions = map(build_version, (set(), our_indexes, all_indexes - our_indexes))
    assert merge_file("n.md", *versions) == (build_version(all_indexes), None)


NOTES = st.builds(
    lambda label, other, is_label_first, body: build_note(
        label + other if is_label_first else other + label, body
    ),
    st.sampled_from(LABEL_LINES),
    st.sampled_from(["", "a: 1\n", "a: 2\n", "b: 1\n"]),
    st.booleans(),
    st.sampled_from(["x\n", "y\n", "x\nmore\n", ""]),
)


@given(NOTES, NOTES, NOTES)
def test_a_merge_never_widens_the_label_of_an_edit(base, ours, theirs):
    data, copy = merge_file("n.md", base, ours, theirs)
    assert not parse_frontmatter(data.decode()).problem
    max_rank = get_label_rank(theirs) if ours == base else min(get_label_rank(ours), get_label_rank(theirs))
    assert get_label_rank(data) == max_rank
    if copy:
        assert get_label_rank(copy.data) == 0
        assert get_label_rank(restore_our_version(copy.path, copy.data, data)) <= max_rank


@pytest.mark.parametrize("path", ["a/n.md", "v1.2 (draft).png", "Makefile", "é" * 120 + ".md"])
def test_a_conflict_copy_identifies_its_original(path):
    copy_path = merge_file(path, None, b"ours", b"theirs").conflict_copy.path
    assert is_conflict_copy(copy_path)
    assert find_original_path(copy_path, [copy_path, path]) == path


def test_a_title_that_mentions_a_conflict_is_no_conflict_copy():
    assert not is_conflict_copy("Teams (conflict resolution).md")
