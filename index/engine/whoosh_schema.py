"""The Whoosh schema that each commit stores, so that Whoosh's query parser produces our terms.

The schema is pickled into the table of contents. A search skips it, and so never loads this module.
"""

from collections.abc import Iterator
from typing import Any

from whoosh.analysis.acore import Token
from whoosh.analysis.tokenizers import IDTokenizer, Tokenizer
from whoosh.fields import KEYWORD, STORED, TEXT, Schema

from index.engine import schema
from index.engine.analysis import extract_index_terms, extract_query_terms, fold_text


class TermTokenizer(Tokenizer):
    """Exposes `index.engine.analysis` as a Whoosh analyzer."""

    def __call__(self, value: str, tokenize: bool = True, **options: Any) -> Iterator[Token]:
        if not tokenize:  # the text of a prefix, wildcard or range query
            terms = [fold_text(value)]
        elif options.get("mode") == "query":
            terms = extract_query_terms(value)
        else:
            terms = extract_index_terms(value)
        for position, term in enumerate(terms):
            # The analysis does not track character offsets, so each token spans the whole value.
            yield Token(text=term, pos=position, startchar=0, endchar=len(value), **options)


def build_whoosh_schema() -> Schema:
    return Schema(
        **{name: TEXT(analyzer=TermTokenizer(), phrase=False) for name in schema.TEXT_FIELDS},
        **{name: KEYWORD(analyzer=IDTokenizer()) for name in schema.KEYWORD_FIELDS},
        **{name: STORED() for name in ("path", *schema.COLUMNS)},
    )
