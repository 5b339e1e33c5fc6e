"""Preprocess a Word document: remove hidden text, and rewrite what anydoc omits as markup that it reads."""

import re
from collections import Counter

from ingest.formats.archives import read_office_metadata
from ingest.formats.office.charts import normalize_charts
from ingest.formats.office.diagrams import normalize_diagrams
from ingest.formats.office.model import (
    FOOTER_LABEL,
    HEADER_LABEL,
    SCRIPT_END,
    SECTION_MARKER,
    SUBSCRIPT_START,
    SUPERSCRIPT_START,
    Loss,
    PreparedDocument,
    Section,
    format_comment_prefix,
)
from ingest.formats.office.package import Element, Package, R, append_element, remove_element
from ingest.formats.office.symbols import decode_symbol

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
W = f"{{{_NAMESPACE}}}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_VALUE = f"{W}val"
_FALSE_VALUES = ("0", "false", "off")
_SCRIPT_MARKERS = {"superscript": SUPERSCRIPT_START, "subscript": SUBSCRIPT_START}
_SUPPORTED_NUMBER_FORMAT = re.compile(r"none|bullet|decimal|(lower|upper)(Letter|Roman)")
_STRUCTURAL_RUN_TAGS = (f"{W}rPr", f"{W}fldChar", f"{W}instrText")

type Styles = dict[str, Element]  # by style id


def prepare_document(data: bytes) -> PreparedDocument:
    package = Package(data)
    title, properties = read_office_metadata(package.archive)
    prepared = PreparedDocument(properties=properties)
    main_name = package.find_related_part("", "officeDocument", "word/document.xml")

    def load_related_part(kind: str) -> tuple[str, Element]:
        name = package.find_related_part(main_name, kind, f"word/{kind}.xml")
        return name, package.load_part(name, f'<{kind} xmlns="{_NAMESPACE}"/>')

    body = package.load_part(main_name).find(f"{W}body")
    footnotes_name, footnotes = load_related_part("footnotes")
    styles_root = load_related_part("styles")[1]
    styles = {style.get(f"{W}styleId"): style for style in styles_root.iter(f"{W}style")}
    prepared.sections = _append_headers_and_footers(package, main_name, body)
    comments_name = load_related_part("comments")[0]
    _convert_comments(package.import_part(comments_name, footnotes_name), footnotes)
    for root in (body, footnotes, load_related_part("endnotes")[1]):
        _replace_special_characters(root, prepared.loss_counts)
        _apply_run_properties(root, styles, prepared.loss_counts)
        _remove_deleted_content(root, prepared.loss_counts)
        _merge_paragraphs(root, styles)
        for reference in root.iter(f"{W}commentReference"):
            reference.tag = f"{W}footnoteReference"
            reference.set(f"{W}id", f"comment{reference.get(f'{W}id')}")
    _share_list_counters(load_related_part("numbering")[1], body, styles_root, prepared.loss_counts)
    normalize_charts(package, main_name)
    normalize_diagrams(package, main_name)
    prepared.loss_counts[Loss.SUBDOCUMENT] = len(list(body.iter(f"{W}altChunk", f"{W}subDoc")))
    prepared.title = _mark_headings(body, styles) or title
    prepared.data = package.serialize()
    return prepared


def _append_headers_and_footers(package: Package, main_name: str, body: Element) -> list[Section]:
    """Append each header and footer that a page displays to `body`, after a section marker."""
    settings_name = package.find_related_part(main_name, "settings")
    has_even_pages = bool(settings_name) and _is_on(
        package.load_part(settings_name).find(f"{W}evenAndOddHeaders")
    )
    sections = []
    for kind, label in (("header", HEADER_LABEL), ("footer", FOOTER_LABEL)):
        part_names = package.find_related_parts(main_name, kind)
        references = list(body.iter(f"{W}{kind}Reference"))
        has_title_page = any(map(_is_on, body.iter(f"{W}titlePg")))
        is_displayed = {"first": has_title_page, "even": has_even_pages}
        for reference in references:
            if is_displayed.get(reference.get(f"{W}type"), True) and (
                name := part_names.pop(reference.get(f"{R}id"), "")
            ):
                root = package.import_part(name, main_name)
                _remove_page_numbers(root)
                append_element(body, f"{W}p", f"{W}r", f"{W}t", text=SECTION_MARKER)
                body.extend(root)
                sections.append(Section(label))
    return sections


