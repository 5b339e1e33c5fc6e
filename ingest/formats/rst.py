"""reStructuredText, rendered to HTML by docutils. It reads no other file or URL, and raw content is only code.

Sphinx's directives and roles, which docutils does not know, keep their text.
"""

import re
from collections.abc import Callable
from typing import Any

from docutils import nodes
from docutils.core import publish_parts
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from docutils.transforms import Transform
from docutils.writers import html5_polyglot
from lxml.html import HtmlElement

from ingest.formats.markdown import find_title, resolve_link_target
from ingest.formats.registry import Origin
from ingest.model import Content
from ingest.web.html import convert_element, parse_html
from vault.markdown.escape import strip_control_characters

_SETTINGS = {
    "_disable_config": True,  # a docutils.conf in the working directory could override the next two
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "warning_stream": False,
    "traceback": True,  # otherwise an exception exits the process
    "line_length_limit": 1_000_000,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "toc_backlinks": False,
    "footnote_backlinks": False,
    "strip_comments": True,
    "syntax_highlight": "none",
    "math_output": "MathJax unused",
    "stylesheet_path": [],
    "embed_stylesheet": False,
    "output_encoding": "unicode",
}
_DIRECTIVE_NAME = re.compile(r"\.\. +(?:\|[^|\n]+\| +)?(\w[\w.:+-]{0,80}?) ?::(?!\S)")
_ROLE_NAME = re.compile(r"(?<!\w):(\w[\w.:+-]{0,80}?):(?=`)|(?<=`):(\w[\w.:+-]{0,80}):")
_EXPLICIT_TITLE = re.compile(r"(.*\S)\s+<[^<>]*>", re.S)
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "ipython")
_LITERAL_DIRECTIVES = ("toctree", "autosummary", "productionlist", "graphviz", "mermaid", "plot")
_INVISIBLE_DIRECTIVES = ("index", "highlight", "currentmodule", "tabularcolumns", "testsetup", "testcleanup")
_ADMONITION_TITLES = {
    "seealso": "See also",
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
    "todo": "To do",
}
_PROSE_ROLES = ("ref", "doc", "term", "abbr", "dfn", "guilabel", "menuselection", "download", "numref")


def extract_content(data: bytes, origin: Origin) -> Content:
    text = strip_control_characters(origin.decode_text(data))
    _register_extensions(text)
    writer = _Writer()
    html = publish_parts(text, writer=writer, settings_overrides=_SETTINGS)["body"]
    if not html.strip():
        return Content("", "")
    tree = parse_html(html)
    _normalize_html(tree)
    for element, attribute, target, _ in tree.iterlinks():
        if attribute in ("href", "src") and not target.startswith("#"):
            element.set(attribute, resolve_link_target(origin, target) or "")
    body = convert_element(tree, "")
    notices = []
    if writer.document is not None and (line_numbers := writer.document["unconverted_lines"]):
        notices.append(
            f"invalid markup and directives that include other content are shown as code ({len(line_numbers):,}, "
            f"the first at line {min(line_numbers)})"
        )
    return Content(find_title(body), body, notices=notices)


def _normalize_html(tree: HtmlElement) -> None:
    """Replace the markup that depends on the style sheet of docutils with standard elements."""
    for literal in tree.xpath("//span[@class='docutils literal']"):
        literal.tag = "code"
    for citation in tree.iter("cite"):
        citation.tag = "em"
    for field_list in tree.find_class("field-list"):
        field_list.tag = "ul"
        for name, value in zip(field_list.findall("dt"), field_list.findall("dd"), strict=True):
            name.tag, value.tag = "strong", "li"
            container = value[0] if len(value) and value[0].tag == "p" else value
            name.tail, container.text = " " + (container.text or ""), None
            container.insert(0, name)


def _register_extensions(text: str) -> None:
    """Register a fallback for each unknown directive and role of `text`. The registries of docutils are global."""
    for name in {name.lower() for name in _DIRECTIVE_NAME.findall(text)}:
        if name in _CODE_DIRECTIVES or name in _LITERAL_DIRECTIVES:
            directives.register_directive(name, _CodeDirective)
        elif name not in en.directives or name == "class":  # in Sphinx, `class` documents a Python class
            directives.register_directive(name, _GenericDirective)
    for name in {"".join(groups).lower() for groups in _ROLE_NAME.findall(text)} - en.roles.keys():
        roles.register_local_role(name, _convert_unknown_role)


def _convert_unknown_role(
    name: str, rawtext: str, text: str, *arguments: Any, **options: Any
) -> tuple[list[Any], list[Any]]:
    """Return the label of a cross-reference: `title` for `title <target>`, and `c` for `~a.b.c`."""
    label = nodes.unescape(text)
    if match := _EXPLICIT_TITLE.fullmatch(label):
        label = match[1]
    elif label.startswith("~") and "/" not in label:
        label = label[1:].rpartition(".")[2]
    return [nodes.Text(label) if name.lower() in _PROSE_ROLES else nodes.literal(rawtext, label)], []


class _AnyOptions(dict[str, Callable[[str], str]]):
    """An option specification that accepts every option."""

    def __bool__(self) -> bool:
        return True

    def __missing__(self, name: str) -> Callable[[str], str]:
        return directives.unchanged


class _CodeDirective(Directive):
    optional_arguments = 1
    final_argument_whitespace = True
    has_content = True
    option_spec = _AnyOptions()

    def run(self) -> list[nodes.Node]:
        argument = "".join(self.arguments)
        is_language = self.name.lower() in _CODE_DIRECTIVES and len(argument.split()) == 1
        code = "\n".join([*([] if is_language else self.arguments), *self.content])
        block = nodes.literal_block(code, code, classes=[f"language-{argument}"] if is_language else [])
        caption = self.options.get("caption")
        return [nodes.paragraph(caption, caption), block] if caption else [block]


class _GenericDirective(Directive):
    """Renders an admonition, or else the directive's name and argument followed by its content."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        if name in _INVISIBLE_DIRECTIVES:
            return []
        # Without declared arguments, `content` starts with the text that follows the directive's name.
        has_argument = bool(self.block_text.partition("\n")[0].partition("::")[2].strip())
        container: nodes.Element = nodes.container()
        if name in _ADMONITION_TITLES:
            title = _ADMONITION_TITLES[name]
            if has_argument and title.endswith("version"):
                version, _, self.content[0] = self.content[0].partition(" ")
                title += f" {version}"
            container = nodes.admonition("", nodes.title(title, title), classes=["note"])
        else:
            label = nodes.paragraph("", "", nodes.emphasis(name, name))
            if has_argument:
                label += [nodes.Text(" "), nodes.literal(self.content[0], self.content[0])]
                self.content.trim_start()
            container += label
        self.state.nested_parse(self.content, self.content_offset, container)
        return [container]


class _KeepUnconvertedMarkup(Transform):
    """Replaces an error with the markup that it quotes, which docutils would remove with the message."""

    default_priority = 860  # before `FilterMessages`

    def apply(self, **options: Any) -> None:
        line_numbers = self.document["unconverted_lines"] = []
        for message in list(self.document.findall(nodes.system_message)):
            markup = message.next_node(nodes.literal_block)
            # Other warnings quote markup that was converted too, such as a title with a short underline.
            if markup is not None and (message["level"] >= 3 or markup.astext().lstrip().startswith("..")):
                message.parent.replace(message, markup)
                line_numbers.append(message.get("line") or 1)


class _Writer(html5_polyglot.Writer):
    def get_transforms(self) -> list[type[Transform]]:
        return [*super().get_transforms(), _KeepUnconvertedMarkup]
