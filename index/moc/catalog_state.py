"""Detecting whether the catalog is up to date, without importing the code that writes it."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING
from zlib import crc32

from index.moc.catalog_paths import DATA_FILE, HOME_PAGE
from index.snapshot import Snapshot
from vault.errors import OperationError
from vault.markdown.generated import GENERATED_YAML_MARKER
from vault.root import Vault
from vault.storage.atomic_write import read_if_exists, write_private
from vault.storage.scan import UNTRUSTED_SIGNATURE

if TYPE_CHECKING:
    from index.moc.output import GenerationResult


def has_catalog(vault: Vault) -> bool:
    with suppress(OSError), open(vault.locate_file(DATA_FILE), "rb") as stream:
        return stream.read(len(GENERATED_YAML_MARKER)) == GENERATED_YAML_MARKER.encode()
    return False


def update_catalog(
    snapshot: Snapshot, *, force: bool = False, dry_run: bool = False
) -> GenerationResult | None:
    """Write the catalog, or return None if neither the vault nor the catalog changed since the last write."""
    cache_file = snapshot.vault.cache_directory / "catalog"
    signatures = {path: signature for path, signature in snapshot.signatures.items() if path != HOME_PAGE}
    paths_checksum = crc32("\0".join(sorted(signatures)).encode(errors="replace"))
    input_key = f"{paths_checksum} {sum(signatures.values())} {snapshot.settings}"
    if not force and read_if_exists(cache_file) == _compute_cache_key(snapshot.vault, input_key):
        return None
    from index.moc.catalog import write_catalog

    result = write_catalog(snapshot, dry_run=dry_run)
    if not dry_run and not result.skipped and UNTRUSTED_SIGNATURE not in signatures.values():
        with suppress(OSError, OperationError):
            write_private(cache_file, _compute_cache_key(snapshot.vault, input_key), durable=False)
    return result


def _compute_cache_key(vault: Vault, input_key: str) -> bytes:
    """Combine `input_key` with the modification times of the catalog's own files."""
    files = (vault.locate_file(path) for path in (DATA_FILE, HOME_PAGE))
    mtimes = (os.stat(file).st_mtime_ns for file in files if os.path.exists(file))
    return ascii([input_key, *mtimes]).encode()
