"""Updating the cache of attachment text: selecting files, converting them in parallel, and pruning."""

import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

from index.attachment_text import (
    MANIFEST_NAME,
    CacheEntry,
    TextStatus,
    collect_signatures,
    get_cache_directory,
    load_manifest,
    read_attachment_text,
    read_signature,
    save_manifest,
    save_text,
)
from index.locks import acquire_lock
from ingest.errors import SourceError
from ingest.limits import MAX_SOURCE_BYTES, check_size
from pumice.extraction.process import ConverterProcess, Outcome
from vault.config.obsidian import is_excluded
from vault.paths import get_extension, get_name, is_document
from vault.progress import Progress, ignore_progress
from vault.root import Vault
from vault.storage.scan import is_racy, scan_vault
from vault.workers import get_worker_count

# All durations are in seconds.
SEARCH_BUDGET = 1.5  # a search starts no conversion after this
SEARCH_TIMEOUT = 3.0  # for one file in a search; a slower file stays pending until `reindex`
BASE_TIMEOUT = 60.0  # for one file otherwise, plus TIMEOUT_PER_MEGABYTE
TIMEOUT_PER_MEGABYTE = 3.0
OCR_TIMEOUT = 6 * 3600.0  # for a PDF that already converted within its timeout; each page has its own timeout
_LOCK_TIMEOUT = 600.0
_SAVE_INTERVAL = 2.0
_POLL_INTERVAL = 0.05
_MAX_RACY_WAIT = 2.0
_MAX_PROCESSES = 4


def extract_within_budget(vault: Vault, progress: Progress = ignore_progress) -> None:
    """Convert new and changed documents for `SEARCH_BUDGET` seconds. Do nothing if the cache is locked."""
    with _open_updater(vault, lock_timeout=0) as updater:
        if updater:
            updater.deadline = time.monotonic() + SEARCH_BUDGET
            if updater.process_paths(updater.find_unattempted_paths(), progress):
                updater.prune_cache()


def extract_file(vault: Vault, path: str) -> None:
    """Convert the document `path` with the full timeout."""
    with _open_updater(vault, _LOCK_TIMEOUT) as updater:
        if updater:
            updater.process_paths([path], ignore_progress)


def extract_all(
    vault: Vault, progress: Progress, *, use_ocr: bool = False, retry_failed: bool = False
) -> None:
    """Convert every pending document. With `use_ocr`, then read the images and the PDF pages without text.

    Raises:
        SourceError: `use_ocr` is set, but no OCR engine is installed.
    """
    if use_ocr:
        from ingest.formats.ocr.engine import find_engine

        find_engine()
    with _open_updater(vault, _LOCK_TIMEOUT) as updater:
        if updater:
            updater.discard_entries(include_failed=retry_failed)
            updater.process_paths(updater.find_unattempted_paths(), progress)
            if use_ocr:
                updater.use_ocr = True
                updater.process_paths(updater.find_ocr_paths(), progress)
            updater.prune_cache()


@contextmanager
def _open_updater(vault: Vault, lock_timeout: float) -> Iterator[_Updater | None]:
    """Yield None if the lock is not acquired within `lock_timeout`. Saves the manifest even after an error."""
    with acquire_lock(vault.cache_directory / "attachments.lock", lock_timeout) as is_acquired:
        if not is_acquired:
            yield None
            return
        updater = _Updater(vault)
        try:
            yield updater
        finally:
            updater.save_entries()


