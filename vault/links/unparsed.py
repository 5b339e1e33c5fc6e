"""Regex scanners for the references that the Markdown parser does not report as links.

In HTML or indented text, with a space in its destination, or wrapped onto the next line, link syntax is
not a link, but it still names a file. `is_skipped(offset)` says which syntax characters to ignore.
"""

import re
from collections.abc import Callable, Collection, Iterator
from html import unescape
from urllib.parse import parse_qsl, unquote

from vault.links.forward_search import ForwardSearcher
from vault.links.reference_types import Reference, ReferenceKind
from vault.markdown.code_map import CONTAINER_PREFIX, find_line_end
from vault.markdown.inline import LINK_WHITESPACE, WEB_SCHEMES
from vault.model import Span

type OffsetPredicate = Callable[[int], bool]

_SOFT_BREAK = r"\n(?![ \t\r>]*+\n)"  # a line ending inside a paragraph
_WIKILINK = re.compile(rf"!?\[\[((?:[^\[\]\n]++|{_SOFT_BREAK}|\[(?!\[)|\](?!\]))++)\]\]")
_BRACKET_OR_BLANK_LINE = re.compile(r"!?\[|\]|\n[ \t\r]*\n")
_DESTINATION = re.compile(
    r"""\(([^\s()]++[ \t]++"[^"\n]*+"(?=\))|"""
    r"<[^<>\n]*+>[^()\n]*+|(?:[^()\n]++|\((?:[^()\n]++|\([^()\n]*+\))*+\))*+|[^)\n]{0,500}+|"
    rf"(?:[^()\n]++|{_SOFT_BREAK}|\((?:[^()\n]++|{_SOFT_BREAK})*+\))*+)\)"
)
_TITLE = re.compile(r"""\s(?:"[^"]*+"|'[^']*+')$""")

# A lookahead, because the line that one definition continues on may start another.
_DEFINITION = re.compile(
    rf"^{CONTAINER_PREFIX}(?=(?P<definition>\[(?!\^)(?P<label>(?:[^\[\]\n]++|{_SOFT_BREAK})++)\]:{LINK_WHITESPACE}"
    r"(?:<(?P<angled>[^<>\n]++)>|(?P<bare>\S++)).*))",
    re.M,
)
_BRACKET_OR_ESCAPE = re.compile(r"\\[\\\[\]]|!?\[|\]")
_LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){0,999}+)\]")

_HTML_TAG = re.compile(r"""<(?P<name>[A-Za-z][\w-]*)(?P<attributes>\s(?:[^<>"']++|"[^"]*+"|'[^']*+')*+)>""")
_URL_ATTRIBUTE = re.compile(
    r"""(?:href|src|srcset|poster|data|action|background|cite)\s*=\s*(?:"([^"]*)|'([^']*)|([^\s>]+))"""
    r"""|url\(['"]?([^'")]*)""",
    re.I,
)
_SRCSET_DESCRIPTOR = re.compile(r"\s+[\d.]+[wx]\s*(?:,\s*|$)|,\s+")
# The backslash is that of an escaped quote in a YAML string.
_LOOSE_ATTRIBUTE = re.compile(
    r"""\b(?:href|src)(?:\s*+=\s*+(?:\\?"([^"<>\n]+?)\\?"|'([^'<>\n]++)')|=([^\s"'<>\\]++))""", re.I
)

# A file path may contain spaces, so it is taken to run up to its extension.
_LOCAL_URI = re.compile(
    r"\b(?:file://(?P<path>(?:[^\n<>()\[\]]|\([^\n()]{0,100}\)){0,300}?\.[a-z]\w{1,5})\b(?![/\\])"
    r"|(?:obsidian|file|app)://)[^\s<>)\]]*",
    re.I,
)
_URI_WITH_PATH = re.compile(
    r"(?P<label>!?\[[^\[\]\n]*+\]\()?"
    r"(?:obsidian://(?:vault/[^\s/]++/|[^\s<>\"]{0,500}?[?&](?:file|path)=|(?=/))|(?:\b|(?<=\\n))file://)"
    r"(?P<path>[^\s&<>)\"]+)[^\s<>)\"]*(?(label)\)?)",
    re.I,
)
_URI_WITH_QUERY = re.compile(
    r"(?P<label>!?\[[^\[\]\n]*+\]\(<?)?obsidian://[^\s<>\"?]{0,100}+\?(?P<query>(?:[^\s<>()\"`]|\([^\s()]*+\))++)(?(label)>?\)?)",
    re.I,
)
_LOCAL_SCHEME = re.compile(r"://(?:(?<=obsidian://)|(?<=file://)|(?<=app://))", re.I)

