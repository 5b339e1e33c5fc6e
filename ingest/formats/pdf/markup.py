"""Translate the inline Markdown in liteparse's blocks to marker characters."""

import re

from ingest.formats.pdf import inline

_TOKEN = re.compile(r"\\[\\*_]|\*{1,3}|</?(?:su[pb]|u|mark)>|~~|`|\$(?=\S)[^$]+\$|\s+|[^\\*<~`$\s]+|.")
_SCRIPT_MARKERS = {
    "<sup>": inline.SUPERSCRIPT_START,
    "</sup>": inline.SUPERSCRIPT_END,
    "<sub>": inline.SUBSCRIPT_START,
    "</sub>": inline.SUBSCRIPT_END,
}
_STYLES = {"*": {inline.ITALIC}, "**": {inline.BOLD}, "***": {inline.BOLD, inline.ITALIC}}
_EMPHASIS_DELIMITER = re.compile(r"(?<=[^\s\\])\*{1,3}(?= )|(?<= )\*{1,3}(?=\S)")
_LATEX_SYNTAX = re.compile(r"\\[a-zA-Z]+|[_^]\{")
_OMITTED_DELIMITERS = {"~~", "`", "<u>", "</u>", "<mark>", "</mark>"}
_SYNTAX_CHARACTER = re.compile(r"[\\*<~`$]")
_SCRIPT = re.compile(r"<(su[pb])>([^<]*)</\1>")
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_OBSIDIAN_SYNTAX = re.compile(r"\[\[|\]\(|%%|<[%!/a-zA-Z]|`|#")


def parse_markup(markdown: str, source_text: str, *, is_escaped: bool = True) -> str:
    """Return `markdown` as text with markers.

    liteparse escapes only `\\`, `*` and `_`, so other syntax is literal if it occurs in `source_text`.
    Emphasis applies to whole words. Table cells have neither emphasis nor escapes, so `is_escaped` is False.
    """
    markdown = _CONTROL_CHARACTER.sub("", inline.strip_markers(markdown))
    if not _SYNTAX_CHARACTER.search(markdown):
        return markdown
    markdown = _SCRIPT.sub(_validate_script, markdown)
    words, word = [], ""
    word_style: set[str] | None = None
    style: set[str] = set()
    for token in [*_TOKEN.findall(markdown), " "]:
        if token.isspace():
            if word:
                words.append("".join(sorted(word_style or ())) + word)
            word, word_style = "", None
        elif token[0] == "*" and is_escaped:
            style ^= _STYLES[token]
        elif token in _SCRIPT_MARKERS and token not in source_text:
            word += _SCRIPT_MARKERS[token]
        elif token in _OMITTED_DELIMITERS and token not in source_text:
            continue
        elif token[0] == "$" and len(token) > 1:
            if not _is_formula(token, source_text):
                word += "$" + parse_markup(token[1:-1], source_text, is_escaped=is_escaped) + "$"
            else:
                for delimiter in _EMPHASIS_DELIMITER.findall(token):
                    style ^= _STYLES[delimiter]
                formula = inline.MATH_SPACE.join(_EMPHASIS_DELIMITER.sub("", token[1:-1]).split())
                word += inline.MATH_DELIMITER + formula + inline.MATH_DELIMITER
                word_style = set()
        else:
            word += token[-1] if token[0] == "\\" and is_escaped else token
            if any(map(str.isalnum, token)):
                word_style = set(style) if word_style is None else word_style & style
    return " ".join(words)


def _validate_script(script: re.Match[str]) -> str:
    """Remove the tags around a phrase or a separate word, which is only text on another baseline."""
    is_attached = bool(script.string[script.start() - 1 : script.start()].strip())
    return script[0] if " " not in script[2] and (is_attached or script[2].isdigit()) else script[2]


def _is_formula(token: str, source_text: str) -> bool:
    """Return whether the `$...$` in `token` is LaTeX that liteparse generated from math fonts."""
    if _OBSIDIAN_SYNTAX.search(token):
        return False
    return "$" not in source_text or any(syntax not in source_text for syntax in _LATEX_SYNTAX.findall(token))
