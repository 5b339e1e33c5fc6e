"""Detection of covered files and folders that were renamed outside Pumice. These functions do no I/O."""

import re
from collections import Counter
from collections.abc import Collection, Container, Mapping
from hashlib import sha256
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from vault.paths import get_extension, get_name, get_path_key, has_text, is_under

_SKETCH_SIZE = 24
_MIN_CONTAINMENT = 0.5


class Fingerprint(NamedTuple):
    identity: str = ""  # from `get_file_identity`
    digest: str = ""  # empty for a blank or unreadable file
    shingles: Collection[int] = ()  # hashes of word pairs: all for a candidate, a sample for a tracked file

    def sample_shingles(self) -> Fingerprint:
        return self._replace(shingles=nsmallest(_SKETCH_SIZE, self.shingles))


def compute_fingerprint(path: str, data: bytes, identity: str) -> Fingerprint:
    words = re.findall(r"\w+", data.decode(errors="replace").lower()) if has_text(path) else []
    shingles = {crc32(f"{first} {second}".encode()) for first, second in pairwise(words)}
    return Fingerprint(identity, sha256(data).hexdigest()[:20] if data.strip() else "", shingles)


def match_renamed_files(
    sources: Mapping[str, Fingerprint],
    candidates: Mapping[str, Fingerprint],
    recent_sources: Collection[str],
    new_paths: Container[str],
) -> dict[str, str]:
    """Return the old path for each of `candidates` that is one of `sources`.

    An equal identity or digest always matches. An equal name or similar text is weaker evidence, so it matches
    only one of `new_paths` with one of `recent_sources`, which existed at the previous scan.
    """
    source_by_key = {
        key: path for path, source in sources.items() for key in (source.identity, source.digest) if key
    }
    old_paths = {}
    for path, candidate in candidates.items():
        if old_path := source_by_key.get(candidate.identity) or source_by_key.get(candidate.digest):
            old_paths[path] = old_path
    unmatched_sources = sorted(set(recent_sources) - set(old_paths.values()))
    source_by_name = {get_path_key(get_name(path)): path for path in unmatched_sources}
    for path, candidate in candidates.items():
        if path in old_paths or path not in new_paths:
            continue
        similar_sources = (
            source
            for source in unmatched_sources
            if _is_contained(sources[source], candidate) and get_extension(source) == get_extension(path)
        )
        if old_path := source_by_name.get(get_path_key(get_name(path))) or next(similar_sources, None):
            old_paths[path] = old_path
    return old_paths


def infer_renamed_folder(
    folder: str, old_paths: Mapping[str, str], new_folders: Container[str]
) -> str | None:
    """Return the one of `new_folders` that received most of the renamed files of `folder`, if there is one."""
    file_counts = Counter(
        path.rsplit("/", old_path.count("/") - folder.count("/"))[0]
        for path, old_path in old_paths.items()
        if is_under(old_path, folder)
    )
    return next((target for target, _ in file_counts.most_common(1) if target in new_folders), None)


def _is_contained(source: Fingerprint, candidate: Fingerprint) -> bool:
    shared_count = sum(shingle in candidate.shingles for shingle in source.shingles)
    return shared_count > 0 and shared_count >= _MIN_CONTAINMENT * len(source.shingles)
