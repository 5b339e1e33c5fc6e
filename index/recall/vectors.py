"""The store of passage vectors in the cache directory. Keys derive from content, so no entry is ever stale."""

import sqlite3
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from index.engine import schema
from index.recall.encoder import Encoder
from index.recall.passages import split_passages
from index.snapshot import Snapshot
from vault.errors import InputError
from vault.markdown.plain_text import to_plain_text
from vault.progress import Progress
from vault.storage.database import open_sqlite

FORMAT_VERSION = 1  # increment it with any change to the tokens that a note's passages yield
VECTORS_FILE = "vectors.sqlite"
MAX_ON_DEMAND_PASSAGES = 60  # per query; more are left to `pumice embed`
CANDIDATE_COUNT = 100
_SCHEMA = """
    CREATE TABLE notes (key TEXT PRIMARY KEY, vectors BLOB);
    CREATE TABLE model (only INTEGER PRIMARY KEY, folder TEXT)
"""
_QUANTIZATION_SCALE = 254.0  # to int8; the components of a unit vector rarely exceed 0.5
_MEAN_PASSAGE_LENGTH = 800
_FEEDBACK_PASSAGE_COUNT = 3
_FEEDBACK_WEIGHT = 0.3
_EXCLUDED_SIMILARITY = -9  # below any cosine, even after feedback


class _PassageMatrix(NamedTuple):
    docs: list[int]
    vectors: np.ndarray  # one row per passage
    row_starts: np.ndarray  # the first row of each of `docs`, then the row count


