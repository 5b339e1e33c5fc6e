"""The form values, highlights and comments of a PDF page. They are annotations, so the page's text omits them."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import pypdfium2

from vault.markdown.escape import escape_line

_pdfium = pypdfium2.raw
_MARKUP_LABELS = {
    _pdfium.FPDF_ANNOT_HIGHLIGHT: "Highlight",
    _pdfium.FPDF_ANNOT_UNDERLINE: "Underline",
    _pdfium.FPDF_ANNOT_SQUIGGLY: "Underline",
    _pdfium.FPDF_ANNOT_STRIKEOUT: "Strikeout",
}
# A popup repeats the comment of its parent, and the contents of a link are its alternative text.
_IGNORED_SUBTYPES = (_pdfium.FPDF_ANNOT_POPUP, _pdfium.FPDF_ANNOT_LINK)
_HIDDEN_FLAGS = _pdfium.FPDF_ANNOT_FLAG_HIDDEN | _pdfium.FPDF_ANNOT_FLAG_NOVIEW
_VALUELESS_FIELD_TYPES = (_pdfium.FPDF_FORMFIELD_PUSHBUTTON, _pdfium.FPDF_FORMFIELD_SIGNATURE)
_CHOICE_FIELD_TYPES = (_pdfium.FPDF_FORMFIELD_COMBOBOX, _pdfium.FPDF_FORMFIELD_LISTBOX)


def append_annotations(document: Any, markdown_pages: Sequence[str]) -> list[str]:
    """Return `markdown_pages`, each followed by the annotations of that page of the pypdfium2 `document`."""
    document.init_forms()
    pages = list(markdown_pages)
    for index, markdown in enumerate(markdown_pages):
        try:
            page = document[index]
        except pypdfium2.PdfiumError:
            continue  # `read_markdown_pages` reports the corrupt page
        with closing(page):
            pages[index] = "\n\n".join(filter(None, (markdown, *_render_annotations(document, page))))
    return pages


def _render_annotations(document: Any, page: Any) -> list[str]:
    """Return Markdown blocks for the pypdfium2 `page`: a list of its form values, then a callout for each comment."""
    field_lines: list[str] = []
    callouts = []
    for annotation in _iter_visible_annotations(page):
        subtype = _pdfium.FPDFAnnot_GetSubtype(annotation)
        if subtype == _pdfium.FPDF_ANNOT_WIDGET:
            field_lines.append(_render_field(document, annotation))
        elif subtype not in _IGNORED_SUBTYPES:
            callouts.append(_render_callout(page, annotation, subtype))
    # The widgets of one field, such as the buttons of a radio group, share its value.
    field_list = "\n".join(filter(None, dict.fromkeys(field_lines)))
    return [block for block in (field_list, *callouts) if block]


def _iter_visible_annotations(page: Any) -> Iterator[Any]:
    for index in range(_pdfium.FPDFPage_GetAnnotCount(page.raw)):
        if annotation := _pdfium.FPDFPage_GetAnnot(page.raw, index):
            try:
                if not _pdfium.FPDFAnnot_GetFlags(annotation) & _HIDDEN_FLAGS:
                    yield annotation
            finally:
                _pdfium.FPDFPage_CloseAnnot(annotation)


def _read_string(function: Callable[..., int], *arguments: object) -> str:
    """Call a pdfium `function` that writes UTF-16 into a buffer and returns the size in bytes."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace").strip()


def _render_field(document: Any, widget: Any) -> str:
    """Return the list item for `widget`, or an empty string if its field has no value."""
    if document.formenv:
        form = document.formenv.raw
        value = _read_field_value(form, widget)
        name = _read_string(_pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        name = name or _read_string(_pdfium.FPDFAnnot_GetFormFieldName, form, widget)
    else:  # a tool that merges PDFs may keep the widgets and drop the AcroForm dictionary
        is_password = _pdfium.FPDFAnnot_GetNumberValue(widget, b"Ff", flags := ctypes.c_float()) and (
            int(flags.value) & _pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
        )
        name, value = (_read_string(_pdfium.FPDFAnnot_GetStringValue, widget, key) for key in (b"T", b"V"))
        if is_password or value == "Off":
            return ""
    return f"- {escape_line(f'{name.rstrip(":") or "Field"}: {value}')}" if value else ""


def _read_field_value(form: Any, widget: Any) -> str:
    field_type = _pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if field_type < 0 or field_type in _VALUELESS_FIELD_TYPES:
        return ""
    if _pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    value = _read_string(_pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    if field_type in (_pdfium.FPDF_FORMFIELD_CHECKBOX, _pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        if not _pdfium.FPDFAnnot_IsChecked(form, widget):
            return ""
        return "checked" if field_type == _pdfium.FPDF_FORMFIELD_CHECKBOX else value
    if field_type in _CHOICE_FIELD_TYPES:
        labels = [
            _read_string(_pdfium.FPDFAnnot_GetOptionLabel, form, widget, index)
            for index in range(_pdfium.FPDFAnnot_GetOptionCount(form, widget))
            if _pdfium.FPDFAnnot_IsOptionSelected(form, widget, index)
        ]
        return ", ".join(labels) or value
    return value


def _render_callout(page: Any, annotation: Any, subtype: int) -> str:
    """Return a callout with the marked text and the comment, or an empty string if there is neither."""
    comment = _read_string(_pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
    marked_text = _read_marked_text(page, annotation) if subtype in _MARKUP_LABELS else ""
    if comment.split() == marked_text.split():  # some viewers copy the marked text into the comment
        comment = ""
    lines = [escape_line(line) for line in comment.splitlines()]
    if marked_text:
        title = f"[!quote] {_MARKUP_LABELS[subtype]}"
        lines = [escape_line(marked_text), *(["", "Comment:", *lines] if lines else [])]
    else:
        title = "[!note] Comment"
    return "\n".join(f"> {line}".rstrip() for line in (title, *lines)) if lines else ""


def _read_marked_text(page: Any, annotation: Any) -> str:
    """Return the text in the quadrilaterals of `annotation`. There is one for each marked line."""
    lines = []
    with closing(page.get_textpage()) as text_page:
        for left, bottom, right, top in _iter_marked_boxes(annotation):
            # pdfium returns every character that touches the box, so the box shrinks to exclude the neighbours.
            short_side = min(right - left, top - bottom)
            inset = short_side * 0.3
            end_inset = short_side * 0.05
            lines.append(
                text_page.get_text_bounded(left + end_inset, bottom + inset, right - end_inset, top - inset)
            )
    # pdfium replaces a hyphen at the end of a line with a control character.
    text = " ".join(" ".join(lines).split()).replace("\ufffe", "\x02")
    return text.replace("\x02 ", "").replace("\x02", "")


def _iter_marked_boxes(annotation: Any) -> Iterator[tuple[float, float, float, float]]:
    """Yield `(left, bottom, right, top)` for each quadrilateral, or the annotation's rectangle if it has none."""
    quad_count = _pdfium.FPDFAnnot_CountAttachmentPoints(annotation)
    quad, rectangle = _pdfium.FS_QUADPOINTSF(), _pdfium.FS_RECTF()
    for index in range(quad_count):
        if _pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield min(xs), min(ys), max(xs), max(ys)
    if not quad_count and _pdfium.FPDFAnnot_GetRect(annotation, rectangle):
        yield rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
