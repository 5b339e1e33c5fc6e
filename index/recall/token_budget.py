"""Fitting recall hits into a token budget."""

from collections.abc import Iterable
from math import ceil

from index.recall.results import RecallHit
from vault.markdown.plain_text import truncate_text

_CITATION_TOKENS = 12  # for the line number and punctuation printed with each hit
_MIN_FIRST_HIT_TOKENS = 3
_MIN_TRUNCATED_HIT_TOKENS = 30


def estimate_tokens(text: str) -> int:
    """Return a high estimate: one token per 3.5 ASCII characters, and one per other character."""
    ascii_count = len(text.encode("ascii", "ignore"))
    return ceil(ascii_count / 3.5) + len(text) - ascii_count


def pack_hits(hits: Iterable[RecallHit], token_budget: int) -> list[RecallHit]:
    """Return the leading `hits` that fit in `token_budget` with their citations. The last may be truncated."""
    packed: list[RecallHit] = []
    remaining_tokens = token_budget
    for hit in hits:
        remaining_tokens -= _CITATION_TOKENS + estimate_tokens(f"{hit.title} {hit.path} {hit.heading}")
        text_tokens = estimate_tokens(hit.text)
        if text_tokens > remaining_tokens:
            if remaining_tokens >= (_MIN_TRUNCATED_HIT_TOKENS if packed else _MIN_FIRST_HIT_TOKENS):
                packed.append(hit._replace(text=_truncate_to_tokens(hit.text, remaining_tokens)))
            break
        packed.append(hit)
        remaining_tokens -= text_tokens
    return packed


def _truncate_to_tokens(text: str, max_tokens: int) -> str:
    width = len(text)
    while estimate_tokens(truncate_text(text, width)) > max_tokens:
        width = width * 9 // 10
    return truncate_text(text, width)
