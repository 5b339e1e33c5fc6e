"""Converting Markdown to the text that a reader sees, for snippets, titles and descriptions."""

import re
from collections.abc import Iterable, Iterator

_BLOCK_MARKERS = re.compile(
    r"^(?:[ \t>]++|(?:[-+*]|\d{1,9}[.)]) ++(?:\[.\] )?|#{1,6} |\[![^\]\n]*+\][-+]?|\[\^[^\]\n]*+\]:)++"
)
_INLINE_MARKUP = re.compile(
    r"!?\[\[(?:[^\[\]|]*+\|)?(?P<wiki>[^\[\]]*+)\]\]"
    r"|!?\[(?P<label>[^\[\]]*+)\]\((?:[^()]|\([^()]*+\))*+\)"
    r"|`(?P<code>[^`]++)`|\\(?P<escaped>[!-/:-@\[-`{-~])|<(?P<url>https?:[^\s<>]*+)>"
    r"|</?[A-Za-z][^<>]*+>|<!--|-->|%%|\*\*|==|~~|\[\^[^\[\]]*+\]| \^[A-Za-z0-9-]++$"
    r"|(?<![\w*])[*_](?P<emphasis>[^\s*_][^*_]*+)[*_](?![\w*])"
)
_COMMENT = re.compile(r"%%.*?%%|<!--(?:(?!<!--).)*?-->", re.S)
_IMAGE = re.compile(r"!\[[^\[\]]*+\]\((?:[^()]|\([^()]*+\))*+\)")
_MAX_LINE_LENGTH = 2000


def to_plain_text(markdown: str, *, keep_comments: bool = False, keep_images: bool = True) -> str:
    """Convert `markdown` to one line of the text that a reader sees.

    With `keep_comments`, only the comment delimiters are removed. Without `keep_images`, the alt text of
    Markdown images is removed too.
    """
    if not keep_comments:
        markdown = blank_comments(markdown)
    if not keep_images:
        markdown = _IMAGE.sub("", markdown)
    return " ".join(filter(None, map(_convert_line, markdown.split("\n"))))


def blank_comments(text: str) -> str:
    """Remove `%%` and HTML comments but keep their line endings, which preserves line numbers."""
    return _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text)


def iter_prose_lines(text: str, blocks: Iterable[tuple[int, int, str, str]]) -> Iterator[tuple[int, str]]:
    """Yield the number and plain text of each non-empty line in paragraphs, block quotes and lists."""
    lines = blank_comments(text).split("\n")
    for first_line, last_line, kind, _ in blocks:
        if kind not in ("text", "quote", "item"):
            continue
        for line_number, line in enumerate(lines[first_line - 1 : last_line], first_line):
            is_embed_or_fence = line.lstrip("> ").startswith(("![", "[![", "```"))
            if not is_embed_or_fence and (plain_text := _convert_line(line[:_MAX_LINE_LENGTH])):
                yield line_number, plain_text


def truncate_text(text: str, width: int) -> str:
    """Limit `text` to `width` characters with an ellipsis, at a word boundary if one is in the second half."""
    if len(text) <= width:
        return text
    last_space = text.rfind(" ", width // 2, width)
    end = last_space if last_space > 0 else width - 1
    return text[:end].rstrip(",;: ") + "…"


def _convert_line(line: str) -> str:
    text = _INLINE_MARKUP.sub(_get_visible_text, _BLOCK_MARKERS.sub("", line))
    return " ".join(text.split()).strip("| ")


def _get_visible_text(markup: re.Match[str]) -> str:
    if markup.lastgroup in ("label", "emphasis"):
        return _INLINE_MARKUP.sub(_get_visible_text, markup[markup.lastgroup])
    return markup[markup.lastgroup] if markup.lastgroup else ""
