"""A recursive descent parser for Obsidian's search syntax, and the query tree that it produces."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from unicodedata import east_asian_width

from index.engine.analysis import extract_query_terms, fold_text
from vault.errors import InputError
from vault.paths import normalize_nfc

MAX_LENGTH = 10_000
MAX_DEPTH = 50

# Term kinds.
WORD = "word"  # also matches stem variants and longer words
LITERAL = "literal"  # unquoted text that is not a single folded word, such as `QX-4471`
PHRASE = "phrase"
REGEX = "regex"
WILDCARD = "wildcard"
COMPARISON = "comparison"  # a property value such as `>5`, with the text "> 5"

# Group connectives.
AND = "and"
OR = "or"

# Operator names. `QueryMatcher` implements them.
TASK_OPERATORS = ("task", "task-todo", "task-done")
SCOPE_OPERATORS = ("line", "block", "section", *TASK_OPERATORS)
PATH_OPERATORS = ("file", "path")
_CASE_OPERATORS = ("match-case", "ignore-case")  # these set `Term.match_case` and produce no node
_OPERATORS = (*SCOPE_OPERATORS, *PATH_OPERATORS, "content", "tag", *_CASE_OPERATORS)

_OPERATOR = re.compile(rf"({'|'.join(_OPERATORS)}):", re.I)
_OPENING_QUOTES = '"“”„'
# Compiled on first use, since most queries need few of them.
_PHRASE = rf'(?s)[{_OPENING_QUOTES}]((?:[^"“”\\]|\\.)*+)["“”]'
_REGEX = r"(?s)/((?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*+\]|\[)*+)/(?![^\s)\]:])"
_WORD = r'[^\s()"“”]+'
_KEY_WORD = r'[^\s()"“”\]:]+'
_VALUE_WORD = r'\[\[.*?\]\]|[^\s()"“”\]]+'
_COMPARISON = r"([<>]=?)\s*([^\s()\]]+)"
_OR = r'OR(?![^\s("\])])'


class Term(NamedTuple):
    kind: str
    text: str
    match_case: bool = False


class Group(NamedTuple):
    connective: str
    children: tuple[Node, ...]


class Not(NamedTuple):
    operand: Node


class Operator(NamedTuple):
    """`name:operand`."""

    name: str
    operand: Node


class Property(NamedTuple):
    """`[key]` or `[key:value]`."""

    key: Node
    value: Node | None


Node = Term | Group | Not | Operator | Property


def parse_query(text: str) -> Node:
    """Parse `text`, or raise an `InputError` that points at the syntax error."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The query is longer than {MAX_LENGTH:,} characters.")
    parser = _Parser(text)
    node = parser.parse_disjunction(_Context())
    if parser.position < len(text):
        raise parser.build_error("this ) has no matching (")
    return node


def iter_positive_terms(node: Node, operator_name: str = "") -> Iterator[tuple[str, Term]]:
    """Yield each term that is not negated, after the name of its innermost operator, "property" or ""."""
    if isinstance(node, Term):
        yield operator_name, node
    elif isinstance(node, Group):
        for child in node.children:
            yield from iter_positive_terms(child, operator_name)
    elif isinstance(node, Operator):
        yield from iter_positive_terms(node.operand, node.name)
    elif isinstance(node, Property) and node.value is not None:
        yield from iter_positive_terms(node.value, "property")


def iter_positive_operators(node: Node, names: tuple[str, ...]) -> Iterator[Operator]:
    """Yield the outermost operators that have one of `names` and are not negated."""
    if isinstance(node, Group):
        for child in node.children:
            yield from iter_positive_operators(child, names)
    elif isinstance(node, Operator) and node.name in names:
        yield node


