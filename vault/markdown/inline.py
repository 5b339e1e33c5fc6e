"""Finding the links and tags in a block's text, with their exact offsets.

markdown-it's inline tokens carry no offsets and have lost their escapes, so this scans the source in
one pass. A differential test compares it with markdown-it on CommonMark's own constructs.
"""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from vault.errors import InputError
from vault.model import DEFINITION, MARKDOWN, WIKI, Link, Span, Tag

TAG_NAME = r"[^\s\x00-,.:-@\[-^`{-\x7f\u2000-\u200c\u200e-\u206f\u2e00-\u2e7f\ud800-\udfff]++"
WEB_SCHEMES = ("http:", "https:", "mailto:")

_URL_TEXT = r"[^\s()\\]++|\\."
_BARE_URL = rf"(?:{_URL_TEXT}|\((?:{_URL_TEXT}|\((?:{_URL_TEXT}|\((?:{_URL_TEXT})*+\))*+\))*+\))*+"
_TITLE = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|\((?:[^()\\]++|\\.)*+\)"""
LINK_WHITESPACE = r"[ \t]*+(?:\n[ \t>]*+)?"
_ANGLED_URL = r"<(?P<angled>(?:[^<>\n\\]++|\\.)*+)>"
_DESTINATION = re.compile(
    rf"\({LINK_WHITESPACE}(?:{_ANGLED_URL}|(?!<)(?P<bare>{_BARE_URL}))(?:(?=\s){LINK_WHITESPACE}(?:{_TITLE}))?{LINK_WHITESPACE}\)"
)
_DEFINITION = re.compile(
    rf"\[(?P<label>(?:[^\]\\]|\\.)*+)\]:{LINK_WHITESPACE}(?:{_ANGLED_URL}|(?P<bare>\S+))"
)
_SINGLE_BRACKET = r"\[(?!\[)|\](?!\])"
_WIKILINK = (  # from the second bracket on; in a table, the pipe before the label is escaped
    rf"\[(?!\]\])(?P<target>(?:[^\[\]\n|\\#]++|{_SINGLE_BRACKET}|\\(?!\|))*+)"
    rf"(?:#(?P<fragment>(?:[^\[\]\n|\\]++|{_SINGLE_BRACKET}|\\(?!\|))*+))?"
    rf"(?:\\?\|(?P<label>(?:[^\[\]\n]++|{_SINGLE_BRACKET})*+))?\]\]"
)
_HTML_TAG_OR_AUTOLINK = re.compile(
    r"""<(?:[A-Za-z][A-Za-z0-9-]*+(?:\s++[A-Za-z_:][\w:.-]*+(?:\s*+=\s*+(?:[^\s"'=<>`]++|'[^']*+'|"[^"]*+"))?)*+"""
    r"\s*+/?|/[A-Za-z][A-Za-z0-9-]*+\s*+|(?P<url>[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*+))>"
)
_MATH = re.compile(r"\$\$(?:[^$\\]++|\\.)++\$\$|\$(?![\s$])(?:[^$\\\n]++|\\.)++(?<!\s)\$(?!\d)", re.S)
_SINGLE_BACKTICK_CODE = re.compile(r"`[^`]++`(?!`)")
_BACKTICK_RUN = re.compile(r"`+")
_TAG = re.compile(TAG_NAME)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
# From after the first bracket on, with no syntax in the label. Most links are of this kind, and are not collected.
_PLAIN_WEB_LINK = r"""[^\[\]\\`<$#]*+\]\(https?:[^\s()\\]*+(?: "[^"\\]*+")?\)"""
_SYNTAX_CHARACTER = re.compile(rf"[\[\]\\`<$#](?:(?<=\[)(?:{_WIKILINK}|{_PLAIN_WEB_LINK}))?")


def parse_tag_name(text: str) -> str:
    """Return the tag name in a property value, or an empty string if the value is not a valid tag."""
    name = text.strip().removeprefix("#").rstrip("/")
    return name if _TAG.fullmatch(name) and not (name.isascii() and name.isdigit()) else ""


def parse_tag_arguments(values: Iterable[str]) -> list[str]:
    """Return the distinct tag names in arguments such as `a,b` or `#a #b`, or raise InputError."""
    names = []
    for value in values:
        for raw_tag in re.split(r"[,;]|\s+(?=#)", value):
            if not raw_tag.strip():
                continue
            if not (name := parse_tag_name("-".join(raw_tag.split()))):
                raise InputError(
                    f"'{raw_tag}' is not a tag. Use letters, digits, _, - and /, and not digits alone."
                )
            names.append(name)
    return list(dict.fromkeys(names))


class InlineScanner:
    """Collects the links, tags and verbatim spans of the blocks of `text`. Offsets are into `text`."""

    def __init__(self, text: str, *, include_web_links: bool = False) -> None:
        self.text = text
        self._include_web_links = include_web_links  # in `app_links`
        self.links: list[Link] = []
        self.app_links: list[Link] = []
        self.tags: list[Tag] = []
        self.verbatim_spans: list[Span] = []  # code spans and math
        self._line = self._line_offset = 0  # the line number at one offset, from which others are counted

    def scan_block(self, start: int, end: int, line: int, *, in_table: bool = False) -> None:
        """Scan `text[start:end]`, which starts on `line`. It is one loop because this is a hot path."""
        text, find_syntax = self.text, _SYNTAX_CHARACTER.search
        self._line, self._line_offset = line, start
        openers: list[int] = []  # the offsets of the unmatched `[` and `![`
        min_link_depth = 0  # an opener below this stack depth would put a link inside a link
        tag_by_opener: dict[int, int] = {}  # `[#x` is a tag only if its bracket opens a link
        code_ends: dict[int, int] | None = None
        has_comment_closer = True
        position = markup_end = escape_end = start
        while position < end and (match := find_syntax(text, position, end)):
            offset, position = match.span()
            character = text[offset]
            if character == "[":
                is_embed = offset > escape_end and text[offset - 1] == "!"
                opener = offset - 1 if is_embed else offset
                if text[position - 1] == "]":  # the pattern matched a whole wikilink
                    self._add_wikilink(match, (opener, position), is_embed)
                    markup_end = position
                elif position > offset + 1 and not self._include_web_links:  # it matched a whole web link
                    markup_end = position
                    if not is_embed:
                        min_link_depth = len(openers)
                else:
                    openers.append(opener)
                    position = offset + 1
            elif character == "]":
                if not openers:
                    continue
                opener = openers.pop()
                may_open_link = len(openers) >= min_link_depth or text[opener] == "!"
                min_link_depth = min(min_link_depth, len(openers))
                if may_open_link and (destination := _DESTINATION.match(text, position, end)):
                    self._add_markdown_link(opener, offset, destination)
                    if opener in tag_by_opener:
                        self._scan_tag(tag_by_opener[opener], offset)
                    position = markup_end = destination.end()
                    if text[opener] != "!":
                        min_link_depth = len(openers)
            elif character == "#":
                if openers and openers[-1] == offset - 1:
                    tag_by_opener[offset - 1] = offset
                elif offset == markup_end or _can_start_tag(text, start, offset, in_table):
                    position = self._scan_tag(offset, end)
            elif character == "\\":
                position = escape_end = position + 1
            elif character == "`":
                if text[offset - 1 : offset] != "`" and (
                    code := _SINGLE_BACKTICK_CODE.match(text, offset, end)
                ):
                    code_end = code.end()
                else:
                    if code_ends is None:
                        code_ends = dict(_iter_code_ends(text, offset, end))
                    code_end = code_ends.get(offset, -position)
                position = abs(code_end)
                if code_end > 0:
                    self.verbatim_spans.append((offset, code_end))
                    markup_end = code_end
            elif character == "$":
                if math := _MATH.match(text, offset, end):
                    self.verbatim_spans.append(math.span())
                    position = markup_end = math.end()
            elif has_comment_closer and text.startswith("<!--", offset):
                closer_start = text.find("-->", offset + 2, end)
                has_comment_closer = closer_start >= 0
                if has_comment_closer:
                    position = markup_end = closer_start + 3
            elif html := _HTML_TAG_OR_AUTOLINK.match(text, offset, end):
                if html["url"]:
                    self._add_link(html, "url", html.span(), MARKDOWN)
                position = markup_end = html.end()

    def scan_definition(self, start: int, end: int, line: int) -> None:
        self._line, self._line_offset = line, start
        if match := _DEFINITION.search(self.text, start, end):
            group = "bare" if match["angled"] is None else "angled"
            self._add_link(match, group, (match.start(), end), DEFINITION, match["label"])

    def _get_line(self, offset: int) -> int:
        if offset < self._line_offset:
            return self._line - self.text.count("\n", offset, self._line_offset)
        self._line += self.text.count("\n", self._line_offset, offset)
        self._line_offset = offset
        return self._line

    def _scan_tag(self, hash_offset: int, end: int) -> int:
        """Add the tag at `hash_offset` if it is valid, and return the offset at which to continue."""
        match = _TAG.match(self.text, hash_offset + 1, end)
        if not match:
            return hash_offset + 1
        is_emphasized = self.text[hash_offset - 1 : hash_offset] == "_"
        if name := parse_tag_name(match[0].rstrip("_") if is_emphasized else match[0]):
            self.tags.append(
                Tag(name, self._get_line(hash_offset), (hash_offset, hash_offset + 1 + len(name)))
            )
        return match.end()

    def _add_wikilink(self, match: re.Match[str], span: Span, is_embed: bool) -> None:
        raw_target, fragment, label = match.groups("")
        target, fragment = raw_target.strip(), fragment.strip()
        if target or fragment:
            start = match.start()
            target_start = start + 2 + raw_target.index(target)
            target_span = target_start, target_start + len(target)
            fields = (
                target,
                fragment,
                label.strip(),
                is_embed,
                WIKI,
                self._get_line(start),
                span,
                target_span,
                "",
            )
            self.links.append(tuple.__new__(Link, fields))  # twice as fast as `Link(*fields)`

    def _add_markdown_link(self, opener: int, closer: int, destination: re.Match[str]) -> None:
        group = "bare" if destination["angled"] is None else "angled"
        is_embed = self.text[opener] == "!"
        label = self.text[opener + (2 if is_embed else 1) : closer]
        self._add_link(destination, group, (opener, destination.end()), MARKDOWN, label, is_embed)

    def _add_link(
        self,
        match: re.Match[str],
        url_group: str,
        span: Span,
        style: str,
        label: str = "",
        is_embed: bool = False,
    ) -> None:
        """Add the link whose raw destination is the group `url_group` of `match`."""
        url = match[url_group]
        if not url or (not self._include_web_links and url[:7].lower().startswith(WEB_SCHEMES)):
            return
        line = self._get_line(span[0])
        if _SCHEME.match(url):
            self.app_links.append(Link(url, "", label, is_embed, style, line, span, match.span(url_group)))
            return
        raw_path, _, raw_fragment = url.partition("#")
        target, fragment = _decode_url_part(raw_path), _decode_url_part(raw_fragment)
        if target or fragment:
            target_span = match.start(url_group), match.start(url_group) + len(raw_path)
            self.links.append(Link(target, fragment, label, is_embed, style, line, span, target_span))


def _decode_url_part(text: str) -> str:
    """Resolve the backslash escapes, entities and percent-encoding in `text`."""
    if "\\" in text or "&" in text:
        from markdown_it.common.utils import unescapeAll

        text = unescapeAll(text)
    return unquote(text).strip()


def _can_start_tag(text: str, block_start: int, offset: int, in_table: bool) -> bool:
    """Return whether the text before the `#` at `offset` allows a tag there."""
    previous_character = text[offset - 1]
    if previous_character.isspace() or previous_character == "*" or (previous_character == "|" and in_table):
        return True
    prefix = text[max(block_start, offset - 300) : offset]
    if "://" in prefix and "://" in prefix.split()[-1]:
        return False  # the fragment of a URL
    if previous_character == "_":
        return not prefix.rstrip("_")[-1:].isalnum()
    if previous_character == ">":
        return not prefix.rpartition("\n")[2].strip("> \t")
    return prefix.endswith(("==", "~~", "%%"))


def _iter_code_ends(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the offset of each backtick run and the end of the code span that it would open.

    For a run without a closer, the second value is the negated end of the run itself.
    """
    next_end_by_length: dict[int, int] = {}
    for run in reversed(list(_BACKTICK_RUN.finditer(text, start, end))):
        run_start, run_end = run.span()
        length = run_end - run_start
        yield run_start, next_end_by_length.get(length, -run_end)
        if length > 1:  # the first backtick may be escaped
            yield run_start + 1, next_end_by_length.get(length - 1, -run_end)
        next_end_by_length[length] = run_end
