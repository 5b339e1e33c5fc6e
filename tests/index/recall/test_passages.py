from hypothesis import given
from hypothesis import strategies as st

from index.engine.schema import Outline
from index.recall.passages import MAX_PASSAGE_LENGTH, split_passages
from vault.markdown.parser import parse_note

FRAGMENTS = st.sampled_from(["word ", "End. ", "\n", "\n\n", "- ", "x" * 400, "火" * 300])


def list_letters(text):
    return [character for character in text if character.isalpha()]


@given(st.lists(FRAGMENTS, max_size=25).map("".join))
def test_passages_respect_the_maximum_length_and_preserve_all_letters(text):
    note = parse_note("n.md", text)
    passages = split_passages(text, Outline(1, note.headings, note.blocks, [], [], {}))
    assert all(len(passage.text) <= MAX_PASSAGE_LENGTH + len("\n\n") for passage in passages)
    if not note.headings:
        assert list_letters("".join(passage.text for passage in passages)) == list_letters(text)
