"""Read the text lines of a PDF page with pdfium, with markers for superscripts, subscripts and links."""

import ctypes
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple
from unicodedata import combining

from pypdfium2 import raw as pdfium

from ingest.formats.pdf import inline

LINE_END_HYPHEN = "\ufffe"  # pdfium's marker where it joined a word hyphenated over two lines
# Hebrew and Arabic letters. Arabic digits are excluded, because they are written left to right.
RTL_WORD = re.compile("[\u0591-\u065f\u066e-\u06ef\u06fa-\u077f\ufb1d-\ufdff\ufe70-\ufefc]+")
_RTL_PHRASE = re.compile(f"{RTL_WORD.pattern}(?: {RTL_WORD.pattern})*")
_TEXT_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_WORD = re.compile(r"\S+")
_NUMBER = re.compile(r"[-−–+]?\d+")
_UNPRINTABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufff0-\ufff7\U00100000-\U0010fffd]")
_SPECIAL_CHARACTER = re.compile("[\x02\xad\ufb00-\ufb06]")
_REPLACEMENTS = {"\x02": LINE_END_HYPHEN, "\xad": "-"} | dict(
    zip("ﬀﬁﬂﬃﬄﬅﬆ", ("ff", "fi", "fl", "ffi", "ffl", "st", "st"), strict=True)
)
_LINK_SCHEMES = ("http://", "https://", "mailto:")
_MAX_BASELINE_SHIFT = 0.6  # of the line height; a smaller shift is a subscript or superscript, not a new line
_MIN_SCRIPT_SHIFT = 0.08  # of the height of the preceding character
_MAX_SCRIPT_HEIGHT = 0.92  # likewise
_MAX_SCRIPT_GAP = 0.15  # likewise


class Line(NamedTuple):
    text: str
    start_y: float  # the baseline of the first character, from the bottom of the page
    end_y: float  # the baseline of the last character; differs if pdfium joined two lines
    height: float


class Link(NamedTuple):
    url: str
    left: float
    bottom: float
    right: float
    top: float


class _TextRun(NamedTuple):
    x: float
    text: str


