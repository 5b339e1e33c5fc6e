import pytest

from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import (
    convert_to_markdown,
)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.vtt",
            "WEBVTT\n\nNOTE no\n\nid\n00:01.000 --> 00:02.000\n<v Ann>1 &lt; 2\n<v Bo>Yes.",
            "**00:01** **Ann:** 1 < 2\n\n**00:01** **Bo:** Yes.\n",
        ),
        (
            "a.SRT",
            "\r\n1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>No.</i>\r\n\r\n2\r\n00:00:02,000 --> 00:00:03,000\r\nNo.\r\n",
            "**00:01** No. No.\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.000\nAnn Lee: Hi\n\n00:02.000 --> 00:03.000\nAnn Lee: all",
            "**00:01** **Ann Lee:** Hi all\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.000\n \ngo<00:00:01.500><c> on</c>\n\n00:02.000 --> 00:02.010\ngo on\n \n\n"
            "00:02.010 --> 00:03.000\ngo on\ngo<00:00:02.500><c> on</c>\n\n00:03.000 --> 00:03.010\ngo on\n \n",
            "**00:01** go on go on\n",
        ),
    ],
)
def test_cues_become_paragraphs_with_timestamps_and_speakers(name, text, expected):
    assert convert_document(text.encode(), Origin(name)).body == expected


def test_srt_cues_with_a_padded_or_missing_number_are_kept():
    text = "1 \n00:00:01,000 --> 00:00:02,000\nNo.\n\n00:00:02,000 --> 00:00:03,000\nNo.\nI said no.\n"
    assert "No. No. I said no." in convert_to_markdown("a.srt", text)


def test_second_voice_on_one_line_starts_a_new_paragraph():
    assert "**B:** Ho" in convert_to_markdown(
        "a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>Hi</v> <v B>Ho</v>"
    )


def build_subtitles(*cue_texts, header="WEBVTT\n\n"):
    return header + "\n".join(
        f"00:{index:02}.000 --> 00:{index + 1:02}.000\n{text}\n" for index, text in enumerate(cue_texts)
    )


@pytest.mark.parametrize(
    "timing_line",
    [
        "01:05,000 --> 01:06,000",
        "00:01:05 --> 00:01:06",
        "00:01:05:250 --> 00:01:06:000",
        "0:1:5.2-->0:1:6.25",
        "00:01:05,000 -> 00:01:06,000 X1:10 X2:20",
    ],
)
def test_nonstandard_timing_line_is_parsed(timing_line):
    text = f"1\n00:00:01,000 --> 00:00:02,000\nOne\n\n2\n{timing_line}\nTwo\n"
    assert convert_document(text.encode(), Origin("a.srt")).body == "**00:01** One\n\n**01:05** Two\n"


def test_cue_with_an_invalid_timestamp_is_kept_and_counted():
    text = "1\n00:00:01,000 --> 00:00:02,000\nOne\n\n2\n00:00:xx,000 --> 00:00:03,000\nTwo\n"
    content = convert_document(text.encode(), Origin("a.srt"))
    assert content.body == "**00:01** One Two\n"
    assert content.notices == ["cues with an invalid start time, placed after the previous cue: 1"]


@pytest.mark.parametrize(
    ("name", "template", "expected"),
    [
        ("a.vtt", "WEBVTT\n\n{0}\n\nOne\n\nmore\n\n{1}\n\nTwo", "One more Two"),
        ("a.vtt", "WEBVTT\n\n{0}\n\nOne more\n{1}\nTwo", "One more Two"),
        ("a.vtt", "WEBVTT\n\ncue-9\n{0}\nOne\ncue-10\n{1}\nTwo", "One Two"),
        ("a.vtt", "WEBVTT\n\n{0}\nOne\n\nNOTE a\ncomment\n\nsecond cue\n{1}\nNOTE this", "One NOTE this"),
        ("a.srt", "1\n{0}\nOne\n2\n{1}\nTwo", "One Two"),
        ("a.srt", "1\n\n{0}\n\nOne\n\n\n2\n\n{1}\n\nTwo", "One Two"),
        ("a.srt", "1\n{0}\n1984\n\n2\n{1}\n42", "1984 42"),
        ("a.srt", "{0}\nIt was\n1984\n{1}\nTwo", "It was 1984 Two"),
        ("a.srt", "1\n{0}\n<i>R&amp;D</i>&nbsp;Q&notes\n\n2\n{1}\nOne --> two", "R&D Q&notes One --> two"),
    ],
)
def test_cue_text_is_separated_from_identifiers_and_comments(name, template, expected):
    text = template.format("00:01.000 --> 00:02.000", "00:02.000 --> 00:03.000")
    assert convert_document(text.encode(), Origin(name)).body == f"**00:01** {expected}\n"


@pytest.mark.parametrize(
    "speaker", ["Roe, Jo", "Dr. Jo van Roe (she/her)", "jo.roe", "Jo's work phone", "王芳", "Jo Roe | Acme"]
)
def test_display_name_is_a_speaker(speaker):
    text = build_subtitles("Ann: Hi", f"{speaker}: Hello\nthe plan is: go", "Ann: Yes")
    assert f"**00:01** **{speaker}:** Hello the plan is: go\n" in convert_to_markdown("a.vtt", text)


@pytest.mark.parametrize("template", ["[{0}]: {1}", "{0}：{1}", "{0}:\n{1}", "<v.loud {0}>{1}</v>"])
def test_speaker_notation_is_recognized(template):
    text = build_subtitles(template.format("Ann", "Hi"), template.format("Bo", "Hello"))
    assert convert_to_markdown("a.vtt", text) == "**00:00** **Ann:** Hi\n\n**00:01** **Bo:** Hello\n"


@pytest.mark.parametrize("cue_texts", [("Step One: mix", "Then", "bake"), ("It says", "so", "WARNING:")])
def test_ordinary_colon_is_not_a_speaker_prefix(cue_texts):
    assert convert_to_markdown("a.vtt", build_subtitles(*cue_texts)) == f"**00:00** {' '.join(cue_texts)}\n"


def test_repeated_speech_with_inline_timestamps_is_kept():
    text = build_subtitles("la<00:00.500> la", "la<00:01.500> la")
    assert convert_to_markdown("a.vtt", text) == "**00:00** la la la la\n"
