"""The values passed between the stages of an ingest: probe a source, decide, build a draft, write notes."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

KIND_CHOICES = ("url", "docs", "repo", "file", "transcript")  # the values of `--as`
DEFAULT_MAX_PAGES = 2000


class Outcome(StrEnum):
    """The `decision` value in JSON output and in the ingest log."""

    ANALYZE = "analyze"
    SKIPPED = "skipped_unchanged"
    STALE = "use_stale_accepted"
    FAILED = "failed"


class Cause(Enum):
    """Why the tracker chose an outcome. Code compares this; `reason` is only for display."""

    NEW = auto()
    UNCHANGED = auto()
    CHANGED = auto()
    REFRESH_REQUESTED = auto()
    PROBE_FAILED = auto()
    NOTES_MISSING = auto()  # the version is unchanged, but some of its notes are not in the vault
    EXTERNAL_NOTE = auto()  # a clipped, manual or teammate's note covers the source


class IngestOptions(NamedTuple):
    """The command-line options, shared by every source of a batch."""

    kind: str = ""  # one of KIND_CHOICES, or empty to detect the kind
    title: str = ""
    note_type: str = ""
    tags: Sequence[str] = ()
    sha: str = ""
    duration_or_hash: str = ""
    video_url: str = ""
    refresh: bool = False
    stale_ok: bool = False
    dry_run: bool = False
    max_pages: int = DEFAULT_MAX_PAGES
    timeout: float = 15.0
    no_images: bool = False
    encoding: str = ""  # of text sources, or empty to detect it
    language: str = ""  # for OCR, or empty for English


class Content(NamedTuple):
    """A converted document. `body` is sanitized Markdown, without active tags, wikilinks or scripts."""

    title: str
    body: str
    type: str = "document"
    properties: Mapping[str, Any] = {}
    notices: Sequence[str] = ()  # warnings for the user
    always_private: bool = False


class ChildPage(NamedTuple):
    """One page of a docs site or repo."""

    source: str
    content: Content
    urls: Sequence[str]  # the URLs by which other pages link to it
    anchors: Mapping[str, str] = {}  # heading text by URL fragment
    qualifier: str = ""  # added to the file name if another note has the same title


class Image(NamedTuple):
    data: bytes
    extension: str


class FetchedImages(NamedTuple):
    images: Mapping[str, Image]  # by URL, as it is written in the body
    notices: Sequence[str] = ()


class Draft(NamedTuple):
    """The notes to write for one source. If there are `pages`, `content` is their overview."""

    content: Content
    pages: Sequence[ChildPage] = ()
    deleted_sources: Sequence[str] = ()  # of child pages that no longer exist upstream
    images: Mapping[str, Image] = {}  # to save as attachments, by their URL in `content`


class Probe(NamedTuple):
    """The current version of a source, and a callback for the expensive conversion."""

    version: str
    build_draft: Callable[[], Draft]
    has_all_notes: bool = True  # False if notes of this version are missing from the vault
    on_success: Callable[[], None] = lambda: None  # called after the last write, or after a skip
    notices: Sequence[str] = ()  # about the probe itself, so they apply even if nothing is written
    data_hash: str = ""  # of the source's bytes, if it is one file or response
    file_id: str = ""  # of a local file object; see `read_file_id`
    # Downloads the images that a converted body embeds.
    fetch_images: Callable[[str], FetchedImages] | None = None
