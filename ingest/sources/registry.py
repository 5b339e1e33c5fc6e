"""The table of source kinds. To add one, write a module with `probe_source(job)` and list it in SOURCE_KINDS."""

from collections.abc import Callable
from enum import Enum, auto
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ingest.job import Job
from ingest.model import DEFAULT_MAX_PAGES, IngestOptions, Probe
from ingest.sources.repo.urls import parse_forge_url
from vault.errors import InputError
from vault.urls import is_youtube


class RefreshPolicy(Enum):
    """When `pumice refresh` probes a source again."""

    ALWAYS = auto()
    SNAPSHOT = auto()  # only with `--all`
    NEVER = auto()


class SourceKind(NamedTuple):
    name: str  # the stored value of the `source_kind` property
    module: str  # imported on first use, because most kinds depend on a slow import
    refresh_policy: RefreshPolicy
    # Whether this kind handles an HTTP URL, given the value of `--as`, which may be empty.
    matches_url: Callable[[str, str], bool] = lambda url, requested_kind: False
    has_child_pages: bool = False  # `vault.urls.get_note_identity` must list the kind too
    has_commit_versions: bool = False  # a version is a commit ID, and may be abbreviated
    has_text_versions: bool = False  # a version is a hash of converted text, so it depends on the converter
    is_local_file: bool = False  # the path may be reused for another document
    # The options to record in the main note, for `pumice refresh` to read.
    get_option_properties: Callable[[IngestOptions], dict[str, Any]] = lambda options: {}
    # Raises InputError if `pumice changetrack` cannot work with the options.
    validate_track_options: Callable[[IngestOptions], None] = lambda options: None

    def probe_source(self, job: Job) -> Probe:
        probe: Probe = import_module(self.module).probe_source(job)
        return probe


def _matches_video_url(url: str, requested_kind: str) -> bool:
    return requested_kind not in ("url", "repo") and is_youtube(url)


def _matches_repo_url(url: str, requested_kind: str) -> bool:
    if requested_kind:
        return requested_kind == "repo"
    return bool(parse_forge_url(url)) or urlsplit(url).path.rstrip("/").endswith(".git")


def _get_docs_properties(options: IngestOptions) -> dict[str, Any]:
    return {} if options.max_pages == DEFAULT_MAX_PAGES else {"max_pages": options.max_pages}


def _get_repo_properties(options: IngestOptions) -> dict[str, Any]:
    return {"source_pinned": True} if options.sha else {}


def _require_video_version(options: IngestOptions) -> None:
    if not options.duration_or_hash:
        raise InputError("A video ID does not identify a version. Add --duration-or-hash, such as 12:34.")


DOCS = SourceKind(
    "docs",
    "ingest.sources.docs.source",
    RefreshPolicy.ALWAYS,
    matches_url=lambda url, requested_kind: requested_kind == "docs",
    has_child_pages=True,
    has_text_versions=True,
    get_option_properties=_get_docs_properties,
)
VIDEO = SourceKind(
    "video",
    "ingest.sources.video",
    RefreshPolicy.NEVER,
    matches_url=_matches_video_url,
    validate_track_options=_require_video_version,
)
REPO = SourceKind(
    "repo",
    "ingest.sources.repo.source",
    RefreshPolicy.ALWAYS,
    matches_url=_matches_repo_url,
    has_child_pages=True,
    has_commit_versions=True,
    get_option_properties=_get_repo_properties,
)
URL = SourceKind("url", "ingest.sources.url", RefreshPolicy.SNAPSHOT, has_text_versions=True)
FILE = SourceKind("file", "ingest.sources.file", RefreshPolicy.SNAPSHOT, is_local_file=True)

SOURCE_KINDS = {kind.name: kind for kind in (DOCS, VIDEO, REPO, URL, FILE)}


def find_url_kind(url: str, requested_kind: str) -> SourceKind:
    """Return the first kind in SOURCE_KINDS that matches the HTTP `url`. The default is a single page."""
    return next((kind for kind in SOURCE_KINDS.values() if kind.matches_url(url, requested_kind)), URL)
