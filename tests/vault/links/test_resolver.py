import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.links.resolver import Resolver

FILES = [
    "Top.md",
    "a/Top.md",
    "a/Same.md",
    "long/b/Same.md",
    "a/Vue.js.md",
    "i/p.png",
    "a/Café au lait.md",
    "ab/X.md",
]


@pytest.mark.parametrize(
    ("target", "source", "path"),
    [
        ("top", "a/s.md", "Top.md"),
        ("Same", "long/s.md", "long/b/Same.md"),
        ("Same", "z/s.md", "a/Same.md"),
        ("b/same.md", "a/s.md", "long/b/Same.md"),
        ("./Top", "a/s.md", "a/Top.md"),
        ("../Top", "a/s.md", "Top.md"),
        ("../../Top", "a/s.md", None),
        ("/Same", "a/s.md", None),
        ("Vue.js", "s.md", "a/Vue.js.md"),
        ("p", "s.md", None),
        ("P.PNG", "s.md", "i/p.png"),
        ("Cafe\u0301\xa0au lait", "s.md", "a/Café au lait.md"),
        ("b/X", "s.md", None),
        ("", "s.md", "s.md"),
    ],
)
def test_targets_resolve_as_in_obsidian(target, source, path):
    assert Resolver(FILES).resolve_target(target, source) == path


PATHS = st.tuples(
    st.sampled_from(["", "a/", "b/", "a/b/"]), st.sampled_from(["n.md", "m.md", "n.png", "n.png.md"])
)


@given(st.sets(PATHS.map("".join), min_size=1), st.sampled_from(["shortest", "relative", "absolute"]))
def test_formatted_target_resolves_to_the_file(paths, link_format):
    resolver = Resolver(paths)
    for source in paths:
        for path in paths:
            assert resolver.resolve_target(resolver.format_target(path, source, link_format), source) == path
