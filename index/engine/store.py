"""The index directory: opening the latest commit and writing the next one."""

import mmap
import os
import sys
from contextlib import suppress

from index.engine import schema
from index.engine.segment import PackedSegment
from index.engine.segment_format import SegmentData
from index.engine.toc_reader import find_latest_generation, read_toc_segments
from vault.root import Vault

_OPEN_ATTEMPTS = 3


class IndexStore:
    def __init__(self, vault: Vault, name: str = "index") -> None:
        self.name = name
        self.directory = vault.cache_directory / name
        self.lock_file = vault.cache_directory / f"{name}.lock"
        self.cache_key = (
            schema.FORMAT_VERSION,
            sys.version_info[:2],  # `marshal` and Unicode data vary between Python versions
            vault.settings.language,
            vault.obsidian.ignore_filters,
        )

    def open_segments(self) -> list[PackedSegment]:
        """Return the segments of the latest commit.

        Return an empty list, which causes a rebuild, if the index is missing, corrupt or has another cache key.
        """
        for _ in range(_OPEN_ATTEMPTS):
            try:
                segments = read_toc_segments(self.directory)
                return segments if all(map(self.map_segment, segments)) else []
            except FileNotFoundError:
                continue  # a concurrent commit removed the files
            except Exception:  # unpickling a corrupt file can raise anything
                break
        return []

    def save_segment(self, content: bytes) -> PackedSegment:
        """Write a segment file. The caller must hold the lock, and call `map_segment` before reading the result."""
        from vault.storage.atomic_write import write_private

        segment = PackedSegment(content, self.cache_key)
        del segment.data  # release `content`
        file = self.directory / segment.file_name
        write_private(file, content)
        segment.file_signature = _get_file_signature(os.stat(file))
        return segment

    def commit_segments(self, segments: list[PackedSegment]) -> None:
        """Write the next table of contents and delete unreferenced files. The caller must hold the lock.

        `save_segment` has already flushed each segment, so a commit never references an incomplete file.
        """
        from index.engine.toc_writer import write_toc

        self.directory.mkdir(exist_ok=True)
        existing_files = set(os.listdir(self.directory))
        write_toc(self.directory, segments, find_latest_generation(existing_files) + 1)
        for name in existing_files - {segment.file_name for segment in segments}:
            with suppress(
                OSError
            ):  # Windows cannot delete a file that a reader has open; the next commit retries
                os.remove(self.directory / name)

    def map_segment(self, segment: PackedSegment) -> bool:
        """Memory-map the segment's file. Return False if the cache key differs or the file has been modified."""
        with open(self.directory / segment.file_name, "rb") as stream:
            file_signature = _get_file_signature(os.fstat(stream.fileno()))
            if segment.cache_key != self.cache_key or segment.file_signature != file_signature:
                return False
            segment.data = SegmentData(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        return True


def _get_file_signature(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
