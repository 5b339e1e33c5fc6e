"""Sanitizing untrusted Markdown.

`disable_active_content` disables whatever executes or reads the user's notes, in sources and in teammates' notes.
`sanitize_markdown`, for sources, also escapes tags, vault links, comments and HTML.
"""

import re
from collections.abc import Callable, Iterator

from vault.markdown.edits import Edit, apply_edits
from vault.markdown.escape import WORD_JOINER, disable_scripts, encode_link_url, strip_control_characters
from vault.markdown.inline import WEB_SCHEMES
from vault.markdown.parser import scan_markdown
from vault.model import DEFINITION, Span

UrlResolver = Callable[[str], str | None]  # maps a link target to a web URL, if it has one

_ALLOWED_ANGLE_SYNTAX = r"<br>|<(?:https?|mailto):[^\s<>`]*>|(?<=\]\()<[^<>\n`]*>"
_ACTIVE_SYNTAX = re.compile(
    rf"(?P<escape>\\.)|(?P<allowed>{_ALLOWED_ANGLE_SYNTAX})|(?P<label>\[\[[^\[\]\n]*\]\](?=\())|\[\[+|%%+|\$|<(?=[^\s=\d])",
    re.S,
)
# Converters escape these everywhere, which hides `snake_case` and `v1.2.3` from search.
_REDUNDANT_ESCAPE = re.compile(
    r"(?<=[^\W_])\\_(?=[^\W_])|\\#(?=\d+(?![\w\\/-]))|\\=(?!\\?=)(?<!=\\=)|\\&(?!\\?#|\w+;)|\\~(?!\\?~)(?<!~\\~)"
    r"|(?<=[^\s>])\\[-+]|(?<=[^\s>.*+-] )\\[-+>]|(?<=[^\s>])\\>|(?<=[^\W_])\\#",
    re.M,
)
_ESCAPED_LIST_MARKER = re.compile(r"^[-*+> \t]*\d+\\[.)]\s?\Z", re.M)
_QUERY_FENCE = re.compile(r"(?:```+|~~~+)[ \t]*(dataview|query|base|tasks)\b", re.I)
_ADMONITION_FENCE = re.compile(r"(?:```|~~~)[ \t]*ad-", re.I)  # its contents are rendered as Markdown
_INLINE_QUERY = re.compile(r"(`+ *)(?==[^=`])")
_ACTIVE_HTML = re.compile(
    r"<(?=(?:script|i?frame|object|embed|webview|form|style|link|meta|base)(?![\w:.@-])"
    r"""|[a-z](?:[^<>"']|"[^"]*+"|'[^']*+'){0,2000}?(?:(?<=[\s/"'])on[a-z]+\s*=|["']?\s*(?:java|vb)script:))""",
    re.I,
)
_SCRIPT_LINK = re.compile(r"(?:\]\(|\]:|<)\s*<?(?:java|vb)script(?=:)", re.I)
# A line break in a code span, before a character that starts a block unless it is escaped.
_BREAK_BEFORE_BLOCK = re.compile(r"\n[ \t>]*+(?=[<$\[%])")
_SAFE_MATH = re.compile(r"\$(?:(?!%%|\[\[|<[%/!A-Za-z]|`).)*", re.S)
_FENCE_OPENER = re.compile(r" {0,3}(`{3,}|~{3,})")
_URL_FRAGMENT = re.compile(r"[^\s)>]*")
_MAX_PASSES = 8


def sanitize_markdown(
    markdown: str, resolve_url: UrlResolver = lambda target: None, *, keep_math: bool = False
) -> str:
    """Escape the active syntax in `markdown`. A non-web link gets its `resolve_url` URL, or becomes its label."""
    text = strip_control_characters(markdown).strip("\n").rstrip()
    pieces, position = [], 0
    for (start, end), is_code_span in _find_verbatim_spans(text, keep_math=keep_math):
        if start >= position:
            verbatim_text = text[start:end]
            if is_code_span:  # there, a line break is rendered as a space
                verbatim_text = _BREAK_BEFORE_BLOCK.sub(" ", verbatim_text)
            pieces += [_escape_active_syntax(text[position:start]), verbatim_text]
            position = end
    text = "".join([*pieces, _escape_active_syntax(text[position:])])
    for _ in range(_MAX_PASSES):  # removing one link can complete another around it
        if not (edits := list(_plan_link_and_tag_edits(text, resolve_url))):
            break
        text = re.sub(r"<(?=%)", "<" + WORD_JOINER, apply_edits(text, edits))
    return _close_open_fence(disable_active_content(text)) + "\n" if text else ""


def disable_active_content(text: str) -> str:
    """Disable scripts, active HTML, and queries, which would display the user's own notes. Keep all other text."""
    text = disable_scripts(text)
    patterns = (_QUERY_FENCE, _INLINE_QUERY, _ACTIVE_HTML, _SCRIPT_LINK)
    if not any(pattern.search(text) for pattern in patterns):
        return text
    for _ in range(_MAX_PASSES):  # escaping an HTML block changes which of the later text is code
        if not (edits := list(_plan_active_content_edits(text, _find_code_spans(text)))):
            return text
        text = apply_edits(text, edits)
    text = _INLINE_QUERY.sub(rf"\1{WORD_JOINER}", _QUERY_FENCE.sub(_disable_query_fence, text))
    return apply_edits(text, _plan_active_content_edits(text, []))


