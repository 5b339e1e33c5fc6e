"""Removing `%%`, HTML and `[//]: #` comments from a note. Text that has two readings is refused."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from vault.links.forward_search import ForwardSearcher
from vault.links.unparsed import find_markdown_links, find_wikilinks
from vault.markdown.blocks import MAX_NESTING
from vault.markdown.code_map import CONTAINER_PREFIX, CodeMap, find_enclosing_span, find_line_end
from vault.markdown.edits import Edit, apply_edits, merge_overlapping_edits
from vault.model import Span

_MAX_PARSE_COUNT = 5
# A link definition with an empty destination is plain Markdown's comment syntax.
_DEFINITION = r"\[(?!\^)(?P<label>[^\[\]\n]*+)\]:[ \t]*+(?:#|<>)"
_OPENER = re.compile(rf"%%|<!--|^{CONTAINER_PREFIX}(?P<definition>{_DEFINITION})", re.M)
_TITLE_OPENER = re.compile(r"""[ \t]*+\n?[ \t]*+([("'])""")
_DESTINATION_END = re.compile(r"""[ \t]*+(?:[("'\n]|\Z)""")
_TRAILING_WHITESPACE = re.compile(r"[ \t]*(?P<line_end>\n+|\Z)?")
_CODE_OR_COMMENT = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:\n[ \t>]*+(?P=fence)|\Z)|`[^`\n]*+`"
    r"|(?P<comment>%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z))",
    re.M | re.S,
)
_DIAGRAM_DIRECTIVE = re.compile(r"%%\{\s*+init(?:ialize)?\s*+:[^%]*\}%%")
_CLOSE_COMMENT_FIX = "Close the comment, or put the marker in backticks."
UNPAIRED_CODE_FIX = "Close the code fence, or remove or escape the stray backtick."


class RedactionError(Exception):
    """The text cannot be redacted with certainty. `line` is 1-based, and `fix` tells the user what to do."""

    def __init__(self, problem: str, fix: str, *, line: int = 1) -> None:
        super().__init__(problem)
        self.problem, self.fix, self.line = problem, fix, line

    def __str__(self) -> str:
        return f"line {self.line}: {self.problem}"


class CommentError(RedactionError):
    """The extent of a comment is uncertain."""


def get_line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def build_code_map(text: str) -> CodeMap:
    """Return the CodeMap of `text`, or raise RedactionError if the parser skipped part of it."""
    code_map = CodeMap(text)
    if code_map.is_too_deep:
        prefixes = re.finditer(r"^[ \t>*+\d.)-]++", text, re.M)
        deepest = max(prefixes, key=lambda prefix: len(prefix[0]))
        problem = f"its lists or quotes are nested deeper than {MAX_NESTING} levels"
        raise CommentError(problem, "Reduce the nesting.", line=get_line_number(text, deepest.start()))
    return code_map


def find_comment_spans(text: str) -> list[Span]:
    """Return the comments of `text`, which must have LF line endings, or raise CommentError.

    A backtick or fence inside a comment must not affect which text is code. So a lexer estimates the spans,
    and they are accepted once a parse with their content blanked yields the same spans.
    """
    if not _OPENER.search(text):
        return []
    spans = [match.span() for match in _CODE_OR_COMMENT.finditer(text) if match["comment"]]
    for _ in range(_MAX_PARSE_COUNT):
        code_map = build_code_map(apply_edits(text, (_build_blanking_edit(text, span) for span in spans)))
        previous_spans, spans = spans, list(_scan_comments(text, code_map))
        if spans == previous_spans:
            _check_comments(text, spans, code_map)
            return _extend_over_wrapped_links(text, spans)
    line = get_line_number(text, min(set(spans) ^ set(previous_spans))[0])
    raise CommentError("a comment overlaps code", UNPAIRED_CODE_FIX, line=line)


def check_no_comment_remains(code_map: CodeMap) -> None:
    """Raise CommentError if redacted text has a comment marker anywhere but in unambiguous code."""
    text = code_map.text
    for start, _ in _scan_comments(text, code_map):
        problem = "removing a comment or link creates another comment"
        raise CommentError(problem, _CLOSE_COMMENT_FIX, line=get_line_number(text, start))
    for opener in _OPENER.finditer(text):
        if opener["label"] in (None, "//", "comment") and code_map.is_in_ambiguous_code(opener.end() - 1):
            problem = "a comment marker is in code that a stray backtick or an unclosed fence may have opened"
            raise CommentError(problem, UNPAIRED_CODE_FIX, line=get_line_number(text, opener.start()))


def _build_blanking_edit(text: str, span: Span) -> Edit:
    """Return an edit that overwrites a comment's content and keeps its length and HTML delimiters."""
    start, end = span
    if text[start] == "<" and end - start >= len("<!---->"):
        start, end = start + len("<!--"), end - len("-->")
    return (start, end), "x" * (end - start)


def _scan_comments(text: str, code_map: CodeMap) -> Iterator[Span]:
    """Yield the comments that open outside code. An unclosed one extends to the end of `text`."""
    searcher, position = ForwardSearcher(text), 0
    while opener := _OPENER.search(text, position):
        start = opener.start("definition") if opener["definition"] else opener.start()
        end: int | None
        if code_map.is_in_code(start):
            end = None
        elif opener["definition"]:
            end = _find_definition_end(text, opener, searcher)
        elif opener[0] == "%%" and (diagram_span := code_map.get_diagram_span(start)):
            if directive := _DIAGRAM_DIRECTIVE.match(text, start):
                position = directive.end()
                continue
            end = _find_diagram_comment_end(text, start, diagram_span[1])
        else:
            closer = searcher.find_next("%%" if opener[0] == "%%" else "-->", opener.end())
            end = closer.end() if closer else len(text)
        if end is not None:
            yield start, end
        position = end or start + (1 if opener["definition"] else len(opener[0]))


def _find_diagram_comment_end(text: str, start: int, diagram_end: int) -> int:
    """Return the end of the line as Mermaid does, or a later `%%` that ends its line as Obsidian does."""
    closer_start = text.find("%%", start + 2, diagram_end)
    is_closer = closer_start >= 0 and not text[closer_start + 2 : find_line_end(text, closer_start)].strip()
    return find_line_end(text, closer_start if is_closer else start)


def _check_comments(text: str, spans: list[Span], code_map: CodeMap) -> None:
    """Raise CommentError for the first of `spans` that is unclosed or has a second reading."""
    get_source_map = cache(lambda: CodeMap(text))
    for start, end in spans:
        opener, closer = ("%%", "%%") if text[start] == "%" else ("<!--", "-->")
        if text[start] == "[":
            if not _has_unclosed_comment(text[start:end]):
                continue
            problem = "a comment opens inside a [//]: # line and may continue past its end"
        elif opener == "%%" and (diagram_span := code_map.get_diagram_span(start)):
            first_line, _, last_line = text[start:end].partition("\n")
            if first_line.strip() == "%%" or not last_line or text.find("%%", end, diagram_span[1]) < 0:
                continue
            problem = "a %% in a Mermaid block may close this comment or open the next one"
        elif not text.endswith(closer, start + len(opener), end):
            problem = f"a {opener} is never closed"
        elif _is_ambiguous(text, (start, end), end - len(closer), get_source_map):
            problem = f"a {opener} is ambiguous: it may or may not open a comment"
        else:
            continue
        raise CommentError(problem, _CLOSE_COMMENT_FIX, line=get_line_number(text, start))


def _extend_over_wrapped_links(text: str, spans: list[Span]) -> list[Span]:
    """Extend each `[//]: #` comment to the end of a link that starts in it and continues on the next line."""
    definition_spans = [span for span in spans if text[span[0]] == "["]
    if not definition_spans:
        return spans
    links = chain(find_wikilinks(text, lambda offset: False), find_markdown_links(text, lambda offset: False))
    link_spans = [link.span for link in links if find_enclosing_span(definition_spans, link.span[0])]
    return [span for span, _ in merge_overlapping_edits(((span, "") for span in spans + link_spans), "")]


def _find_definition_end(text: str, opener: re.Match[str], searcher: ForwardSearcher) -> int | None:
    """Return the end of a `[//]: #` comment, or None for a real definition, such as one to a heading."""
    if title := _TITLE_OPENER.match(text, opener.end()):
        closer = re.escape(title[1].replace("(", ")"))
        title_end = searcher.find_next(rf"(?m)(?P<closer>{closer}[ \t]*+$)|\n[ \t]*+\n", title.end())
        if title_end and title_end["closer"]:
            return title_end.end()
    if opener["label"] in ("//", "comment") or _DESTINATION_END.match(text, opener.end()):
        return find_line_end(text, opener.end())
    return None


def _has_unclosed_comment(text: str) -> bool:
    return text.count("%%") % 2 == 1 or text.rfind("<!--") > text.rfind("-->")


def _is_ambiguous(text: str, span: Span, closer_start: int, get_source_map: Callable[[], CodeMap]) -> bool:
    """Return whether the opener might open nothing, so that its closer could belong to a real comment."""
    start, end = span
    if text[start - 1 : start] == "\\" or text.startswith(("<!-->", "<!--->"), start):
        return True
    if text[start - 1 : start] == text[end : end + 1] and text.startswith(("`", "~"), end):
        return True  # the removal would join two delimiters of code
    if text[start] != "%":
        return _is_ambiguous_html(text, start, closer_start)
    next_marker = text.find("%%", end)
    if next_marker < 0:
        return False
    content = text[start:closer_start]
    if ("$" in content or "\n" in content) and get_source_map().is_crossing_boundary(start, closer_start):
        return True
    # Obsidian ends a `%%` comment that opens in mid-line at the end of that line.
    if "\n" not in content or _is_at_line_start(text, start):
        return False
    return _is_at_line_start(text, closer_start) or "\n" not in text[closer_start:next_marker]


def _is_ambiguous_html(text: str, start: int, closer_start: int) -> bool:
    # A comment that opens in mid-line ends with its block, so this `-->` may be inside other hidden text.
    _, newline, last_line = text[start:closer_start].rpartition("\n")
    if not newline or not _get_line_prefix(text, start).strip("> \t-*+"):
        return False
    is_in_percent_comment = text.count("%%", start, closer_start) % 2 == 1
    is_in_link = last_line.count("[") > last_line.count("]") or last_line.rfind("](") > last_line.rfind(")")
    return is_in_percent_comment or is_in_link or bool(re.search(_DEFINITION, last_line))


def _is_at_line_start(text: str, offset: int) -> bool:
    """Return whether only indentation and block quote markers precede `offset` on its line."""
    return not _get_line_prefix(text, offset).strip("> \t")


def _get_line_prefix(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def build_removal_edits(text: str, spans: list[Span]) -> list[Edit]:
    """Return edits that delete the sorted `spans` with their whitespace, so that they leave no trace."""
    kept_spans: list[Span] = []
    position = 0
    for start, end in spans:
        if start > position:
            kept_spans.append((position, start))
        trailing = _TRAILING_WHITESPACE.match(text, end)
        assert trailing
        # The start of the text behaves like the start of a paragraph.
        kept_start, kept_end = kept_spans[-1] if kept_spans else (0, 0)
        stripped_end = kept_end
        while stripped_end > kept_start and text[stripped_end - 1] in " \t":
            stripped_end -= 1
        if trailing["line_end"] is None:  # text follows on the same line
            is_separated = not kept_spans or text[kept_end - 1] in " \t\n"
            position = trailing.end() if is_separated else end
            continue
        if kept_spans:
            kept_spans[-1:] = [(kept_start, stripped_end)] if stripped_end > kept_start else []
        tail = "\n\n" + "".join(text[max(first, last - 2) : last] for first, last in kept_spans[-2:])
        if tail.endswith("\n\n"):  # the span was a whole paragraph
            position = trailing.end()
        elif tail.endswith("\n"):  # a whole line
            position = min(trailing.start("line_end") + 1, len(text))
        else:  # the end of a line
            position = trailing.start("line_end")
    gap_starts = [0, *(end for _, end in kept_spans)]
    gap_ends = [*(start for start, _ in kept_spans), position]
    return [((start, end), "") for start, end in zip(gap_starts, gap_ends, strict=True) if start < end]