class _Characters:
    """The text of a pdfium text page, and the geometry of each character by its offset in that text."""

    def __init__(self, text_page: Any) -> None:
        self.text: str = text_page.get_text_range(errors="replace")
        self._handle = text_page.raw
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._indexes: Sequence[int] = range(len(self.text))
        if text_page.count_chars() != len(self.text):
            # pdfium omits some characters from the text, and its offsets count UTF-16 code units.
            self._indexes, utf16_offset = [], 0
            for character in self.text:
                self._indexes.append(pdfium.FPDFText_GetCharIndexFromTextIndex(self._handle, utf16_offset))
                utf16_offset += 1 + (character > "\uffff")

    def get_origin(self, offset: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(self._handle, self._indexes[offset], self._x, self._y)
        return self._x.value, self._y.value

    def get_box(self, offset: int) -> Any:
        box = pdfium.FS_RECTF()
        pdfium.FPDFText_GetLooseCharBox(self._handle, self._indexes[offset], box)
        return box

    def is_invisible(self, offset: int) -> bool:
        text_object = pdfium.FPDFText_GetTextObject(self._handle, self._indexes[offset])
        return bool(pdfium.FPDFTextObj_GetTextRenderMode(text_object) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)


def read_links(document: Any, page: Any) -> list[Link]:
    """Return the link annotations of `page` whose target is a web or e-mail address."""
    links: list[Link] = []
    position, handle, box = ctypes.c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    while len(links) < inline.MAX_LINK_COUNT and pdfium.FPDFLink_Enumerate(
        page.raw, position, ctypes.byref(handle)
    ):
        action = pdfium.FPDFLink_GetAction(handle)
        if action and (size := pdfium.FPDFAction_GetURIPath(document.raw, action, None, 0)):
            buffer = ctypes.create_string_buffer(size)
            pdfium.FPDFAction_GetURIPath(document.raw, action, buffer, size)
            url = buffer.value.decode(errors="replace").strip()
            if (
                url.lower().startswith(_LINK_SCHEMES)
                and url.isprintable()
                and pdfium.FPDFLink_GetAnnotRect(handle, box)
            ):
                (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
                links.append(Link(url, left, bottom, right, top))
    return links


def has_ocr_layer(text_page: Any) -> bool:
    """Return whether most of the text is invisible, which is how OCR programs put text over a scan."""
    characters = _Characters(text_page)
    offsets = [line.start() for line in _TEXT_LINE.finditer(characters.text)]
    sample = offsets[:: len(offsets) // 8 + 1]
    return sum(map(characters.is_invisible, sample)) * 2 > len(sample)


def is_displayed_sideways(text_page: Any) -> bool:
    """Return whether the page's rotation turns text that was drawn upright."""
    middle_index = text_page.count_chars() // 2
    return (
        bool(text_page.page.get_rotation()) and pdfium.FPDFText_GetCharAngle(text_page.raw, middle_index) == 0
    )


def read_lines(text_page: Any, links: Sequence[Link] = ()) -> list[Line]:
    """Return the lines inside the crop box, in content order. A link marker holds an index into `links`."""
    left, bottom, right, top = text_page.page.get_bbox()
    characters = _Characters(text_page)
    lines: list[Line] = []
    marker_by_url = {link.url: chr(inline.FIRST_LINK_MARKER + index) for index, link in enumerate(links)}
    previous_offset = None
    for match in _TEXT_LINE.finditer(characters.text):
        start, end = match.span()
        text = _UNPRINTABLE.sub("\0", match[0])
        start_x, start_y = characters.get_origin(start)
        if not (left <= start_x <= right and bottom <= start_y <= top):
            end_x, end_y = characters.get_origin(end - 1)
            is_outside_x = max(start_x, end_x) < left or min(start_x, end_x) > right
            if is_outside_x or max(start_y, end_y) < bottom or min(start_y, end_y) > top:
                continue
        is_joined = "\x02" in text or LINE_END_HYPHEN in text
        end_y = characters.get_origin(end - 1)[1] if is_joined else start_y
        if RTL_WORD.search(text):
            text = _sort_rtl_text(text, [characters.get_origin(offset)[0] for offset in range(start, end)])
        insertions = list(_find_scripts(characters, start, end, previous_offset))
        starts_with_script = bool(insertions) and insertions[0][0] == start
        if line_links := [link for link in links if link.bottom - 2 <= start_y and end_y < link.top - 1]:
            linked_words = _find_linked_words(characters, start, end, line_links)
            insertions[:0] = [
                (offset, marker_by_url[url])
                for offset, url in linked_words
                if offset > start or not starts_with_script
            ]
        insertions.sort(key=lambda insertion: insertion[0])
        for offset, marker in reversed(insertions):
            text = text[: offset - start] + marker + text[offset - start :]
        text = _SPECIAL_CHARACTER.sub(lambda special: _REPLACEMENTS[special[0]], text)
        text = " ".join(text.replace("\0", "").split())
        previous_offset = end - 1
        if not text:
            continue
        box = characters.get_box(start)
        line = Line(text, start_y, end_y, box.top - box.bottom)
        if lines and abs(lines[-1].end_y - start_y) < _MAX_BASELINE_SHIFT * min(lines[-1].height, 12):
            previous = lines.pop()
            separator = "" if starts_with_script else " "
            line = previous._replace(
                text=previous.text + separator + text, end_y=previous.end_y + end_y - start_y
            )
        lines.append(line)
    return lines


def _find_scripts(
    characters: _Characters, start: int, end: int, previous_offset: int | None
) -> Iterator[tuple[int, str]]:
    """Yield the offset and marker of both ends of each raised or lowered number that is attached to a word.

    `previous_offset` is the last character of the previous line, because pdfium may break a line at a superscript.
    """
    for number in _NUMBER.finditer(characters.text, start, end):
        first, last = number.start(), number.end() - 1
        base = first - 1 if first > start else previous_offset
        if base is None or characters.text[base].isspace():
            base = first
        last_y = characters.get_origin(last)[1]
        if base == last or abs(characters.get_origin(base)[1] - last_y) < 0.5:
            continue
        script_start = last
        while script_start > first and abs(characters.get_origin(script_start - 1)[1] - last_y) < 0.5:
            script_start -= 1
        if script_start > first:
            base = script_start - 1
        base_box, box = characters.get_box(base), characters.get_box(script_start)
        height = base_box.top - base_box.bottom
        shift = last_y - characters.get_origin(base)[1]
        if (
            _MIN_SCRIPT_SHIFT * height < abs(shift) < _MAX_BASELINE_SHIFT * height
            and box.top - box.bottom < _MAX_SCRIPT_HEIGHT * height
            and base_box.left < box.left < base_box.right + _MAX_SCRIPT_GAP * height
        ):
            yield script_start, inline.SUPERSCRIPT_START if shift > 0 else inline.SUBSCRIPT_START
            yield last + 1, inline.SUPERSCRIPT_END if shift > 0 else inline.SUBSCRIPT_END


def _find_linked_words(
    characters: _Characters, start: int, end: int, links: Sequence[Link]
) -> Iterator[tuple[int, str]]:
    """Yield the offset and URL of each word whose middle character is inside one of `links`."""
    for word in _WORD.finditer(characters.text, start, end):
        middle = (word.start() + word.end() - 1) // 2
        box, y = characters.get_box(middle), characters.get_origin(middle)[1]
        for link in links:
            if link.left <= (box.left + box.right) / 2 <= link.right and link.bottom - 2 <= y < link.top - 1:
                yield word.start(), link.url
                break


def _reverse_ligature(letters: re.Match[str]) -> str:
    return letters[0][::-1] if sum(not combining(letter) for letter in letters[0]) > 1 else letters[0]


def _sort_rtl_text(line: str, x_positions: Sequence[float]) -> str:
    """Put the right-to-left phrases of `line` in reading order, by the x coordinate of each character.

    pdfium reverses some of these words and phrases but not others, so its text order is unreliable.
    """

    # pdfium also reverses the letters of a ligature. They come from one glyph, so they have one position.
    glyphs = [
        "".join(character for character, _ in group)
        for _, group in groupby(zip(line, x_positions, strict=True), key=lambda pair: pair[1])
    ]
    line = "".join(RTL_WORD.sub(_reverse_ligature, glyph) for glyph in glyphs)

    def sort_letters(start: int, end: int) -> _TextRun:
        # A combining mark stays with its base letter.
        boundaries = [index for index in range(start, end) if index == start or not combining(line[index])]
        letters = [
            _TextRun(x_positions[first], line[first:last]) for first, last in pairwise([*boundaries, end])
        ]
        letters.sort(key=lambda letter: -letter.x)
        return _TextRun(letters[0].x, "".join(letter.text for letter in letters))

    def sort_words(phrase: re.Match[str]) -> str:
        words = [sort_letters(*word.span()) for word in RTL_WORD.finditer(line, *phrase.span())]
        return " ".join(word.text for word in sorted(words, key=lambda word: -word.x))

    return _RTL_PHRASE.sub(sort_words, line)
