"""Decide whether a file at a known path is a new version of a note's document, or another document.

Similar text is weak evidence, because two documents from one template are similar too. It never suffices to
update a note that is shared.
"""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, IntEnum, auto
from itertools import pairwise
from typing import NamedTuple

from ingest.source_index import IngestedNote
from ingest.updates.words import WORD, strip_markup

_MIN_EDITED_OVERLAP = 0.5  # of the longer text
_MIN_RETITLED_OVERLAP = 0.9  # of the longer text
_MIN_EXTENDED_OVERLAP = 0.8  # of the shorter text
_MIN_UNCERTAIN_OVERLAP = 0.25  # of the shorter text
_MIN_WORD_COUNT = 5  # of both bodies together; with fewer, any edit removes all overlap
_MIN_TEMPLATE_VALUE_COUNT = 2  # one replaced value is a correction
_MIN_TEMPLATE_VALUE_FRACTION = 0.2
_CONTEXT_LENGTH = 2  # tokens
# Headings and table headers, which different exports of one program have in common.
_TEMPLATE_LINE = re.compile(r"^#{1,6} .*|^\|.*\n\|[-:| ]+$|^```.*", re.M)
_TITLE = re.compile(r"^# .*", re.M)
_COMMENT = re.compile(r"%%.*?%%", re.S)
_TOKEN = re.compile(
    rf"[A-Za-z0-9]++(?:[-./:@,][A-Za-z0-9]++)++|{WORD.pattern}"
)  # keeps a date or address whole


class FileRelation(Enum):
    """How the file object relates to the one from which a note was written."""

    SAME = auto()
    REPLACED = auto()
    UNKNOWN = auto()


class UpdateAction(IntEnum):
    CREATE = 0  # another document, which gets its own private note
    CONFIRM = 1  # possibly a new version, which waits in a private "(new version)" note
    UPDATE = 2


class Candidate(NamedTuple):
    """A note whose source has the path of the new file."""

    note: IngestedNote
    generated_body: str  # without the user's edits, if that is known
    current_body: str
    file_relation: FileRelation


class _Overlap(NamedTuple):
    """The fraction of each text's word bigrams that the other text has too."""

    of_shorter: float
    of_longer: float


def select_note_to_update(
    candidates: Iterable[Candidate], body: str
) -> tuple[IngestedNote | None, UpdateAction]:
    """Return the note that `body` is most likely a new version of, or None with `UpdateAction.CREATE`."""
    new_text = _normalize_body(body)
    ranked_notes = []
    for candidate in candidates:
        old_text = _normalize_body(candidate.generated_body)
        if action := _choose_action(candidate, old_text, new_text):
            overlap = _compute_overlap(old_text, new_text).of_shorter
            ranked_notes.append(((action, candidate.note.is_conflict_copy, overlap), candidate.note))
    if not ranked_notes:
        return None, UpdateAction.CREATE
    (action, _, _), note = max(ranked_notes, key=lambda ranked: ranked[0])
    return note, action


def _normalize_body(body: str) -> str:
    return strip_markup(_COMMENT.sub("", body))


def _choose_action(candidate: Candidate, old_text: str, new_text: str) -> UpdateAction:
    relation = candidate.file_relation
    if candidate.note.get_text("share").lower() in ("private", ""):
        return _compare_texts(old_text, new_text, relation, is_shared=False)
    action = _compare_texts(old_text, new_text, relation, is_shared=True)
    # `resolve --ours` advances the merge base to a version that the user has rejected, so check the note too.
    current_text = _normalize_body(candidate.current_body)
    if action is UpdateAction.UPDATE and current_text != old_text:
        replaced, _ = _find_replaced_values(current_text, old_text, ignore_numeric_cells=False)
        if replaced or _compute_overlap(current_text, old_text).of_shorter < _MIN_EXTENDED_OVERLAP:
            return UpdateAction.CONFIRM
    return action


