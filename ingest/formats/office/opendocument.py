"""Preprocess an ODT or ODP file: remove hidden content, and rewrite what anydoc omits as markup that it reads."""

import posixpath
import re
from collections import Counter
from copy import deepcopy

from ingest.errors import SourceError
from ingest.formats.archives import discard_placeholder
from ingest.formats.office.model import (
    FOOTER_LABEL,
    HEADER_LABEL,
    PASSWORD_ERROR,
    SCRIPT_END,
    SECTION_MARKER,
    SUBSCRIPT_START,
    SUPERSCRIPT_START,
    Loss,
    PreparedDocument,
    Section,
    format_comment_prefix,
)
from ingest.formats.office.package import Element, Package, append_element, remove_element

OFFICE, TEXT, STYLE, DRAW, TABLE, PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "style", "drawing", "table", "presentation")
)
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_PARAGRAPH_TAGS = (f"{TEXT}p", f"{TEXT}h")

type Styles = dict[str, Element]  # by style name


def prepare_document(data: bytes) -> PreparedDocument:
    package = Package(data)
    manifest = package.load_part("META-INF/manifest.xml", "<manifest/>")
    if manifest.find(".//{*}encryption-data") is not None:
        raise SourceError(PASSWORD_ERROR)
    metadata = package.load_part("meta.xml", "<meta/>")
    author = metadata.findtext(".//{*}initial-creator") or metadata.findtext(".//{*}creator") or ""
    title = discard_placeholder(metadata.findtext(".//{*}title") or "")
    prepared = PreparedDocument(title=title, properties={"author": author})
    content, styles_root = package.load_part("content.xml"), package.load_part("styles.xml", "<styles/>")
    body = content.find(f"{OFFICE}body")[0]
    styles = _index_styles(styles_root, content)
    if body.tag == f"{OFFICE}presentation":
        _mark_slides(body, styles, prepared)
    _apply_text_properties(body, styles, prepared.loss_counts)
    _convert_comments(body)
    _inline_charts(package, body, prepared.loss_counts)
    if body.tag == f"{OFFICE}text":
        _append_headers_and_footers(body, styles_root, prepared)
    for index in body.iter(f"{TEXT}table-index", f"{TEXT}object-index", f"{TEXT}user-index"):
        index.tag = f"{TEXT}section"
    prepared.loss_counts[Loss.DELETION] = len(list(body.iter(f"{TEXT}deletion")))
    prepared.data = package.serialize()
    return prepared


def _index_styles(*roots: Element) -> Styles:
    return {style.get(f"{STYLE}name"): style for root in roots for style in root.iter(f"{STYLE}style")}


def _resolve_style_property(styles: Styles, attribute: str) -> dict[str, str]:
    """Return the value of `attribute` by style name, for each style that sets or inherits it."""
    values = {}
    for name in styles:
        current_name, visited_names = name, set()
        while current_name in styles and current_name not in visited_names:
            visited_names.add(current_name)
            if (properties := styles[current_name].find(f"*[@{attribute}]")) is not None:
                values[name] = properties.get(attribute)
                break
            current_name = styles[current_name].get(f"{STYLE}parent-style-name")
    return values


def _mark_slides(body: Element, styles: Styles, prepared: PreparedDocument) -> None:
    visibility = _resolve_style_property(styles, f"{PRESENTATION}visibility")
    for number, page in enumerate(body.findall(f"{DRAW}page"), 1):
        if visibility.get(page.get(f"{DRAW}style-name")) == "hidden":
            prepared.hidden_slide_numbers.append(number)
            remove_element(page)
            continue
        for shape in page.findall(f".//*[@{DRAW}display='none']"):
            prepared.loss_counts[Loss.HIDDEN_SHAPE] += 1
            remove_element(shape)
        for page_number in list(page.iter(f"{TEXT}page-number")):
            remove_element(page_number)
        comments = []
        for annotation in page.findall("{*}annotation"):
            text = " ".join("".join(paragraph.itertext()) for paragraph in annotation.iter(f"{TEXT}p"))
            comments.append(format_comment_prefix(annotation.findtext("{*}creator")) + text)
            remove_element(annotation)
        marker = page.makeelement(
            f"{DRAW}frame", {f"{PRESENTATION}class": "title"}
        )  # anydoc puts titles first
        append_element(marker, f"{DRAW}text-box", f"{TEXT}p", text=SECTION_MARKER)
        page.insert(0, marker)
        prepared.sections.append(Section(f"Slide {number}", is_slide=True, comments=comments))


