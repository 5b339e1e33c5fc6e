"""Finding query blocks and inline queries. They select files by name, path or tag, in a syntax of their own."""

import re
from collections.abc import Callable, Iterator

from vault.links.forward_search import ForwardSearcher
from vault.model import Span

_BLOCK_OPENER = re.compile(
    r"(?<![`~])(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?:dataview(?:js)?|datacore\w*+|tasks|query|base)(?![\w-])[^`\n]*+$",
    re.I | re.M,
)
# Dataview's prefixes are `=` and `$=`. The lookahead excludes operators such as `==` and `=>`.
_INLINE_QUERY = re.compile(r"(?<!`)(`++)\s*+\$?=(?![=>~])\s*+[^`]++(?:(?!\1)`[^`]++){0,20}+\1(?!`)")


def find_query_spans(text: str, get_code_span: Callable[[int], Span | None]) -> Iterator[Span]:
    """Yield each query with its delimiters, except those quoted inside other code.

    The search is independent of the block structure, so it also covers HTML, Admonitions and indented text.
    """
    if "`" not in text and "~~~" not in text:
        return
    searcher, position = ForwardSearcher(text), 0
    while opener := _BLOCK_OPENER.search(text, position):
        position = opener.end()
        if not get_code_span(opener.start()):
            closer = searcher.find_next(rf"(?m)^[ \t>]*+{opener['fence']}[`~]*+[ \t\r]*+$", position)
            position = closer.end() if closer else len(text)
            yield opener.start(), position
    position = 0
    while query := _INLINE_QUERY.search(text, position):
        code_span = get_code_span(query.start())
        if code_span is None or code_span[0] == query.start():
            span = code_span or query.span()
            if code_span or "\n" not in query[0]:
                yield span
                position = span[1]
                continue
        position = query.end(1)
