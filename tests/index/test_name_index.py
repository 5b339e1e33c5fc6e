from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from index.name_index import NameIndex

NAMES = st.text("abc", min_size=4, max_size=9)


@given(st.sets(NAMES, min_size=5, max_size=20), NAMES)
def test_find_closest_equals_an_exhaustive_search(names, query):
    max_edits = len(query) // 4
    distance, _, closest = min((OSA.distance(query, name), len(name), name) for name in names)
    expected = closest if distance <= max_edits else None
    assert NameIndex(names).find_closest(query, max_edits) == expected
