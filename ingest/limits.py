"""Size limits that apply to every source kind and file format."""

from ingest.errors import SourceError
from vault.root import MAX_NOTE_BYTES, MAX_NOTE_TOKENS, exceeds_token_limit

MAX_SOURCE_BYTES = 200_000_000
MAX_PAGE_BYTES = 30_000_000  # for HTML, whose parse tree takes 20 times its size


def check_size(size: int, limit: int, subject: str = "the source") -> None:
    """Raise SourceError, naming `subject`, if `size` is above `limit`. Both are in bytes."""
    if size > limit:
        raise SourceError(f"{subject} is larger than the limit of {limit / 1e6:.0f} MB")


def check_note_size(size: int) -> None:
    """Raise SourceError if `size` is too large for a note.

    Converters also call this on intermediate text, to fail before they spend time on it.
    """
    check_size(size, MAX_NOTE_BYTES, "the text")


def check_note_data(data: bytes) -> None:
    """Raise SourceError if a note with the contents `data` would be too large to index."""
    check_note_size(len(data))
    if exceeds_token_limit(data):
        raise SourceError(f"the text is over the limit of {MAX_NOTE_TOKENS:,} lines and Markdown marks")
