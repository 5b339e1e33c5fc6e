import pytest

from pumice.agent.learn.statements import extract_statements


@pytest.mark.parametrize(
    "sentence",
    [
        "Never commit with the token abc123XYZsecret456 please.",
        "Always log in with the password hunter2 on staging.",
        "Always use 9f8e7d6c5b4a3210 as the API key.",
        "Never paste q7Zp2Lk9Xw4Vb8Nc3M in a ticket.",
    ],
)
def test_a_sentence_with_a_credential_is_dropped(sentence):
    assert extract_statements(sentence) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "Never commit a token or password.",
        "Always hash passwords with argon2id.",
        "Always use Float32ArrayBuffer here.",
    ],
)
def test_a_sentence_that_only_mentions_credentials_is_kept(sentence):
    assert [statement.quote for statement in extract_statements(sentence)] == [sentence]


def test_later_paragraphs_are_included_and_indented_lines_are_excluded():
    message = "Thanks.\n\nAlways use tabs in Makefiles.\n  Never call this twice"
    assert [statement.quote for statement in extract_statements(message)] == ["Always use tabs in Makefiles."]


@pytest.mark.parametrize(
    "message",
    ['Use a 13" screen ' + "and so on " * 100, "\n" * 30_000 + "x", "<" + "a" * 30_000, "<a" * 15_000],
    ids=["open quote", "blank lines", "long tag", "open tags"],
)
def test_unclosed_delimiters_cause_no_catastrophic_backtracking(message):
    assert not extract_statements(message)
