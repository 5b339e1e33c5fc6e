"""Masking the references to private files while keeping everything else, including line numbers."""

import re
from collections.abc import Callable

from vault.links.references import find_references, list_targets
from vault.markdown.edits import apply_edits, merge_overlapping_edits
from vault.privacy.rules import PRIVATE_LINK_PLACEHOLDER

_LINE_ENDING = re.compile(r"\r\n?|\n")


def mask_private_references(path: str, text: str, is_private: Callable[[str], bool]) -> str:
    """Replace each reference whose target `is_private` with the placeholder, in code too.

    `is_private` is also called with `target#fragment` for a link to a heading.
    """
    edits = [
        (reference.span, PRIVATE_LINK_PLACEHOLDER)
        for reference in find_references(path, text)
        if any(map(is_private, list_targets(reference)))
    ]
    return apply_edits(
        text,
        (
            (span, placeholder + "".join(_LINE_ENDING.findall(text, *span)))
            for span, placeholder in merge_overlapping_edits(edits, PRIVATE_LINK_PLACEHOLDER)
        ),
    )
