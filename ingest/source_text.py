"""Sanitize the Markdown of a source, within the size limit of a note."""

from ingest.limits import check_note_size
from vault.markdown.sanitize import UrlResolver, sanitize_markdown


def sanitize_source_text(
    markdown: str, resolve_url: UrlResolver = lambda target: None, *, keep_math: bool = False
) -> str:
    """Call `sanitize_markdown`, but raise SourceError first if `markdown` is too large for a note."""
    check_note_size(len(markdown))
    return sanitize_markdown(markdown, resolve_url, keep_math=keep_math)