class VectorStore:
    def __init__(self, snapshot: Snapshot, encoder: Encoder) -> None:
        self.encoder = encoder
        self._snapshot = snapshot
        docs = snapshot.searchable_docs - snapshot.get_flagged(schema.SKIPPED)
        docs -= snapshot.get_flagged(schema.EXTRACTED)  # attachments match by keyword only
        self._key_by_doc = {doc: self._compute_key(doc) for doc in snapshot.sort_by_path(docs)}
        with _open_database(snapshot) as connection:
            self._blob_by_key: dict[str, bytes] = dict(connection.execute("SELECT key, vectors FROM notes"))
        self._matrix: _PassageMatrix | None = None

    @property
    def missing_documents(self) -> list[int]:
        return [doc for doc, key in self._key_by_doc.items() if key not in self._blob_by_key]

    def has_vectors(self, doc: int) -> bool:
        return self._key_by_doc.get(doc) in self._blob_by_key

    def embed_documents(self, docs: Iterable[int], progress: Progress) -> int:
        """Embed `docs` and return the passage count. Commits after each note, so an interrupted run can resume."""
        docs = list(docs)
        passage_count = 0
        self._matrix = None
        with _open_database(self._snapshot) as connection, progress("Embedding", len(docs)) as advance:
            for doc in docs:
                texts = self._read_passage_texts(doc)
                key = self._key_by_doc[doc]
                blob = self._blob_by_key[key] = _quantize_vectors(self.encoder.encode_texts(texts))
                connection.execute("REPLACE INTO notes VALUES (?, ?)", (key, blob))
                connection.commit()
                passage_count += len(texts)
                advance(1)
        return passage_count

    def embed_on_demand(self, redacted_paths: Collection[str], progress: Progress) -> None:
        """Embed the missing documents before a query, if they fit in `MAX_ON_DEMAND_PASSAGES`.

        Otherwise embed the shortest of `redacted_paths` that fit. `pumice embed` never covers those, so they are
        spread over successive queries.
        """
        lengths, _ = self._snapshot.get_field_lengths(schema.CONTENT)

        def estimate_passage_count(doc: int) -> int:
            return lengths[doc] // _MEAN_PASSAGE_LENGTH + 1

        docs = self.missing_documents
        if sum(map(estimate_passage_count, docs)) > MAX_ON_DEMAND_PASSAGES:
            docs = [doc for doc in docs if self._snapshot.paths[doc] in redacted_paths]
            docs.sort(key=lengths.__getitem__)
            totals = accumulate(map(estimate_passage_count, docs))
            docs = [doc for doc, total in zip(docs, totals, strict=True) if total <= MAX_ON_DEMAND_PASSAGES]
        if docs:
            with suppress(InputError):  # a full or locked database must not fail the query
                self.embed_documents(docs, progress)

    def select_model(self, model_directory: Path) -> None:
        """Record `model_directory` for later queries, and delete the vectors of other models and old content."""
        unused_keys = self._blob_by_key.keys() - self._key_by_doc.values()
        with _open_database(self._snapshot) as connection:
            connection.executemany("DELETE FROM notes WHERE key = ?", ((key,) for key in unused_keys))
            connection.execute("REPLACE INTO model VALUES (1, ?)", (str(model_directory),))

    def find_nearest(self, question: str, docs: set[int], required_docs: set[int]) -> dict[int, np.ndarray]:
        """Return the similarity of each passage to `question`, for the nearest of `docs` and for `required_docs`."""
        question_vector = self.encoder.encode_texts([question])[0]
        if self._matrix is None:
            self._matrix = self._build_matrix(dimension=len(question_vector))
        matrix_docs, vectors, row_starts = self._matrix
        is_allowed = np.fromiter((doc in docs for doc in matrix_docs), bool, len(matrix_docs))
        if not is_allowed.any():
            return {}
        is_row_allowed = np.repeat(is_allowed, np.diff(row_starts))
        similarities = np.where(is_row_allowed, vectors @ question_vector, _EXCLUDED_SIMILARITY)

        # Pseudo-relevance feedback: expand the question with the mean of its nearest passages.
        feedback_rows = np.argsort(-similarities)[: min(_FEEDBACK_PASSAGE_COUNT, is_allowed.sum())]
        similarities += vectors @ vectors[feedback_rows].mean(axis=0) * _FEEDBACK_WEIGHT

        doc_similarities = np.maximum.reduceat(similarities, row_starts[:-1])
        indices = set(np.argsort(-doc_similarities, kind="stable")[:CANDIDATE_COUNT].tolist())
        indices.update(index for index, doc in enumerate(matrix_docs) if doc in required_docs)
        return {
            matrix_docs[index]: similarities[row_starts[index] : row_starts[index + 1]]
            / (1 + _FEEDBACK_WEIGHT)
            for index in indices
            if is_allowed[index]
        }

    def _build_matrix(self, dimension: int) -> _PassageMatrix:
        docs = [doc for doc, key in self._key_by_doc.items() if self._blob_by_key.get(key)]
        blobs = [self._blob_by_key[self._key_by_doc[doc]] for doc in docs]
        quantized = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, dimension)
        row_starts = np.cumsum([0, *(len(blob) // dimension for blob in blobs)])
        return _PassageMatrix(docs, quantized.astype(np.float32) / _QUANTIZATION_SCALE, row_starts)

    def _compute_key(self, doc: int) -> str:
        summary = self._snapshot.get_summary(doc)
        title_checksum = crc32(summary.title.encode(errors="replace"))
        lengths, _ = self._snapshot.get_field_lengths(schema.CONTENT)
        return (
            f"{FORMAT_VERSION} {self.encoder.model_id} {summary.checksum:x} {lengths[doc]} {title_checksum:x}"
        )

    def _read_passage_texts(self, doc: int) -> list[str]:
        """Return the model input for each passage, or just the title if the note has none."""
        snapshot = self._snapshot.unfiltered  # all filtered views share the vectors
        title = snapshot.get_summary(doc).title
        passages = split_passages(snapshot.read_text(doc), snapshot.get_outline(doc))
        return [f"{title}. {passage.heading} {to_plain_text(passage.text)}" for passage in passages] or [
            title
        ]


def read_model_directory(snapshot: Snapshot) -> Path | None:
    """Return the directory last passed to `VectorStore.select_model`."""
    with _open_database(snapshot) as connection:
        row = connection.execute("SELECT folder FROM model").fetchone()
    return Path(row[0]) if row else None


def _quantize_vectors(vectors: np.ndarray) -> bytes:
    quantized: np.ndarray = np.clip(np.rint(vectors * _QUANTIZATION_SCALE), -127, 127).astype(np.int8)
    return quantized.tobytes()


def _open_database(snapshot: Snapshot) -> AbstractContextManager[sqlite3.Connection]:
    return open_sqlite(
        snapshot.vault.cache_directory / VECTORS_FILE,
        _SCHEMA,
        use_wal=True,
        timeout=5,
        recovery_hint="If it is corrupt, delete it and run `pumice embed`.",
        error_type=InputError,
    )