def evaluate_terms(node: Node, predicate: Callable[[Term], bool]) -> bool:
    """Evaluate a tree that has only groups, negations and terms."""
    if isinstance(node, Group):
        results = (evaluate_terms(child, predicate) for child in node.children)
        return all(results) if node.connective == AND else any(results)
    if isinstance(node, Not):
        return not evaluate_terms(node.operand, predicate)
    return isinstance(node, Term) and predicate(node)


def normalize_tag(tag: str) -> str:
    """Return `tag` in the form that the index stores."""
    return normalize_nfc(tag).strip().removeprefix("#").rstrip("/").lower()


class _Context(NamedTuple):
    depth: int = 0
    match_case: bool = False
    word_pattern: str = _WORD
    terminators: str = ")"  # the characters that end a conjunction
    terms_only: bool = False  # inside `file:`, `path:`, `tag:` or a property, where operators are plain text


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def build_error(self, message: str, position: int | None = None) -> InputError:
        """Return an error with an excerpt of the query and a caret under `position` (default: the current one)."""
        if position is None:
            position = self.position
        start = max(0, position - 60)
        excerpt = " ".join(self.text[start : position + 20].splitlines())
        indent = "".join(
            "\u3000" if east_asian_width(character) in "WF" else " "
            for character in self.text[start:position]
        )
        return InputError(f"Invalid query at character {position + 1}: {message}.\n  {excerpt}\n  {indent}^")

    def parse_disjunction(self, context: _Context) -> Node:
        children = [self._parse_conjunction(context)]
        while self._consume_pattern(_OR):
            children.append(self._parse_conjunction(context))
        return _join_nodes(OR, children)

    def _parse_conjunction(self, context: _Context) -> Node:
        children = []
        while not self._is_at_terminator(context) and not re.compile(_OR).match(self.text, self.position):
            children.append(self._parse_operand(context))
        if not children:
            raise self.build_error("expected a search term")
        # Ignore a lone dash or comma between words, which is common in note names.
        significant_children = [child for child in children if not _is_punctuation(child)]
        return _join_nodes(AND, significant_children or children)

    def _parse_operand(self, context: _Context) -> Node:
        if context.depth > MAX_DEPTH:
            raise self.build_error(f"the nesting depth exceeds {MAX_DEPTH}")
        if self._is_at_terminator(context):
            raise self.build_error("expected a search term")
        context = context._replace(depth=context.depth + 1)
        start = self.position
        current, following = self.text[start], self.text[start + 1 : start + 2]
        is_negative_number = context.word_pattern == _VALUE_WORD and following.isdigit()
        if current == "-" and following.strip() not in ("", "-", ")", "]") and not is_negative_number:
            self.position += 1
            return Not(self._parse_operand(context))
        if current == "(":
            self.position += 1
            node = self.parse_disjunction(context)
            self._expect_closing(")", start)
            return node
        if current == "[" and following != "[" and not context.terms_only:
            return self._parse_property(context)
        if match := _OPERATOR.match(self.text, start):
            name = match[1].lower()
            if name in _CASE_OPERATORS or not context.terms_only:
                self.position = match.end()
                return self._parse_operator(name, context)
        return self._parse_term(context)

    def _parse_operator(self, name: str, context: _Context) -> Node:
        if name in _CASE_OPERATORS:
            return self._parse_operand(context._replace(match_case=name == "match-case"))
        if name == "tag":
            start = self.position
            return self._convert_terms_to_tags(self._parse_operand(context._replace(terms_only=True)), start)
        return Operator(name, self._parse_operand(context._replace(terms_only=name in PATH_OPERATORS)))

    def _convert_terms_to_tags(self, node: Node, start: int) -> Node:
        """Distribute `tag:` over its operand, so that each tag operator has a single term."""
        if isinstance(node, Group):
            return Group(
                node.connective, tuple(self._convert_terms_to_tags(child, start) for child in node.children)
            )
        if isinstance(node, Not):
            return Not(self._convert_terms_to_tags(node.operand, start))
        if not isinstance(node, Term) or node.kind in (REGEX, WILDCARD) or not node.text.strip("#/ "):
            raise self.build_error("tag: takes a tag, such as tag:#project/alpha", start)
        return Operator("tag", Term(LITERAL, normalize_tag(node.text)))

    def _parse_property(self, context: _Context) -> Node:
        start = self.position
        self.position += 1
        key = self.parse_disjunction(
            context._replace(word_pattern=_KEY_WORD, terminators=")]:", terms_only=True)
        )
        raw_key = self.text[start + 1 : self.position].strip()
        # A key without query syntax is one name, which may contain spaces.
        if not re.search(r'[()"“”]|^[-/]| OR ', raw_key):
            key = Term(LITERAL, raw_key, context.match_case)
        value = None
        if self._get_next_character() == ":":
            self.position += 1
            value_context = context._replace(word_pattern=_VALUE_WORD, terminators=")]", terms_only=True)
            value = self.parse_disjunction(value_context)
        self._expect_closing("]", start)
        return Property(key, value)

    def _parse_term(self, context: _Context) -> Term:
        start = self.position
        if self.text[start] in _OPENING_QUOTES and (match := self._consume_pattern(_PHRASE)):
            return Term(PHRASE, re.sub(r'\\(["\\])', r"\1", match[1]), context.match_case)
        if self.text[start] == "/" and (match := self._consume_pattern(_REGEX)):
            from vault.jsregex import compile_regex

            try:
                compile_regex(match[1], context.match_case)
            except re.error as error:
                raise self.build_error(f"this regex is not valid: {error.msg}", start) from error
            return Term(REGEX, match[1], context.match_case)
        if context.word_pattern == _VALUE_WORD and (match := self._consume_pattern(_COMPARISON)):
            return Term(COMPARISON, f"{match[1]} {match[2]}")
        return self._parse_word(context)

    def _parse_word(self, context: _Context) -> Term:
        start = self.position
        match = self._consume_pattern(context.word_pattern)
        if not match:
            raise self.build_error("this quote is never closed")
        word = match[0]
        if word.startswith("/") and word.count("/") == 1 and word != "/" and not context.terms_only:
            raise self.build_error(
                "this regex is never closed; put it in quotes to search for the text", start
            )
        if self.text.startswith("()", self.position):
            self.position += 2  # `main()` searches for `main`
        if context.terms_only:
            return Term(WILDCARD if "*" in word else LITERAL, word, context.match_case)
        word = word.rstrip(".,;:!?。，、！？") or word
        return Term(_classify_word(word, match_case=context.match_case), word, context.match_case)

    def _get_next_character(self) -> str:
        """Skip whitespace and return the next character, or "" at the end of the query."""
        while self.text[self.position : self.position + 1].isspace():
            self.position += 1
        return self.text[self.position : self.position + 1]

    def _is_at_terminator(self, context: _Context) -> bool:
        character = self._get_next_character()
        return not character or character in context.terminators

    def _consume_pattern(self, pattern: str) -> re.Match[str] | None:
        if match := re.compile(pattern).match(self.text, self.position):
            self.position = match.end()
        return match

    def _expect_closing(self, bracket: str, opening_position: int) -> None:
        if self._get_next_character() != bracket:
            raise self.build_error(f"this {self.text[opening_position]} is never closed", opening_position)
        self.position += 1


def _join_nodes(connective: str, children: list[Node]) -> Node:
    return children[0] if len(children) == 1 else Group(connective, tuple(children))


def _classify_word(text: str, *, match_case: bool) -> str:
    """Return the term kind of unquoted `text`."""
    words = extract_query_terms(text)
    if "*" in text and words:
        return WILDCARD
    return WORD if not match_case and words == [fold_text(text)] else LITERAL


def _is_punctuation(node: Node) -> bool:
    return (
        isinstance(node, Term) and node.kind == LITERAL and len(node.text) == 1 and node.text in "-–—.,;:&|+/"
    )
