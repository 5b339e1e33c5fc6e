"""Writes Whoosh's table of contents. Only a commit imports this module, which loads most of Whoosh."""

from pathlib import Path

from whoosh.codec.base import Codec, Segment
from whoosh.filedb.filestore import FileStorage
from whoosh.index import TOC

from index.engine.segment import INDEX_NAME, PackedSegment
from index.engine.whoosh_schema import build_whoosh_schema


class WhooshSegment(PackedSegment, Segment):
    """A `PackedSegment` with Whoosh's `Segment` interface: what `whoosh.index.open_dir` unpickles."""

    def __init__(self, segment: PackedSegment) -> None:
        self.__setstate__(segment.__getstate__())

    def codec(self) -> Codec:
        from index.engine.codec import PackedCodec

        return PackedCodec(self.file_name)  # type: ignore[abstract]  # read-only

    def doc_count_all(self) -> int:
        return self.document_count

    def deleted_count(self) -> int:
        return len(self.deleted)

    def deleted_docs(self) -> set[int]:
        return self.deleted

    def is_deleted(self, docnum: int) -> bool:
        return docnum in self.deleted


def write_toc(directory: Path, segments: list[PackedSegment], generation: int) -> None:
    toc = TOC(build_whoosh_schema(), list(map(WhooshSegment, segments)), generation)
    toc.write(FileStorage(str(directory)), INDEX_NAME)
