"""Random queries and edits, checked against an evaluator that uses no index and none of the product's code.

A generated query is a tuple of a kind and its operands, such as ("not", ("word", "cat")).
"""

import re
import tempfile
from pathlib import Path

import snowballstemmer
from hypothesis import given
from hypothesis import strategies as st

from index.refresh import refresh_index
from index.search.searcher import SearchOptions, search_notes
from tests.helpers import Notes

stem_word = snowballstemmer.stemmer("english").stemWord

WORDS = st.sampled_from(["run", "Running", "runway", "happy", "happiness", "cat", "Cats", "x", "dog"])
LINES = st.builds(
    lambda prefix, words: prefix + " ".join(words),
    st.sampled_from(["", "", "# ", "- [ ] ", "- [x] ", "#tag ", "#tag/sub "]),
    st.lists(WORDS, min_size=1, max_size=3),
)
TEXTS = st.lists(LINES, max_size=4).map("\n\n".join)
PATHS = st.sampled_from(["cat.md", "n1.md", "n2.md", "d/n3.md", "d/dog run.md", "d/n4.md"])
TERMS = st.one_of(
    st.tuples(st.sampled_from(["word", "word", "regex", "wildcard", "case"]), WORDS),
    st.tuples(st.just("phrase"), st.lists(WORDS, min_size=1, max_size=2).map(" ".join)),
)
SCOPE_OPERATORS = st.sampled_from(["line", "block", "section", "content", "task", "task-todo", "task-done"])
QUERY_TEMPLATES = {
    "word": "{}",
    "regex": "/{}$/",
    "wildcard": "*{}*",
    "case": "match-case:{}",
    "phrase": '"{}"',
    "and": "({} {})",
    "or": "({} OR {})",
    "not": "-({})",
    "tag": "tag:{}",
    "path": "path:{}",
}
TERM_PATTERNS = {"regex": "(?im){}$", "wildcard": "(?i){}", "case": r"\b{}", "phrase": r"(?i)\b{}\b"}


def build_boolean_trees(leaves):
    return st.recursive(
        leaves,
        lambda subtrees: (
            st.tuples(st.sampled_from(["and", "or"]), subtrees, subtrees)
            | st.tuples(st.just("not"), subtrees)
        ),
        max_leaves=4,
    )


QUERIES = build_boolean_trees(
    TERMS
    | st.tuples(SCOPE_OPERATORS, build_boolean_trees(TERMS))
    | st.sampled_from([("tag", "tag"), ("tag", "tag/sub"), ("path", "d/")])
)
EDITS = st.tuples(st.sampled_from(["write", "write", "rename", "delete"]), PATHS, PATHS, TEXTS)


def format_query(query):
    if isinstance(query, str):
        return query
    kind, *operands = query
    return QUERY_TEMPLATES.get(kind, kind + ":({})").format(*map(format_query, operands))


def evaluate_query(query, path, content, name=None):
    """Return True if `query` matches `content`. Outside a scope operator, a term may also match `name`."""
    kind, *operands = query
    operand = operands[0]
    texts = [content] if name is None else [name, content]
    if kind in TERM_PATTERNS:
        return any(re.search(TERM_PATTERNS[kind].format(operand), text) for text in texts)
    if kind == "word":
        query_word = operand.lower()
        words = re.findall(r"\w+", " ".join(texts).lower())
        return any(word.startswith(query_word) or stem_word(word) == stem_word(query_word) for word in words)
    if kind == "and":
        return all(evaluate_query(child, path, content, name) for child in operands)
    if kind == "or":
        return any(evaluate_query(child, path, content, name) for child in operands)
    if kind == "not":
        return not evaluate_query(operand, path, content, name)
    if kind == "tag":
        return f"#{operand}" in content
    if kind == "path":
        return operand in path
    return any(evaluate_query(operand, path, scope) for scope in split_scopes(kind, content))


def split_scopes(operator_name, content):
    return {
        "content": [content],
        "line": content.split("\n"),
        "block": [block for block in content.split("\n\n") if block],
        "section": [section for section in re.split(r"(?m)^(?=# )", content) if section or not content],
        "task": re.findall(r"- \[.\](.*)", content),
        "task-todo": re.findall(r"- \[ \](.*)", content),
        "task-done": re.findall(r"- \[x\](.*)", content),
    }[operator_name]


def create_vault(parent_directory, files):
    return Notes(Path(tempfile.mkdtemp(dir=parent_directory))).write(files)


@given(st.dictionaries(PATHS, TEXTS, min_size=2), st.lists(QUERIES, min_size=8, max_size=8))
def test_search_results_equal_those_of_the_naive_evaluator(tmp_path, files, queries):
    snapshot = create_vault(tmp_path, files).load_snapshot()
    for query in queries:
        query_text = format_query(query)
        hits = search_notes(snapshot, query_text, SearchOptions(limit=0, exact=True)).hits
        expected = {
            path for path, text in files.items() if evaluate_query(query, path, text, Path(path).stem)
        }
        assert {hit.path for hit in hits} == expected, query_text


@given(st.lists(EDITS, min_size=5, max_size=14), QUERIES)
def test_an_incremental_index_gives_the_same_results_as_a_rebuilt_one(tmp_path, monkeypatch, edits, query):
    # Otherwise an index this small would always be merged into one segment.
    monkeypatch.setattr("index.engine.update.MERGE_FLOOR", 0)
    monkeypatch.setattr("index.engine.documents.is_racy", lambda vault, path: False)
    notes = create_vault(tmp_path, {f"d/base{index}.md": "cat run " * index for index in range(9)})
    for index, (action, path, destination, text) in enumerate(edits):
        if action == "write" or not (notes.root / path).exists():
            notes.write({path: text + " " * index})
        elif action == "rename":
            (notes.root / path).replace(notes.root / destination)
        else:
            (notes.root / path).unlink()
        incremental = notes.load_snapshot()
    rebuilt, _ = refresh_index(notes.vault, full=True)
    options = SearchOptions(limit=0)
    for query_text in (format_query(query), "run", "cat happy", "hapyp dgo", "r"):
        assert search_notes(incremental, query_text, options) == search_notes(rebuilt, query_text, options)
