"""Group timed captions into paragraphs with timestamps and speakers."""

import re
from collections.abc import Iterable
from html import unescape
from typing import NamedTuple

from ingest.errors import SourceError
from vault.markdown.escape import encode_link_url, escape_line
from vault.urls import clean_source, is_web, parse_video_id

_MAX_PAUSE_SECONDS = 3.0  # a longer silence ends a paragraph
_SOFT_LENGTH_LIMIT = 350  # characters; a longer paragraph ends with the current sentence
_HARD_LENGTH_LIMIT = 700  # characters; a longer paragraph ends with the current cue
_SENTENCE_END = re.compile(r"[.!?。！？…][\"'”’)\]]?$")
# Only the tags of WebVTT and SRT, so that `List<String>` and `a <b and c> d` remain text.
_MARKUP = re.compile(
    r"</?(?:[biusc]|em|strong|ruby|rt)(?:\.[^\s<>]*)?>|</?(?:v|lang|font)(?:[ .][^<>]*)?>|<\d+:[\d:.,]+>"
    r"|\{\\[^{}]*\}|\{/?[biu]\}",
    re.I,
)
_MARKUP_START = re.compile("[<{&]")
_RUBY_TEXT = re.compile(r"<rt>([^<>]*)", re.I)
_LINE_BREAK_TAG = re.compile(r"<br ?/?>", re.I)
_CHARACTER_REFERENCE = re.compile(r"&#?\w+;")  # `unescape` alone also decodes the `&not` of `Q&notes`


class Cue(NamedTuple):
    start: float  # seconds
    end: float
    speaker: str
    text: str


def strip_markup(cue_text: str) -> str:
    """Remove the formatting tags of `cue_text`, and then decode its character references."""
    if not _MARKUP_START.search(cue_text):
        return cue_text.strip()
    text = _MARKUP.sub("", _RUBY_TEXT.sub(r"(\1)", _LINE_BREAK_TAG.sub(" ", cue_text)))
    return _CHARACTER_REFERENCE.sub(lambda match: unescape(match[0]), text).strip()


def render_transcript(cues: Iterable[Cue], video_url: str) -> str:
    """Render `cues` as Markdown paragraphs. The timestamps link to `video_url`, if that is an HTTP URL."""
    paragraphs: list[Cue] = []
    for cue in cues:
        has_speaker_marker = cue.text.lstrip().startswith((">>", "- "))  # indicates a change of speaker
        text = " ".join(cue.text.split()).removeprefix(">>").removeprefix("- ").strip()
        if not text:
            continue
        if not paragraphs or has_speaker_marker or _is_paragraph_break(paragraphs[-1], cue):
            paragraphs.append(cue._replace(text=text))
        else:
            paragraphs[-1] = paragraphs[-1]._replace(end=cue.end, text=f"{paragraphs[-1].text} {text}")
    if not paragraphs:
        raise SourceError("the captions have no text")
    return "\n".join(_render_paragraph(paragraph, video_url) for paragraph in paragraphs)


def _is_paragraph_break(paragraph: Cue, next_cue: Cue) -> bool:
    if next_cue.speaker and next_cue.speaker != paragraph.speaker:
        return True
    length_limit = _SOFT_LENGTH_LIMIT if _SENTENCE_END.search(paragraph.text[-2:]) else _HARD_LENGTH_LIMIT
    return next_cue.start - paragraph.end > _MAX_PAUSE_SECONDS or len(paragraph.text) > length_limit


def _render_paragraph(paragraph: Cue, video_url: str) -> str:
    speaker_label = f"**{escape_line(paragraph.speaker)}:** " if paragraph.speaker else ""
    return (
        f"{_render_timestamp(int(paragraph.start), video_url)} {speaker_label}{escape_line(paragraph.text)}\n"
    )


def _render_timestamp(total_seconds: int, video_url: str) -> str:
    total_minutes, seconds = divmod(total_seconds, 60)
    hours, minutes = divmod(total_minutes, 60)
    label = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes:02}:{seconds:02}"
    if not is_web(video_url):
        return f"**{label}**"
    time_parameter = f"&t={total_seconds}s" if parse_video_id(video_url) else f"#t={total_seconds}"
    return f"[{label}]({encode_link_url(clean_source(video_url))}{time_parameter})"
