"""Finding every reference from one file to another, whether or not Obsidian treats it as a link.

The share gate, the MCP view and `mv` all use this module and differ only in what they do with each kind.
References come in no particular order and may overlap, since ambiguous text is reported for each reading.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator

from vault.links import mentions, unparsed
from vault.links.reference_types import Reference, ReferenceKind
from vault.markdown.canvas import Canvas, CanvasString
from vault.markdown.code_map import CodeMap
from vault.markdown.frontmatter import parse_frontmatter
from vault.markdown.parser import find_property_links
from vault.markdown.quoting import build_span_mapper, map_link_to_source
from vault.model import DEFINITION, Link, Span
from vault.paths import BASE, get_extension, has_text, is_note

ALL_KINDS = frozenset(ReferenceKind)
# The kinds whose `Reference.link` can be passed to `vault.links.rewrite`.
REWRITABLE_KINDS = frozenset(
    {
        ReferenceKind.LINK,
        ReferenceKind.PROPERTY_LINK,
        ReferenceKind.DEFINITION,
        ReferenceKind.CANVAS_FILE,
        ReferenceKind.CANVAS_BACKGROUND,
    }
)
_PARSED_KINDS = REWRITABLE_KINDS | {ReferenceKind.APP_LINK}
_CANVAS_KINDS = {"file": ReferenceKind.CANVAS_FILE, "background": ReferenceKind.CANVAS_BACKGROUND}
_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
_JSON_TOKEN = re.compile(rf"[{{}}]|(?P<key>{_JSON_STRING})(?:\s*+:\s*+(?P<value>{_JSON_STRING}))?")
_SCANNERS = (
    unparsed.find_wikilinks,
    unparsed.find_markdown_links,
    unparsed.find_definitions,
    unparsed.find_html_attributes,
    unparsed.find_uris,
    mentions.find_unbalanced_links,
)


def find_references(
    path: str, text: str, kinds: Collection[ReferenceKind] = ALL_KINDS
) -> Iterator[Reference]:
    """Yield the references of the given `kinds` in a note, canvas or base. Other file types have none."""
    parsed_only = _PARSED_KINDS.issuperset(kinds)
    if is_note(path):
        references = _find_note_references(text, parsed_only=parsed_only)
    elif has_text(path):
        references = _find_canvas_references(text, parsed_only=parsed_only)
    elif get_extension(path) == BASE:
        references = _find_base_references(text)
    else:
        return
    yield from (reference for reference in references if reference.kind in kinds)


def find_markdown_references(code_map: CodeMap, *, include_code: bool = True) -> Iterator[Reference]:
    """Yield the references in Markdown that is not a whole file, such as a body or a property value."""
    parsed = list(_convert_parsed_links(code_map))
    yield from parsed
    yield from _find_unparsed_references(code_map, parsed, include_code=include_code)


def find_unparsed_targets(path: str, text: str) -> set[str]:
    """Return the targets that a file names by any syntax, without parsing a note's Markdown.

    A link to a heading is also returned as `target#fragment`. Together with the indexed links, this is a fast
    test of whether `find_references` is worth calling.
    """
    if is_note(path):
        references = [*_scan_raw_text(text), *mentions.find_property_paths(parse_frontmatter(text))]
    else:
        references = list(find_references(path, text))
    return {target for reference in references for target in list_targets(reference)}


def list_targets(reference: Reference) -> list[str]:
    """Return the target of `reference`, followed by `target#fragment` if it has a fragment."""
    if reference.fragment:
        return [reference.target, f"{reference.target}#{reference.fragment}"]
    return [reference.target]


def _find_note_references(text: str, *, parsed_only: bool) -> Iterator[Reference]:
    frontmatter = parse_frontmatter(text)
    code_map = CodeMap(text, frontmatter.body_start)
    parsed = [
        _convert_link(ReferenceKind.PROPERTY_LINK, link) for link in find_property_links(text, frontmatter)
    ]
    parsed += _convert_parsed_links(code_map)
    yield from parsed
    if not parsed_only:
        yield from mentions.find_property_paths(frontmatter)
        yield from _find_unparsed_references(code_map, parsed, include_code=True)


def _find_base_references(text: str) -> Iterator[Reference]:
    yield from unparsed.find_formulas(text, 0, len(text))
    yield from _scan_raw_text(text)


def _find_canvas_references(text: str, *, parsed_only: bool) -> Iterator[Reference]:
    try:
        canvas = Canvas.parse_json(text)
    except ValueError:
        yield from _scan_raw_text(text)
        return
    if not parsed_only:
        yield from _find_canvas_subpaths(text)
    for string in canvas.list_strings():
        if string.key in _CANVAS_KINDS:
            yield _convert_link(_CANVAS_KINDS[string.key], string.to_link())
        if string.key == "text":
            references = list(find_markdown_references(CodeMap(string.value)))
        else:
            references = [] if parsed_only else list(_scan_raw_text(string.value))
        if references:
            map_span = build_span_mapper(text, string.span, string.value, '"')
            yield from (_map_to_canvas(reference, string, map_span) for reference in references)


def _find_canvas_subpaths(text: str) -> Iterator[Reference]:
    """Yield the `subpath` of each file node in the valid JSON `text`, with the node's file as its target."""
    if '"subpath"' not in text:
        return
    open_objects: list[dict[str, re.Match[str]]] = []
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "{":
            open_objects.append({})
        elif token["value"]:
            open_objects[-1][json.loads(token["key"])] = token
        elif token[0] == "}" and {"file", "subpath"} <= (members := open_objects.pop()).keys():
            start, end = members["subpath"].span("value")
            target, subpath = (json.loads(members[key]["value"]) for key in ("file", "subpath"))
            span = start + 1, end - 1
            yield Reference(ReferenceKind.MENTION, target, span, span, fragment=subpath.removeprefix("#"))


