"""Preprocess a PowerPoint file: remove hidden slides and shapes, order the shapes, and collect comments."""

from ingest.formats.archives import read_office_metadata
from ingest.formats.office.charts import A, normalize_charts
from ingest.formats.office.diagrams import normalize_diagrams
from ingest.formats.office.model import (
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

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_TITLE_TYPES = ("title", "ctrTitle")


def prepare_document(data: bytes) -> PreparedDocument:
    package = Package(data)
    title, properties = read_office_metadata(package.archive)
    prepared = PreparedDocument(title=title, properties=properties)
    main_name = package.find_related_part("", "officeDocument", "ppt/presentation.xml")
    slide_names = package.find_related_parts(main_name, "slide")
    authors = {
        author.get("id"): author.get("name")
        for kind in ("commentAuthors", "authors")
        for name in package.find_related_parts(main_name, kind).values()
        for author in package.load_part(name)
    }
    seen_footers: set[str] = set()
    for number, reference in enumerate(package.load_part(main_name).findall(f"{P}sldIdLst/{P}sldId"), 1):
        name = slide_names[reference.get(f"{R}id")]
        slide = package.load_part(name)
        if slide.get("show") in ("0", "false"):
            prepared.hidden_slide_numbers.append(number)
            remove_element(reference)
            continue
        tree = slide.find(f"{P}cSld/{P}spTree")
        prepared.loss_counts[Loss.HIDDEN_SHAPE] += _remove_hidden_shapes(tree)
        layout_name = package.find_related_part(name, "slideLayout")
        master_name = package.find_related_part(layout_name, "slideMaster")
        _sort_shapes(tree, [package.load_part(part) for part in (layout_name, master_name) if part])
        _keep_new_footers(tree, seen_footers)
        _append_shape_links(package, name, tree)
        _mark_scripts(tree)
        normalize_charts(package, name)
        normalize_diagrams(package, name)
        tree.insert(0, _append_text_shape(tree, SECTION_MARKER))
        comments = _read_comments(package, name, authors)
        prepared.sections.append(Section(f"Slide {number}", is_slide=True, comments=comments))
    prepared.data = package.serialize() if prepared.sections else b""
    return prepared


def _remove_hidden_shapes(tree: Element) -> int:
    hidden = [element for element in tree.iter(f"{P}cNvPr") if element.get("hidden") in ("1", "true")]
    for element in hidden:
        remove_element(element.getparent().getparent())
    return len(hidden)


def _sort_shapes(tree: Element, templates: list[Element]) -> None:
    """Put the title first, then sort from top to bottom and left to right. `templates` is the layout and master."""

    def get_sort_key(shape: Element) -> tuple[bool, float, float]:
        placeholder = None if shape.tag == f"{P}grpSp" else shape.find(f".//{P}ph")
        offset = shape.find(f".//{A}off")
        if offset is None and placeholder is not None:
            offset = _find_inherited_offset(placeholder, templates)
        is_title = placeholder is not None and placeholder.get("type") in _TITLE_TYPES
        position = {} if offset is None else offset.attrib
        return not is_title, float(position.get("y", 0)), float(position.get("x", 0))

    for group in list(tree.iter(f"{P}spTree", f"{P}grpSp"))[::-1]:
        shapes = [child for child in group if child.tag not in (f"{P}nvGrpSpPr", f"{P}grpSpPr")]
        group.extend(sorted(shapes, key=get_sort_key))


def _find_inherited_offset(placeholder: Element, templates: list[Element]) -> Element | None:
    """Return the position of `placeholder` in the layout, which matches by index, or the master, by type."""
    for template, (attribute, default) in zip(templates, (("idx", "0"), ("type", "body")), strict=False):
        for candidate in template.iter(f"{P}ph"):
            if candidate.get(attribute, default) == placeholder.get(attribute, default):
                offset = candidate.getparent().getparent().getparent().find(f".//{A}off")
                if offset is not None:
                    return offset
    return None


def _keep_new_footers(tree: Element, seen_footers: set[str]) -> None:
    """Convert the first occurrence of each footer to a text box, since anydoc skips footer placeholders."""
    for shape in tree.findall(f"{P}sp"):
        placeholder = shape.find(f".//{P}ph[@type='ftr']")
        if placeholder is not None and (text := _get_text(shape)) not in seen_footers:
            seen_footers.add(text)
            remove_element(placeholder)


def _append_shape_links(package: Package, slide_name: str, tree: Element) -> None:
    """Add a text link after each shape or picture that is itself an external link."""
    urls = {
        relationship.get("Id"): relationship.get("Target")
        for relationship in package.load_relationships(slide_name)
        if relationship.get("TargetMode") == "External"
    }
    for link in tree.findall(f".//{P}cNvPr/{A}hlinkClick"):
        if url := urls.get(link.get(f"{R}id")):
            text_shape = _append_text_shape(tree, url)
            link.getparent().getparent().getparent().addnext(text_shape)
            append_element(text_shape.find(f".//{A}r"), f"{A}rPr").append(link)


def _mark_scripts(tree: Element) -> None:
    for properties in tree.iterfind(f".//{A}r/{A}rPr[@baseline]"):
        baseline = float(properties.get("baseline").removesuffix("%"))
        if baseline and (text := properties.getparent().find(f"{A}t")) is not None:
            text.text = (
                f"{SUPERSCRIPT_START if baseline > 0 else SUBSCRIPT_START}{text.text or ''}{SCRIPT_END}"
            )


def _append_text_shape(tree: Element, text: str) -> Element:
    shape = append_element(tree, f"{P}sp")
    paragraph = append_element(shape, f"{P}txBody", f"{A}p")
    append_element(paragraph, f"{A}pPr", f"{A}buNone")
    append_element(paragraph, f"{A}r", f"{A}t", text=text)
    return shape


def _read_comments(package: Package, slide_name: str, authors: dict[str, str]) -> list[str]:
    """Return the slide's legacy and threaded comments, each followed by its replies."""
    comments = []
    for name in package.find_related_parts(slide_name, "comments").values():
        for comment in package.load_part(name).iter("{*}cm", "{*}reply"):
            text_body = comment.find("{*}txBody")
            text = comment.findtext("{*}text", "") if text_body is None else _get_text(text_body)
            comments.append(format_comment_prefix(authors.get(comment.get("authorId"))) + text)
    return comments


def _get_text(element: Element) -> str:
    return " ".join("".join(paragraph.itertext(f"{A}t")) for paragraph in element.iter(f"{A}p"))
