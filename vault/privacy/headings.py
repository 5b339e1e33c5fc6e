"""Deciding whether a link's fragment repeats heading text that redaction or masking removes."""

import re
from collections.abc import Callable

from vault.links.references import find_references
from vault.markdown.code_map import CONTAINER_PREFIX, CodeMap
from vault.markdown.edits import apply_edits
from vault.markdown.frontmatter import parse_frontmatter
from vault.model import normalize_newlines
from vault.privacy.comments import RedactionError, build_removal_edits, find_comment_spans

_REFERENCE_MARKER = re.compile(r"[\[<`]|://")
_HEADING_LINE = re.compile(rf"^{CONTAINER_PREFIX}#{{1,6}}[ \t].*|^.++(?=\n(?:=++|-++)[ \t]*+$)", re.M)


class HeadingFilter:
    """`read_text(path)` returns a note's source; `is_hidden(target, path)` says whether a target is masked."""

    def __init__(
        self, read_text: Callable[[str], str], is_hidden: Callable[[str, str], bool], *, strips_comments: bool
    ) -> None:
        self._read_text, self._is_hidden, self._strips_comments = read_text, is_hidden, strips_comments
        self._visible_keys: dict[str, set[str] | None] = {}

    def is_masked(self, path: str, fragment: str) -> bool:
        """Return whether the note at `path` has a masked heading and `fragment` names no visible one.

        The masked text is not compared, so a fragment stays masked after that heading is edited.
        """
        if not fragment or fragment.startswith("^"):
            return False
        if path not in self._visible_keys:
            self._visible_keys[path] = self._compute_visible_keys(path)
        keys = self._visible_keys[path]
        return keys is not None and not all(_get_key(part) in keys for part in fragment.split("#") if part)

    def reload_note(self, path: str) -> bool:
        """Read `path` again after an edit. Return True if an earlier result of `is_masked` may be out of date."""
        if path not in self._visible_keys:
            return False
        old_keys = self._visible_keys[path]
        self._visible_keys[path] = self._compute_visible_keys(path)
        return self._visible_keys[path] != old_keys

    def _compute_visible_keys(self, path: str) -> set[str] | None:
        """Return the keys of the visible headings, or None if no heading is masked."""
        text = self._read_text(path)
        body = normalize_newlines(text[parse_frontmatter(text).body_start :])
        source_lines = _HEADING_LINE.findall(body)
        if self._strips_comments:
            try:
                body = apply_edits(body, build_removal_edits(body, find_comment_spans(body)))
            except RedactionError:
                return set()
        lines = _HEADING_LINE.findall(body)
        if lines == source_lines and not any(self._has_hidden_reference(line, path) for line in lines):
            return None
        headings = (heading.text for heading in CodeMap(body).headings)
        return {_get_key(heading) for heading in headings if not self._has_hidden_reference(heading, path)}

    def _has_hidden_reference(self, heading: str, path: str) -> bool:
        if not _REFERENCE_MARKER.search(heading):
            return False
        return any(self._is_hidden(reference.target, path) for reference in find_references(path, heading))


def _get_key(heading: str) -> str:
    """Return the letters and digits of `heading`, which its wikilink fragment and its URL slug both keep."""
    return "".join(filter(str.isalnum, heading.casefold()))