def _remove_page_numbers(root: Element) -> None:
    """Remove the cached results of page number fields."""
    instruction, is_page_number = "", False
    for element in list(root.iter(f"{W}fldSimple", f"{W}fldChar", f"{W}instrText", f"{W}t")):
        if element.tag == f"{W}fldSimple" and _is_page_field(element.get(f"{W}instr", "")):
            remove_element(element)
        elif element.tag == f"{W}instrText":
            instruction += element.text or ""
        elif element.tag == f"{W}fldChar":
            is_page_number = element.get(f"{W}fldCharType") == "separate" and _is_page_field(instruction)
            instruction = ""
        elif element.tag == f"{W}t" and is_page_number:
            element.text = ""


def _is_page_field(instruction: str) -> bool:
    return re.match(r"\s*(PAGE|NUMPAGES|SECTIONPAGES)\b", instruction, re.I) is not None


def _convert_comments(comments: Element, footnotes: Element) -> None:
    for comment in comments.findall(f"{W}comment"):
        comment.tag = f"{W}footnote"
        comment.set(f"{W}id", f"comment{comment.get(f'{W}id')}")
        if (paragraph := comment.find(f"{W}p")) is not None:
            prefix = format_comment_prefix(comment.get(f"{W}author"))
            paragraph.insert(0, append_element(paragraph, f"{W}r", f"{W}t", text=prefix).getparent())
        footnotes.append(comment)


def _replace_special_characters(root: Element, loss_counts: Counter[Loss]) -> None:
    """Replace checkboxes, symbols, nonbreaking hyphens and ruby annotations with text elements."""
    for checkbox in list(root.iter(f"{W}checkBox")):
        state = checkbox.find(f"{W}checked")
        is_checked = _is_on(checkbox.find(f"{W}default") if state is None else state)
        for field_start in checkbox.iterancestors(f"{W}fldChar"):
            text = append_element(field_start.getparent(), f"{W}t", text="☒" if is_checked else "☐")
            field_start.addprevious(text)
    for element in list(root.iter(f"{W}sym", f"{W}noBreakHyphen", f"{W}ruby")):
        if element.tag == f"{W}sym":
            text = decode_symbol(element.get(f"{W}font", ""), int(element.get(f"{W}char", "0"), 16))
            loss_counts[Loss.SYMBOL] += text == "\ufffd"
        elif element.tag == f"{W}ruby":
            text = f"{_get_text(element.find(f'{W}rubyBase'))}({_get_text(element.find(f'{W}rt'))})"
        else:
            text = "-"
        element.clear()
        element.tag, element.text = f"{W}t", text


def _apply_run_properties(root: Element, styles: Styles, loss_counts: Counter[Loss]) -> None:
    """Empty the hidden runs, and enclose superscripts and subscripts in markers."""
    hidden_styles = _resolve_style_property(styles, "vanish")
    script_styles = _resolve_style_property(styles, "vertAlign")
    for run, vanish in _resolve_run_property(root, "vanish", hidden_styles).items():
        if _is_on(vanish):
            loss_counts[Loss.HIDDEN_TEXT] += bool(_get_text(run).strip())
            run[:] = [child for child in run if child.tag in _STRUCTURAL_RUN_TAGS]
    for run, alignment in _resolve_run_property(root, "vertAlign", script_styles).items():
        if marker := _SCRIPT_MARKERS.get(alignment.get(_VALUE)):
            for text in run.findall(f"{W}t"):
                text.text = f"{marker}{text.text or ''}{SCRIPT_END}"


def _resolve_style_property(styles: Styles, name: str) -> dict[str, Element]:
    """Return the run property `name` by style id, for each style that sets or inherits it."""
    properties: dict[Element, Element] = {}
    for style_id in styles:
        current_id, visited_ids = style_id, set()
        while current_id in styles and current_id not in visited_ids:
            visited_ids.add(current_id)
            if (element := styles[current_id].find(f"{W}rPr/{W}{name}")) is not None:
                properties[style_id] = element
                break
            current_id = _get_value(styles[current_id], "basedOn")
    return properties


def _resolve_run_property(
    root: Element, name: str, style_properties: dict[str, Element]
) -> dict[Element, Element]:
    """Return the property `name` by run. Direct formatting overrides the run's style, then the paragraph's."""
    properties: dict[Element, Element] = {}
    for tag in (f"{W}pStyle", f"{W}rStyle", f"{W}{name}"):
        for element in root.iter(tag):
            value = element if tag == f"{W}{name}" else style_properties.get(element.get(_VALUE))
            if value is None:
                continue
            owner = element.getparent().getparent()
            if owner.tag == f"{W}p":
                properties |= dict.fromkeys(owner.iter(f"{W}r", f"{M}r"), value)
            elif owner.tag in (f"{W}r", f"{M}r"):
                properties[owner] = value
    return properties


