"""Listing of the files that Obsidian shows, each with a stat signature that changes when the file does."""

import os
import time
from collections import deque
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from vault.paths import (
    SUPPORTED,
    decode_os_name,
    get_extension,
    has_text,
    is_document,
    is_within,
    normalize_nfc,
)
from vault.root import Vault
from vault.storage.forked_call import ForkedCall, has_idle_cpu

UNTRUSTED_SIGNATURE = 0  # never accepted as evidence that a file is unchanged
NAME_ONLY_SIGNATURE = 1  # for a file that was listed without a stat call

PLACEHOLDER_REASON = "is a cloud placeholder that is not downloaded"

PLACEHOLDER_SUFFIX = ".icloud"  # iCloud replaces an evicted `X.md` with `.X.md.icloud`
_FINE_RESOLUTION_NS = 30_000_000
_COARSE_RESOLUTION_NS = 2_000_000_000  # FAT, HFS+ and some network drives store whole seconds
_NAME_SURROGATE_BIT = 0x20000000  # of a Windows reparse tag

_Directories = list[tuple[str, str]]  # the vault path prefix and the OS path of each


class Scan(NamedTuple):
    signatures: dict[str, int]
    skipped: dict[str, str]  # the reason for each path that could not be listed
    symlinks: list[str]  # both files and folders
    documents: dict[str, int]  # the stat signature of each PDF and Office file; empty with `all_extensions`

    def is_behind_symlink(self, path: str) -> bool:
        """Return True if `path` or one of its parent folders is a symlink."""
        return any(is_within(path, symlink) for symlink in self.symlinks)


_prefetched_scans: dict[Path, ForkedCall] = {}  # by vault root


def prefetch_scan(vault: Vault) -> None:
    """Start the next default `scan_vault(vault)` in a child process, if another CPU is idle.

    That scan may miss a write that follows this call. So only a command that has not yet written to the vault, and
    will not before it scans, may call this.
    """
    if hasattr(os, "fork") and has_idle_cpu():
        with suppress(OSError):  # a limit on processes or descriptors
            _prefetched_scans[vault.root] = ForkedCall(lambda: tuple(scan_vault(vault)))


def scan_vault(
    vault: Vault, *, all_extensions: bool = False, before_listing: Callable[[str, str], None] | None = None
) -> Scan:
    """List the non-hidden files of `vault`, following symlinks.

    By default only notes and canvases get a stat signature. With `all_extensions`, files of every extension are
    listed and get one. `before_listing` is called with the prefix and the OS path of each directory.
    """
    prefetched_scan = None if all_extensions or before_listing else _prefetched_scans.pop(vault.root, None)
    if prefetched_scan and (fields := prefetched_scan.read_result()):
        return Scan(*fields)
    scan = Scan(signatures={}, skipped={}, symlinks=[], documents={})
    visited_roots = [os.path.join(vault.root, "")]
    pending = deque([("", str(vault.root))])
    while pending:
        prefix, directory = pending.popleft()
        if before_listing:
            before_listing(prefix, directory)
        subdirectories, directory_symlinks = _scan_entries(vault, scan, prefix, directory, all_extensions)
        pending += subdirectories
        for symlink_prefix, symlink in sorted(directory_symlinks):
            target = os.path.join(os.path.realpath(symlink), "")
            if any(target.startswith(root) or root.startswith(target) for root in visited_roots):
                scan.skipped[symlink_prefix] = "is a link that loops or overlaps another folder"
            else:
                visited_roots.append(target)
                pending.append((symlink_prefix, symlink))
    return scan


def scan_directory(
    vault: Vault,
    scan: Scan,
    prefix: str,
    *,
    all_extensions: bool = False,
    names: Container[str] | None = None,
) -> list[str]:
    """Add the entries of the directory `prefix` ("" or "a/b/") to `scan`, without recursion.

    `names` limits them to those with these on-disk names. Return the prefixes of the subdirectories among them,
    including symlinks to directories.
    """
    directory = vault.locate_file(prefix.removesuffix("/"))
    subdirectories, symlinks = _scan_entries(vault, scan, prefix, directory, all_extensions, names)
    return [subdirectory_prefix for subdirectory_prefix, _ in subdirectories + symlinks]