_FORMULA_CALL = re.compile(
    r"""\b(?P<function>link|hasLink|file|image|inFolder)\(\s*\\?(?P<quote>["'])(?P<argument>.+?)\\?(?P=quote)"""
)
_BASE_BLOCK = re.compile(r"(```|~~~)base\b.*?(?:\1|\Z)", re.S)


def find_wikilinks(text: str, is_skipped: OffsetPredicate) -> Iterator[Reference]:
    if "[[" not in text:
        return
    for match in _WIKILINK.finditer(text):
        if is_skipped(match.start()):
            continue
        raw_target, _, fragment = match[1].partition("|")[0].removesuffix("\\").partition("#")
        target = _unwrap_lines(raw_target)
        if "]" not in target:
            target = target.lstrip("[")  # a link inside other brackets
        target_span = match.start(1), match.start(1) + len(raw_target)
        yield Reference(
            ReferenceKind.UNPARSED_WIKILINK, target.strip(), match.span(), target_span, fragment=fragment
        )


def find_markdown_links(text: str, is_skipped: OffsetPredicate) -> Iterator[Reference]:
    if "](" not in text:
        return
    openers: list[int] = []
    start = -1  # of the last bracket pair, so that an unmatched `]` in a label does not hide the destination
    for token in _BRACKET_OR_BLANK_LINE.finditer(text):
        if token[0][0] == "\n":
            openers, start = [], -1
        elif is_skipped(token.start()):
            continue
        elif token[0] != "]":
            openers.append(token.start())
        elif openers or start >= 0:
            start = openers.pop() if openers else start
            if destination := _DESTINATION.match(text, token.end()):
                url = _TITLE.sub("", _unwrap_lines(destination[1]).strip()).strip().strip("<>")
                yield Reference(
                    ReferenceKind.UNPARSED_MARKDOWN_LINK,
                    _decode_url_path(url).strip(),
                    (start, destination.end()),
                    destination.span(1),
                    fragment=unquote(url.partition("#")[2]),
                )


def find_definitions(text: str, is_skipped: OffsetPredicate) -> Iterator[Reference]:
    """Yield each line with the syntax of a link definition, even directly after a paragraph or in HTML."""
    if "]:" not in text:
        return
    for match in _DEFINITION.finditer(text):
        if not is_skipped(match.start("definition")):
            group = "angled" if match["angled"] else "bare"
            yield Reference(
                ReferenceKind.UNPARSED_DEFINITION,
                _decode_url_path(match[group]),
                match.span("definition"),
                match.span(group),
                label=normalize_label(match["label"]),
            )


def find_label_uses(
    text: str, is_skipped: OffsetPredicate, definition_starts: Collection[int]
) -> Iterator[tuple[str, Span]]:
    """Yield the label and span of each possible `[label]`, `[label][]` or `[text][label]`, at any depth."""
    openers: list[re.Match[str]] = []
    for token in _BRACKET_OR_ESCAPE.finditer(text):
        if token[0][0] == "\\" or is_skipped(token.start()):
            continue
        if token[0] != "]":
            openers.append(token)
        elif openers and (opener := openers.pop()).start() not in definition_starts:
            second_pair = _LABEL.match(text, token.end())
            label = second_pair if second_pair and second_pair[1] else _LABEL.match(text, opener.end() - 1)
            neighbors = text[opener.start() - 1 : opener.start()] + text[token.end() : token.end() + 1]
            is_inline_link = neighbors == "[]" or text.startswith("(", token.end())
            if label and (second_pair or not is_inline_link):
                yield normalize_label(label[1]), (opener.start(), (second_pair or token).end())


def normalize_label(label: str) -> str:
    return " ".join(label.casefold().split())


