"""Keeping the hidden text of a Markdown source hidden while the rest is sanitized.

Sanitizing escapes syntax, which would turn a comment or a link target into visible text that the gate sends. So
hidden text is replaced with a placeholder first, and is restored afterwards as an inert `%%` comment.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from vault.markdown.edits import Edit, apply_edits, merge_overlapping_edits
from vault.markdown.escape import WORD_JOINER, escape_text, format_code_block
from vault.markdown.parser import scan_markdown
from vault.markdown.sanitize import UrlResolver, sanitize_markdown
from vault.model import DEFINITION, Span

_DELIMITER = "\U0010fffc"  # a private-use character
_PLACEHOLDER = re.compile(rf"{_DELIMITER}(\d+){_DELIMITER}")
_COMMENT_OPENER = re.compile(r"%%|<!--|\[(?!\^)[^\[\]\n]*+\]:[ \t]*+(?:#|<>)(?!\S)")
# A title ends with its closer or its paragraph. Without a title, the comment ends with its line.
_DEFINITION_COMMENT = re.compile(
    r"""[ \t]*+\n?[ \t]*+[("'](?s:.*?)(?:[)"'][ \t]*+$|(?=\n[ \t]*+\n)|\Z)|.*""", re.M
)
_WIKILINK = re.compile(
    r"(?<!\\)!?\[\[(?P<target>(?:[^\[\]|\n]|\n(?!\n)|\[(?!\[)|\](?!\])){1,1000}+)(?:\|(?P<label>[^\[\]]{0,1000}+))?\]\]"
)
_LOCAL_HTML_REFERENCE = re.compile(
    r"""<\w+\s[^<>]*?\b(?:href|src|srcset|data|poster)\s*=\s*+["']?+(?!https?:|mailto:|#)[^<>]*>"""
    r"|<(?:obsidian|file|app):[^\s<>]*>",
    re.I,
)
_LINK_PLACEHOLDER_TEXT = "(link)"
_RESTORED_COMMENT = re.compile(r" ?%%.*?%%")


class HiddenText:
    """The pieces of hidden text of one document."""

    def __init__(self) -> None:
        self._pieces: list[str] = []

    def extract_comments_and_wikilinks(self, text: str) -> str:
        """Replace `%%` comments and wikilink targets with placeholders, and remove HTML and `[//]:` comments."""
        text = text.replace(_DELIMITER, "")
        if _COMMENT_OPENER.search(text):
            is_code = _build_code_predicate(text)
            # Readers disagree on where a comment that opens in mid-line ends, so both readings are hidden.
            spans = {*_find_comments(text, is_code, is_inline_multiline=True)}
            spans.update(_find_comments(text, is_code, is_inline_multiline=False))
            merged = merge_overlapping_edits(((span, "") for span in spans), "")
            text = apply_edits(
                text, [(span, self._replace_comment(text[slice(*span)])) for span, _ in merged]
            )
        return apply_edits(text, self._plan_wikilink_edits(text)) if "[[" in text else text

    def extract_local_targets(self, text: str, resolve_url: UrlResolver) -> str:
        """Replace the link definitions and HTML tags that name a local file with placeholders."""
        if "]:" not in text and not _LOCAL_HTML_REFERENCE.search(text):
            return text
        inline, is_code = scan_markdown(text).inline, _build_code_predicate(text)
        spans = [match.span() for match in _LOCAL_HTML_REFERENCE.finditer(text) if not is_code(match.start())]
        spans = [(start, end) for start, end in spans if not text.endswith("](", 0, start)]
        for link in (*inline.links, *inline.app_links):
            if link.style == DEFINITION and link.target and not resolve_url(link.target):
                spans.append((link.span[0], _find_line_end(text, link.span[1])))
        return apply_edits(text, [(span, self._add_piece(text[slice(*span)])) for span in spans])

    def restore_as_comments(self, text: str) -> str:
        """Replace each placeholder in the sanitized `text` with a comment, or drop it where it would be code."""
        if not self._pieces:
            return text
        is_code = _build_code_predicate(text)

        def format_comment(match: re.Match[str]) -> str:
            piece = self._pieces[int(match[1])]
            if is_code(match.start()) or not piece.strip():
                return ""
            lines = [_escape_comment_line(line) for line in piece.strip().split("\n")]
            preceding = text[max(0, match.start() - 2) : match.start()]
            if len(lines) > 1 and preceding in ("", "\n\n") and text.startswith("\n", match.end()):
                return "\n".join(["%%", *lines, "%%"])
            # The spaces separate the markers from a backslash or a percent sign.
            prefix = " " if preceding.endswith(("\\", "%", "<", _DELIMITER)) else ""
            suffix = " " if text.startswith(("%", "\\%"), match.end()) else ""
            return f"{prefix}%% {' '.join(lines)} %%{suffix}"

        return _PLACEHOLDER.sub(format_comment, text)

    def _add_piece(self, piece: str) -> str:
        self._pieces.append(_PLACEHOLDER.sub("", piece))
        return f"{_DELIMITER}{len(self._pieces) - 1}{_DELIMITER}"

    def _replace_comment(self, comment: str) -> str:
        return self._add_piece(comment[2:].removesuffix("%%")) if comment.startswith("%%") else ""

    def _plan_wikilink_edits(self, text: str) -> Iterator[Edit]:
        is_code = _build_code_predicate(text, include_math=True)
        for link in _WIKILINK.finditer(text):
            is_label = text.startswith(("(http", "(#"), link.end())  # as in the citation `[[1]](https://…)`
            if not is_code(link.start()) and not is_label:
                label = link["label"] if link["label"] and link[0][0] != "!" else _LINK_PLACEHOLDER_TEXT
                yield link.span(), label + self._add_piece(link["target"].removesuffix("\\"))


def format_hidden_code(text: str, language: str) -> str:
    """Return a comment that contains `text` as a code block."""
    code = re.sub(r"%(?=%)", f"%{WORD_JOINER}", text)
    return f"%%\n{sanitize_markdown(format_code_block(code, language))}%%\n"


def remove_restored_comments(line: str) -> str:
    """Return a line of `restore_as_comments` output without its comments."""
    return _RESTORED_COMMENT.sub("", line)


def _escape_comment_line(line: str) -> str:
    """Escape `line`, so that it neither ends its comment nor contains active syntax."""
    line = re.sub(r"%(?=%)", f"%{WORD_JOINER}", line.strip())
    return escape_text(line).replace("\\`", "&#96;").replace("|", "\\|")


def _build_code_predicate(text: str, *, include_math: bool = False) -> Callable[[int], bool]:
    """Return a function that tells whether an offset of `text` is in code."""
    layout, inline, _ = scan_markdown(text)
    kinds = ("code", "math") if include_math else ("code",)
    spans = [(leaf.start, leaf.end) for leaf in layout.leaves if leaf.kind in kinds]
    spans += (span for span in inline.verbatim_spans if include_math or text[span[0]] == "`")
    boundaries = sorted(offset for span in spans for offset in span)
    return lambda offset: bisect_right(boundaries, offset) % 2 == 1


def _find_comments(text: str, is_code: Callable[[int], bool], *, is_inline_multiline: bool) -> Iterator[Span]:
    """Yield the comments. One without a closer ends with its line if it opens in mid-line, else with `text`."""
    position = 0
    has_closer = {"%%": True, "-->": True}  # avoids repeated searches to the end of `text`
    while opener := _COMMENT_OPENER.search(text, position):
        start, position = opener.span()
        if is_code(start) or text.endswith("\\", 0, start):
            continue
        is_inline = bool(text[text.rfind("\n", 0, start) + 1 : start].strip("> \t"))
        if opener[0].startswith("["):
            if title := _DEFINITION_COMMENT.match(text, position):
                position = title.end()
        else:
            closer = "%%" if opener[0] == "%%" else "-->"
            closer_start = text.find(closer, position) if has_closer[closer] else -1
            has_closer[closer] = closer_start >= 0
            is_multiline = closer_start < 0 or text.find("\n", start, closer_start) >= 0
            if is_inline and is_multiline and (closer_start < 0 or not is_inline_multiline):
                position = _find_line_end(text, start)
            else:
                position = len(text) if closer_start < 0 else closer_start + len(closer)
        yield start, position


def _find_line_end(text: str, offset: int) -> int:
    line_end = text.find("\n", offset)
    return len(text) if line_end < 0 else line_end
