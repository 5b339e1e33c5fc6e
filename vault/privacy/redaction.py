"""Redacting a note for other people: no comments, only allowed properties, no reference to a private file."""

import re
from collections.abc import Callable, Collection, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from vault.links.mentions import is_path_like
from vault.links.queries import find_query_spans
from vault.links.reference_types import Reference, ReferenceKind
from vault.links.references import find_markdown_references
from vault.links.rewrite import build_target_edit
from vault.markdown.code_map import find_enclosing_span, find_line_end
from vault.markdown.edits import Edit, apply_edits, merge_overlapping_edits
from vault.markdown.frontmatter import Frontmatter, parse_frontmatter, render_frontmatter
from vault.markdown.inline import WEB_SCHEMES
from vault.model import Span, normalize_newlines
from vault.paths import ATTACHMENTS, SHARED_FOLDER, get_extension, has_text, is_under
from vault.privacy.comments import (
    UNPAIRED_CODE_FIX,
    RedactionError,
    build_code_map,
    build_removal_edits,
    check_no_comment_remains,
    find_comment_spans,
    get_line_number,
)
from vault.privacy.footnotes import find_unused_footnotes
from vault.privacy.rules import PRIVATE_LINK_PLACEHOLDER
from vault.records import ID_KEY, STORED_FIELDS
from vault.urls import clean_source, is_scp_like

_DESCRIPTIVE_KEYS = ("title", "type", "tags", "aliases", "description", "author", "published", "created")
_SOURCE_URL_KEYS = ("source", "source_id", "source_root")
_SOURCE_IDENTITY_KEYS = ("source_kind", "source_version", "by_hand")
_RECORD_KEYS = (*STORED_FIELDS, ID_KEY, "memory_format")
_QUERY_PLACEHOLDER = "(private query)"

# Text without a match is not parsed.
_SYNTAX_MARKER = re.compile(r"[\[\]<`]|://|href|src|%%|~~~")
_EXCALIDRAW_DATA = re.compile(r"^#{1,2} Drawing\n++```(?:compressed-)?json$", re.M)
_MATRIX_OR_SHELL_TEST = re.compile(
    r"""\[\[(?:[-\d. ]*+,[-\d.,\[\]\s]*+$|[^\[\]|#]*+\],? *+\n\s*+\[| [-$!"])"""
)


class RemovalKind(StrEnum):
    PROPERTY = "property"
    COMMENT = "comment"
    LINK = "link"
    QUERY = "query"
    FOOTNOTE = "footnote"


class Removal(NamedTuple):
    kind: RemovalKind
    text: str  # the property name, or the removed source text

    def __str__(self) -> str:
        return f"{self.kind} {self.text}"


class RedactedNote(NamedTuple):
    text: str
    linked_paths: set[str]  # the files that the remaining references resolve to
    removals: list[Removal]
    named_paths: set[str]  # every path that `LinkPolicy.may_link` accepted, whatever the syntax


class LinkPolicy(NamedTuple):
    """What the references of one note may disclose."""

    resolve: Callable[[str], str | None]  # maps a target to a vault path
    may_link: Callable[[str], bool]  # whether a link to a path is kept
    is_private: Callable[[str], bool]  # whether a target names a file that is not meant for the readers
    is_heading_masked: Callable[[str, str], bool]  # takes a target and a fragment