def _remove_deleted_content(root: Element, loss_counts: Counter[Loss]) -> None:
    for deletion in list(root.iter(f"{W}del")):
        parent = deletion.getparent()
        if parent.tag == f"{W}trPr":
            remove_element(parent.getparent())
        elif len(deletion):
            loss_counts[Loss.DELETION] += 1
            remove_element(deletion)


def _merge_paragraphs(root: Element, styles: Styles) -> None:
    """Join each drop cap, and each paragraph whose mark is hidden or deleted, with the next paragraph.

    Otherwise a paragraph that Word does not display would increment a list counter.
    """
    hidden_styles = _resolve_style_property(styles, "vanish")
    for element in list(
        root.iter(f"{W}framePr", f"{W}vanish", f"{W}del", f"{W}moveFrom", f"{W}pStyle"),
    ):
        owner = element.getparent()
        if element.tag == f"{W}framePr":
            should_merge = element.get(f"{W}dropCap", "none") != "none"
        elif element.tag == f"{W}pStyle":
            should_merge = _is_on(hidden_styles.get(element.get(_VALUE))) and not _get_text(owner.getparent())
        else:
            # A style separator (specVanish) ends a run-in heading, which remains a heading.
            should_merge = _is_on(element) and owner.find(f"{W}specVanish") is None
            owner = owner.getparent()
        if not should_merge or owner is None or owner.tag != f"{W}pPr":
            continue
        paragraph = owner.getparent()
        following = paragraph.getnext()
        content = [child for child in paragraph if child is not owner]
        if following is not None and following.tag == f"{W}p":
            index = 0 if following.find(f"{W}pPr") is None else 1
            following[index:index] = content
            remove_element(paragraph)
        else:
            for numbering in owner.findall(f"{W}numPr") if not _get_text(paragraph) else ():
                remove_element(numbering)


def _share_list_counters(
    numbering: Element, body: Element, styles_root: Element, loss_counts: Counter[Loss]
) -> None:
    """Give one id to the instances of a list definition that override nothing, since Word numbers them as one."""
    definitions = {item.get(f"{W}abstractNumId"): item for item in numbering.iterfind(f"{W}abstractNum")}
    references = [*body.iter(f"{W}numId"), *styles_root.iter(f"{W}numId")]
    used_ids = {reference.get(_VALUE) for reference in references}
    first_ids: dict[str, str] = {}
    aliases = {}
    for instance in numbering.iterfind(f"{W}num"):
        instance_id, definition_id = instance.get(f"{W}numId"), _get_value(instance, "abstractNumId")
        if instance.find(f"{W}lvlOverride") is None:
            aliases[instance_id] = first_ids.setdefault(definition_id, instance_id)
        if instance_id in used_ids and definition_id in definitions:
            loss_counts[Loss.NUMBER_FORMAT] += not all(
                _SUPPORTED_NUMBER_FORMAT.fullmatch(element.get(_VALUE, ""))
                for element in definitions[definition_id].iter(f"{W}numFmt")
            )
    for reference in references:
        if alias := aliases.get(reference.get(_VALUE)):
            reference.set(_VALUE, alias)


def _mark_headings(body: Element, styles: Styles) -> str:
    """Set the outline level of titles, and of headings whose style is undefined. Return the first title."""
    style_names = {style_id: _get_value(style, "name") for style_id, style in styles.items()}
    title = ""
    for reference in list(body.iter(f"{W}pStyle")):
        style_id, properties = reference.get(_VALUE, ""), reference.getparent()
        if style_names.get(style_id, style_id).lower() == "title":
            title = title or _get_text(properties.getparent())
            append_element(properties, f"{W}outlineLvl").set(_VALUE, "0")
        elif style_id not in styles and (match := re.fullmatch(r"Heading([1-9])", style_id)):
            append_element(properties, f"{W}outlineLvl").set(_VALUE, str(int(match[1]) - 1))
    return title


def _get_text(element: Element) -> str:
    return "".join(
        text.text or "" if text.tag in (f"{W}t", f"{M}t") else " "
        for text in element.iter(f"{W}t", f"{M}t", f"{W}br")
    )


def _get_value(parent: Element, child_name: str) -> str:
    child = parent.find(f"{W}{child_name}")
    return "" if child is None else child.get(_VALUE, "")


def _is_on(toggle: Element | None) -> bool:
    return toggle is not None and toggle.get(_VALUE) not in _FALSE_VALUES
