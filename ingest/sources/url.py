"""A single URL. Its version is a hash of the extracted text; a conditional GET avoids most downloads."""

import mimetypes
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from ingest.fetch_cache import EntryKind
from ingest.formats.registry import FORMATS, MEDIA_TYPES, Origin, convert_document
from ingest.hashing import compute_digest, hash_content
from ingest.job import Job
from ingest.model import Content, Draft, FetchedImages, IngestOptions, Probe
from ingest.web.http import Fetcher, Response
from vault.paths import get_extension, get_name
from vault.urls import clean_source, get_source_key, hash_credential_parameters


class _PageVersion(NamedTuple):
    version: str
    response_hash: str  # detects an unchanged response without an extraction
    validators: Mapping[str, str]

    def to_json(self) -> dict[str, Any]:
        return {"version": self.version, "raw": self.response_hash, "validators": self.validators}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> _PageVersion:
        return cls(fields["version"], fields["raw"], fields["validators"])


def probe_source(job: Job) -> Probe:
    cache_key = get_source_key(job.source, hash_credential_parameters(job.location))
    cached = _load_page_version(job, cache_key)
    with Fetcher(job.location, job.options.timeout) as fetcher:
        response = fetcher.fetch_url(job.location, cached.validators if cached else {})
    response.raise_for_status()
    get_content = cache(lambda: _convert_response(response, job.options))
    if cached and response.status == 304:
        return Probe(cached.version, lambda: Draft(get_content()))
    response_hash = compute_digest(response.data)
    version = (
        cached.version if cached and cached.response_hash == response_hash else hash_content(get_content())
    )
    # The validators include their URL, and a URL with a token in it must not be stored.
    validators = response.validators if clean_source(response.url) == response.url else {}

    def save_page_version() -> None:
        entry = _PageVersion(version, response_hash, validators).to_json()
        job.cache.save_entry(EntryKind.PAGE_VERSION, cache_key, entry)

    def fetch_images(body: str) -> FetchedImages:
        from ingest.web.images import fetch_body_images

        # After a redirect to another host, that host determines whether private addresses are allowed.
        is_same_host = urlsplit(response.url).hostname == urlsplit(job.location).hostname
        return fetch_body_images(body, job.location if is_same_host else response.url, job.options.timeout)

    return Probe(
        version,
        lambda: Draft(get_content()),
        on_success=save_page_version,
        data_hash=response_hash,
        fetch_images=fetch_images,
    )


def _load_page_version(job: Job, cache_key: str) -> _PageVersion | None:
    """Return the cached version if a note still has it. Otherwise HTTP 304 would leave nothing to write."""
    entry = job.cache.load_entry(EntryKind.PAGE_VERSION, cache_key)
    if not entry or job.options.refresh:
        return None
    cached = _PageVersion.from_json(entry)
    return cached if any(note.version == cached.version for note in job.existing_notes) else None


def _convert_response(response: Response, options: IngestOptions) -> Content:
    url = clean_source(response.url)
    url_parts = urlsplit(url)
    name_in_url = get_name(unquote(url_parts.path).rstrip("/")) or url_parts.netloc
    name = get_name(response.file_name) or name_in_url
    extension = _detect_extension(response, name, name_in_url)
    if get_extension(name) != extension:
        name = f"{name}.{extension}"
    origin = Origin(
        name,
        url,
        content_type=response.headers.get("content-type", ""),
        encoding=options.encoding,
        language=options.language,
    )
    return convert_document(response.data, origin)


def _detect_extension(response: Response, *file_names: str) -> str:
    """Return the extension of the response's format, from its first bytes, media type or `file_names`."""
    if response.data.startswith(b"%PDF-"):
        return "pdf"
    if response.media_type in MEDIA_TYPES:
        return MEDIA_TYPES[response.media_type]
    for extension in map(get_extension, file_names):
        if extension in FORMATS:
            return extension
    if response.data[:1000].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "html"
    return (mimetypes.guess_extension(response.media_type) or ".txt").removeprefix(".")
