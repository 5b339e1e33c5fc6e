"""A fast path that bypasses markdown-it for the common top-level blocks, with one regex match for each.

It accepts only unambiguous lines. A differential test compares the result with stock markdown-it.
"""

import re

from vault.markdown.blocks import Layout, Leaf, get_task_status
from vault.model import Block, Heading

# A line that opens no block and is not a setext underline.
_TEXT_LINE = (
    r"(?:[^\s\d#>*+_`~<$\[=|:-]|\[\[|\[(?!.*\]:)|\*\*?[^\s*]|__?[^\s_]|``?[^`\n]|#[^\s#]"
    r"|\d++(?![.)](?!\S))).*+"
)
# Text after an inline tag opens no HTML block. Without the blank line, it would continue a paragraph.
_INLINE_HTML_LINE = r"""(?<=\n\n)<(?:a|b|i|span)(?: (?:[^>"'\n]++|"[^"\n]*+")*+)?>[ \t]*+\S.*+"""
_PARAGRAPH = (
    rf"(?:(?P<bullet>[ \t]*+[-*+] )?{_TEXT_LINE}|{_INLINE_HTML_LINE})(?:\n[ \t]*+{_TEXT_LINE})*+"
    r"(?!\n[ \t]*+(?:[|:]|-[^ ]))"  # the header row of a table
)
_TABLE_HEADER = r"(?=.*+\n[ \t]*+[|:-])[^\n|]*+\|"
_HEADING = r"#{1,6} (?:[^\n#]++|#++(?![ \t]*+$))*+$"  # without a closing sequence
_FENCED_CODE = (
    r"(?P<fence>(?P<marker>[`~])(?P=marker){2,}+)[^`\n]*+(?:\n.*+)*?\n {0,3}(?P=fence)(?P=marker)*+[ \t]*+$"
)
_HTML = r"<!(?=--)[^-]*+(?:-(?!->)[^-]*+)*+-->.*+|</?(?:details|div|iframe|p|table)[ >].*+(?:\n[ \t]*+.++)*+"
_QUOTE = rf"(?:> {_TEXT_LINE}(?:\n(?=>))?)++(?=\n[ \t]*+$|\Z)"  # of one paragraph
_BLANK_LINES = re.compile(r"(?:[ \t]*+\n)*+(?:[ \t]*+\Z)?")
# The name of each outer group is the kind of its block.
_PLAIN_BLOCK = re.compile(
    rf"(?:(?P<text>{_PARAGRAPH})|(?!{_TABLE_HEADER})"
    rf"(?:(?P<heading>{_HEADING})|(?P<html>{_HTML})|(?P<code>{_FENCED_CODE})|(?P<quote>{_QUOTE})))"
    rf"{_BLANK_LINES.pattern}",
    re.M,
)
_LEAF_KINDS = {"text": "text", "heading": "text", "quote": "text", "html": "html", "code": "code"}
_new_tuple = tuple.__new__  # builds a named tuple in half the time; a vault has several hundred thousand


def is_plain_block_start(source: str, position: int) -> bool:
    return source[position] not in " \t" and _PLAIN_BLOCK.match(source, position) is not None


def read_plain_blocks(source: str, position: int, line: int, offset: int, layout: Layout) -> tuple[int, int]:
    """Add the consecutive plain blocks from `position` on to `layout`, except those that a later line could continue.

    `position` is the start of `line` in `source`, and `offset` is the start of `source` in its file. Return the
    position and line of the first block that was not added, or the length of `source` if there is none.
    """
    leaves, blocks, headings, _ = layout
    end = position
    if blank_lines := _BLANK_LINES.match(source, position):
        position = blank_lines.end()
    line += source.count("\n", end, position)
    content_columns = [0]  # the column at which the text of each open item starts
    open_count = 0  # of the last blocks: a paragraph or an unindented item, and the indented items after it
    bullet = None
    while match := _PLAIN_BLOCK.match(source, position):
        kind = block_kind = match.lastgroup or ""
        task_status = ""
        next_bullet = match["bullet"]
        indent = len(next_bullet.expandtabs(4)) - 2 if next_bullet else 0
        if indent:
            while content_columns[-1] > indent:
                content_columns.pop()
            if indent - content_columns[-1] > 3:
                break  # indented code
            open_count += 1
        else:
            content_columns = [0]
            open_count = 1 if kind == "text" else 0
        bullet, end = next_bullet, match.end(kind)
        if bullet:
            content_columns.append(indent + 2)
            block_kind, task_status = "item", get_task_status(source, position)
        elif kind == "heading":
            marker, *words = match[kind].split()
            headings.append(_new_tuple(Heading, (line, len(marker), " ".join(words))))
        last_line = line + source.count("\n", position, end)
        leaves.append(_new_tuple(Leaf, (_LEAF_KINDS[kind], offset + position, offset + end, line)))
        blocks.append(_new_tuple(Block, (line, last_line, block_kind, task_status)))
        position = match.end()
        line = last_line + source.count("\n", end, position)
    if open_count and position < len(source):
        has_blank_line = source.count("\n", end, position) > 1
        may_continue_list = bullet and source.startswith((" ", "\t", "-", "+", "* ", "*\t"), position)
        if may_continue_list or not has_blank_line:
            position, line = leaves[-open_count].start - offset, leaves[-open_count].line
            del leaves[-open_count:], blocks[-open_count:]
    return position, line
