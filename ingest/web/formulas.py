"""Convert the math that a page marks (MathML, KaTeX, MathJax, TeX in a class or an image) to Obsidian math."""

import re

from lxml.html import HtmlElement

from ingest.web.elements import (
    collapse_whitespace,
    create_element,
    encode_placeholder,
    get_classes,
    has_ancestor,
    remove_element,
    replace_content,
)
from vault.markdown.escape import WORD_JOINER

_DISPLAY_CLASSES = frozenset(
    ("display", "katex-display", "math-display", "math-block", "mwe-math-element-block")
)
_MATH_CLASSES = frozenset(
    (
        *(
            "math",
            "latex",
            "tex",
            "katex",
            "katex-display",
            "arithmatex",
            "mwe-math-element",
            "math-container",
        ),
        *("math-inline", "math-display", "math-block", "math-tex", "stemblock"),
    )
)
# MathJax 2 renders these next to the <script> that has the TeX source.
_RENDERED_CLASSES = frozenset(
    ("MathJax", "MathJax_Preview", "MathJax_Display", "MathJax_SVG", "MathJax_SVG_Display", "MathJax_CHTML")
)
_DELIMITERS = (
    r"\\\((?P<inline>(?:(?!\\\().)+?)\\\)|\\\[(?P<display>(?:(?!\\\[).)+?)\\\]|\$\$(?P<dollars>[^$]+)\$\$"
)
_DELIMITED_TEX = re.compile(_DELIMITERS, re.S)
_MARKED_TEX = re.compile(
    r"\\\((?P<inline>.+)\\\)|\\\[(?P<display>.+)\\\]|\$\$(?P<dollars>.+)\$\$|\$(?P<dollar>.+)\$|(?P<environment>\\begin\{.+)",
    re.S,
)
_TEX_COMMENT = re.compile(r"(?<!\\)%[^\n]*\n")
_ACTIVE_COMMAND = re.compile(r"\\(?:href|url|require|style|class|cssId|html[A-Z]\w*)(?![a-zA-Z])|`")
# Where TeX would read as HTML, a wikilink or a Markdown link. TeX ignores a space there.
_MARKDOWN_BOUNDARY = re.compile(r"(?<=<)(?=\S)|(?<=\[)(?=\[)|(?<=\])(?=\()")
_TEX_ESCAPES = str.maketrans(
    {**{character: "\\" + character for character in "{}#%&_$"}, "\\": r"\backslash "}
)
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_TEMPLATES = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{{{0}}}^{{{1}}}",
    "msub": "{{{0}}}_{{{1}}}",
    "msubsup": "{{{0}}}_{{{1}}}^{{{2}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": r"\underset{{{1}}}{{\overset{{{2}}}{{{0}}}}}",
}
_MAX_MATHML_DEPTH = 100
MATHML_TAGS = ("math", "m:math", "mml:math")


def convert_formulas(root: HtmlElement) -> None:
    """Replace each formula under `root` with a placeholder for `$...$` or `$$...$$`."""
    has_tex_scripts = bool(root.xpath(".//script[starts-with(@type, 'math/tex')]"))
    for element in list(root.iterdescendants()):
        classes = get_classes(element)
        if has_tex_scripts and not _RENDERED_CLASSES.isdisjoint(classes):
            element.clear(keep_tail=True)
            remove_element(element)
        elif is_formula(element) and root in element.iterancestors() and not has_ancestor(element, "pre"):
            tex, is_display = _read_formula(element)
            if tex.strip():
                _write_formula(
                    element, tex, is_display=is_display or not _DISPLAY_CLASSES.isdisjoint(classes)
                )


def contains_formula(converted_root: HtmlElement) -> bool:
    """Return whether `convert_formulas` wrote a formula under `converted_root`."""
    return encode_placeholder("$")[:-1] in converted_root.text_content()


def is_formula(element: HtmlElement) -> bool:
    if element.tag == "script":
        return element.get("type", "").startswith("math/tex")
    if element.tag in (*MATHML_TAGS, "mjx-container", "math-renderer"):
        return True
    return not _MATH_CLASSES.isdisjoint(get_classes(element))


def mark_delimited_formulas(tree: HtmlElement) -> None:
    """If the page loads MathJax or KaTeX, wrap the TeX that they would find in its text in `<span class="math">`."""
    if not tree.xpath(
        "//script[contains(translate(@src, 'MJKTX', 'mjktx'), 'mathjax') or contains(@src, 'katex')]"
    ):
        return
    for element in list(tree.iter()):
        if element.tag in ("script", "style", "code", "pre") or has_ancestor(element, "code", "pre"):
            continue
        if is_formula(element) or any(map(is_formula, element.iterancestors())):
            continue
        for child in list(element):
            child.tail, spans = _split_delimited_tex(element, child.tail or "")
            for span in reversed(spans):
                element.insert(element.index(child) + 1, span)
        element.text, spans = _split_delimited_tex(element, element.text or "")
        element[:0] = spans