def _apply_text_properties(root: Element, styles: Styles, loss_counts: Counter[Loss]) -> None:
    """Remove hidden text, and enclose superscripts and subscripts in markers."""
    display = _resolve_style_property(styles, f"{TEXT}display")
    positions = _resolve_style_property(styles, f"{STYLE}text-position")
    tags = (
        *_PARAGRAPH_TAGS,
        f"{TEXT}span",
        f"{TEXT}section",
        f"{TEXT}hidden-text",
        f"{TEXT}hidden-paragraph",
    )
    for element in list(root.iter(*tags)):
        style_name = element.get(f"{TEXT}style-name")
        if (
            "none" in (element.get(f"{TEXT}display"), display.get(style_name))
            or element.get(f"{TEXT}is-hidden") == "true"
        ):
            loss_counts[Loss.HIDDEN_TEXT] += 1
            is_paragraph_field = element.tag == f"{TEXT}hidden-paragraph"
            remove_element(next(element.iterancestors(*_PARAGRAPH_TAGS)) if is_paragraph_field else element)
        elif element.text and not re.match(r"0+(\.0+)?%", position := positions.get(style_name, "0%")):
            marker = SUBSCRIPT_START if position.startswith(("sub", "-")) else SUPERSCRIPT_START
            element.text = f"{marker}{element.text}{SCRIPT_END}"


def _convert_comments(body: Element) -> None:
    for index, annotation in enumerate(list(body.iter(f"{OFFICE}annotation"))):
        prefix = format_comment_prefix(annotation.findtext("{*}creator"))
        blocks = list(annotation.iterchildren(f"{TEXT}p", f"{TEXT}list"))
        annotation.clear(keep_tail=True)
        annotation.tag = f"{TEXT}note"
        annotation.set(f"{TEXT}id", f"comment{index}")
        append_element(annotation, f"{TEXT}note-body").extend(blocks)
        if (paragraph := annotation.find(f".//{TEXT}p")) is not None:
            paragraph.text = prefix + (paragraph.text or "")


def _inline_charts(package: Package, body: Element, loss_counts: Counter[Loss]) -> None:
    """Replace each embedded chart with a text box that has its title and data table."""
    for embedded in list(body.iter(f"{DRAW}object")):
        name = posixpath.normpath(f"{embedded.get(_XLINK_HREF)}/content.xml")
        chart = package.load_part(name).find(".//{*}chart/{*}chart") if name in package.names else None
        if chart is None:
            continue
        loss_counts[Loss.CHART_FORMAT] += 1
        for cell in chart.iterfind(f".//{TABLE}table-cell[@{OFFICE}value='NaN']"):
            cell.clear()  # a missing point
        frame = embedded.getparent()
        frame[:] = []
        text_box = append_element(frame, f"{DRAW}text-box")
        title = " ".join("".join(line.itertext()) for line in chart.iterfind(f"{{*}}title/{TEXT}p"))
        append_element(text_box, f"{TEXT}p", text=f"Chart: {title}" if title else "Chart")
        text_box.extend(map(deepcopy, chart.iter(f"{TABLE}table")))


def _append_headers_and_footers(body: Element, styles_root: Element, prepared: PreparedDocument) -> None:
    styles = _index_styles(styles_root)
    for kind, label in (("header", HEADER_LABEL), ("footer", FOOTER_LABEL)):
        for region in list(
            styles_root.iter(*(f"{STYLE}{kind}{suffix}" for suffix in ("", "-first", "-left")))
        ):
            if region.get(f"{STYLE}display") == "false":
                continue
            for page_number in list(region.iter(f"{TEXT}page-number", f"{TEXT}page-count")):
                remove_element(page_number)
            _apply_text_properties(region, styles, prepared.loss_counts)
            for element in region.iter(*_PARAGRAPH_TAGS, f"{TEXT}span"):
                # The names of automatic styles in styles.xml can collide with those in content.xml.
                element.attrib.pop(f"{TEXT}style-name", None)
            append_element(body, f"{TEXT}p", text=SECTION_MARKER)
            body.extend(region)
            prepared.sections.append(Section(label))
