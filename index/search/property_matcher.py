"""Matching `[key]` and `[key:value]` against a note's properties."""

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from index.search.parser import (
    COMPARISON,
    LITERAL,
    PHRASE,
    REGEX,
    WILDCARD,
    Node,
    Property,
    Term,
    evaluate_terms,
)
from index.search.term_matcher import TermMatcher

MatcherLookup = Callable[[Term], TermMatcher]

_COMPARATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def matches_key(node: Node, key: str, get_matcher: MatcherLookup) -> bool:
    """Return True if `key` matches `node`. A regex or wildcard may match part of it; other terms must equal it."""

    def matches_term(term: Term) -> bool:
        if term.kind in (REGEX, WILDCARD):
            return get_matcher(term).matches_text(key)
        return get_matcher(term).matches_exactly(key)

    return evaluate_terms(node, matches_term)


def matches_properties(node: Property, properties: Mapping[str, Any], get_matcher: MatcherLookup) -> bool:
    for key, value in properties.items():
        if not matches_key(node.key, key, get_matcher):
            continue
        if node.value is None or evaluate_terms(node.value, partial(_matches_value, value, get_matcher)):
            return True
    return False


def _matches_value(value: Any, get_matcher: MatcherLookup, term: Term) -> bool:
    if term.kind == LITERAL:
        if term.text.lower() == "null":
            return value is None
        if term.text == "EMPTY":
            return value in (None, "", [], {}, [None])
        if term.text in ("TRUE", "FALSE"):
            expected = term.text == "TRUE"
            return any(scalar is expected for scalar in _iter_scalars(value))
    if term.kind == COMPARISON:
        symbol, bound = term.text.split(" ")
        return any(_compare_scalar(scalar, symbol, bound) for scalar in _iter_scalars(value))
    matcher = get_matcher(term)
    matches = matcher.matches_exactly if term.kind == PHRASE else matcher.matches_substring
    return any(matches(_format_scalar(scalar)) for scalar in _iter_scalars(value))


def _iter_scalars(value: Any) -> Iterator[Any]:
    """Yield the non-null scalars of a value, at any depth."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _iter_scalars(item)
    elif value is not None:
        yield value


def _format_scalar(scalar: Any) -> str:
    return str(scalar).lower() if isinstance(scalar, bool) else str(scalar)


def _compare_scalar(scalar: Any, symbol: str, bound: str) -> bool:
    """Compare with a numeric `bound` numerically, and otherwise as text, which also orders ISO dates."""
    compare = _COMPARATORS[symbol]
    numeric_bound = _parse_number(bound)
    is_year_and_date = len(bound) == 4 and isinstance(scalar, str) and scalar[4:5] == "-"
    if numeric_bound is not None and not is_year_and_date:
        number = _parse_number(scalar)
        return number is not None and compare(number, numeric_bound)
    if not isinstance(scalar, str) or not scalar or scalar[0].isdigit() != bound[0].isdigit():
        return False
    return bool(compare(scalar[: len(bound)].lower(), bound.lower()))


def _parse_number(value: Any) -> float | None:
    if isinstance(value, bool):
        return None
    try:
        return float(value)
    except ValueError:
        return None
