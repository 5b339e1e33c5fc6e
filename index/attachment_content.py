"""Finding an attachment by name and selecting its text, for `show` and `open`."""

from collections.abc import Collection

from index.attachment_text import AttachmentText, TextStatus
from index.engine.attachment_documents import join_pages
from index.graph import LinkGraph, iter_reference_parts
from index.page_references import find_page_lines, format_page_marker, parse_page_fragment
from vault.errors import InputError
from vault.links.resolver import Resolver
from vault.markdown.parser import parse_note
from vault.markdown.sections import find_fragment_lines
from vault.paths import get_extension, is_note


def _find_attachment(
    graph: LinkGraph, reference: str, paths: Collection[str], *, infer_extension: bool = False
) -> tuple[str, str] | None:
    """Return the one of `paths` that `reference` names, and the fragment.

    With `infer_extension`, `Book` names `Book.pdf`, or else a file with that stem and another extension.
    """
    resolver = Resolver(paths)
    suffixes = [""]
    if infer_extension:
        extensions = sorted(
            set(map(get_extension, paths)), key=lambda extension: (extension != "pdf", extension)
        )
        suffixes = [f".{extension}" for extension in extensions]
    for name, fragment in iter_reference_parts(reference):
        for suffix in suffixes:
            path = graph.snapshot.vault.resolve_argument(name + suffix, paths.__contains__)
            if path := path or resolver.resolve_target(name.replace("\\", "/") + suffix):
                return path, fragment
    return None


def _render_attachment_text(path: str, text: AttachmentText) -> str:
    """Return the Markdown of all pages with their markers. Its line numbers are those of the hits."""
    if text.status != TextStatus.READY:
        raise InputError(f"The text of {path} cannot be read: {text.reason or 'it is not extracted yet'}.")
    content = join_pages(text.pages)
    lines = content.text.split("\n")
    for line, page in content.page_starts:
        lines[line - 1] = format_page_marker(page)
    return "\n".join(lines)


def select_fragment(path: str, text: AttachmentText, fragment: str) -> str:
    """Return the page (`page=12`) or the section that `fragment` names, or the whole text if it is empty."""
    markdown = _render_attachment_text(path, text)
    if not fragment:
        return markdown
    if (page_number := parse_page_fragment(fragment)) is None:
        markdown = "\n" + markdown  # keeps `---` from opening frontmatter
        if line_range := find_fragment_lines(parse_note("text.md", markdown), fragment):
            first_line, last_line = line_range
            return "\n".join(markdown.split("\n")[first_line - 1 : last_line])
        raise InputError(f"{path} has no heading '{fragment}'. A page is selected as '#page=12'.")
    text_by_page = {page.number: page.text for page in text.pages if page.number is not None}
    if not text_by_page:
        raise InputError(f"{path} has no page numbers. Remove the fragment '#{fragment}'.")
    if page_number not in text_by_page:
        raise InputError(
            f"{path} has no text on page {page_number}. Its last page with text is {max(text_by_page)}."
        )
    return text_by_page[page_number]


def resolve_attachment_reference(
    graph: LinkGraph, reference: str, paths: Collection[str], *, prefer_ingested_note: bool
) -> tuple[str, str] | None:
    """Return the attachment among `paths` that `reference` means and the fragment, or None if it means another file.

    A name without an extension means a note if one exists, unless the fragment is a page. For a page,
    `prefer_ingested_note` selects the note if it has that page's marker.
    """
    if exact_match := _find_attachment(graph, reference, paths):
        return exact_match
    inferred_match = _find_attachment(graph, reference, paths, infer_extension=True)
    if inferred_match is None:
        return None
    try:
        note_path, fragment = graph.find_file(reference)
    except InputError:
        return inferred_match
    page = parse_page_fragment(fragment)
    if page is None:
        return None
    if prefer_ingested_note and is_note(note_path):
        note = parse_note(note_path, graph.snapshot.vault.read_text(note_path))
        if find_page_lines(note, page):
            return None
    return inferred_match