class Redactor:
    """Redacts one note: removes comments, then references and queries, then checks the result."""

    def __init__(self, policy: LinkPolicy) -> None:
        self._may_link = policy.may_link
        self._policy = policy._replace(may_link=self._check_and_record_path)
        self._named_paths: set[str] = set()
        self._linked_paths: set[str] = set()
        self._removals: list[Removal] = []

    def redact_note(self, text: str, extra_properties: Collection[str]) -> RedactedNote:
        """Return the redacted note, or raise RedactionError with a line number of `text`.

        The frontmatter is rendered from its values, so its YAML comments and anchors are dropped too.
        """
        text = normalize_newlines(text)
        frontmatter = parse_frontmatter(text, keep_spelling=True)
        _check_not_excalidraw(text, frontmatter)
        output = render_frontmatter(self._redact_properties(frontmatter, extra_properties))
        try:
            body = self._redact_text(text[frontmatter.body_start :]).strip("\n").rstrip()
        except RedactionError as error:
            error.line += text.count("\n", 0, frontmatter.body_start)
            raise
        if not output and body.startswith("---"):
            output = "\n"  # a thematic break on line 1 would open frontmatter
        if body:
            output += body + "\n"
        return RedactedNote(output, self._linked_paths, self._removals, self._named_paths)

    def _check_and_record_path(self, path: str) -> bool:
        if is_allowed := self._may_link(path):
            self._named_paths.add(path)
        return is_allowed

    def _redact_properties(self, frontmatter: Frontmatter, extra_keys: Collection[str]) -> dict[str, Any]:
        properties = frontmatter.properties
        allowed_keys = {*_DESCRIPTIVE_KEYS, *_SOURCE_URL_KEYS, *_SOURCE_IDENTITY_KEYS}
        allowed_keys.update(map(str.lower, extra_keys))
        allowed_keys.discard("share")
        if ID_KEY in properties:
            allowed_keys.update(_RECORD_KEYS)
        redacted = {}
        for key, value in properties.items():
            if key.lower() in _SOURCE_URL_KEYS:
                value = _get_public_url(value)
            if key.lower() in allowed_keys and value is not None:
                try:
                    redacted[key] = self._redact_value(value, may_be_path=key.lower() != "tags")
                except RedactionError as error:
                    error.line = next((line for name, line, *_ in frontmatter.locations if name == key), 1)
                    raise
            elif key.lower() != "share":
                self._removals.append(Removal(RemovalKind.PROPERTY, key))
        return redacted

    def _redact_value(self, value: Any, *, may_be_path: bool = True, in_list: bool = False) -> Any:
        if isinstance(value, str):
            if (
                may_be_path
                and is_path_like(value)
                and self._policy.is_private(value.partition("#")[0].strip())
            ):
                self._removals.append(Removal(RemovalKind.LINK, value))
                return PRIVATE_LINK_PLACEHOLDER
            return self._redact_text(value)
        if isinstance(value, dict):
            return {self._redact_text(key): self._redact_value(item) for key, item in value.items()}
        if not isinstance(value, list):
            return value
        if in_list:  # YAML reads an unquoted [[link]] as a nested list
            self._removals.append(Removal(RemovalKind.LINK, str(value)))
            return PRIVATE_LINK_PLACEHOLDER
        return [
            self._redact_value(item, may_be_path=may_be_path, in_list=True)
            for item in value
            if item is not None
        ]

    def _redact_text(self, source: str) -> str:
        """Return `source` redacted, or raise RedactionError with a line number of `source`."""
        if not _SYNTAX_MARKER.search(source):
            return source
        comment_spans = find_comment_spans(source)
        self._removals += (Removal(RemovalKind.COMMENT, source[start:end]) for start, end in comment_spans)
        history = [(source, build_removal_edits(source, comment_spans))]
        text = apply_edits(*history[-1])
        try:
            planner = _EditPlanner(text, self._policy)
            if planner.edits:
                self._removals += planner.removals
                history.append((text, planner.edits))
                text = apply_edits(text, planner.edits)
                planner = _EditPlanner(text, self._policy)
            planner.check_nothing_remains()
        except RedactionError as error:
            error.line = _get_source_line(text, error.line, history)
            raise
        self._linked_paths |= planner.linked_paths
        return text


