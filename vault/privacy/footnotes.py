"""Finding the footnote definitions that no remaining text refers to."""

import re
from collections import defaultdict
from collections.abc import Callable

from vault.markdown.code_map import LIST_MARKERS, find_enclosing_span
from vault.model import Span

_USE = re.compile(r"\[\^([^\s\[\]]++)\]")
# The first line, then lazy continuation lines and indented paragraphs.
_DEFINITION = re.compile(
    rf"^(?P<quote>(?:[ \t]*+>)*+)[ \t]*+(?P<item>{LIST_MARKERS})?"
    r"(?P<definition>\[\^(?P<label>[^\s\[\]]++)\]:.*+"
    r"(?:\n(?(item)[ \t>]*+|(?P=quote)?+)(?![ \t>]*+(?:\[\^[^\s\[\]]++\]:|$)| {0,3}(?:#{1,6} |```|~~~|[-*+] |---|>)).++"
    r"|(?:\n(?P=quote)[ \t]*+(?=\n))++\n(?P=quote)(?: {2}|\t)[ \t]*+(?!\[\^[^\s\[\]]++\]:).++)*+)",
    re.M,
)


def find_unused_footnotes(text: str, is_skipped: Callable[[int], bool]) -> list[Span]:
    """Return the definitions that are unreachable from the body. Syntax at `is_skipped` offsets is ignored."""
    if "[^" not in text:
        return []
    label_by_span = {
        match.span("definition"): match["label"].casefold()
        for match in _DEFINITION.finditer(text)
        if not is_skipped(match.start("definition"))
    }
    spans = list(label_by_span)
    uses_by_owner = defaultdict(
        list
    )  # the owner is the label of the enclosing definition, or "" for the body
    for use in _USE.finditer(text):
        if not is_skipped(use.start()):
            span = find_enclosing_span(spans, use.start())
            uses_by_owner[label_by_span[span] if span else ""].append(use[1].casefold())
    reachable, pending = set(), [""]
    while pending:
        reachable.add(label := pending.pop())
        pending += uses_by_owner.pop(label, ())
    return [span for span, label in label_by_span.items() if label not in reachable]
