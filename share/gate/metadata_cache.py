"""The metadata of every file in the vault. A file is read again only when its stat signature changes."""

import marshal
import sys
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from share.blobs import MAX_FILE_BYTES
from share.gate.evaluator import ShareGate
from share.gate.metadata import FileMetadata, extract_metadata
from share.local_config import LocalConfig, load_local_config
from share.opt_ins import get_latest_opt_ins, load_opt_ins
from vault.errors import OperationError
from vault.paths import SUPPORTED, get_extension, get_folder
from vault.privacy.coverage.resolver import load_coverage
from vault.privacy.rules import PathPatterns
from vault.progress import Advance, Progress
from vault.project import get_directory_project
from vault.root import UnreadableError, Vault
from vault.storage.atomic_write import write_private
from vault.storage.scan import UNTRUSTED_SIGNATURE, Scan, is_racy, scan_vault

if TYPE_CHECKING:
    from share.gate.attachments import FilteredAttachment

FORMAT = 2  # raise it with any change to `FileMetadata` or to the secret patterns
_CACHE_KEY = (FORMAT, sys.version_info[:2])  # the marshal format depends on the Python version
_MIN_PARALLEL_FILES = 500
_BATCH_COUNT = 8
_UNREAD_METADATA = FileMetadata()

# By path: the stat signature, and a `FileMetadata` as a plain tuple, which marshal can store.
type _Entries = dict[str, tuple[int, tuple[Any, ...]]]


class MetadataCache:
    files: dict[str, FileMetadata]  # every scanned path; the metadata is empty if the file was not read
    has_racy_files: bool  # an edit could leave some file's signature unchanged, or a file was unreadable

    def __init__(
        self, vault: Vault, scan: Scan, progress: Progress, extra_paths: Container[str] = ()
    ) -> None:
        """Read the changed files that are on the allowlist or in `extra_paths`, never through a symlink."""
        self._vault = vault
        self._scan = scan
        self._allowlist = PathPatterns(vault.settings.sync_allow)
        self._extra_paths = extra_paths
        self._inaccessible_paths = {*scan.symlinks, *(path.rstrip("/") for path in scan.skipped)}
        self._is_root_inaccessible = "." in scan.skipped

        cache_file = vault.cache_directory / "facts"
        cached_entries = _load_entries(cache_file)
        entries: _Entries = {}
        stale_files = []
        for path, signature in scan.signatures.items():
            cached_signature, cached_fields = cached_entries.get(path, (None, ()))
            if cached_signature == signature:
                entries[path] = signature, cached_fields
            elif self._is_allowed(path) and not self.is_inaccessible(path):
                stale_files.append((path, signature))
        new_entries = _read_stale_files(vault, stale_files, progress)
        if new_entries:
            entries |= new_entries
            with suppress(OSError, OperationError):
                write_private(cache_file, marshal.dumps((_CACHE_KEY, entries)), durable=False)

        self.has_racy_files = any(signature == UNTRUSTED_SIGNATURE for signature, _ in new_entries.values())
        self.files = dict.fromkeys(scan.signatures, _UNREAD_METADATA)
        for path, (_, fields) in entries.items():
            # A file that was cached under an older allowlist must not be sent under the current one.
            if path.endswith(".md") or self._is_allowed(path):
                self.files[path] = FileMetadata._make(fields)

    def is_inaccessible(self, path: str) -> bool:
        """Return True if `path` is, or is under, a symlink or an unreadable entry. It never counts as deleted."""
        if self._is_root_inaccessible:
            return True
        while path and self._inaccessible_paths:
            if path in self._inaccessible_paths:
                return True
            path = get_folder(path)
        return False

    def _filter_attachment(self, path: str, data: bytes) -> FilteredAttachment:
        from share.gate.attachments import filter_attachment
        from vault.privacy.attachments.media import PDF_SIGNATURE

        if not (path.lower().endswith(".pdf") and data.startswith(PDF_SIGNATURE)):
            return filter_attachment(path, data)
        from share.gate.pdf_cache import filter_pdf_cached

        return filter_pdf_cached(path, data, self._vault.cache_directory)

    def create_gate(self, config: LocalConfig) -> ShareGate:
        return ShareGate(
            files=self.files,
            read_file=partial(self._vault.read_bytes, limit=MAX_FILE_BYTES),
            filter_attachment=self._filter_attachment,
            is_inaccessible=self.is_inaccessible,
            inaccessible_paths=self._inaccessible_paths,
            settings=self._vault.settings,
            never_share=load_coverage(self._vault, self._scan),
            config=config,
            opt_ins=get_latest_opt_ins(load_opt_ins(self._vault)),
            destination_projects={
                destination.bracket: get_directory_project(Path(destination.remote), self._vault)
                for destination in config.destinations.values()
                if destination.is_directory
            },
        )

    def _is_allowed(self, path: str) -> bool:
        return (
            get_extension(path) in SUPPORTED
            or path in self._extra_paths
            or bool(self._allowlist.find_match(path))
        )


def open_gate(vault: Vault, progress: Progress) -> ShareGate:
    cache = MetadataCache(vault, scan_vault(vault, all_extensions=True), progress)
    return cache.create_gate(load_local_config(vault))


def _load_entries(cache_file: Path) -> _Entries:
    """Return the cached entries, or none if the file is missing, corrupt or of another format."""
    with suppress(OSError, ValueError, EOFError, TypeError):
        cache_key, entries = marshal.loads(cache_file.read_bytes())
        if cache_key == _CACHE_KEY:
            return cast("_Entries", entries)
    return {}


def _read_stale_files(vault: Vault, files: Sequence[tuple[str, int]], progress: Progress) -> _Entries:
    with progress("Reading", len(files)) as advance:
        if len(files) < _MIN_PARALLEL_FILES:
            return _read_batch(vault, files, advance)
        from vault.workers import run_in_parallel

        batches = [files[start::_BATCH_COUNT] for start in range(_BATCH_COUNT)]
        entries: _Entries = {}
        for batch_entries in run_in_parallel(partial(_read_batch, vault), batches, advance):
            entries |= batch_entries
        return entries


def _read_batch(vault: Vault, files: Sequence[tuple[str, int]], advance: Advance) -> _Entries:
    entries: _Entries = {}
    for path, signature in files:
        if is_racy(vault, path):
            signature = UNTRUSTED_SIGNATURE
        try:
            metadata = extract_metadata(path, vault.read_bytes(path, MAX_FILE_BYTES))
        except UnreadableError as error:
            signature, metadata = UNTRUSTED_SIGNATURE, FileMetadata(read_error=error.reason)
        entries[path] = signature, tuple(metadata)
    advance(len(files))
    return entries
