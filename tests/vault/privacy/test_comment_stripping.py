"""A property test of comment removal."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.vault.privacy.test_redaction import redact_text
from vault.privacy.comments import RedactionError

PROSE = st.sampled_from(["word", "word ", "\n", "\n\n", "- ", "> ", "`code`", "\n```\ncode\n```\n", "# "])
COMMENT_BODIES = st.lists(
    st.sampled_from(["CANARY", " ", "\n", "\n\n", "`", "\n```\n", "$$", "[["]), max_size=5
).map("".join)
COMMENTS = st.one_of(
    COMMENT_BODIES.map("\n\n%%{}%%".format),
    COMMENT_BODIES.map("\n\n<!--{}-->".format),
    st.just(" %% CANARY %%"),
)


@settings(max_examples=settings().max_examples * 5)
@given(st.lists(PROSE | COMMENTS, max_size=8).map("".join))
def test_redaction_removes_every_comment_or_raises(text):
    try:
        assert "CANARY" not in redact_text(text)
    except RedactionError:
        assert text.count("%%") + text.count("<!--") > 1
