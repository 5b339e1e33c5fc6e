"""The fallback when no note has all the plain words of a query: correct typos and rank partial matches."""

from collections import Counter
from typing import NamedTuple, TypeGuard

from rapidfuzz import process
from rapidfuzz.distance import OSA

from index.engine import schema
from index.engine.analysis import extract_query_terms, is_unspaced, normalize_name, split_identifier
from index.engine.stopwords import remove_stopwords
from index.search import ranking
from index.search.matcher import QueryMatcher
from index.search.parser import AND, LITERAL, OR, WORD, Group, Node, Term
from index.search.term_expansion import NAME_AND_BODY, TermExpander
from index.snapshot import Snapshot

MAX_CORRECTIONS = 8  # per word
MAX_CORRECTED_WORDS = 20
_MAX_EDITS = 2
_WEIGHT_PER_EDIT = 0.7

Alternatives = dict[
    str, float
]  # the words searched for one query word, most likely first, with their weights


class FuzzyResult(NamedTuple):
    query: Node  # the rewritten query
    scores: dict[int, float]
    corrections: dict[str, str]  # the most likely correction of each misspelled word


def search_fuzzy(
    matcher: QueryMatcher, query: Node, query_text: str, allowed_docs: set[int] | None
) -> FuzzyResult | None:
    """Search for any of the plain words of `query` or their corrections. Operators and phrases still apply.

    Return None if there are no plain words, or if some note has them all and was rejected by something else.
    """
    plain_query = _extract_plain_query(query)
    if plain_query is None or matcher.find_documents(plain_query):
        return None
    rewriter = _QueryRewriter(matcher.expander)
    fuzzy_query = rewriter.rewrite_node(query)
    name_ranks = _rank_similar_names(matcher.snapshot, query_text) if plain_query == query else {}
    docs = matcher.find_documents(fuzzy_query) | (name_ranks.keys() & matcher.snapshot.searchable_docs)
    if allowed_docs is not None:
        docs &= allowed_docs
    scores = _score_partial_matches(matcher.expander, list(rewriter.alternatives_by_word.values()), docs)
    ranking.boost_by_rank(scores, name_ranks)
    corrections = {
        word: next(iter(alternatives))
        for word, alternatives in rewriter.alternatives_by_word.items()
        if word not in alternatives
    }
    return FuzzyResult(fuzzy_query, scores, corrections)


class _QueryRewriter:
    """Replaces the plain words of each group with one OR over their alternatives."""

    def __init__(self, expander: TermExpander) -> None:
        self._expander = expander
        self.alternatives_by_word: dict[str, Alternatives] = {}

    def rewrite_node(self, node: Node) -> Node:
        group = node if isinstance(node, Group) else Group(AND, (node,))
        plain_terms: list[Term] = []
        other_children: list[Node] = []
        for child in group.children:
            if _is_plain_term(child):
                plain_terms.append(child)
            else:
                other_children.append(self.rewrite_node(child) if isinstance(child, Group) else child)
        words = remove_stopwords([word for term in plain_terms for word in self._split_words(term.text)])
        terms = tuple(
            Term(WORD, alternative) for word in words for alternative in self._get_alternatives(word)
        )
        if terms:
            return Group(group.connective, (Group(OR, terms), *other_children))
        if plain_terms or not isinstance(node, Group):
            return node
        return Group(group.connective, tuple(other_children))

    def _split_words(self, text: str) -> list[str]:
        """Return the words of `text`, plus the parts of a camel-case identifier that no note contains."""
        words, parts = extract_query_terms(text), split_identifier(text)
        is_camel_case = text.isalpha() and not text[1:].islower() and len(parts) > 1
        if is_camel_case and not self._expander.find_word_documents(NAME_AND_BODY, words[0]):
            return [*words, *parts]
        return words

    def _get_alternatives(self, word: str) -> Alternatives:
        if word not in self.alternatives_by_word:
            may_correct = len(self.alternatives_by_word) < MAX_CORRECTED_WORDS
            corrections = _find_corrections(self._expander, word) if may_correct else {}
            self.alternatives_by_word[word] = corrections or {word: 1.0}
        return self.alternatives_by_word[word]


def _is_plain_term(node: Node) -> TypeGuard[Term]:
    return isinstance(node, Term) and node.kind in (WORD, LITERAL) and not node.match_case


def _extract_plain_query(node: Node) -> Node | None:
    """Return `node` with only its plain terms, or None if it has none."""
    if not isinstance(node, Group):
        return node if _is_plain_term(node) else None
    children = tuple(child for child in map(_extract_plain_query, node.children) if child is not None)
    return Group(node.connective, children) if children else None


def _find_corrections(expander: TermExpander, word: str) -> Alternatives:
    """Return the indexed words at the smallest edit distance, most common first; none if `word` has a match."""
    max_edits = _get_max_edits(word)
    if not max_edits or expander.find_word_documents(NAME_AND_BODY, word):
        return {}
    matches = process.extract(
        word, expander.all_words, scorer=OSA.distance, score_cutoff=max_edits, limit=None
    )
    candidates = sorted(
        (distance, -len(docs), candidate)
        for candidate, distance, _ in matches
        if (docs := expander.find_term_documents(NAME_AND_BODY, candidate))
    )
    if not candidates:
        return {}
    min_distance, _, _ = candidates[0]
    closest = [candidate for distance, _, candidate in candidates if distance == min_distance]
    return dict.fromkeys(closest[:MAX_CORRECTIONS], _WEIGHT_PER_EDIT**min_distance)


def _get_max_edits(text: str) -> int:
    if len(text) < 3 or text.isdigit() or is_unspaced(text[0]):
        return 0
    return 1 if len(text) < 8 else _MAX_EDITS


def _score_partial_matches(
    expander: TermExpander, query_words: list[Alternatives], docs: set[int]
) -> dict[int, float]:
    """Sum the score of each word's best alternative, and scale it by the fraction of words that match."""
    scores = dict.fromkeys(docs, 0.0)
    matched_word_counts: Counter[int] = Counter()
    for alternatives in query_words:
        best_scores: dict[int, float] = {}
        for alternative, weight in alternatives.items():
            for doc, score in ranking.score_word(expander, alternative, docs).items():
                best_scores[doc] = max(best_scores.get(doc, 0.0), score * weight)
        for doc, score in best_scores.items():
            scores[doc] += score
        matched_word_counts.update(best_scores.keys())
    word_count = max(len(query_words), 1)
    return {doc: score * matched_word_counts[doc] / word_count for doc, score in scores.items()}


def _rank_similar_names(snapshot: Snapshot, query_text: str) -> dict[int, float]:
    """Rank the notes whose whole name is within a typo of `query_text`, even if the typo is an indexed word.

    Fewer edits rank higher. At equal distance, a file name ranks above an alias.
    """
    name = normalize_name(query_text)
    ranks: dict[int, float] = {}
    for prefix, base_rank in ((schema.ALIAS, 1), (schema.FILE_NAME, 2)):
        name_terms = list(snapshot.get_terms(schema.EXACT_NAME, prefix))
        matches = process.extract(
            prefix + name, name_terms, scorer=OSA.distance, score_cutoff=_get_max_edits(name), limit=None
        )
        for term, distance, _ in matches:
            rank = base_rank + 2 * (_MAX_EDITS - distance)
            for doc in snapshot.get_postings(schema.EXACT_NAME, term):
                ranks[doc] = max(ranks.get(doc, 0), rank)
    return ranks