def _find_verbatim_spans(text: str, *, keep_math: bool) -> list[tuple[Span, bool]]:
    """Return the sorted spans of code and preserved math, each with whether it is an inline code span.

    Escaping HTML and math changes what is code, so they are masked before the parse.
    """
    math_spans = _find_safe_math(text) if keep_math else []
    masked_text = apply_edits(
        _ACTIVE_SYNTAX.sub(_mask_marker, text),
        (((start, end), "x" * (end - start)) for start, end in math_spans),
    )
    layout, inline, _ = scan_markdown(masked_text)
    code_blocks = [(leaf.start, leaf.end) for leaf in layout.leaves if leaf.kind == "code"]
    inline_spans = [(span, text[span[0]] == "`") for span in inline.verbatim_spans]
    return sorted([*inline_spans, *((span, False) for span in (*code_blocks, *math_spans))])


def _mask_marker(match: re.Match[str]) -> str:
    return match[0] if match.lastgroup in ("escape", "allowed") else re.sub(r"[\[\]<$]", "x", match[0])


def _find_safe_math(text: str) -> list[Span]:
    """Return the spans of math that contains no comment, wikilink, HTML or code syntax."""
    layout, inline, _ = scan_markdown(text)
    math_blocks = [(leaf.start, leaf.end) for leaf in layout.leaves if leaf.kind == "math"]
    return [
        (start, end)
        for start, end in (*inline.verbatim_spans, *math_blocks)
        if _SAFE_MATH.fullmatch(text, start, end) and text[end - 1] == "$"
    ]


def _close_open_fence(text: str) -> str:
    """Append the closer of an unclosed fence, which would invert code and prose in any text added later."""
    if "```" not in text and "~~~" not in text:
        return text
    last_leaf = scan_markdown(text + "\n\n.").layout.leaves[-1]
    opener = _FENCE_OPENER.match(text, last_leaf.start) if last_leaf.kind == "code" else None
    return f"{text}\n{opener[1]}" if opener else text


def _escape_active_syntax(text: str) -> str:
    return _ACTIVE_SYNTAX.sub(_escape_marker, text)


def _escape_marker(match: re.Match[str]) -> str:
    marker = match[0]
    if match.lastgroup == "escape":
        return _simplify_escape(match.string, match.start())
    if match.lastgroup == "allowed":
        return marker.replace("%%", "%25%25").replace("<%", "<%25")
    if match.lastgroup == "label":  # `[[1]](url)` is a Markdown link whose label is in brackets
        return f"[\\[{_escape_active_syntax(marker[2:-2])}\\]]"
    return "&lt;" if marker == "<" else "\\" + "\\".join(marker)


def _simplify_escape(text: str, offset: int) -> str:
    """Return the backslash escape at `offset`, without the backslash if it is redundant."""
    escape, character = text[offset : offset + 2], text[offset + 1]
    if character == "<":
        return "&lt;"
    if character == "." or (character == ")" and text[offset - 1].isdigit()):
        is_required = bool(_ESCAPED_LIST_MARKER.search(text[max(0, offset - 30) : offset + 3]))
    else:
        is_required = not _REDUNDANT_ESCAPE.match(text, offset)
    return escape if is_required else character


def _find_code_spans(text: str) -> list[Span]:
    """Return the sorted spans of code blocks and inline code."""
    layout, inline, _ = scan_markdown(text)
    code_blocks = [(leaf.start, leaf.end) for leaf in layout.leaves if leaf.kind == "code"]
    return sorted([*code_blocks, *(span for span in inline.verbatim_spans if text[span[0]] == "`")])


def _plan_active_content_edits(text: str, code_spans: list[Span]) -> Iterator[Edit]:
    position = 0
    for start, end in [*code_spans, (len(text), len(text))]:
        for match in _ACTIVE_HTML.finditer(text, position, start):
            yield match.span(), "&lt;"
        for match in _SCRIPT_LINK.finditer(text, position, start):
            yield (match.end(), match.end()), WORD_JOINER
        position = end
        code = text[start:end]
        first_line, newline, contents = code.partition("\n")
        if _ADMONITION_FENCE.search(first_line):
            contents = _INLINE_QUERY.sub(
                rf"\1{WORD_JOINER}", _QUERY_FENCE.sub(_disable_query_fence, contents)
            )
            contents = apply_edits(contents, _plan_active_content_edits(contents, []))
        disabled_code = _QUERY_FENCE.sub(_disable_query_fence, first_line) + newline + contents
        if query := _INLINE_QUERY.match(disabled_code):
            disabled_code = query[0] + WORD_JOINER + disabled_code[query.end() :]
        if disabled_code != code:
            yield (start, end), disabled_code


def _disable_query_fence(fence: re.Match[str]) -> str:
    return fence[0].removesuffix(fence[1]) + "text"


def _plan_link_and_tag_edits(text: str, resolve_url: UrlResolver) -> Iterator[Edit]:
    inline = scan_markdown(text).inline
    for tag in inline.tags:
        yield (tag.span[0], tag.span[0] + 1), "\\#"
    for link in (*inline.links, *inline.app_links):
        link_start = link.span[0]
        target = f"{link.target}#{link.fragment}" if link.fragment else link.target
        if (url := resolve_url(target)) and url.lower().startswith(WEB_SCHEMES):
            target_start, target_end = link.target_span
            if link.fragment and (raw_fragment := _URL_FRAGMENT.match(text, target_end)):
                target_end = raw_fragment.end()
            yield (target_start, target_end), encode_link_url(url)
        elif link.style == DEFINITION:
            yield (link_start, link_start + 1), "\\["
        elif text[link_start] == "<":  # an autolink
            yield (link_start, link_start + 1), "&lt;"
        else:
            # The link could resolve to one of the user's files, which the gate would then send with the note.
            yield link.span, link.label.removesuffix("\\")