class _EditPlanner:
    """Parses `text`, which has no comments, and computes the edits that redact it."""

    def __init__(self, text: str, policy: LinkPolicy) -> None:
        self._text, self._policy = text, policy
        self._resolve, self._may_link = policy.resolve, policy.may_link
        self._code_map = build_code_map(text)
        self._references = list(find_markdown_references(self._code_map))
        self.linked_paths: set[str] = set()
        self.removals: list[Removal] = []
        self.edits: list[Edit] = []
        self._edited_spans: list[Span] = []
        query_spans = find_query_spans(text, self._code_map.get_code_span)
        self._add_edits(RemovalKind.QUERY, [(span, _QUERY_PLACEHOLDER) for span in query_spans])
        self._add_edits(RemovalKind.LINK, list(self._plan_link_edits()))
        # Footnotes and definitions depend on their uses, so they are planned after the edits that remove uses.
        footnotes = find_unused_footnotes(
            text, lambda offset: self._code_map.is_in_code(offset) or self._is_edited(offset)
        )
        self._add_edits(RemovalKind.FOOTNOTE, build_removal_edits(text, footnotes))
        self._add_edits(RemovalKind.LINK, list(self._plan_definition_edits()))

    def check_nothing_remains(self) -> None:
        """Raise RedactionError unless all comment and link syntax in the text is accounted for."""
        check_no_comment_remains(self._code_map)
        for (start, _), _ in self.edits:
            problem = "removing a private link creates another link"
            raise RedactionError(
                problem, "Separate the nested links.", line=get_line_number(self._text, start)
            )
        for reference in sorted(self._references, key=lambda reference: reference.span):
            start = reference.span[0]
            if reference.in_code and self._names_private_file(reference):
                problem = "code contains a link to a file that is not shared"
                fix = "Remove the link, move it out of the code, or share that file."
            elif reference.in_code:
                is_link = reference.kind is not ReferenceKind.UNBALANCED_LINK
                if not (
                    is_link and self._code_map.is_in_ambiguous_code(start) and self._must_remove(reference)
                ):
                    continue
                problem = "a link is in code that a stray backtick or an unclosed fence may have opened"
                fix = UNPAIRED_CODE_FIX
            elif reference.kind is ReferenceKind.UNBALANCED_LINK and not self._is_notation(start):
                problem = "a link has unbalanced brackets"
                fix = "Complete the link, or put the brackets in backticks."
            else:
                continue
            raise RedactionError(problem, fix, line=get_line_number(self._text, start))

    def _add_edits(self, kind: RemovalKind, edits: list[Edit]) -> None:
        for (start, end), replacement in merge_overlapping_edits(edits, PRIVATE_LINK_PLACEHOLDER):
            if replacement in (PRIVATE_LINK_PLACEHOLDER, _QUERY_PLACEHOLDER, ""):
                self.removals.append(Removal(kind, self._text[start:end].strip()))
        self.edits = merge_overlapping_edits(self.edits + edits, PRIVATE_LINK_PLACEHOLDER)
        self._edited_spans = [span for span, _ in self.edits]

    def _is_edited(self, offset: int) -> bool:
        return find_enclosing_span(self._edited_spans, offset) is not None

    def _is_notation(self, offset: int) -> bool:
        return self._code_map.is_in_math(offset) or self._code_map.get_diagram_span(offset) is not None

    def _plan_link_edits(self) -> Iterator[Edit]:
        for reference in self._references:
            if reference.in_code or reference.label or reference.kind is ReferenceKind.UNBALANCED_LINK:
                continue
            if self._must_remove(reference) or self._has_masked_heading(reference):
                yield reference.span, PRIVATE_LINK_PLACEHOLDER
            else:
                yield from self._plan_path_edit(reference)

    def _plan_definition_edits(self) -> Iterator[Edit]:
        definitions = []
        uses_by_label: dict[str, list[Reference]] = {}
        for reference in self._references:
            if reference.in_code or not reference.label:
                continue
            if reference.kind is ReferenceKind.DEFINITION_USE:
                if not self._is_edited(reference.span[0]):
                    uses_by_label.setdefault(reference.label, []).append(reference)
            elif reference.link or self._is_private_file(reference.target):
                definitions.append(reference)
        for definition in definitions:
            is_used = definition.label in uses_by_label
            if (
                is_used
                and self._accept_target(definition.target)
                and not self._has_masked_heading(definition)
            ):
                yield from self._plan_path_edit(definition)
                continue
            yield definition.span, ""
            for use in uses_by_label.pop(definition.label, ()):
                yield use.span, PRIVATE_LINK_PLACEHOLDER

    def _plan_path_edit(self, reference: Reference) -> Iterator[Edit]:
        """Give a link to a teammate's note its full path, so that the reader can tell whose note it is."""
        link = reference.link
        path = self._resolve(reference.target) if link else None
        if link and path and is_under(path, SHARED_FOLDER) and link.target != path:
            yield build_target_edit(link, path, self._text)

    def _has_masked_heading(self, reference: Reference) -> bool:
        return bool(reference.fragment) and self._policy.is_heading_masked(
            reference.target, reference.fragment
        )

    def _names_private_file(self, reference: Reference) -> bool:
        if reference.kind is ReferenceKind.MENTION and not is_path_like(reference.target):
            return False  # a word in a quoted example of a query
        return self._policy.is_private(reference.target)

    def _must_remove(self, reference: Reference) -> bool:
        match reference.kind:
            case ReferenceKind.URI:
                return True  # it discloses a vault name or a local path, whatever file it names
            case ReferenceKind.UNPARSED_ATTRIBUTE | ReferenceKind.UNPARSED_DEFINITION | ReferenceKind.MENTION:
                return self._is_private_file(reference.target)
            case ReferenceKind.UNPARSED_WIKILINK | ReferenceKind.UNPARSED_MARKDOWN_LINK:
                if not reference.target:
                    return False
                path = self._resolve(reference.target)
                return not self._may_link(path) if path else self._is_probable_link(reference)
            case _:
                return not self._accept_target(reference.target)

    def _accept_target(self, target: str) -> bool:
        """Return whether a live link to `target` may stay, and if so add its file to `linked_paths`."""
        path = self._resolve(target)
        if path and self._may_link(path):
            self.linked_paths.add(path)
            return True
        return not target  # a link within the note

    def _is_private_file(self, target: str) -> bool:
        path = self._resolve(target)
        return not self._may_link(path) if path else False

    def _is_probable_link(self, reference: Reference) -> bool:
        """Classify unparsed link syntax that resolves to no file.

        It may still name a private note, so only recognizable code, math and prose count as not a link.
        """
        start, end = reference.span
        source = self._text[start:end]
        if reference.target.lower().startswith(WEB_SCHEMES):
            return False
        if has_text(reference.target) or get_extension(reference.target) in ATTACHMENTS:
            return True
        if self._code_map.is_in_math(start):
            return False
        if self._code_map.get_diagram_span(start) and re.match(r"\w", self._text[start - 1]):
            return False  # Mermaid's node shape `id[[label]]`
        if reference.kind is ReferenceKind.UNPARSED_WIKILINK:
            return not _MATRIX_OR_SHELL_TEST.match(source)
        is_call = re.match(r"[\w\\)\]]", self._text[start - 1 : start], re.A)  # `handlers[name](event)`
        is_parenthetical = re.match(r"!?\[\[[^\[\]]*+\]\]\(", source)  # `[[Note]](a remark)`
        return not (is_call or is_parenthetical or source.endswith("]" + PRIVATE_LINK_PLACEHOLDER))


