"""Preprocess an RTF file: remove hidden and deleted text, and rewrite comments, headers and superscripts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ingest.formats.office.model import (
    FOOTER_LABEL,
    HEADER_LABEL,
    SCRIPT_END,
    SECTION_MARKER,
    SUBSCRIPT_START,
    SUPERSCRIPT_START,
    Loss,
    PreparedDocument,
    Section,
)

_TOKEN = re.compile(
    rb"(?P<text>(?:[^\\{}]+|\\u-?\d+ ?|\\'[0-9a-fA-F]{2}|\\[\\{}~_-])+)"
    rb"|(?:\\\*\s*)?\\(?P<word>[a-zA-Z]+)(?P<parameter>-?\d{1,10})? ?|\\?.",
    re.S,
)
_PAGE_FIELD = re.compile(rb"\s*(PAGE|NUMPAGES)\b")
_MAX_INSTRUCTION_LENGTH = 100
_SCRIPT_MARKERS = {b"super": SUPERSCRIPT_START, b"sub": SUBSCRIPT_START, b"nosupersub": ""}
_REMOVED_TEXT_WORDS = {b"v": Loss.HIDDEN_TEXT, b"deleted": Loss.DELETION}
_SECTION_LABELS = {
    kind + suffix: label
    for kind, label in ((b"header", HEADER_LABEL), (b"footer", FOOTER_LABEL))
    for suffix in (b"", b"l", b"r", b"f")
}
# The text of these destinations is not document text, so character formatting does not apply to it.
_DATA_DESTINATIONS = {
    b"stylesheet",
    b"listtable",
    b"pict",
    b"objdata",
    b"bkmkstart",
    b"xe",
    b"tc",
}
_CONTENT_WORDS = {
    b"tab",
    b"line",
    b"bullet",
    b"emdash",
    b"endash",
    b"lquote",
    b"rquote",
    b"ldblquote",
    b"rdblquote",
}


@dataclass
class _GroupState:
    output: list[bytes]
    removal_reasons: frozenset[Loss] = frozenset()
    script_marker: str = ""
    is_data: bool = False
    is_page_number: bool = False


def prepare_document(data: bytes) -> PreparedDocument:
    prepared = PreparedDocument()
    body: list[bytes] = []
    section_outputs: list[list[bytes]] = []
    author: list[bytes] = []
    instruction = b""  # of the current field
    stack = [_GroupState(body)]
    for token, word, parameter, is_text in _tokenize(data):
        state = stack[-1]
        if token == b"{":
            stack.append(replace(state))
        elif token == b"}":
            if len(stack) <= 2:
                break  # the sections are appended before the document's closing brace
            stack.pop()
            if state.output is not stack[-1].output:
                stack[-1].output.append(token)
                continue
        elif is_text and state.is_data:
            instruction = (instruction + token)[:_MAX_INSTRUCTION_LENGTH]
        elif word == b"fldinst":
            instruction, state.is_data = b"", True
        elif word == b"fldrslt":
            state.is_page_number = state.output is not body and bool(_PAGE_FIELD.match(instruction))
        elif is_text and state.is_page_number:
            continue
        elif (is_text or word in _CONTENT_WORDS) and not state.is_data and token.strip(b"\r\n"):
            if state.removal_reasons:
                prepared.loss_counts.update(state.removal_reasons if is_text else ())
                continue
            if state.script_marker:
                token = _encode_marker(state.script_marker) + token + _encode_marker(SCRIPT_END)
        elif word in _SECTION_LABELS:
            state.output = [b"\\par\\pard\\plain ", _encode_marker(SECTION_MARKER), b"\\par "]
            section_outputs.append(state.output)
            prepared.sections.append(Section(_SECTION_LABELS[word]))
            continue
        elif word == b"atnauthor":
            author = state.output = []
            state.removal_reasons, state.is_data = frozenset(), True
            continue
        elif word == b"annotation":
            state.removal_reasons, state.script_marker = frozenset(), ""
            token = b"\\footnote Comment" + (b" by " + b"".join(author) if author else b"") + b": "
            author = []
        elif word:
            _apply_control_word(state, word, parameter)
        state.output.append(token)
    else:
        prepared.notices.append("the file has no closing brace, so it may be truncated")
    sections = (b"{" + b"".join(output) + b"\\par}" for output in section_outputs)
    prepared.data = b"".join([*body, *sections, b"}"])
    return prepared


def _tokenize(data: bytes) -> Iterator[tuple[bytes, bytes | None, bytes | None, bool]]:
    """Yield each token with its control word, its parameter, and whether it is text."""
    position = 0
    while match := _TOKEN.match(data, position):
        position = match.end()
        if match["word"] == b"bin":
            position += max(0, int(match["parameter"] or 0))
        yield data[match.start() : position], match["word"], match["parameter"], match["text"] is not None


def _apply_control_word(state: _GroupState, word: bytes, parameter: bytes | None) -> None:
    if word == b"plain":
        state.removal_reasons, state.script_marker = frozenset(), ""
    elif word in _REMOVED_TEXT_WORDS:
        reasons = {_REMOVED_TEXT_WORDS[word]}
        is_off = parameter == b"0"
        state.removal_reasons = state.removal_reasons - reasons if is_off else state.removal_reasons | reasons
    elif word in _SCRIPT_MARKERS:
        state.script_marker = "" if parameter == b"0" else _SCRIPT_MARKERS[word]
    elif word in _DATA_DESTINATIONS:
        state.is_data = True


def _encode_marker(marker: str) -> bytes:
    return b"{\\uc0\\u%d }" % (ord(marker) - 0x10000)  # the parameter is a signed 16-bit integer
