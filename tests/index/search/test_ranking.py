import pytest

from index.engine import schema
from index.search.ranking import WeightedTerm, score_terms


def test_score_terms_sums_bm25_over_the_selected_documents(notes):
    snapshot = notes.write({"a.md": "x" * 10, "b.md": "x" * 30, "c.md": "x" * 20}).load_snapshot()
    a, b, c = (snapshot.doc_by_path[path] for path in ("a.md", "b.md", "c.md"))
    terms = [
        WeightedTerm(schema.CONTENT, weight=2.0, frequencies={a: 1, b: 1, c: 1}, b=1.0),
        WeightedTerm(schema.CONTENT, weight=3.0, frequencies={a: 3}, b=0.0),
    ]
    # Each summand is weight * 2 * frequency / (frequency + 1 - b + b * length / 20).
    expected = {a: 4 / 1.5 + 18 / 4, b: 4 / 2.5}
    assert score_terms(snapshot, terms, {a, b}, k1=1.0) == pytest.approx(expected)
