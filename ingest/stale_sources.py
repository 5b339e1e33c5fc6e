"""Select the sources that `pumice refresh` probes again."""

from datetime import UTC, datetime, timedelta

from ingest.fetch_cache import EntryKind, FetchCache
from ingest.model import IngestOptions
from ingest.pipeline import Ingester
from ingest.source_index import IngestedNote
from ingest.sources.registry import SOURCE_KINDS, RefreshPolicy
from vault.urls import PARAMETER_HASH_KEY, get_source_key


def find_stale_sources(
    ingester: Ingester, max_age: timedelta, include_snapshots: bool, options: IngestOptions
) -> list[tuple[str, IngestOptions]]:
    """Return each source that was last probed at least `max_age` ago, with the options to ingest it again.

    Manual notes and pinned commits are never stale, nor is a page whose URL cannot be stored in full.
    `include_snapshots` adds single pages and files.
    """
    policies = {RefreshPolicy.ALWAYS, RefreshPolicy.SNAPSHOT} if include_snapshots else {RefreshPolicy.ALWAYS}
    stale_sources: dict[tuple[str, str], IngestOptions] = {}
    for note in ingester.source_index.list_own_notes():
        kind = SOURCE_KINDS.get(note.get_text("source_kind"))
        if kind is None or kind.refresh_policy not in policies:
            continue
        if note.is_manual or note.properties.get("source_pinned") or note.get_text(PARAMETER_HASH_KEY):
            continue
        if datetime.now(UTC) - _get_last_check_time(ingester.cache, note) >= max_age:
            stored_limit = note.get_text("max_pages")
            max_pages = int(stored_limit) if stored_limit.isdigit() else options.max_pages
            source_options = options._replace(kind=kind.name, max_pages=max_pages)
            stale_sources[kind.name, note.get_text("source")] = source_options
    return [(source, source_options) for (_, source), source_options in sorted(stale_sources.items())]


def _get_last_check_time(cache: FetchCache, note: IngestedNote) -> datetime:
    """Return the time of the last probe on this machine, else the note's `ingested` time, else the minimum."""
    try:
        timestamp = cache.load_entry(EntryKind.LAST_CHECK, get_source_key(note.get_text("source")))
        return datetime.fromisoformat(timestamp or note.get_text("ingested")).astimezone(UTC)
    except ValueError:
        return datetime.min.replace(tzinfo=UTC)
