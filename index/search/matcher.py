"""Finding the documents that match a query.

The index gives each query node a set of confirmed documents and a set of candidates. Only the candidates that
are not confirmed are read and evaluated against their text.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from index.engine import schema
from index.engine.analysis import extract_query_terms, fold_text, is_unspaced
from index.parallel import map_chunks
from index.search.parser import (
    AND,
    PATH_OPERATORS,
    PHRASE,
    REGEX,
    TASK_OPERATORS,
    WILDCARD,
    WORD,
    Group,
    Node,
    Not,
    Operator,
    Property,
    Term,
    evaluate_terms,
    iter_positive_operators,
)
from index.search.property_matcher import matches_key, matches_properties
from index.search.scopes import LazyDocument, Scope
from index.search.term_expansion import BODY, NAME_AND_BODY, TermExpander
from index.search.term_matcher import TermMatcher
from index.snapshot import Snapshot
from vault.paths import get_name, get_stem

# The level is what a term is tested against, from widest to narrowest.
_FILE_LEVEL = 0  # the file name and the content
_CONTENT_LEVEL = 1
_SCOPE_LEVEL = 2  # one line, block, section or task

_MIN_WILDCARD_SUBSTRING = 3  # a shorter one occurs in too many terms to be a useful filter


class Bounds(NamedTuple):
    """A lower and an upper bound on the documents that match a node."""

    confirmed: set[int]
    candidates: set[int]  # includes `confirmed`


class QueryMatcher:
    def __init__(self, snapshot: Snapshot, query_text: str) -> None:
        self.snapshot = snapshot
        self.expander = TermExpander(snapshot, query_text)
        self._term_matchers: dict[Term, TermMatcher] = {}
        self._bounds: dict[tuple[Node, int], Bounds] = {}

    def find_documents(self, query: Node) -> set[int]:
        confirmed, candidates = self._get_bounds(query, _FILE_LEVEL)
        # An attachment without extracted text can match only through `file:` or `path:`.
        path_matches: set[int] = set()
        for operator in iter_positive_operators(query, PATH_OPERATORS):
            path_matches |= self._get_bounds(operator, _FILE_LEVEL).confirmed
        path_matches -= self.snapshot.get_flagged(schema.HIDDEN)
        candidates = (candidates & self.snapshot.searchable_docs) | (candidates & path_matches)
        unconfirmed = candidates - confirmed

        def find_mismatches(docs: Sequence[int]) -> list[int]:
            documents = (LazyDocument(self.snapshot, doc) for doc in docs)
            return [
                document.doc
                for document in documents
                if not self._evaluate_node(query, document, _FILE_LEVEL)
            ]

        candidates.difference_update(*map_chunks(find_mismatches, sorted(unconfirmed)))
        return candidates

    def get_term_matcher(self, term: Term) -> TermMatcher:
        if term not in self._term_matchers:
            stem_variants = self.expander.get_stem_variants(fold_text(term.text)) if term.kind == WORD else ()
            self._term_matchers[term] = TermMatcher(term, stem_variants)
        return self._term_matchers[term]

    def find_scopes(
        self, node: Operator, document: LazyDocument, parent: Scope | None = None
    ) -> Iterator[Scope]:
        """Yield the lines, blocks, sections or tasks within `parent` that match the operand of `node`."""
        operand = node.operand
        conjuncts = (
            operand.children if isinstance(operand, Group) and operand.connective == AND else (operand,)
        )
        required_terms = [self.get_term_matcher(child) for child in conjuncts if isinstance(child, Term)]
        scopes = document.iter_scopes(node.name, parent, required_terms)
        return (scope for scope in scopes if self._evaluate_node(operand, document, _SCOPE_LEVEL, scope))

    # Bounds, from the index alone.

    def _get_bounds(self, node: Node, level: int) -> Bounds:
        if (node, level) not in self._bounds:
            self._bounds[node, level] = self._compute_bounds(node, level)
        return self._bounds[node, level]

    def _compute_bounds(self, node: Node, level: int) -> Bounds:
        if isinstance(node, Term):
            docs = self._find_term_candidates(node, NAME_AND_BODY if level == _FILE_LEVEL else BODY)
            is_exact = node.kind == WORD and level != _SCOPE_LEVEL
            return Bounds(docs if is_exact else set(), docs)
        if isinstance(node, Group):
            child_bounds = [self._get_bounds(child, level) for child in node.children]
            combine = set.intersection if node.connective == AND else set.union
            return Bounds(
                combine(*(bounds.confirmed for bounds in child_bounds)),
                combine(*(bounds.candidates for bounds in child_bounds)),
            )
        if isinstance(node, Not):
            confirmed, candidates = self._get_bounds(node.operand, level)
            return Bounds(self.snapshot.live_docs - candidates, self.snapshot.live_docs - confirmed)
        if isinstance(node, Property):
            return self._compute_property_bounds(node)
        return self._compute_operator_bounds(node, level)

    def _compute_property_bounds(self, node: Property) -> Bounds:
        if any(term.match_case or term.kind == REGEX for term in _iter_terms(node.key)):
            return Bounds(set(), self.snapshot.live_docs)  # the index has only folded keys
        docs: set[int] = set()
        for key in self.snapshot.get_terms(schema.PROPERTY_KEY):
            if matches_key(node.key, key, self.get_term_matcher):
                docs.update(self.snapshot.get_postings(schema.PROPERTY_KEY, key))
        return Bounds(docs if node.value is None else set(), docs)

    def _compute_operator_bounds(self, node: Operator, level: int) -> Bounds:
        snapshot = self.snapshot
        if node.name in PATH_OPERATORS:
            docs = {doc for doc in snapshot.live_docs if self._matches_path(node, snapshot.paths[doc])}
            return Bounds(docs, docs)
        if node.name == "tag":
            assert isinstance(node.operand, Term)
            docs = find_tagged_documents(snapshot, node.operand.text)
            return Bounds(set() if level == _SCOPE_LEVEL else docs, docs)
        if node.name == "content":
            return self._get_bounds(node.operand, max(level, _CONTENT_LEVEL))
        docs = self._get_bounds(node.operand, _SCOPE_LEVEL).candidates
        if node.name in TASK_OPERATORS:
            docs = docs & snapshot.get_flagged(schema.HAS_TASK)
        return Bounds(set(), docs)

    def _find_term_candidates(self, term: Term, fields: tuple[str, ...]) -> set[int]:
        if term.kind == WORD:
            return self.expander.find_word_documents(fields, fold_text(term.text))
        docs = self.snapshot.searchable_docs
        if term.kind == REGEX:
            return docs
        words = [word.rstrip("+#") for word in extract_query_terms(term.text)]
        if term.kind == WILDCARD:
            substring = max(words, key=len, default="")
            if len(substring) < _MIN_WILDCARD_SUBSTRING:
                return docs
            index_terms = (text for text in self.expander.get_terms(fields) if substring in text)
            return set().union(*(self.expander.find_term_documents(fields, text) for text in index_terms))
        for position, word in enumerate(words, 1):
            is_prefix = (position == len(words) and term.kind != PHRASE) or is_unspaced(word[0])
            docs = docs & self.expander.find_term_documents(fields, word, prefix=is_prefix)
        return docs

    def _matches_path(self, node: Operator, path: str) -> bool:
        text = get_name(path) if node.name == "file" else path
        # A phrase is matched as a substring too, because a path with spaces has to be quoted.
        return evaluate_terms(node.operand, lambda term: self.get_term_matcher(term).matches_substring(text))

    # Evaluation of one candidate against its text.

    def _evaluate_node(
        self, node: Node, document: LazyDocument, level: int, scope: Scope | None = None
    ) -> bool:
        confirmed, candidates = self._get_bounds(node, level)
        if document.doc in confirmed:
            return True
        if document.doc not in candidates:
            return False
        if isinstance(node, Term):
            term_matcher = self.get_term_matcher(node)
            if level == _FILE_LEVEL and term_matcher.matches_text(get_stem(document.path)):
                return True
            return term_matcher.matches_text(scope.text if scope else document.text)
        if isinstance(node, Group):
            results = (self._evaluate_node(child, document, level, scope) for child in node.children)
            return all(results) if node.connective == AND else any(results)
        if isinstance(node, Not):
            return not self._evaluate_node(node.operand, document, level, scope)
        if isinstance(node, Property):
            return matches_properties(node, self.snapshot.get_properties(document.doc), self.get_term_matcher)
        return self._evaluate_operator(node, document, level, scope)

    def _evaluate_operator(
        self, node: Operator, document: LazyDocument, level: int, scope: Scope | None
    ) -> bool:
        """Evaluate an operator that the bounds did not decide. They decide `file:`, `path:` and unscoped `tag:`."""
        if node.name == "tag":
            assert scope and isinstance(node.operand, Term)
            tags = document.get_tags(scope)
            return any(f"{tag}/".startswith(f"{node.operand.text}/") for tag in tags)
        if node.name == "content":
            return self._evaluate_node(node.operand, document, max(level, _CONTENT_LEVEL), scope)
        return next(self.find_scopes(node, document, scope), None) is not None


def find_tagged_documents(snapshot: Snapshot, tag: str) -> set[int]:
    """Return the documents with the normalized `tag` or a tag nested under it."""
    return {
        *snapshot.get_postings(schema.TAG, tag),
        *snapshot.get_postings(schema.TAG, tag + "/", prefix=True),
    }


def _iter_terms(node: Node) -> Iterator[Term]:
    """Yield every term of a tree of groups and negations."""
    if isinstance(node, Term):
        yield node
    elif isinstance(node, Group):
        for child in node.children:
            yield from _iter_terms(child)
    elif isinstance(node, Not):
        yield from _iter_terms(node.operand)
