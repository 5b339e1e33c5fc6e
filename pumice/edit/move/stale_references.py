"""Finding the references that a move makes stale: in HTML, in Bases formulas and in Obsidian's settings.

They are code or another program's configuration, so `mv` reports them instead of rewriting them.
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from index.engine import schema
from index.snapshot import Snapshot
from pumice.edit.move.path_mapping import PathMapping
from vault.config.obsidian import load_configured_paths
from vault.links.reference_types import Reference, ReferenceKind
from vault.links.references import find_references
from vault.model import MARKDOWN, WIKI
from vault.paths import BASE, SHARED_FOLDER, get_extension, get_path_key, is_note, is_under, is_within
from vault.root import UnreadableError

_HTML_KINDS = frozenset({ReferenceKind.HTML_ATTRIBUTE, ReferenceKind.UNPARSED_ATTRIBUTE})
_REPORTED_KINDS = _HTML_KINDS | {ReferenceKind.FORMULA_LINK, ReferenceKind.FORMULA_FOLDER}
_MARKER_WORDS = ("src", "href", "base")  # a note is read only if it contains one
# Most HTML in notes refers to the web. This test avoids parsing those notes.
_LOCAL_ATTRIBUTE = re.compile(r"""(?:src|href)\s*+=\s*+["']?+(?!https?:|#)""")


def describe_stale_references(snapshot: Snapshot, mapping: PathMapping, old_path: str) -> Iterator[str]:
    """Yield a warning for each file or setting that would still refer to `old_path` after the move."""
    candidate_docs = set().union(*(snapshot.get_postings(schema.CONTENT, word) for word in _MARKER_WORDS))
    # The text of these notes is not indexed.
    candidate_docs |= snapshot.get_flagged(schema.HIDDEN) | snapshot.get_flagged(schema.GENERATED)
    for path, doc in sorted(snapshot.doc_by_path.items()):
        if is_under(path, SHARED_FOLDER):
            continue
        if doc in snapshot.get_flagged(schema.SKIPPED):
            yield f"{mapping.map_path(path)} cannot be read, so any links in it were not rewritten."
            continue
        is_candidate = doc in candidate_docs if is_note(path) else get_extension(path) == BASE
        if is_candidate:
            with suppress(UnreadableError):
                if excerpts := _list_stale_excerpts(path, snapshot.vault.read_text(path), mapping, old_path):
                    yield f"{mapping.map_path(path)} still has {', '.join(excerpts)}. Edit it by hand."
    for setting, path in load_configured_paths(snapshot.vault.root):
        if _is_moved(path, old_path) or _is_moved(f"{path}.md", old_path):
            yield f"Obsidian's settings still name {path} as {setting}. Change it there."


def _list_stale_excerpts(path: str, text: str, mapping: PathMapping, old_path: str) -> list[str]:
    """Return the distinct stale references in `text`, in order, formatted for a warning."""
    if is_note(path) and not _may_have_stale_references(path, text, mapping):
        return []
    references = sorted(
        find_references(path, text, _REPORTED_KINDS), key=lambda reference: reference.target_span
    )
    excerpts = (
        _format_reference(reference, text)
        for reference in references
        if _is_stale(reference, path, mapping, old_path)
    )
    return list(dict.fromkeys(excerpts))


def _may_have_stale_references(path: str, text: str, mapping: PathMapping) -> bool:
    """Return False for a note that need not be parsed: it stays where it is and names no moved file."""
    if "```base" in text or "~~~base" in text:
        return True
    if not _LOCAL_ATTRIBUTE.search(text.lower()):
        return False
    decoded_text = get_path_key(unquote(html.unescape(text)))
    return path in mapping.moved or any(stem in decoded_text for stem in mapping.stem_keys)


def _is_stale(reference: Reference, source: str, mapping: PathMapping, old_path: str) -> bool:
    if reference.kind is ReferenceKind.FORMULA_FOLDER:
        return _is_moved(reference.target, old_path)
    style = MARKDOWN if reference.kind in _HTML_KINDS else WIKI
    return mapping.find_affected_path(reference.target, style, source) is not None


def _format_reference(reference: Reference, text: str) -> str:
    start, end = reference.target_span
    if reference.kind in _HTML_KINDS:
        return f'"{text[start:end]}" in HTML'
    return f'{reference.label}("{text[start:end]}")'


def _is_moved(path: str, old_path: str) -> bool:
    return is_within(get_path_key(path), get_path_key(old_path))