def _scan_entries(
    vault: Vault,
    scan: Scan,
    prefix: str,
    directory: str,
    all_extensions: bool,
    names: Container[str] | None = None,
) -> tuple[_Directories, _Directories]:
    """Add the entries of `directory` to `scan`. Return its subdirectories, and its symlinks to directories.

    This runs for every file before every query, so the loop avoids function calls.
    """
    signatures = scan.signatures
    lists_unsupported = all_extensions or vault.obsidian.any_extension
    subdirectories: _Directories = []
    directory_symlinks: _Directories = []
    sibling_names: set[str] = set()  # filled at the first name that is not in NFC
    try:
        with _open_listing(directory) as entries:
            for entry in entries if names is None else (entry for entry in entries if entry.name in names):
                name = entry.name
                if name[0] == ".":
                    if name.endswith(PLACEHOLDER_SUFFIX):
                        _record_placeholder(scan, prefix, directory, name, all_extensions=all_extensions)
                    continue
                if not name.isascii():
                    name = decode_os_name(name)
                    if (nfc_name := normalize_nfc(name)) != name:
                        sibling_names = sibling_names or set(map(decode_os_name, os.listdir(directory)))
                        if nfc_name not in sibling_names:  # on Linux both forms can exist
                            name = nfc_name
                path = prefix + name
                try:
                    if is_symlink := _is_symlink(entry):
                        scan.symlinks.append(path)
                    if entry.is_file():
                        if name.endswith(".md") or all_extensions or has_text(name):
                            status = entry.stat()
                            signatures[path] = hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                        else:
                            if is_document(name):
                                status = entry.stat()
                                scan.documents[path] = hash(
                                    (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                                )
                            if lists_unsupported or get_extension(name) in SUPPORTED:
                                signatures[path] = NAME_ONLY_SIGNATURE
                    elif entry.is_dir():
                        subdirectory = (path + "/", os.path.join(directory, entry.name))
                        (directory_symlinks if is_symlink else subdirectories).append(subdirectory)
                    elif has_text(name):
                        scan.skipped[path] = "is a broken link or not a regular file"
                except FileNotFoundError:
                    continue  # deleted since the listing
                except OSError as error:
                    scan.skipped[path] = f"cannot be read: {error.strerror}"
    except OSError as error:
        scan.skipped[prefix or "."] = f"cannot be listed: {error.strerror}"
    return subdirectories, directory_symlinks


@contextmanager
def _open_listing(directory: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Yield an iterator over `directory`. It is faster than a list, in which each entry keeps its stat result.

    Through a directory descriptor, `stat` resolves one name instead of every component of the path.
    """
    with ExitStack() as stack:
        source: str | int = directory
        if os.scandir in os.supports_fd:
            source = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, source)
        with os.scandir(source) as entries:  # on Python 3.15, `enter_context` imports `inspect`
            yield entries


def is_racy(vault: Vault, path: str) -> bool:
    """Return True if the file changed so recently that another edit could leave its signature the same."""
    try:
        status = os.stat(vault.locate_file(path))
    except OSError:
        return True
    now_ns = time.time_ns()
    for timestamp_ns in (status.st_mtime_ns, status.st_ctime_ns):
        resolution_ns = _FINE_RESOLUTION_NS if timestamp_ns % 1_000_000_000 else _COARSE_RESOLUTION_NS
        if abs(now_ns - timestamp_ns) < resolution_ns:
            return True
    return False


def _record_placeholder(
    scan: Scan, prefix: str, directory: str, entry_name: str, *, all_extensions: bool
) -> None:
    """Add the file that the placeholder `entry_name` replaces to `scan.skipped`, unless that file exists too."""
    name = entry_name[1:].removesuffix(PLACEHOLDER_SUFFIX)
    if not name or name[0] == "." or not (all_extensions or has_text(name)):
        return
    if not os.path.lexists(os.path.join(directory, name)):
        scan.skipped[prefix + normalize_nfc(decode_os_name(name))] = PLACEHOLDER_REASON


def _is_windows_link(entry: os.DirEntry[str]) -> bool:
    """Return True for a symlink or a junction. A cloud placeholder is a reparse point without this bit."""
    return bool(getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) & _NAME_SURROGATE_BIT)


_is_symlink = _is_windows_link if os.name == "nt" else os.DirEntry.is_symlink
