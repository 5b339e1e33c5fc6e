"""Scanners for text that may name a file without complete link syntax.

Such a name has no delimiters, so one reference is yielded for each candidate. Callers resolve the targets.
"""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from vault.links.queries import find_query_spans
from vault.links.reference_types import Reference, ReferenceKind
from vault.markdown.frontmatter import Frontmatter
from vault.markdown.inline import WEB_SCHEMES
from vault.model import Span

_MAX_NAME_LENGTH = 200
_WORD = re.compile(r"""[^\s"'`|#:=,()\[\]]+""")
_QUOTED = re.compile(r""""([^"\n]++)"|'([^'\n]++)'""")
_LINE = re.compile(r"[^\s>][^\r\n]*+")
_PATH = re.compile(r"[^\n]*/[^\n]*|[^\n]+\.[A-Za-z]\w{1,5}(?:#.*)?")
_BRACKET_OR_BLANK_LINE = re.compile(r"\[|\]|\n[ \t\r>]*+(?=\n)")
_UNCLOSED_DESTINATION = re.compile(r"\]\((?=[^\s)])(?:[^)\n]|\n(?![ \t\r>]*+\n)){1,1000}+(?:\n|\Z)")
_DIAGRAM = re.compile(r"(```|~~~)[ \t]*+mermaid\b.*?(?:\1|\Z)", re.S)
_DIAGRAM_NAME = re.compile(r"""(?<=[\[({"])[^\[\](){}"\n]++(?=[\])}"])|\w++""")


def is_path_like(value: str) -> bool:
    """Return whether `value` has a directory or a file extension, and is not a web URL."""
    return len(value) < 1000 and bool(_PATH.fullmatch(value)) and not value.lower().startswith(WEB_SCHEMES)


def find_property_paths(frontmatter: Frontmatter) -> Iterator[Reference]:
    """Yield the property values that are a bare path, such as `cover: Photos/a.png`."""
    for string in frontmatter.strings:
        if string.key.lower() != "tags" and is_path_like(string.value):
            target = string.value.strip().partition("#")[0]
            yield Reference(ReferenceKind.MENTION, target, string.span, string.span)


def find_query_mentions(text: str) -> Iterator[Reference]:
    """Yield the quoted strings and trailing words of each line of a query. `span` covers the line."""
    for query_span in find_query_spans(text, lambda offset: None):
        for line in _LINE.finditer(text, *query_span):
            content = line[0].strip("`~ ")
            if not content or line[0].startswith(("```", "~~~")):
                continue
            quoted = {match[1] or match[2] for match in _QUOTED.finditer(content)}
            for target in quoted | _list_suffixes(content.rstrip(")")):
                yield Reference(ReferenceKind.MENTION, target, line.span(), line.span(), in_code=True)


def find_diagram_nodes(text: str) -> Iterator[Reference]:
    """Yield the node names of each Mermaid block that uses Obsidian's `internal-link` class."""
    if "internal-link" not in text:
        return
    for block in _DIAGRAM.finditer(text):
        if "internal-link" in block[0]:
            for name in _DIAGRAM_NAME.finditer(text, block.start() + len("```mermaid"), block.end()):
                yield Reference(ReferenceKind.MENTION, name[0].strip(), name.span(), name.span())


def find_unbalanced_links(text: str, is_skipped: Callable[[int], bool]) -> Iterator[Reference]:
    """Yield each `[[`, `]]` or `](` that has no counterpart in its paragraph.

    `span` covers the rest of the line on the side of the name.
    """
    if "[[" not in text and "]]" not in text and "](" not in text:
        return
    openers: list[int] = []
    unclosed: list[int] = []
    for token in _BRACKET_OR_BLANK_LINE.finditer(text):
        offset = token.start()
        if token[0][0] == "\n":
            unclosed += openers
            openers = []
        elif is_skipped(offset):
            continue
        elif token[0] == "[":
            openers.append(offset)
        elif openers:
            openers.pop()
            if _UNCLOSED_DESTINATION.match(text, offset) and is_path_like(_get_line_suffix(text, offset + 2)):
                yield from _list_following_names(text, offset)
        elif text.startswith("]]", offset) and text[offset - 1 : offset].strip(" \t\n]"):
            name = text[max(0, offset - _MAX_NAME_LENGTH) : offset].rpartition("\n")[2]
            yield from _build_unbalanced_references(_list_suffixes(name), (offset - len(name), offset + 2))
    for offset in unclosed + openers:
        if text.startswith("[[", offset) and text[offset + 2 : offset + 3].strip(" \t\n["):
            yield from _list_following_names(text, offset)


def _list_following_names(text: str, offset: int) -> Iterator[Reference]:
    """Yield the candidates that start after the two syntax characters at `offset`."""
    suffix = _get_line_suffix(text, offset + 2)
    targets = {unquote(suffix[: word.end()]).lstrip("<") for word in _WORD.finditer(suffix)}
    targets |= {target.rstrip(".;!?") for target in targets}
    return _build_unbalanced_references(targets, (offset, offset + 2 + len(suffix)))


def _build_unbalanced_references(targets: set[str], span: Span) -> Iterator[Reference]:
    return (Reference(ReferenceKind.UNBALANCED_LINK, target, span, span) for target in targets)


def _get_line_suffix(text: str, offset: int) -> str:
    """Return the line from `offset`, without the closing quote of a YAML string."""
    return text[offset : offset + _MAX_NAME_LENGTH].partition("\n")[0].rstrip("\"' \r")


def _list_suffixes(line: str) -> set[str]:
    line = line[-_MAX_NAME_LENGTH:]
    return {line[word.start() :] for word in _WORD.finditer(line)}
