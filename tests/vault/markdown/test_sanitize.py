import pytest

from vault.markdown.sanitize import disable_active_content, sanitize_markdown


@pytest.mark.parametrize("sanitize", [disable_active_content, sanitize_markdown])
@pytest.mark.parametrize(
    ("text", "active_syntax"),
    [
        ("```dataview\nLIST\n```", "dataview"),
        ("> ~~~ Tasks\n> done\n> ~~~", "Tasks"),
        ("````ad-note\n```query\nx\n```\n````", "query"),
        ("a `= this.file.name` b", "`="),
        ("<script>x()</script>", "<script"),
        ("a <IFRAME src='https://example.org'>", "<IFRAME"),
        ('<img alt=">" onerror="x()">', "<img"),
        ("[a](javascript:x)", "javascript:"),
        ("<% x %>", "<%"),
    ],
)
def test_active_content_is_disabled(sanitize, text, active_syntax):
    assert active_syntax not in sanitize(text)


def test_passive_markup_and_code_are_unchanged():
    text = "[[a]] #b <b>c</b> `d` = e `<script>`\n\n```html\n<iframe onload=x>\n```\n"
    assert disable_active_content(text) == text