def _check_not_excalidraw(text: str, frontmatter: Frontmatter) -> None:
    """Raise RedactionError for an Excalidraw note. Its drawing is in a comment, which redaction would remove."""
    lines = [line for name, line, *_ in frontmatter.locations if name.lower() == "excalidraw-plugin"]
    if "excalidraw" in text.lower() and (drawing := _EXCALIDRAW_DATA.search(text)):
        lines.append(get_line_number(text, drawing.start()))
    if lines:
        fix = "Export the drawing as PNG or SVG, and embed that file in a shared note."
        raise RedactionError("an Excalidraw drawing cannot be filtered", fix, line=lines[0])


def _get_source_line(text: str, line: int, history: list[tuple[str, list[Edit]]]) -> int:
    """Map `line` of `text` back through `history`, which lists each earlier text with its sorted edits."""
    offset = sum(len(preceding) + 1 for preceding in text.split("\n")[: line - 1])
    offset = max(offset, find_line_end(text, offset) - 1)  # a line's start may precede a multi-line removal
    for _, edits in reversed(history):
        for (start, end), replacement in edits:
            if offset < start:
                break
            offset = max(start, offset + end - start - len(replacement))
    return get_line_number(history[0][0], offset)


def _get_public_url(value: Any) -> str | None:
    """Return the cleaned `value` if it is a remote URL. A local path would disclose directory names."""
    if not isinstance(value, str):
        return None
    is_remote = re.fullmatch(r"(https?|ssh|git)://\S+", value, re.I) or is_scp_like(value)
    return clean_source(value) if is_remote else None