def _split_delimited_tex(owner: HtmlElement, text: str) -> tuple[str, list[HtmlElement]]:
    """Return the text before the first formula, and a <span> for each formula with the following text as tail."""
    matches = list(_DELIMITED_TEX.finditer(text))
    starts = [*(match.start() for match in matches), len(text)]
    spans = []
    for match, next_start in zip(matches, starts[1:], strict=True):
        span = create_element(owner, "span", match[0])
        span.set("class", "math")
        span.tail = text[match.end() : next_start]
        spans.append(span)
    return text[: starts[0]], spans


def _read_formula(element: HtmlElement) -> tuple[str, bool]:
    """Return the TeX of `element`, or an empty string if it has none, and whether it is display math."""
    if element.tag == "script":
        return element.text or "", "display" in element.get("type", "")
    if element.tag == "img":
        parent = element.getparent()
        return element.get("alt", ""), parent is not None and "math" in get_classes(parent)
    if element.tag not in MATHML_TAGS and element.find(".//p") is not None:
        return "", False  # a container of prose whose class is its topic
    formulas = list(element.iter(*MATHML_TAGS))
    if len(formulas) == 1:
        math = formulas[0]
        annotations = math.xpath(
            ".//*[contains(name(), 'annotation')][contains(@encoding, 'tex') or contains(@encoding, 'TeX')]"
        )
        tex = annotations[0].text_content() if annotations else math.get("alttext", "")
        is_display = math.get("display") == "block" or element.get("display") == "true"
        return tex or _convert_mathml(math), is_display
    if tex := element.get("data-latex") or element.get("data-tex") or "":
        return tex, element.tag == "div"
    numbers = element.find_class("eqno")
    text = element.text_content().strip()
    number = numbers[0].text_content() if numbers else ""
    if match := _MARKED_TEX.fullmatch(text.removeprefix(number).strip()):
        tex = match[match.lastgroup or 0]
        if label := re.search(r"[\w.]+", number):
            tex += rf" \tag{{{label[0]}}}"
        return tex, match.lastgroup not in ("inline", "dollar")
    # Pandoc writes TeX without delimiters for KaTeX.
    is_bare_tex = len(element) == 0 and bool(re.search(r"\\[a-zA-Z]|[_^]", text))
    return text if is_bare_tex else "", element.tag == "div"


def _write_formula(element: HtmlElement, tex: str, *, is_display: bool) -> None:
    tex = collapse_whitespace(_TEX_COMMENT.sub(" ", tex))
    if _ACTIVE_COMMAND.search(tex):
        replace_content(element, tex, "code")
        return
    tex = re.sub(r"(?<!\\)%", r"\\%", _MARKDOWN_BOUNDARY.sub(" ", tex))
    tex = re.sub(r"(?<!\\)\$([^$]*)\$", r"\\(\1\\)", tex)  # math nested in \text{}
    tex = re.sub(r"(?<!\\)\$", r"\\$", tex)
    if has_ancestor(element, "td", "th"):  # a pipe would end the cell
        tex = tex.replace(r"\|", r"\Vert ").replace("|", r"\vert ").strip()
    if tex.endswith("\\"):
        tex += " {}"
    if is_display:
        replace_content(element, encode_placeholder(f"$${tex}$$"), "div")
    else:
        # A dollar sign before a digit does not close a formula, and two in a row open display math.
        is_ambiguous = (element.tail or "")[:1].isdigit() or (not element.tail and _precedes_formula(element))
        replace_content(element, encode_placeholder(f"${tex}${WORD_JOINER if is_ambiguous else ''}"))


def _precedes_formula(element: HtmlElement) -> bool:
    sibling = element.getnext()
    return sibling is not None and is_formula(sibling)


def _convert_mathml(element: HtmlElement, depth: int = 0) -> str:
    """Return the TeX for a Presentation MathML element."""
    tag = str(element.tag).rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if len(element) == 0 or depth > _MAX_MATHML_DEPTH:
        text = _INVISIBLE_OPERATORS.sub("", element.text_content())
        if tag in ("mtext", "ms"):
            return rf"\text{{{text.translate(_TEX_ESCAPES)}}}"
        tex = text.strip().translate(_TEX_ESCAPES)
        return rf"\operatorname{{{tex}}}" if tag == "mi" and len(tex) > 1 and tex.isalpha() else tex
    operands = [_convert_mathml(child, depth + 1) for child in element]
    if tag in _TEMPLATES:
        return _TEMPLATES[tag].format(*operands, "", "")
    match tag:
        case "msqrt":
            return rf"\sqrt{{{' '.join(operands)}}}"
        case "mfenced":
            opener, closer = element.get("open", "("), element.get("close", ")")
            return opener.translate(_TEX_ESCAPES) + ", ".join(operands) + closer.translate(_TEX_ESCAPES)
        case "mtable":
            return r"\begin{matrix} " + r" \\ ".join(operands) + r" \end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(operands)
    return " ".join(filter(None, operands))