class _Updater:
    def __init__(self, vault: Vault) -> None:
        self.deadline: float | None = None  # set for a search, in `time.monotonic` seconds
        self.use_ocr = False
        self._vault = vault
        self._scan = scan_vault(vault)  # under the lock, or pruning could delete the entries of newer files
        self._entries = dict(load_manifest(vault))
        self._entry_by_key = {entry.key: entry for entry in self._entries.values()}
        self._lock_by_key: dict[str, threading.Lock] = {}

    def find_unattempted_paths(self) -> list[str]:
        """Return the documents without a current entry, and the images that may be renamed ones that OCR read."""
        signatures = collect_signatures(self._vault, self._scan)
        paths = [path for path, signature in signatures.items() if not self._is_current(path, signature)]
        obsolete_images = [path for path in self._entries.keys() - signatures.keys() if not is_document(path)]
        if extensions := set(map(get_extension, obsolete_images)):
            paths += [path for path in self._list_files(extensions) if path not in signatures]
        return paths

    def find_ocr_paths(self) -> list[str]:
        """Return the images, and the PDFs with an error or a notice, that OCR has not read."""
        from ingest.formats.registry import IMAGE_EXTENSIONS

        return list(filter(self._needs_ocr, self._list_files({"pdf", *IMAGE_EXTENSIONS})))

    def discard_entries(self, *, include_failed: bool) -> None:
        """Discard the entries that are pending or whose text is corrupt, so that they are converted again."""
        for path, entry in list(self._entries.items()):
            status = read_attachment_text(self._vault, path, entry.signature).status
            if status == TextStatus.PENDING or (include_failed and status == TextStatus.FAILED):
                del self._entries[path]
                self._entry_by_key.pop(entry.key, None)

    def process_paths(self, paths: list[str], progress: Progress) -> bool:
        """Update the entries of `paths`, smallest file first. Return False if the deadline left some out."""
        if not paths:
            return True
        queue = deque(sorted(paths, key=self._get_file_size))
        finished_paths: list[str] = []
        converters = [ConverterProcess() for _ in range(min(get_worker_count(), _MAX_PROCESSES, len(paths)))]

        def drain_queue(converter: ConverterProcess) -> None:
            try:
                while self.deadline is None or time.monotonic() < self.deadline:
                    try:
                        path = queue.popleft()
                    except IndexError:
                        return
                    self._update_entry(path, converter)
                    finished_paths.append(path)
            finally:
                converter.close_process()

        label = "Running OCR" if self.use_ocr else "Reading attachments"
        with progress(label, len(paths)) as advance, ThreadPoolExecutor(len(converters)) as executor:
            try:
                running = {executor.submit(drain_queue, converter) for converter in converters}
                reported_count, save_time = 0, time.monotonic()
                while running:
                    done, running = wait(running, _POLL_INTERVAL)
                    for future in done:
                        future.result()
                    step_count = len(finished_paths) - reported_count
                    advance(step_count)
                    reported_count += step_count
                    if time.monotonic() - save_time > _SAVE_INTERVAL:  # bounds the work that a kill loses
                        self.save_entries()
                        save_time = time.monotonic()
            finally:
                queue.clear()
                for converter in converters:
                    converter.cancel_conversion()
        return len(finished_paths) == len(paths)

    def prune_cache(self) -> None:
        """Delete the entries and text of files that are gone. Call it only after every new path was hashed."""
        self.save_entries()
        signatures = collect_signatures(self._vault, self._scan)
        self._entries = {path: entry for path, entry in self._entries.items() if path in signatures}
        self.save_entries()
        directory = get_cache_directory(self._vault)
        live_names = {MANIFEST_NAME, *(entry.key for entry in self._entries.values())}
        with suppress(OSError):  # the next update retries
            for name in set(os.listdir(directory)) - live_names:
                os.remove(directory / name)

    def save_entries(self) -> None:
        if (entries := self._entries.copy()) != load_manifest(self._vault):
            save_manifest(self._vault, entries)

    def _is_current(self, path: str, signature: int) -> bool:
        return path in self._entries and self._entries[path].signature == signature

    def _needs_ocr(self, path: str) -> bool:
        entry = self._entries.get(path)
        if entry is None or entry.signature != read_signature(self._vault, path):
            return True
        return bool(entry.reason) and not entry.ocr_attempted

    def _list_files(self, extensions: Iterable[str]) -> list[str]:
        extension_set, filters = set(extensions), self._vault.obsidian.ignore_filters
        return [
            path
            for path in self._scan.signatures
            if get_extension(path) in extension_set and not is_excluded(path, filters)
        ]

    def _get_file_size(self, path: str) -> int:
        try:
            return os.stat(self._vault.locate_file(path)).st_size
        except OSError:
            return 0

    def _update_entry(self, path: str, converter: ConverterProcess) -> None:
        signature = self._read_stable_signature(path)
        if signature is None:
            return
        try:
            key = self._compute_key(path)
        except (SourceError, OSError) as error:
            reason = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else str(error)
            self._entries[path] = CacheEntry(signature, "", TextStatus.FAILED.value, reason)
            return
        with self._lock_by_key.setdefault(key, threading.Lock()):  # a duplicate waits for the first result
            entry = self._entry_by_key.get(key)
            if self._needs_conversion(path, entry):
                entry = self._convert_file(path, CacheEntry(signature, key, ""), entry, converter)
            if entry:
                self._entry_by_key[key] = entry
                self._entries[path] = entry._replace(signature=signature)

    def _read_stable_signature(self, path: str) -> int | None:
        """Return the stat signature of `path` once any further write would change it. None if it is deleted."""
        deadline = time.monotonic() + _MAX_RACY_WAIT
        while (signature := read_signature(self._vault, path)) is not None:
            if not is_racy(self._vault, path) or time.monotonic() > deadline:
                break
            time.sleep(0.01)
        return signature

    def _compute_key(self, path: str) -> str:
        with open(self._vault.locate_file(path), "rb") as stream:
            check_size(os.fstat(stream.fileno()).st_size, MAX_SOURCE_BYTES, "the file")
            return f"{hashlib.file_digest(stream, 'sha256').hexdigest()}.{get_extension(path)}"

    def _needs_conversion(self, path: str, cached: CacheEntry | None) -> bool:
        """Return False if the `cached` entry for the content of `path` is final for this kind of update."""
        if self.use_ocr:
            return cached is None or not cached.ocr_attempted
        if not is_document(path):
            return False
        if cached is None:
            return True
        if cached.status == TextStatus.READY:
            return not (get_cache_directory(self._vault) / cached.key).exists()
        return cached.status == TextStatus.PENDING and self.deadline is None

    def _convert_file(
        self, path: str, entry: CacheEntry, cached: CacheEntry | None, converter: ConverterProcess
    ) -> CacheEntry | None:
        """Return `entry` with the outcome of converting `path`, or None if the file changed meanwhile."""
        file = self._vault.locate_file(path)
        result = converter.convert_file(file, get_name(path), self._get_timeout(path), use_ocr=self.use_ocr)
        if read_signature(self._vault, path) != entry.signature:
            return None
        status, reason = TextStatus.FAILED, result.reason
        if result.outcome == Outcome.CONVERTED:
            save_text(self._vault, entry.key, result.title, list(result.pages))
            status = TextStatus.READY
        elif result.outcome == Outcome.TIMED_OUT and self.deadline is not None:
            return entry._replace(status=TextStatus.PENDING.value, reason="it is too slow for a search")
        elif self.use_ocr and cached and cached.status == TextStatus.READY:
            status, reason = TextStatus.READY, f"OCR failed: {reason}"  # the text layer stays searchable
        # OCR would only repeat a timeout or a crash.
        ocr_attempted = self.use_ocr or result.outcome in (Outcome.TIMED_OUT, Outcome.CRASHED)
        return CacheEntry(entry.signature, entry.key, status.value, reason, time.time_ns(), ocr_attempted)

    def _get_timeout(self, path: str) -> float:
        if self.deadline is not None:
            return SEARCH_TIMEOUT
        if self.use_ocr:
            return OCR_TIMEOUT
        return BASE_TIMEOUT + TIMEOUT_PER_MEGABYTE * self._get_file_size(path) / 1e6