def _map_to_canvas(reference: Reference, string: CanvasString, map_span: Callable[[Span], Span]) -> Reference:
    """Convert the offsets of `reference` from the decoded `string` to the canvas file."""
    return reference._replace(
        span=map_span(reference.span),
        target_span=map_span(reference.target_span),
        link=reference.link and map_link_to_source(reference.link, map_span, string.line, '"'),
    )


def _convert_parsed_links(code_map: CodeMap) -> Iterator[Reference]:
    for link in code_map.inline.links:
        yield _convert_link(
            ReferenceKind.DEFINITION if link.style == DEFINITION else ReferenceKind.LINK, link
        )
    for link in code_map.inline.app_links:
        yield _convert_link(ReferenceKind.APP_LINK, link)


def _convert_link(kind: ReferenceKind, link: Link) -> Reference:
    label = unparsed.normalize_label(link.label) if link.style == DEFINITION else ""
    return Reference(
        kind, link.target, link.span, link.target_span, label=label, link=link, fragment=link.fragment
    )


def _find_unparsed_references(
    code_map: CodeMap, parsed: list[Reference], *, include_code: bool
) -> Iterator[Reference]:
    """Yield what the scanners find in addition to the `parsed` references."""
    parsed_keys = {(reference.span, reference.target) for reference in parsed}
    parsed_spans = {reference.span for reference in parsed}
    outside_code = [reference for scan in _SCANNERS for reference in scan(code_map.text, code_map.is_in_code)]

    def is_parsed(reference: Reference) -> bool:
        if reference.kind in (ReferenceKind.UNPARSED_WIKILINK, ReferenceKind.UNPARSED_MARKDOWN_LINK):
            return reference.span in parsed_spans
        is_definition = reference.kind is ReferenceKind.UNPARSED_DEFINITION
        return is_definition and (reference.span, reference.target) in parsed_keys

    yield from (reference for reference in outside_code if not is_parsed(reference))
    yield from mentions.find_diagram_nodes(code_map.text)
    yield from _find_definition_uses(code_map, [*parsed, *outside_code])
    if include_code and ("`" in code_map.text or "~~~" in code_map.text):
        seen = set(outside_code)
        for reference in _scan_raw_text(code_map.text):
            if reference not in seen and not is_parsed(reference):
                yield reference._replace(in_code=True)


def _find_definition_uses(code_map: CodeMap, references: list[Reference]) -> Iterator[Reference]:
    """Yield each use of a defined label, with the target of the label's first definition."""
    definitions = [reference for reference in references if reference.label]
    if not definitions:
        return
    by_label = {definition.label: definition for definition in reversed(definitions)}
    parsed_starts = {definition.span[0] for definition in definitions if definition.link}
    for label, span in unparsed.find_label_uses(code_map.text, code_map.is_in_code, parsed_starts):
        if definition := by_label.get(label):
            yield Reference(
                ReferenceKind.DEFINITION_USE,
                definition.target,
                span,
                definition.target_span,
                label=label,
                fragment=definition.fragment,
            )


def _scan_raw_text(text: str) -> Iterator[Reference]:
    """Run every scanner on `text`, including its code."""
    for scan in _SCANNERS:
        yield from scan(text, lambda offset: False)
    yield from unparsed.find_block_formulas(text)
    yield from mentions.find_query_mentions(text)
    yield from mentions.find_diagram_nodes(text)
