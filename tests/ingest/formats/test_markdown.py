from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import (
    convert_to_markdown,
)


def test_inline_html_is_unwrapped_and_other_angle_brackets_are_escaped():
    text = "if a<b and c>d, Box<A>, 10<sup>6</sup> <kbd>K</kbd>"
    assert "if a&lt;b and c>d, Box&lt;A>, 10^6 K" in convert_to_markdown("a.md", text)


def test_other_properties_become_a_code_block_and_an_open_fence_is_closed():
    expected = "%%\n```yaml\nsummary: Kept\n```\n%%\n\n```\nopen\n```\n"
    assert expected in convert_to_markdown("a.md", "---\nsummary: Kept\n---\n```\nopen")


def test_title_keeps_the_number_and_loses_the_markup():
    assert convert_document(b"# 1. Set up `pumice`\n\ntext", Origin("a.md")).title == "1. Set up pumice"


def test_numbers_in_properties_keep_their_spelling():
    content = convert_document(b"---\ntitle: 007\npublished: 2024.10\nzip: 02134\n---\ntext", Origin("a.md"))
    assert (content.title, content.properties["published"]) == ("007", "2024.10")
    assert "zip: 02134" in content.body


def test_toml_frontmatter_supplies_properties_and_the_rest_is_hidden_as_written():
    toml = 'title = 1.10\nauthor = ["Ann", "Bo"]\nshare = "private"\nweight = 1_000\n[extra]\nmask = 0xFF'
    content = convert_document(f"+++\n{toml}\n+++\n\ntext".encode(), Origin("a.md"))
    assert (content.title, content.properties["author"], content.always_private) == ("1.10", "Ann, Bo", True)
    assert content.body == "%%\n```toml\nweight = 1_000\n[extra]\nmask = 0xFF\n```\n%%\n\ntext\n"


def test_invalid_toml_frontmatter_is_hidden_whole():
    assert convert_to_markdown("a.md", "+++\nkey = ?\n+++\ntext") == "%%\n```toml\nkey = ?\n```\n%%\n\ntext\n"