def _compare_texts(old_text: str, new_text: str, relation: FileRelation, *, is_shared: bool) -> UpdateAction:
    if _is_pure_addition(old_text, new_text):
        return UpdateAction.UPDATE
    is_similar = _is_similar(old_text, new_text)
    if not is_similar:
        is_too_short = len(WORD.findall(f"{old_text} {new_text}")) < _MIN_WORD_COUNT
        is_uncertain = (
            is_too_short or _compute_overlap(old_text, new_text).of_shorter >= _MIN_UNCERTAIN_OVERLAP
        )
        if is_shared or not is_uncertain:
            return UpdateAction.CREATE
    # A download or a copy can overwrite a file in place, so this check applies to the same file object too.
    is_recalculated = is_similar and not is_shared and relation is FileRelation.SAME
    replaced, value_count = _find_replaced_values(old_text, new_text, ignore_numeric_cells=is_recalculated)
    if len(replaced) >= _MIN_TEMPLATE_VALUE_COUNT:
        is_other_document = len(replaced) >= value_count * _MIN_TEMPLATE_VALUE_FRACTION
        return UpdateAction.CREATE if is_other_document else UpdateAction.CONFIRM
    if replaced and _TITLE.findall(old_text)[:1] != _TITLE.findall(new_text)[:1]:
        return UpdateAction.CONFIRM
    if is_shared:
        has_replaced_name = any(not value[0].isdigit() for value in replaced)
        is_edit = relation is FileRelation.SAME and not has_replaced_name
        return UpdateAction.UPDATE if is_edit else UpdateAction.CONFIRM
    if not is_similar and relation is FileRelation.REPLACED:
        return UpdateAction.CONFIRM
    return UpdateAction.UPDATE


def _is_pure_addition(old_text: str, new_text: str) -> bool:
    """Return True if every line of `old_text` is in `new_text` in order, and one is more than a heading."""
    if not WORD.search(_TEMPLATE_LINE.sub("", old_text)):
        return False
    remaining_lines = map(WORD.findall, new_text.split("\n"))
    return all(words in remaining_lines for words in map(WORD.findall, old_text.split("\n")) if words)


def _find_replaced_values(
    old_text: str, new_text: str, *, ignore_numeric_cells: bool
) -> tuple[set[str], int]:
    """Return the values of `old_text` that are replaced in `new_text`, and the number of all its values.

    A value is replaced if a new value has the same preceding or following tokens, as in a template's field.
    """
    old_values, new_values = (
        _collect_values(text, ignore_numeric_cells=ignore_numeric_cells) for text in (old_text, new_text)
    )
    old_counts, new_counts = (Counter(value for value, _ in values) for values in (old_values, new_values))
    removed, added = old_counts - new_counts, new_counts - old_counts
    added_contexts = {context for value, context in new_values if value in added}
    replaced = {value for value, context in old_values if value in removed and context in added_contexts}
    return set(sorted(replaced)[: len(added)]), len(old_counts)


def _collect_values(text: str, *, ignore_numeric_cells: bool) -> list[tuple[str, str]]:
    """Return `(value, context)` twice for each number, name, address and word in a table cell.

    A context is the preceding or the following tokens on the line, with each value masked.
    """
    values = []
    for line in text.split("\n"):
        is_row = line.startswith("|")
        tokens = _TOKEN.findall(line)
        is_value = [
            is_row or token[0].isupper() or "@" in token or any(map(str.isdigit, token)) for token in tokens
        ]
        masked = ["_" if flag else token for token, flag in zip(tokens, is_value, strict=True)]
        for index, token in enumerate(tokens):
            is_numeric_cell = is_row and token.replace(".", "").replace(",", "").isdigit()
            if is_value[index] and not (ignore_numeric_cells and is_numeric_cell):
                before = masked[max(0, index - _CONTEXT_LENGTH) : index]
                after = masked[index + 1 : index + 1 + _CONTEXT_LENGTH]
                values += [(token, " ".join([*before, "<"])), (token, " ".join([">", *after]))]
    return values


def _is_similar(old_text: str, new_text: str) -> bool:
    """Return True if `new_text` may be an edit, an extension or a part of `old_text`."""
    overlap = _compute_overlap(_TEMPLATE_LINE.sub("", old_text), _TEMPLATE_LINE.sub("", new_text))
    if _TITLE.findall(old_text)[:1] != _TITLE.findall(new_text)[:1]:
        return overlap.of_longer >= _MIN_RETITLED_OVERLAP
    return overlap.of_longer >= _MIN_EDITED_OVERLAP or overlap.of_shorter >= _MIN_EXTENDED_OVERLAP


def _compute_overlap(first: str, second: str) -> _Overlap:
    smaller, larger = sorted(map(_collect_bigrams, (first, second)), key=len)
    common_count = len(smaller & larger)
    return _Overlap(common_count / max(len(smaller), 1), common_count / max(len(larger), 1))


def _collect_bigrams(text: str) -> set[tuple[str, str]]:
    """Return the pairs of adjacent words. The start of each paragraph or table row counts as an empty word."""
    blocks = re.split(r"\n[\n|]", text.casefold())
    return {bigram for block in blocks for bigram in pairwise(["", *WORD.findall(block)])}
