"""Edge cases in which redaction must neither leak nor be slow."""

import pytest

from vault.privacy.comments import RedactionError
from vault.privacy.redaction import LinkPolicy, Redactor
from vault.privacy.secrets import find_secrets


def redact_text(text):
    policy = LinkPolicy(
        resolve=lambda target: target if target.endswith(".md") else None,
        may_link="Open.md".__eq__,
        is_private=lambda target: target.endswith(".md") and target != "Open.md",
        is_heading_masked=lambda target, fragment: False,
    )
    return Redactor(policy).redact_note(text, ()).text


@pytest.mark.parametrize(
    "text",
    [
        "```py %%CANARY%% <!--CANARY--> [[CANARY]]\ncode\n```",
        "[an aside with [CANARY][q] in it]\n\n[q]: X.md",
        "[\n\n[CANARY][q]\n\n[q]: X.md\n\n]",
        "See [CANARY][q].\n[q]: CANARY.md",
        '[[x](X.md "]]CANARY")',
        '`<a href="` <a href="X.md">CANARY</a> <a href=">',
        '<div>[x](X.md ") CANARY")</div>',
        '<img src="CANARY.md" alt=it\'s>',
        "<!-- a --> `x <!-- CANARY --> y`",
        "<!--$-->```\n\n%%CANARY%%",
        "text\n[//]: # (a `%%` CANARY `%%`)",
        "text\n[//]: # (" + "a line\n" * 1000 + "CANARY)",
    ],
    ids=lambda text: text[:30],
)
def test_comments_and_private_labels_are_removed(text):
    assert "CANARY" not in redact_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "    %%time\n\n%%\nCANARY\n%%\n\n    %%time",
        "[//]: # (a\nCANARY <!--)\n\n-->",
        "```<!--`-->\n[[CANARY]]",
        "`<!---->``a``[[CANARY]]```",
        "$a %% b$ %% CANARY %% $c %% d$",
        r"\%% a %% CANARY %% b \%%",
        '<!-->\n\n[//]: # "--> CANARY"',
    ],
)
def test_ambiguous_comment_marker_raises_redaction_error(text):
    with pytest.raises(RedactionError):
        redact_text(text)


@pytest.mark.parametrize(
    "text", ["[a [b][r] c] [r][] [[Open.md]]\n\n[r]: Open.md", "[a] [b]\n\n[a]: Open.md\n[b]: #heading"]
)
def test_definitions_of_shared_notes_are_kept(text):
    assert redact_text(text) == text + "\n"


@pytest.mark.parametrize(
    "unit", ["[//]: # (a\n", "[a]: # (a %%b%%\n", "%%<%% ", "<a href=X.md>", "eyJ", "[[a\n", "[a](b\n"]
)
def test_many_unclosed_markers_are_redacted_or_refused(unit):
    try:
        text = redact_text(unit * 40_000)
    except RedactionError:
        text = ""
    assert not find_secrets(text) and "X.md" not in text and "%%" not in text


@pytest.mark.parametrize(
    "text",
    [
        "a <!-- b\n\n%% x --> CANARY %% c %%",
        "a <!-- b\n\n[//]: # (x --> CANARY)",
        "a <!-- b\n\n[[x --> CANARY]]",
    ],
)
def test_ambiguous_html_comment_raises_redaction_error(text):
    with pytest.raises(RedactionError):
        redact_text(text)


def test_multiline_html_comment_with_links_is_removed():
    assert redact_text("a <!-- see\n[[X]] and [b](X.md) --> c") == "a c\n"
