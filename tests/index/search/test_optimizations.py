"""Each optimization of search must give the same result as the unoptimized computation."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from index import parallel
from index.engine.analysis import fold_text
from index.search import ranking
from index.search.folding import fold_long_text
from index.search.searcher import SearchOptions, search_notes
from index.search.term_expansion import BODY, TermExpander

WORDS = ["note", "notes", "notebook", "link", "linked", "graph", "view", "in", "the", "2031-04"]
SPECIAL_CHARACTERS = (
    "aE ÉßẞİΣς™…’ﬁ≠가😀\u0301\u0338\u0345\u1100\u1161\u11a8\u3099\uff9e\u304b\u200d\ufe0f\udc80"
)


@pytest.fixture
def snapshot(notes):
    generator = random.Random(1)

    def join_words(max_count):
        return " ".join(generator.choices(WORDS, k=generator.randint(1, max_count)))

    files = {f"{n}/{join_words(2)}.md": f"## {join_words(2)}\n{join_words(9)}" for n in range(80)}
    return notes.write(files).load_snapshot()


@given(st.text(st.sampled_from(SPECIAL_CHARACTERS) | st.characters(), max_size=6))
def test_fold_long_text_equals_fold_text(text):
    assert fold_long_text(text) == fold_text(text)


def test_pruning_preserves_the_top_hits_and_the_total(snapshot):
    for query in [*WORDS, "note link", "graph OR view", '"in the"', "note -link", "not"]:
        expected = search_notes(snapshot, query, SearchOptions(limit=0, include_snippets=False))
        for limit in (1, 3, 10):
            results = search_notes(snapshot, query, SearchOptions(limit=limit, include_snippets=False))
            assert (results.total, results.hits) == (expected.total, expected.hits[:limit])


def test_pruning_discards_most_matches_of_a_common_word(snapshot):
    expander = TermExpander(snapshot)
    docs = expander.find_word_documents(BODY, "graph")
    assert 3 <= len(ranking.select_top_candidates(expander, ["graph"], docs, 3)) < len(docs) / 2


def test_parallel_confirmation_equals_serial(snapshot, monkeypatch):
    queries = ['"in the"', r"/\d{4}-\d{2}/", "line:(note link)"]
    expected = [search_notes(snapshot, query, SearchOptions()) for query in queries]
    monkeypatch.setattr(parallel, "MIN_CHUNK_SIZE", 2)
    assert [search_notes(snapshot, query, SearchOptions()) for query in queries] == expected
