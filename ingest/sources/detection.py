"""Resolve a command-line argument to sources, each with its kind."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ingest.errors import SourceError
from ingest.formats.registry import FORMATS
from ingest.sources.directory import list_directory
from ingest.sources.registry import DOCS, FILE, REPO, URL, SourceKind, find_url_kind
from vault.paths import decode_os_name, encode_os_name
from vault.urls import clean_source, is_scp_like, is_web

_SCHEMELESS_URL = re.compile(r"www\.|(youtu\.be|youtube\.com|github\.com)/")
_GIT_SCHEME = re.compile(r"(https?|ssh|git)://", re.I)


class Source(NamedTuple):
    location: str  # the path or URL to fetch; may contain credentials
    name: str  # the normalized form, for the `source` property and for display
    kind: SourceKind
    notices: Sequence[str] = ()  # the last source of a directory names the entries that were skipped


def detect_sources(argument: str, requested_kind: str, vault_root: Path) -> list[Source]:
    """Return at least one source. A directory or glob pattern gives one for each supported file.

    `requested_kind` is the value of `--as`, or empty.
    """
    if _SCHEMELESS_URL.match(argument) and not os.path.exists(encode_os_name(argument)):
        argument = f"https://{argument}"
    is_remote = "://" in argument and not argument.startswith("file://")
    if is_remote or (is_scp_like(argument) and not os.path.exists(encode_os_name(argument))):
        try:
            return [Source(argument, clean_source(argument), _detect_remote_kind(argument, requested_kind))]
        except ValueError as error:
            raise SourceError(f"the URL is invalid ({error})") from error
    if requested_kind in (URL.name, DOCS.name):
        raise SourceError(f"--as {requested_kind} requires an http or https URL")
    try:
        return [
            source
            for path in _expand_local_argument(argument)
            for source in _detect_local_sources(Path(path).resolve(), requested_kind, vault_root)
        ]
    except (OSError, ValueError) as error:
        raise SourceError(f"the path cannot be read: {getattr(error, 'strerror', error)}") from error


def _detect_remote_kind(url: str, requested_kind: str) -> SourceKind:
    if is_web(url):
        return find_url_kind(url, requested_kind)
    if not _GIT_SCHEME.match(url) and not is_scp_like(url):
        raise SourceError("the URL scheme must be http, https, ssh, git or file")
    return REPO


def _expand_local_argument(argument: str) -> list[str]:
    """Return the existing paths that a path, `file://` URL or glob pattern refers to."""
    if argument.startswith("file://"):
        from urllib.request import url2pathname

        url = urlsplit(argument)
        is_network_share = url.netloc not in ("", "localhost")  # a Windows UNC path
        argument = url2pathname(f"//{url.netloc}{url.path}" if is_network_share else url.path)
    # Not `parse_os_path`: `Path` reads an empty argument as the working directory, and drops the `/` of `*/`.
    path = os.path.expanduser(encode_os_name(argument))
    if os.path.exists(path):
        return [path]
    # No shell expands patterns on Windows, or in a `--from` file.
    if "*" in path and (matches := _expand_glob_pattern(path)):
        return matches
    raise SourceError("there is no such file or directory; a URL must start with https://")


def _expand_glob_pattern(pattern: str) -> list[str]:
    """Return the sorted matches of `pattern`.

    In each path component, `[` and `?` are literal characters, and are wildcards only if that matches nothing.
    """
    parent, name = os.path.split(pattern)
    if parent == pattern:
        return []  # a drive or network share that does not exist
    directories = [parent] if not parent or os.path.isdir(parent) else _expand_glob_pattern(parent)
    for name_pattern in ("*".join(map(glob.escape, name.split("*"))), name):
        patterns = (os.path.join(glob.escape(directory), name_pattern) for directory in directories)
        if matches := [match for full_pattern in patterns for match in glob.glob(full_pattern)]:
            return sorted(matches)
    return []


def _detect_local_sources(path: Path, requested_kind: str, vault_root: Path) -> list[Source]:
    is_repo = (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir())
    if requested_kind == REPO.name and not is_repo:
        raise SourceError("the path is not the root directory of a git repository")
    if is_repo and requested_kind in ("", REPO.name):
        return [Source(str(path), path.as_uri(), REPO)]
    if not path.is_dir():
        return [_build_file_source(path)]
    files, notices = list_directory(path, vault_root)
    if not files:
        message = f"the directory has no file of a supported format ({', '.join(sorted(FORMATS))})"
        raise SourceError("; ".join([message, *notices]))
    *sources, last_source = map(_build_file_source, files)
    return [*sources, last_source._replace(notices=notices)]


def _build_file_source(file: Path) -> Source:
    return Source(str(file), decode_os_name(file.as_posix()), FILE)
