"""Matching old versions of files to new paths by text similarity."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from heapq import nsmallest
from itertools import pairwise
from zlib import crc32

from vault.markdown.frontmatter import parse_frontmatter
from vault.root import decode_lossless, encode_lossless

_MIN_SIMILARITY = 0.6  # the fraction of the old text's word bigrams that the new text contains
_SKETCH_SIZE = 64
_LABEL_LINE = re.compile(r"^share:.*", re.M | re.I)


def hash_bigrams(data: bytes) -> set[int]:
    """Return the hashes of the word bigrams in the body and the frontmatter, without the `share` property."""
    text = decode_lossless(data)
    body_start = parse_frontmatter(text).body_start
    sections = (_LABEL_LINE.sub("", text[:body_start]), text[body_start:])
    return {
        crc32(encode_lossless(f"{first} {second}"))
        for section in sections
        for first, second in pairwise(["", *re.findall(r"\w+", section)])
    }


def compute_sketch(data: bytes) -> list[int]:
    """Return a bottom-k sample of `hash_bigrams`, which is small enough to store in the sync state."""
    return nsmallest(_SKETCH_SIZE, hash_bigrams(data))


def match_by_similarity(
    old_hashes: Mapping[str, Collection[int]], new_files: Iterable[tuple[str, bytes]]
) -> dict[str, str]:
    """Map old paths to new paths one-to-one, most similar pair first. `old_hashes` may contain sketches."""
    paths_by_hash = defaultdict(list)
    for old_path, hashes in old_hashes.items():
        for bigram_hash in hashes:
            paths_by_hash[bigram_hash].append(old_path)
    pairs = []
    for new_path, data in new_files:
        hashes = hash_bigrams(data)
        overlaps = Counter(path for bigram_hash in hashes for path in paths_by_hash.get(bigram_hash, ()))
        pairs += [
            (-similarity, len(hashes), old_path, new_path)
            for old_path, count in overlaps.items()
            if (similarity := count / len(old_hashes[old_path])) >= _MIN_SIMILARITY
        ]
    matches: dict[str, str] = {}
    matched_paths = set()
    for *_, old_path, new_path in sorted(pairs):
        if old_path not in matches and new_path not in matched_paths:
            matches[old_path] = new_path
            matched_paths.add(new_path)
    return matches
