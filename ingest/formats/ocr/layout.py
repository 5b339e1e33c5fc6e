"""Convert Tesseract's table of words into Markdown paragraphs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from vault.markdown.escape import escape_line

_MIN_RELIABLE_CONFIDENCE = 75.0  # percent
_PAGE_LEVEL = "1"
_COLUMN_COUNT = 12
_SPACE_INSIDE_CJK = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])")
_LIST_ITEM = re.compile(r"[-–•*] |\d{1,2}[.)] [A-Z]")


class RecognizedPage(NamedTuple):
    markdown: str  # empty if the page has no text
    confidence: float  # the mean over the words, in percent

    @property
    def is_unreliable(self) -> bool:
        return bool(self.markdown) and self.confidence < _MIN_RELIABLE_CONFIDENCE


class _Word(NamedTuple):
    text: str
    left: int
    width: int
    confidence: float


type _Line = list[_Word]


def parse_tsv(tsv: str) -> list[RecognizedPage]:
    """Return one result for each page in `tsv`, the output of `tessedit_create_tsv`."""
    pages: list[dict[tuple[str, str], dict[str, _Line]]] = []
    for row in tsv.splitlines()[1:]:
        fields = row.split("\t")
        if len(fields) != _COLUMN_COUNT:
            continue
        level, _, block, paragraph, line, _, left, _, width, _, confidence, text = fields
        if level == _PAGE_LEVEL:
            pages.append(defaultdict(lambda: defaultdict(list)))
        elif text.strip():
            pages[-1][block, paragraph][line].append(_Word(text, int(left), int(width), float(confidence)))
    return [_render_page([list(lines.values()) for lines in page.values()]) for page in pages]


def _render_page(paragraphs: Sequence[Sequence[_Line]]) -> RecognizedPage:
    confidences = [word.confidence for lines in paragraphs for line in lines for word in line]
    return RecognizedPage("\n\n".join(map(_render_paragraph, paragraphs)), fmean(confidences or [0]))


def _render_paragraph(lines: Sequence[_Line]) -> str:
    """Join wrapped lines. A line break stays if the next word would have fitted on the line."""
    paragraph_width = max(map(_measure_width, lines))
    text = _join_words(lines[0])
    for previous_line, line in pairwise(lines):
        line_text = _join_words(line)
        if text.endswith("-") and text[-2:-1].isalpha():
            text = text[:-1] if line_text[0].islower() else text  # a capital indicates a compound
        elif (
            _LIST_ITEM.match(line_text)
            or _measure_width(previous_line) + line[0].width < paragraph_width * 0.9
        ):
            text += "\n"
        else:
            text += " "
        text += line_text
    return "\n".join(map(escape_line, _SPACE_INSIDE_CJK.sub("", text).split("\n")))


def _join_words(line: _Line) -> str:
    return " ".join(word.text for word in line)


def _measure_width(line: _Line) -> int:
    return max(word.left + word.width for word in line) - min(word.left for word in line)
