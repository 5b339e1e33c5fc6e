"""Render anydoc's document model as Markdown.

anydoc's own renderer writes HTML anchors, loses slide boundaries and does not escape Obsidian's syntax.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import anydoc

from ingest.formats.office.model import SCRIPT_END, SUBSCRIPT_START, SUPERSCRIPT_START, Loss
from vault.markdown.escape import encode_link_url, escape_line, escape_text, format_code_block
from vault.urls import is_web, strip_credentials

_EMPHASIS_DELIMITERS = ("**", "*", "~~")  # in the order of `_Span.emphasis`
_NO_EMPHASIS = (False, False, False)
_SCRIPT_SPAN = re.compile(f"([{SUPERSCRIPT_START}{SUBSCRIPT_START}])(.*?){SCRIPT_END}(?!\\1)", re.S)
_MARKER = re.compile("[\ufdd0-\ufdd3]")
_SCRIPT_CHARACTERS = "0123456789+-−=(), "
_SUPERSCRIPTS = str.maketrans(_SCRIPT_CHARACTERS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾, ")
_SUBSCRIPTS = str.maketrans(_SCRIPT_CHARACTERS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎, ")
_BASELINE_TEXT = re.compile(r"\W*|st|nd|rd|th|er|re|e|ème")  # symbols and ordinal suffixes
_ROMAN_NUMERALS = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_MAX_NON_DECIMAL_NUMBER = 3999


class _Span(NamedTuple):
    text: str
    kind: str = "markdown"  # or "text" or "code", which are not escaped yet
    emphasis: tuple[bool, ...] = _NO_EMPHASIS


class Renderer:
    """Renders the blocks of one document, and numbers its footnotes in order of first reference."""

    def __init__(self, notes: Iterable[anydoc.Note], loss_counts: Counter[Loss]) -> None:
        self._notes = {note.id: note for note in notes}
        self._note_numbers: dict[str, int] = {}
        self._referenced_notes: list[anydoc.Note] = []
        self._loss_counts = loss_counts

    def render_blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "\n\n".join(filter(None, map(self._render_block, blocks)))

    def render_footnotes(self) -> str:
        """Render the referenced notes. Call this last; a note may add references while it is rendered."""
        return "\n\n".join(
            f"[^{number}]: {_indent_continuation(self.render_blocks(note.blocks), 4)}"
            for number, note in enumerate(self._referenced_notes, 1)
        )

    def render_line(self, inlines: Sequence[anydoc.Inline] | None) -> str:
        return " ".join(self._render_inlines(inlines).split())

    def _render_block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "paragraph":
                lines = map(str.strip, self._render_inlines(block.content).split("\n"))
                return "  \n".join(filter(None, lines))
            case "heading":
                text = self.render_line(block.content)
                return f"{'#' * min(block.level or 1, 6)} {text}" if text else ""
            case "list" if source_list := block.list:
                return self._render_list(source_list)
            case "table" if table := block.table:
                return self._render_table(table)
            case "block_quote":
                return format_quote(self.render_blocks(block.blocks or ()))
            case "code_block":
                return format_code_block(_format_scripts(block.text or ""), block.lang or "")
            case "math":
                return f"$$\n{tex}\n$$" if (tex := _normalize_tex(block.text or "")) else ""
            case _:
                return "---"

    def _render_list(self, source_list: anydoc.List) -> str:
        items = []
        for number, item in enumerate(source_list.items, source_list.start):
            label = item.marker_label or _format_list_label(source_list.marker, number)
            text = ""
            for block in item.blocks:
                if rendered := self._render_block(block):
                    # Only a bullet or the number 1 can interrupt a paragraph.
                    is_tight = block.kind == "list" and rendered.startswith(("- ", "1. "))
                    text += ("\n" if is_tight else "\n\n") + rendered
            text = text.lstrip("\n")
            if re.fullmatch(r"[0-9]{1,9}[.)]", label):
                items.append(f"{label} {_indent_continuation(text, len(label) + 1)}".rstrip())
            elif label or text:  # Markdown has only decimal lists, so any other label follows a bullet
                items.append("- " + _indent_continuation(f"{escape_line(label)} {text}".strip(), 2))
        return "\n".join(items)

    def _render_table(self, table: anydoc.Table) -> str:
        grid = table.grid
        if len(grid) == 1 and len(grid[0]) == 1 and (cell := grid[0][0].cell):
            return self.render_blocks(cell.blocks)  # a frame around ordinary content
        rows = self._render_cells(table)
        if not any(map(any, rows)):
            return ""
        column_count = max(map(len, rows))
        lines = [
            "| "
            + " | ".join(text.replace("|", "\\|") for text in row)
            + " |"
            + "  |" * (column_count - len(row))
            for row in rows
        ]
        lines.insert(1, "|" + " --- |" * column_count)
        return "\n".join(lines)

    def _render_cells(self, table: anydoc.Table) -> list[list[str]]:
        return [
            [self._render_cell(cell.blocks) if (cell := slot.cell) else "" for slot in row]
            for row in table.grid
        ]

    def _render_cell(self, blocks: Iterable[anydoc.Block]) -> str:
        """Render `blocks` as one line. A nested table becomes a line for each row."""
        lines: list[str] = []
        for block in blocks:
            match block.kind:
                case "table" if table := block.table:
                    lines += (" / ".join(row) for row in self._render_cells(table))
                case "heading":
                    lines.append(self.render_line(block.content))
                case "math":
                    lines.append(f"${_normalize_tex(block.text or '')}$")
                case "code_block":
                    lines += map(_format_code_span, _format_scripts(block.text or "").splitlines())
                case _:
                    lines += self._render_block(block).split("\n")
        return "<br>".join(filter(None, map(str.rstrip, lines)))

    def _render_inlines(self, inlines: Sequence[anydoc.Inline] | None) -> str:
        spans: list[_Span] = []
        converted = (span for span in map(self._convert_inline, inlines or ()) if span.text)
        for (kind, emphasis), group in groupby(converted, key=lambda span: (span.kind, span.emphasis)):
            texts = [span.text for span in group]
            if kind == "markdown":
                spans += map(_Span, texts)
                continue
            format_text = _format_code_span if kind == "code" else escape_text
            leading, core, trailing = _split_whitespace(_format_scripts("".join(texts)))
            spans.append(_Span(leading + format_text(core) + trailing, emphasis=emphasis))
        return _join_spans(spans, 0)

    def _convert_inline(self, inline: anydoc.Inline) -> _Span:
        match inline.kind:
            case "text" if style := inline.style:
                kind = "code" if style.code else "text"
                return _Span(inline.text or "", kind, (style.bold, style.italic, style.strike))
            case "link" if target := inline.target:
                return _Span(self._render_link(inline.content, target))
            case "image":
                self._loss_counts[Loss.IMAGE] += 1
                alt_text = escape_line(inline.alt or "")
                return _Span(f"(Image: {alt_text})" if alt_text else "")
            case "note_ref" if note := self._notes.get(inline.note_id or ""):
                if note.id not in self._note_numbers:
                    self._referenced_notes.append(note)
                    self._note_numbers[note.id] = len(self._referenced_notes)
                return _Span(f"[^{self._note_numbers[note.id]}]")
            case "line_break":
                return _Span("\n")
            case "math" if tex := _normalize_tex(inline.text or ""):
                return _Span(f"${tex}$")
            case "checkbox":
                return _Span("☒" if inline.checked else "☐")
            case _:
                return _Span("")

    def _render_link(self, content: Sequence[anydoc.Inline] | None, target: anydoc.LinkTarget) -> str:
        text = self._render_inlines(content)
        try:
            url = strip_credentials(target.value)
            is_supported = is_web(url) or url.startswith("mailto:")
        except ValueError:
            is_supported = False
        if not is_supported:
            self._loss_counts[Loss.LINK] += target.kind != "anchor"
            return text
        leading, label, trailing = _split_whitespace(text)
        label = " ".join(label.split()).replace("]", "\\]") or escape_line(url)
        return f"{leading}[{label}]({encode_link_url(url)}){trailing}"


def format_quote(markdown: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n")) if markdown else ""


def format_plain_text(text: str) -> str:
    """Return `text` as one line without markers."""
    return " ".join(_format_scripts(text).split())


def _join_spans(spans: Sequence[_Span], depth: int) -> str:
    """Join `spans`, with the delimiters of `_EMPHASIS_DELIMITERS[depth:]` around the emphasized ones."""
    if all(span.emphasis == _NO_EMPHASIS for span in spans) or depth == len(_EMPHASIS_DELIMITERS):
        return _concatenate(span.text for span in spans)
    groups = [
        (is_emphasized, _join_spans(list(group), depth + 1))
        for is_emphasized, group in groupby(spans, key=lambda span: span.emphasis[depth])
    ]
    texts = ["", *(text for _, text in groups), ""]
    delimiter = _EMPHASIS_DELIMITERS[depth]
    pieces = []
    for index, (is_emphasized, text) in enumerate(groups):
        leading, core, trailing = _split_whitespace(text)
        # CommonMark does not recognize a delimiter between punctuation inside and a letter outside.
        can_open = core[:1].isalnum() or not (texts[index] + leading)[-1:].isalnum()
        can_close = core[-1:].isalnum() or not (trailing + texts[index + 2])[:1].isalnum()
        is_delimited = is_emphasized and core and can_open and can_close
        pieces.append(f"{leading}{delimiter}{core}{delimiter}{trailing}" if is_delimited else text)
    return _concatenate(pieces)


def _concatenate(pieces: Iterable[str]) -> str:
    """Join Markdown `pieces`, and escape the link or image syntax that would form at their boundaries."""
    result = [""]
    for piece in filter(None, pieces):
        if piece.startswith("[") and result[-1].endswith("!"):
            result[-1] = result[-1][:-1] + "\\!"
        elif piece.startswith(("(", ":")) and result[-1].endswith("]"):
            result.append("\\")
        result.append(piece)
    return "".join(result)


def _split_whitespace(text: str) -> tuple[str, str, str]:
    """Return the leading whitespace of `text`, the stripped text, and the trailing whitespace."""
    core = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start], core, text[start + len(core) :]


def _format_scripts(text: str) -> str:
    """Replace marked superscripts and subscripts with plain text, so that 10² does not become 102."""

    def format_script(match: re.Match[str]) -> str:
        leading, script, trailing = _split_whitespace(_MARKER.sub("", match[2]))
        is_superscript = match[1] == SUPERSCRIPT_START
        if not script.strip(_SCRIPT_CHARACTERS):
            script = script.translate(_SUPERSCRIPTS if is_superscript else _SUBSCRIPTS)
        elif not (is_superscript and _BASELINE_TEXT.fullmatch(script)):
            script = f"{'^' if is_superscript else '_'}({script})"
        return leading + script + trailing

    if SCRIPT_END in text:
        text = (
            _SCRIPT_SPAN.sub(format_script, text[: text.rindex(SCRIPT_END) + 1])
            + text.rpartition(SCRIPT_END)[2]
        )
    return _MARKER.sub("", text)


def _format_code_span(code: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
    padding = " " if "`" in code else ""
    return f"{fence}{padding}{code}{padding}{fence}" if code.strip() else ""


def _normalize_tex(tex: str) -> str:
    """Return `tex` as one line. A space, which TeX ignores, splits what would read as HTML or a wikilink."""
    return " ".join(re.sub(r"<|\[(?=\[)", r"\g<0> ", _MARKER.sub("", tex)).split())


def _format_list_label(marker: str, number: int) -> str:
    if marker == "bullet":
        return ""
    if marker == "decimal" or not 0 < number <= _MAX_NON_DECIMAL_NUMBER:
        return f"{number}."
    label = ""
    if marker.endswith("alpha"):
        repeat_count, index = divmod(number - 1, 26)
        label = chr(ord("a") + index) * (repeat_count + 1)  # Word continues with aa, bb, cc
    else:
        for value, numeral in _ROMAN_NUMERALS:
            repeat_count, number = divmod(number, value)
            label += numeral * repeat_count
    return f"{label.upper() if marker.startswith('upper') else label}."


def _indent_continuation(text: str, width: int) -> str:
    return re.sub(r"\n(?=.)", "\n" + " " * width, text)