def find_html_attributes(text: str, is_skipped: OffsetPredicate) -> Iterator[Reference]:
    """Yield the attribute values and CSS `url()` arguments that are not web URLs."""
    searcher, position = ForwardSearcher(text), 0
    value_starts = set()
    while tag := _HTML_TAG.search(text, position):
        if is_skipped(tag.start()):
            position = tag.start() + 1  # an unclosed quote in code must not hide a real tag
            continue
        position = tag.end()
        for attribute in _URL_ATTRIBUTE.finditer(text, *tag.span("attributes")):
            value_span = attribute.span(attribute.lastindex or 0)
            value_starts.add(value_span[0])
            for target in _list_attribute_targets(attribute):
                span = tag.start(), _find_element_end(tag, searcher)
                yield Reference(ReferenceKind.HTML_ATTRIBUTE, target, span, value_span)
    lowered = text.lower() if "=" in text else ""
    if "href" not in lowered and "src" not in lowered:
        return
    for attribute in _LOOSE_ATTRIBUTE.finditer(text):
        value_span = attribute.span(attribute.lastindex or 0)
        if value_span[0] not in value_starts and not is_skipped(attribute.start()):
            for target in _list_attribute_targets(attribute):
                yield Reference(ReferenceKind.UNPARSED_ATTRIBUTE, target, value_span, value_span)


def find_uris(text: str, is_skipped: OffsetPredicate) -> Iterator[Reference]:
    """Yield the obsidian://, file:// and app:// URIs.

    A URI has no end delimiter, so it is yielded once for each reading: up to whitespace, and up to a file
    extension.
    """
    line_end = 0
    while scheme := _LOCAL_SCHEME.search(text, line_end):  # much faster than the full patterns
        line_start, line_end = text.rfind("\n", 0, scheme.start()) + 1, find_line_end(text, scheme.end())
        for pattern in (_URI_WITH_PATH, _LOCAL_URI):
            for match in pattern.finditer(text, line_start, line_end):
                if not is_skipped(match.start()):
                    target = unquote(match["path"] or "").partition("#")[0]
                    target_span = match.span("path") if match["path"] else match.span()
                    yield Reference(ReferenceKind.URI, target, match.span(), target_span)
        for match in _URI_WITH_QUERY.finditer(text, line_start, line_end):
            if not is_skipped(match.start()):
                for name, value in parse_qsl(match["query"].replace("&amp;", "&")):
                    if name not in ("vault", "file", "path"):  # a plugin can name a file in any parameter
                        target = _decode_url_path(value)
                        yield Reference(ReferenceKind.URI, target, match.span(), match.span("query"))


def find_block_formulas(text: str) -> Iterator[Reference]:
    """Yield the references in the fenced `base` blocks of a note."""
    if "```base" not in text and "~~~base" not in text:
        return
    for block in _BASE_BLOCK.finditer(text):
        for reference in find_formulas(text, *block.span()):
            yield reference._replace(in_code=True)


def find_formulas(text: str, start: int, end: int) -> Iterator[Reference]:
    """Yield the string arguments of the Bases functions that name a file or a folder."""
    for call in _FORMULA_CALL.finditer(text, start, end):
        argument, span = call["argument"], call.span("argument")
        if call["function"] == "inFolder":
            kind, target = ReferenceKind.FORMULA_FOLDER, argument.strip("/")
        else:
            kind, target = ReferenceKind.FORMULA_LINK, re.split(r"[#|]", argument.strip("[]"))[0]
        yield Reference(kind, target, span, span, label=call["function"])


def _list_attribute_targets(attribute: re.Match[str]) -> list[str]:
    """Return the value unless it is one web URL, and then each non-web URL of a `srcset` list."""
    value = unescape(attribute[attribute.lastindex or 0]).strip()
    is_url_list = "," in value.partition(" ")[2]
    urls = [value] if is_url_list or not value.lower().startswith(WEB_SCHEMES) else []
    if attribute[0].lower().startswith("srcset"):
        for url in _SRCSET_DESCRIPTOR.split(" ".join(value.split())):
            if url and url != value and not url.lower().startswith(WEB_SCHEMES):
                urls.append(url)
    return [_decode_url_path(url) for url in urls]


def _find_element_end(tag: re.Match[str], searcher: ForwardSearcher) -> int:
    """Return the end of the closing tag. An unclosed `<a>` ends with its line, any other with `tag`."""
    name = tag["name"].lower()
    closer = None if name == "img" else searcher.find_next(rf"(?i)</{name}\s*>", tag.end())
    if name == "a" and not closer:
        closer = searcher.find_next(r"(?=\n)|\Z", tag.end())
    return (closer or tag).end()


def _decode_url_path(url: str) -> str:
    return unquote(url.partition("#")[0])


def _unwrap_lines(text: str) -> str:
    """Join the lines with spaces, without their indentation and block quote markers."""
    first_line, *other_lines = text.split("\n")
    return " ".join([first_line.strip(), *(line.lstrip("> \t").strip() for line in other_lines)])
