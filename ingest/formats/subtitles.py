"""WebVTT and SRT subtitles.

The parser splits at timing lines, not at blank lines, because real files omit blank lines and insert extra ones.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from ingest.errors import SourceError
from ingest.formats.captions import Cue, render_transcript, strip_markup
from ingest.formats.registry import Origin
from ingest.model import Content
from vault.paths import get_stem
from vault.urls import is_youtube

# Also matches malformed timestamps, so that their cues are kept. The rest of the line holds cue settings.
_TIMING_LINE = re.compile(r"(?m)^[ \t\ufeff]*(-?\w+:[\w:.,]+)[ \t]*-{1,3} ?>[ \t]*(-?\w+:[\w:.,]+).*\n?")
# [HH:]MM:SS, and an optional fraction. A colon precedes the fraction only in a timestamp with hours.
_TIMESTAMP = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):(\d{1,2})(?:[.,:](\d{1,9}))?")
_NUMBER = re.compile(r"\d+")
_METADATA_BLOCK = re.compile(r"NOTE(?:\s|$)|(?:STYLE|REGION)\s*$|WEBVTT")
_VOICE_TAG = re.compile(r"<v(?:\.[^\s>.]+)*\s+([^<>]+)>")
_BEFORE_VOICE_TAG = re.compile(r"(?=<v[ .])")
_SPEAKER_PREFIX = re.compile(r"(?:>> ?|- ?)?(?P<name>[^:：!?]{1,60}?)(?::(?: +|$)|：\s*)")
_PARENTHETICAL = re.compile(r"\([^()]*\)")
_NAME_PARTICLES = frozenset(("al", "bin", "da", "de", "del", "der", "di", "du", "la", "le", "van", "von"))
_INLINE_TIMESTAMP = re.compile(r"<\d[\d:]*\.\d+>")
_VIDEO_ID_SUFFIX = re.compile(r" ?\[[\w-]{11}\](\.[\w-]+)?$")  # added to file names by yt-dlp
_MAX_TRANSITION_SECONDS = 0.05  # rolling captions have a cue this short between two lines
_MAX_NAME_WORD_COUNT = 5


class _Caption(NamedTuple):
    start: float  # seconds
    end: float
    lines: list[str]  # with markup; none is empty, but one may be whitespace
    has_valid_start: bool


def extract_content(data: bytes, origin: Origin) -> Content:
    text = origin.decode_text(data).strip()
    captions = list(_parse_captions(text))
    if not captions:
        raise SourceError("the file has no cue timing line, such as `00:00:01,000 --> 00:00:03,000`")
    cues = _assign_speakers(list(_iter_cues(captions, is_rolling=_is_rolling(text, captions))))
    has_subtitle_extension = origin.url.partition("?")[0].lower().endswith((".vtt", ".srt"))
    video_url = "" if has_subtitle_extension and not is_youtube(origin.url) else origin.url
    title = _VIDEO_ID_SUFFIX.sub("", get_stem(origin.file_name))
    notices = []
    if invalid_count := sum(not caption.has_valid_start for caption in captions):
        notices.append(f"cues with an invalid start time, placed after the previous cue: {invalid_count:,}")
    return Content(title, render_transcript(cues, video_url), "transcript", notices=notices)


def _parse_captions(text: str) -> Iterator[_Caption]:
    is_vtt = text.startswith("WEBVTT")
    header, *fields = _TIMING_LINE.split(text)
    identifier = header.strip().rpartition("\n")[2].strip()
    end = 0.0
    for index in range(0, len(fields), 3):
        start_text, end_text, payload = fields[index : index + 3]
        lines = payload.removesuffix("\n").split("\n")
        if index + 3 < len(fields):
            lines, identifier = _split_identifier(lines, identifier, is_vtt=is_vtt)
        parsed_start = _parse_timestamp(start_text)
        start = end if parsed_start is None else parsed_start
        end = max(start, _parse_timestamp(end_text) or start)
        lines = _remove_metadata_blocks(lines) if is_vtt else lines
        yield _Caption(start, end, [line for line in lines if line], parsed_start is not None)


def _parse_timestamp(text: str) -> float | None:
    """Return the seconds of the timestamp `text`, or None if it is invalid."""
    match = _TIMESTAMP.fullmatch(text)
    if not match:
        return None
    hours, minutes, seconds, fraction = match.groups("0")
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def _split_identifier(lines: list[str], previous_identifier: str, *, is_vtt: bool) -> tuple[list[str], str]:
    """Split the `lines` between two timing lines into the first cue's lines and the second cue's identifier."""
    text_indexes = [index for index, line in enumerate(lines) if line.strip()]
    if not text_indexes:
        return lines, ""
    index = text_indexes[-1]
    candidate = lines[index].strip(" \t\ufeff")
    follows_blank_line = index > 0 and not lines[index - 1].strip()
    precedes_timing_line = index == len(lines) - 1
    has_cue_text = len(text_indexes) > 1
    has_same_pattern = _NUMBER.sub("0", candidate) == _NUMBER.sub("0", previous_identifier)
    if follows_blank_line and precedes_timing_line:
        # This is the standard position, but a cue's only line may also follow an extra blank line.
        is_sentence = " " in candidate and not has_same_pattern and not has_cue_text
        is_identifier = candidate.isdecimal() or (is_vtt and not is_sentence and lines[index - 1] == "")
    else:
        is_identifier = has_same_pattern and has_cue_text and (follows_blank_line or precedes_timing_line)
    return (lines[:index], candidate) if is_identifier else (lines, "")


def _remove_metadata_blocks(lines: list[str]) -> list[str]:
    """Remove the NOTE, STYLE and REGION blocks that follow the text of a WebVTT cue."""
    cue_lines = []
    for index, (_, group) in enumerate(groupby(lines, key=bool)):
        block = list(group)
        if index == 0 or not _METADATA_BLOCK.match(block[0]):
            cue_lines += block
    return cue_lines


def _is_rolling(text: str, captions: list[_Caption]) -> bool:
    """Detect automatic captions, in which each cue repeats the previous line. In others, a repeat is speech."""
    if _INLINE_TIMESTAMP.search(text):
        return True
    transition_count = sum(0 < caption.end - caption.start <= _MAX_TRANSITION_SECONDS for caption in captions)
    repeat_count = sum(
        len(current.lines) > 1 and previous.lines[-1:] == current.lines[:1]
        for previous, current in pairwise(captions)
    )
    return transition_count * 4 > len(captions) or repeat_count * 2 > len(captions)


def _iter_cues(captions: list[_Caption], *, is_rolling: bool) -> Iterator[Cue]:
    """Yield a cue for each line and each `<v>` span, without markup or rolling repeats."""
    previous_texts: list[str] = []
    for caption in captions:
        cues, speaker = [], ""
        for span in (span for line in caption.lines for span in _BEFORE_VOICE_TAG.split(line)):
            if voice_tag := _VOICE_TAG.search(span):
                speaker = strip_markup(voice_tag[1])
            if text := strip_markup(span):
                cues.append(Cue(caption.start, caption.end, speaker, text))
        if not cues:
            continue
        texts = [cue.text for cue in cues]
        # A repeated line is the first of its cue, and has no inline timestamps.
        may_repeat = (
            is_rolling and caption.lines[0].strip() and not _INLINE_TIMESTAMP.search(caption.lines[0])
        )
        yield from cues[_count_overlap(previous_texts, texts) if may_repeat else 0 :]
        previous_texts = texts


def _count_overlap(previous: list[str], current: list[str]) -> int:
    """Return the length of the longest prefix of `current` that is a suffix of `previous`."""
    return next((count for count in range(len(current), 0, -1) if current[:count] == previous[-count:]), 0)


def _assign_speakers(cues: list[Cue]) -> list[Cue]:
    """Move a `Name: ` prefix, as meeting tools write it, from a cue's text to its speaker.

    If most captions have a prefix, any display name is accepted. Otherwise, to exclude ordinary colons, it must
    be a proper name that is in capitals or occurs three times.
    """
    prefixes = [None if cue.speaker else _SPEAKER_PREFIX.match(cue.text) for cue in cues]
    name_counts = Counter(prefix["name"] for prefix in prefixes if prefix)
    proper_names = set(filter(_is_proper_name, name_counts))
    caption_starts = {cue.start for cue in cues}
    prefixed_starts = {cue.start for cue, prefix in zip(cues, prefixes, strict=True) if prefix}
    is_convention = len(prefixed_starts) * 2 > len(caption_starts)
    is_always_prefixed = len(prefixed_starts) == len(caption_starts) > 1
    result: list[Cue] = []
    for cue, prefix in zip(cues, prefixes, strict=True):
        previous = result[-1] if result else None
        is_first_line = previous is None or previous.start != cue.start
        if prefix:
            name = prefix["name"]
            if name in proper_names:
                is_speaker = is_convention or name_counts[name] > 2 or name.isupper()
            else:
                is_speaker = is_first_line and (
                    is_always_prefixed or (is_convention and name_counts[name] > 1)
                )
            if is_speaker:
                speaker = name[1:-1] if name[0] + name[-1] == "[]" else name
                cue = cue._replace(speaker=speaker, text=cue.text[prefix.end() :])
        if previous and not previous.text:  # the previous line has only a name
            if cue.speaker:
                result[-1] = previous._replace(speaker="", text=f"{previous.speaker}:")
            else:
                cue = cue._replace(speaker=previous.speaker)
        result.append(cue)
    if result and not result[-1].text:
        result[-1] = cues[-1]
    return result


def _is_proper_name(text: str) -> bool:
    """Return whether `text` is short and has no lowercase word, apart from particles and parentheticals."""
    words = [word for word in _PARENTHETICAL.sub("", text).split() if word not in _NAME_PARTICLES]
    return (
        0 < len(words) <= _MAX_NAME_WORD_COUNT
        and words[0].lstrip("[")[:1].isalpha()
        and not any(word.islower() for word in words)
    )
