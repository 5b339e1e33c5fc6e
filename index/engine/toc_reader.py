"""Reads the segments from Whoosh's table of contents. `whoosh.index` takes longer to import than a search runs."""

import os
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

from index.engine.segment import INDEX_NAME, PackedSegment

_TOC_PREFIX = f"_{INDEX_NAME}_"
_TOC_SUFFIX = ".toc"
_INTEGER_SIZE = 4


class _SegmentUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Substitute `PackedSegment` for its subclass, whose module imports Whoosh."""
        return PackedSegment if name == "WhooshSegment" else super().find_class(module, name)


def find_latest_generation(file_names: Iterable[str]) -> int:
    """Return the highest generation of a table of contents in `file_names`, or 0 if there is none."""
    numbers = (name.removeprefix(_TOC_PREFIX).removesuffix(_TOC_SUFFIX) for name in file_names)
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


def read_toc_segments(directory: Path) -> list[PackedSegment]:
    """Return the segments of the latest commit, unmapped. A corrupt file can raise any exception."""
    generation = find_latest_generation(os.listdir(directory))
    with open(directory / f"{_TOC_PREFIX}{generation}{_TOC_SUFFIX}", "rb") as stream:
        # The sizes of three C types, the byte order mark, the format version and the three parts of the release.
        stream.seek(3 + 2 * _INTEGER_SIZE)
        for _ in range(3):
            _read_varint(stream)
        # The pickled schema, the generation and an unused integer.
        stream.seek(_read_varint(stream) + 2 * _INTEGER_SIZE, os.SEEK_CUR)
        return list(_SegmentUnpickler(stream).load())


def _read_varint(stream: BinaryIO) -> int:
    (byte,) = stream.read(1)
    return byte if byte < 0x80 else byte & 0x7F | _read_varint(stream) << 7
