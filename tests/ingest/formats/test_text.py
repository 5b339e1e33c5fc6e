from tests.ingest.samples import (
    convert_to_markdown,
)


def test_multibyte_text_is_decoded_at_any_byte_offset():
    assert convert_to_markdown("a.txt", "x" + "火山喷发形成浮石。" * 3000).startswith("x火山")


def test_separator_controls_keep_words_apart():
    assert convert_to_markdown("a.txt", "1\v2 end\fStart") == "1 2 end\n\nStart\n"


def test_terminal_escape_sequences_are_removed_whole():
    log = "\x1b[1;31mfailed\x1b(B\x1b[m in \x1b]8;;https://example.org\x1b\\build\x1b]8;;\x07"
    assert convert_to_markdown("a.log", log) == "```log\nfailed in build\n```\n"
