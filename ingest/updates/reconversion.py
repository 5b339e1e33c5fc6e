"""Tell a changed source from a changed converter, where the version is a hash of the converted text."""

import re

from ingest.fetch_cache import EntryKind, FetchCache
from ingest.hashing import hash_body, hash_content
from ingest.model import Content
from ingest.source_index import NOTE_FORMAT, IngestedNote
from ingest.updates.words import WORD, strip_markup

# Earlier converters omitted or garbled math and footnotes, so only the text around them is comparable.
_INEXACT_SYNTAX = re.compile(r"(?<!\\)\$\$?[^$\n]++\$\$?|\[\^[^\[\]\s]++\]")
# They also omitted headings, quotes, callouts, tables, captions and code, but not paragraphs or list items.
_PROSE_LINE = re.compile(r"(?:[-*+] )?(?:\*\*|\[|[\"“'‘(])*+[^\W_]")
_SENTENCE_END = re.compile(r"[.!?。！？][\"”’')*_ ]*$")
_FENCED_BLOCK = re.compile(r"^[> \t]*(`{3,}|\$\$).*\n(?s:.*?)^[> \t]*\1`*$", re.M)
_TIMESTAMP = re.compile(r"\b\d+(?::\d\d){1,2}\b")


def is_reconversion(note: IngestedNote, old_body: str, content: Content, cache: FetchCache) -> bool:
    """Return True if `content` is the unchanged source of `note`, whose body an earlier converter generated.

    The first comparison is approximate. Its result is cached, so that any later change is detected exactly.
    """
    key = f"{note.get_text('source')} {note.version} {NOTE_FORMAT}"
    content_hash = hash_content(content)
    if equivalent_hash := cache.load_entry(EntryKind.EQUIVALENT_VERSION, key):
        return bool(equivalent_hash == content_hash)
    has_user_edits = hash_body(old_body) != note.get_text("ingest_hash")
    if content_hash != note.version and not has_same_text(
        old_body, content.body, has_user_edits=has_user_edits
    ):
        return False
    cache.save_entry(EntryKind.EQUIVALENT_VERSION, key, content_hash)
    return True


def has_same_text(old_body: str, new_body: str, *, has_user_edits: bool = False) -> bool:
    """Return True if no line was modified, and no sentence was removed or added.

    Other lines that only one body has, such as bylines and link lists, depend on the converter's selection. With
    `has_user_edits`, text that only `old_body` has may be the user's, and is ignored.
    """
    old_lines, new_lines = old_body.split("\n"), new_body.split("\n")
    old_letters, new_letters = _join_words(old_body), _join_words(new_body)
    old_line_letters = list(map(_join_words, old_lines))
    added_lines = {line for line in new_lines if _join_words(line) not in old_letters}
    for line in _FENCED_BLOCK.sub("", new_body).split("\n"):
        if line in added_lines and _is_sentence(line):
            parts = _split_exact_parts(line)
            if has_user_edits:
                parts = _list_words(_INEXACT_SYNTAX.sub(" ", line))
            if not any(_contains_parts(letters, parts) for letters in old_line_letters):
                return False
    if has_user_edits:
        return True
    inexact_lines = [_split_exact_parts(line) for line in new_lines if _INEXACT_SYNTAX.search(line)]
    added_words = [set(_list_words(line)) for line in added_lines]
    for line in old_lines:
        cells = re.split(r"(?<!\\)\|", line) if line.startswith("|") else [line]
        if all(_join_words(cell) in new_letters for cell in cells):
            continue
        letters, words = _join_words(line), set(_list_words(line))
        if any(
            _contains_parts(letters, parts) and sum(map(len, parts)) * 3 >= len(letters)
            for parts in inexact_lines
        ):
            continue
        if _is_sentence(line) or any(len(other & words) * 2 >= len(words) for other in added_words):
            return False
    return True


def _split_exact_parts(line: str) -> list[str]:
    """Return the letters and digits of each part of `line` between its math and footnote references."""
    return [_join_words(part) for part in _INEXACT_SYNTAX.split(line)]


def _contains_parts(text: str, parts: list[str]) -> bool:
    """Return True if `text` contains all of `parts`, in order."""
    position = 0
    for part in parts:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True


def _join_words(text: str) -> str:
    return "".join(_list_words(text))


def _is_sentence(line: str) -> bool:
    return bool(_PROSE_LINE.match(line) and _SENTENCE_END.search(line)) and not line.startswith("[^")


def _list_words(text: str) -> list[str]:
    return WORD.findall(_TIMESTAMP.sub("", strip_markup(text)).casefold())
