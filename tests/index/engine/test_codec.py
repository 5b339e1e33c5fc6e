"""Whoosh's own reader, query parser and searcher on an index that Pumice wrote."""

import shutil
import subprocess
import sys

import pytest
import snowballstemmer
from whoosh import query
from whoosh.index import open_dir
from whoosh.qparser import QueryParser

from index.engine.store import IndexStore
from index.engine.toc_reader import read_toc_segments
from index.search.searcher import SearchOptions, search_notes
from tests.helpers import PROJECT_ROOT

FILES = {
    "a.md": "walrus walrus",
    "b.md": "walrus and a great deal else",
    "c.md": "gecko",
    "Far away.md": "Zürich 火山灰が降る C++ getUserById #geo/ash",
}


@pytest.fixture(autouse=True)
def keep_small_segments(monkeypatch):
    """Make an edit produce a second segment and a deleted document, even in a small and new vault."""
    monkeypatch.setattr("index.engine.update.MERGE_FLOOR", 0)
    monkeypatch.setattr("index.engine.documents.is_racy", lambda vault, path: False)


@pytest.fixture(params=[1, 2], ids=["one segment", "two segments"])
def searcher(request, notes):
    notes.write(FILES).load_snapshot()
    if request.param == 2:
        notes.write({"c.md": "gecko "}).load_snapshot()
    assert len(IndexStore(notes.vault).open_segments()) == request.param
    with open_searcher(notes) as searcher:
        yield searcher


def open_searcher(notes):
    return open_dir(str(IndexStore(notes.vault).directory)).searcher()


def search_paths(searcher, whoosh_query):
    return [hit["path"] for hit in searcher.search(whoosh_query, limit=None)]


def test_whoosh_searches_terms_and_prefixes(searcher):
    assert search_paths(searcher, query.Term("content", "walrus")) == ["a.md", "b.md"]
    assert search_paths(searcher, query.Prefix("content", "gec")) == ["c.md"]
    assert search_paths(searcher, query.Term("content", "missing")) == []


def test_whoosh_lists_terms_and_field_lengths(searcher):
    reader = searcher.reader()
    terms = list(reader.all_terms())
    assert terms == sorted(terms)
    assert {("content", b"walrus"), ("tag", b"geo/ash"), ("exact", b"n:far away")} <= set(terms)
    assert [term for term, _ in reader] == terms
    assert reader.most_frequent_terms("content", 1) == [(3, b"walrus")]
    assert reader.min_field_length("content") == len(FILES["c.md"])
    assert reader.max_field_length("content") == max(map(len, FILES.values()))


def test_whoosh_corrects_typos(searcher):
    assert searcher.suggest("content", "walrs") == ["walrus"]
    assert search_paths(searcher, query.FuzzyTerm("content", "gecky")) == ["c.md"]


def test_whoosh_extracts_key_terms(searcher):
    assert [term for term, _ in searcher.key_terms_from_text("content", "Zürich zürich walrus", 1)] == [
        "zurich"
    ]


@pytest.mark.parametrize(
    "query_text", ["Zürich", "Zür*", "火山灰", "C++", "user", "tag:geo/ash", "exact:'n:far away'"]
)
def test_whoosh_query_parser_uses_our_analysis(searcher, query_text):
    assert search_paths(searcher, QueryParser("content", searcher.schema).parse(query_text)) == [
        "Far away.md"
    ]


def test_opening_the_index_does_not_import_the_analyzer_or_the_codec(notes):
    notes.write(FILES).load_snapshot()
    script = (
        "import pathlib, sys; from index.engine.store import IndexStore; from vault.root import Vault\n"
        "assert IndexStore(Vault(pathlib.Path(sys.argv[1]))).open_segments()\n"
        "assert not {'index.engine.whoosh_schema', 'index.engine.codec'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, notes.root], cwd=PROJECT_ROOT, check=True)


def test_our_hits_equal_those_of_whoosh_searcher(notes):
    shutil.copytree(PROJECT_ROOT / "sample-vault", notes.root, dirs_exist_ok=True)
    notes.write({"edited.md": "spaced repetition"}).load_snapshot()
    snapshot = notes.write({"edited.md": "happiness"}).load_snapshot()
    assert len(IndexStore(notes.vault).open_segments()) == 2
    stem_word = snowballstemmer.stemmer("english").stemWord

    with open_searcher(notes) as searcher:
        fields = ("name", "content")
        lexicon = sorted({term.decode() for field in fields for term in searcher.lexicon(field)})
        words = [word for word in lexicon if word.isascii() and word.isalpha()]

        def build_word_query(word):
            variants = [other for other in words if stem_word(other) == stem_word(word)]
            prefixes = [query.Prefix(field, word) for field in fields]
            return query.Or(prefixes + [query.Term(field, other) for field in fields for other in variants])

        def assert_same_hits(query_text, whoosh_query):
            options = SearchOptions(limit=0, exact=True, include_snippets=False, include_retired=True)
            hits = search_notes(snapshot, query_text, options).hits
            assert {hit.path for hit in hits} == set(search_paths(searcher, whoosh_query)), query_text

        for word in [*words[:: len(words) // 30], "happy", "repetition"]:
            word_query, other_query = build_word_query(word), build_word_query("notes")
            assert_same_hits(word, word_query)
            assert_same_hits(f"{word} notes", query.And([word_query, other_query]))
            assert_same_hits(f"{word} OR notes", query.Or([word_query, other_query]))
        for tag in searcher.field_terms("tag"):
            assert_same_hits(f"tag:{tag}", query.Or([query.Term("tag", tag), query.Prefix("tag", f"{tag}/")]))


def test_toc_reader_returns_the_segments_that_whoosh_reads(searcher, notes):
    directory = IndexStore(notes.vault).directory
    expected = [segment.__getstate__() for segment in open_dir(str(directory))._segments()]
    assert [segment.__getstate__() for segment in read_toc_segments(directory)] == expected
