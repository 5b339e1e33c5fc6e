"""The cache of text extracted from attachments. `pumice.extraction` fills it, because it needs the converters.

A manifest maps each vault path to a stat signature and a content key. One file for each key holds the pages.
"""

import marshal
import os
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vault.config.obsidian import is_excluded
from vault.root import Vault
from vault.storage.scan import Scan

# Increment when the layout or a converter's output changes. Every attachment is then converted again.
FORMAT_VERSION = 1
MANIFEST_NAME = "manifest"


class TextStatus(StrEnum):
    READY = "ready"
    PENDING = "pending"
    FAILED = "failed"


class Page(NamedTuple):
    number: int | None  # of the PDF page or the slide, from 1; None for a format without pages
    text: str  # Markdown, without the page marker


class AttachmentText(NamedTuple):
    status: TextStatus
    pages: tuple[Page, ...] = ()  # in order; a page without text is omitted
    title: str = ""  # from the file's metadata; empty if it has none
    reason: str = ""  # why the conversion failed or, if it is ready, what it omitted
    digest: str = ""  # the SHA-256 of the file's bytes, in hexadecimal


class CacheEntry(NamedTuple):
    """The outcome of converting one path. A PENDING entry exceeded the timeout of a search."""

    signature: int  # the file's stat signature
    key: str  # `<SHA-256>.<extension>`, since the extension selects the converter; empty if unreadable
    status: str  # a `TextStatus` value
    reason: str = ""
    revision: int = 0  # differs for each conversion
    ocr_attempted: bool = False


class AttachmentStates(NamedTuple):
    """The state of every attachment whose text is searched."""

    index_signatures: dict[str, int]  # for each path, a value that changes when the file or its text does
    pending: list[str]
    failed: dict[str, str]  # the reason for each path
    needs_update: bool  # True if a path was never attempted, or the manifest has an obsolete entry


def get_attachment_states(vault: Vault, scan: Scan) -> AttachmentStates:
    """Compare the documents of `scan`, and the images that OCR has read, with the manifest."""
    entries = load_manifest(vault)
    signatures = collect_signatures(vault, scan)
    index_signatures, pending, failed = {}, [], {}
    needs_update = len(entries) != len(signatures)
    for path, signature in signatures.items():
        entry = entries.get(path)
        if entry is None or entry.signature != signature:
            index_signatures[path] = signature
            pending.append(path)
            needs_update = True
            continue
        index_signatures[path] = hash((signature, entry.revision))
        if entry.status == TextStatus.PENDING:
            pending.append(path)
        elif entry.status == TextStatus.FAILED:
            failed[path] = entry.reason
    return AttachmentStates(index_signatures, sorted(pending), dict(sorted(failed.items())), needs_update)


def collect_signatures(vault: Vault, scan: Scan) -> dict[str, int]:
    """Return the stat signature of each document, and of each image that is unchanged since OCR read it."""
    signatures = dict(scan.documents)
    for path, entry in load_manifest(vault).items():
        is_image = path not in signatures and path in scan.signatures
        if is_image and read_signature(vault, path) == entry.signature:
            signatures[path] = entry.signature
    if filters := vault.obsidian.ignore_filters:
        return {path: value for path, value in signatures.items() if not is_excluded(path, filters)}
    return signatures


def read_attachment_text(vault: Vault, path: str, signature: int | None = None) -> AttachmentText:
    """Return the cached text of `path`. `signature` is its stat signature, by default the current one."""
    entry = load_manifest(vault).get(path)
    if entry is None or entry.signature != (read_signature(vault, path) if signature is None else signature):
        return AttachmentText(TextStatus.PENDING)
    digest = entry.key.partition(".")[0]
    if entry.status != TextStatus.READY:
        return AttachmentText(TextStatus(entry.status), reason=entry.reason, digest=digest)
    try:
        title, pages = marshal.loads((get_cache_directory(vault) / entry.key).read_bytes())
        return AttachmentText(TextStatus.READY, tuple(map(Page._make, pages)), title, entry.reason, digest)
    except OSError, EOFError, TypeError, ValueError:  # missing or corrupt; `reindex` converts it again
        return AttachmentText(TextStatus.PENDING)


def read_signature(vault: Vault, path: str) -> int | None:
    """Return the stat signature of `path` as `scan_vault` computes it, or None if `stat` fails."""
    try:
        status = os.stat(vault.locate_file(path))
    except OSError:
        return None
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def get_cache_directory(vault: Vault) -> Path:
    return vault.cache_directory / "attachments"


def load_manifest(vault: Vault) -> dict[str, CacheEntry]:
    """Return the entry for each path. The result is shared between callers and must not be modified."""
    file = get_cache_directory(vault) / MANIFEST_NAME
    try:
        status = os.stat(file)
    except OSError:
        return {}
    return _parse_manifest(file, (status.st_ino, status.st_size, status.st_mtime_ns))


def save_manifest(vault: Vault, entries: dict[str, CacheEntry]) -> None:
    from vault.storage.atomic_write import write_private

    data = marshal.dumps((FORMAT_VERSION, {path: tuple(entry) for path, entry in entries.items()}))
    write_private(get_cache_directory(vault) / MANIFEST_NAME, data, durable=False)
    _parse_manifest.cache_clear()


def save_text(vault: Vault, key: str, title: str, pages: list[Page]) -> None:
    from vault.storage.atomic_write import write_private

    write_private(get_cache_directory(vault) / key, marshal.dumps((title, list(map(tuple, pages)))))


@lru_cache(maxsize=1)
def _parse_manifest(file: Path, file_signature: tuple[int, ...]) -> dict[str, CacheEntry]:
    """Return no entries if `file` is corrupt or has another version. `file_signature` is only a cache key."""
    try:
        version, rows = marshal.loads(file.read_bytes())
        if version == FORMAT_VERSION:
            return {path: CacheEntry._make(row) for path, row in rows.items()}
    except OSError, EOFError, TypeError, ValueError, AttributeError:
        pass
    return {}
