"""Differential tests of the block and inline parser against stock markdown-it.

The block rules use markdown-it's internal state, and redaction relies on them to know what is code.
"""

from itertools import pairwise

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from vault.markdown.parser import scan_markdown
from vault.model import DEFINITION

FRAGMENTS = [
    "[a](b)", "![c](d)", "[e ", " f](g)", "[h](<i>)", '[j](k "t")', "(", ")", "`", "``", "\\", "x ",
    "\n", "\n\n", "\t", "  ", "    ", "> ", "- ", "1. ", "# ", "```\n", "---\n", "===\n", "* * *\n",
    "<div>", "<!--", "-->", "<b>", "a|b\n", "-|-\n",
    "- a\n", "  - a `\n", "    - [l](m)\n", "\t- a\n", "      - a\n", "   * a\n",
    "[r]: n\n", "[s]: <o> 't'\n", "[u]:\n  p\n", '[v]: q\n"t"\n', "[w]: y z\n",
]  # fmt: skip
LINES = st.tuples(
    st.sampled_from(["", "", "", " ", "  ", "   ", "    ", "      ", "\t"]),
    st.sampled_from(["", "", "- ", "- ", "* ", "1. ", "> ", "-  "]),
    st.sampled_from(
        ["a", "a", "[l](m)", "", "`", "**a", "_", "1.5", "#t", "# h", "a|b", "-|-", "===", "```", "[r]: n"]
    ),
).map("".join)
NEWLINES = st.sampled_from(["\n", "\r\n"])


def build_stock_parser():
    """Return a parser that reports definitions, and like `scan_markdown` does not turn their uses into links."""
    parser = MarkdownIt("commonmark", {"maxNesting": 100, "inline_definitions": True}).enable("table")
    parser.core.ruler.after("block", "drop_references", lambda state: state.env.pop("references", None))
    return parser


STOCK_PARSER = build_stock_parser()


def iter_link_targets(tokens):
    for token in tokens:
        if token.type in ("link_open", "image"):
            yield token.attrs.get("href", token.attrs.get("src"))
        yield from iter_link_targets(token.children or [])


def list_start_lines(tokens, *token_types):
    return [token.map[0] + 1 for token in tokens if token.type in token_types]


def assert_matches_stock_parser(text):
    layout, inline, _ = scan_markdown(text)
    tokens = STOCK_PARSER.parse(text)
    # A definition whose label spans lines is not parsed; `vault.links.unparsed` finds it for redaction.
    assume(not any("\n" in token.meta.get("label", "") for token in tokens))
    if "|" not in text:  # a table row is scanned whole, so that a link in an excess cell is still found
        targets = [link.target for link in inline.links if link.style != DEFINITION]
        assert sorted(targets) == sorted(iter_link_targets(tokens))
    definitions = [(link.line, link.target) for link in inline.links if link.style == DEFINITION]
    assert definitions == [
        (token.map[0] + 1, STOCK_PARSER.normalizeLinkText(token.meta["url"]))
        for token in tokens
        if token.type == "definition"
    ]
    item_lines = [block.first_line for block in layout.blocks if block.kind == "item"]
    assert item_lines == list_start_lines(tokens, "list_item_open")
    top_level_tokens = [token for token in tokens if token.level == 0]
    assert [heading.line for heading in layout.headings] == list_start_lines(top_level_tokens, "heading_open")
    code_lines = [leaf.line for leaf in layout.leaves if leaf.kind == "code"]
    assert code_lines == list_start_lines(tokens, "fence", "code_block")


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join), NEWLINES)
def test_links_definitions_and_code_match_stock_markdown_it(text, newline):
    assert_matches_stock_parser(text.replace("\n", newline))


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(LINES | st.just(""), max_size=7).map("\n".join), NEWLINES)
@example("- `\n  [l](m)`", "\n")
@example("- a\n- a|b\n-|-\n- a", "\n")
def test_plain_paragraphs_and_lists_match_stock_markdown_it(text, newline):
    assert_matches_stock_parser(text.replace("\n", newline))


BLOCK_LINES = [
    "", "", "", "  ", "a", "[l](m)", "- a", "  - a", "    a", "1. a", "---", "===", "a|b", "-|-",
    "# h", "## h #", "# h#", "####### h", "# a|b", "```", "````", "``` a|b", "``` `", "   ```", "    ```", "~~~",
    "<!--", "-->", "<!-->", "<!-- a --> b", "<div>", "</div>", "<p a>", "<span>", '<a b=">">', "<b>a</b>",
    "> a", ">", "> - a", "> [!note] a",
]  # fmt: skip
LEAF_KINDS = {
    "paragraph_open": "text",
    "heading_open": "text",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
}


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(st.sampled_from(BLOCK_LINES), max_size=8).map("\n".join))
def test_leaf_line_ranges_and_heading_text_match_stock_markdown_it(text):
    layout = scan_markdown(text).layout
    tokens = STOCK_PARSER.parse(text)
    leaf_ranges = [
        (leaf.kind, [leaf.line - 1, leaf.line + text.count("\n", leaf.start, leaf.end)])
        for leaf in layout.leaves
        if leaf.kind != "row"
    ]
    assert leaf_ranges == [
        (LEAF_KINDS[token.type], token.map) for token in tokens if token.type in LEAF_KINDS
    ]
    assert [(heading.level, heading.text) for heading in layout.headings] == [
        (int(token.tag[1]), " ".join(content.content.split()))
        for token, content in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0
    ]


WEB_LINK_FRAGMENTS = [
    "[a](http://b)",
    '[a](https://b "t")',
    "[a](b)",
    "[",
    "]",
    "](c)",
    "!",
    "#t",
    " ",
    "`",
    "\\",
]


@settings(max_examples=settings().max_examples * 5)
@given(st.lists(st.sampled_from(WEB_LINK_FRAGMENTS), max_size=8).map("".join))
def test_skipping_web_links_does_not_change_links_or_tags(text):
    actual, expected = scan_markdown(text).inline, scan_markdown(text, include_web_links=True).inline
    assert (actual.links, actual.tags) == (expected.links, expected.tags)
