"""`recall`: rank the notes for a question and cite the best passage of each."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from index.engine import schema
from index.recall.keywords import KeywordScorer
from index.recall.passages import Passage, split_passages
from index.recall.results import RecallHit, RecallResult, RecordInfo
from index.recall.token_budget import pack_hits
from index.search.scopes import LazyDocument
from index.search.snippets import get_file_line
from index.snapshot import Snapshot
from vault.errors import InputError, validate_choice
from vault.markdown.plain_text import to_plain_text
from vault.model import get_text_property
from vault.progress import Progress, ignore_progress
from vault.project import Project

if TYPE_CHECKING:
    from index.recall.vectors import VectorStore
    from index.search.attachment_hits import AttachmentLinks

MAX_QUESTION_LENGTH = 20_000  # characters; the rest is ignored
SEMANTIC_WEIGHT = 0.45
MIN_SIMILARITY = 0.25  # the cosine that a note needs if it matches no keyword
_FUSION_DEPTH = 100  # the number of top scores of each ranking that define its scale
_PASSAGE_SIMILARITY_WEIGHT = 2


class RecallOptions(NamedTuple):
    limit: int = 5  # 0 for no limit
    token_budget: int = 0  # 0 for no budget
    scope: str = ""
    project: Project = Project("")
    include_retired: bool = False
    keywords_only: bool = False
    # Notes whose text is redacted in this snapshot. `pumice embed` does not embed that version.
    redacted_paths: frozenset[str] = frozenset()


class Retriever:
    """Answers any number of questions about one snapshot. `warnings` is for the caller to display."""

    def __init__(
        self, snapshot: Snapshot, options: RecallOptions, progress: Progress = ignore_progress
    ) -> None:
        self.warnings: list[str] = []
        self._options = options
        self._snapshot, self._docs = self._filter_records(snapshot)
        self._vectors = None if options.keywords_only else self._open_vectors(progress)
        self._get_passages = lru_cache(maxsize=2000)(self._read_passages)

    def answer_question(self, question: str) -> RecallResult:
        options = self._options
        scorer = KeywordScorer(self._snapshot, question[:MAX_QUESTION_LENGTH])
        scores = scorer.score_documents(self._docs, self._get_passages)
        similarities: Mapping[int, Any] = {}  # for each document, an array with one value per passage
        if self._vectors and question.strip() and self._vectors.encoder.supports_language(question):
            top_keyword_docs = set(heapq.nlargest(_FUSION_DEPTH, scores, key=scores.__getitem__))
            similarities = self._vectors.find_nearest(question, self._docs, top_keyword_docs)
            semantic_scores = {doc: float(values.max()) for doc, values in similarities.items()}
            scores = _combine_scores(scores, semantic_scores, self._vectors.has_vectors)
        if not self._snapshot.get_flagged(schema.EXTRACTED).isdisjoint(scores):
            self._attachment_links.merge_duplicates(scores)
        paths = self._snapshot.paths
        top_docs = heapq.nsmallest(
            options.limit or len(scores), scores, key=lambda doc: (-scores[doc], paths[doc])
        )
        # A generator, so that no note is read once the token budget is spent.
        hits = (self._build_hit(doc, scores[doc], scorer, similarities.get(doc, ())) for doc in top_docs)
        selected_hits = pack_hits(hits, options.token_budget) if options.token_budget else list(hits)
        return RecallResult(question, selected_hits, is_hybrid=bool(similarities))

    @cached_property
    def _attachment_links(self) -> AttachmentLinks:
        from index.search.attachment_hits import AttachmentLinks

        return AttachmentLinks(self._snapshot)

    def _filter_records(self, snapshot: Snapshot) -> tuple[Snapshot, set[int]]:
        """Apply the options for memory records, and return the resulting snapshot and its candidate documents."""
        options = self._options
        if not snapshot.get_flagged(schema.RECORD) and not options.scope:
            return snapshot, snapshot.searchable_docs
        from index.record_store import find_damaged_records, find_other_project_records, find_retired_records
        from vault.records import SCOPES

        for path, error in find_damaged_records(snapshot).items():
            self.warnings.append(f"{path} is a damaged record: {error}")
        if not options.include_retired:
            snapshot = snapshot.exclude_documents(find_retired_records(snapshot))
        docs = snapshot.searchable_docs - find_other_project_records(snapshot, options.project)
        if options.scope:
            scope = validate_choice(options.scope, SCOPES, "scope")
            docs &= snapshot.get_flagged(schema.RECORD_SCOPE + scope)
        return snapshot, docs

    def _open_vectors(self, progress: Progress) -> VectorStore | None:
        """Open the vector store if `pumice embed` has created one. This never downloads a model."""
        # Tested before importing `vectors`, which loads NumPy and onnxruntime.
        if not (self._snapshot.vault.cache_directory / "vectors.sqlite").exists():
            return None
        try:
            from index.recall.encoder import load_encoder
            from index.recall.vectors import VectorStore, read_model_directory

            model_directory = read_model_directory(self._snapshot)
            if model_directory is None:
                return None
            vectors = VectorStore(self._snapshot, load_encoder(model_directory))
        except (ImportError, InputError) as error:
            self.warnings.append(f"Using keyword search only: {error}")
            return None
        vectors.embed_on_demand(self._options.redacted_paths, progress)
        if missing_count := len(vectors.missing_documents):
            self.warnings.append(
                f"{missing_count:,} notes have no vectors and match by keyword only. Run `pumice embed`."
            )
        return vectors

    def _read_passages(self, doc: int) -> list[Passage]:
        return split_passages(self._snapshot.read_text(doc), self._snapshot.get_outline(doc))

    def _build_hit(
        self, doc: int, score: float, scorer: KeywordScorer, similarities: Sequence[float]
    ) -> RecallHit:
        snapshot = self._snapshot
        title = snapshot.get_summary(doc).title
        properties = snapshot.get_properties(doc)
        passage = _select_passage(self._get_passages(doc), scorer, similarities)
        if passage is None:
            passage = Passage(line=1, heading="", text=get_text_property(properties, "description") or title)
        is_record = doc in snapshot.get_flagged(schema.RECORD)
        is_attachment = doc in snapshot.get_flagged(schema.EXTRACTED)
        return RecallHit(
            path=snapshot.paths[doc],
            title=title,
            score=round(score, 4),
            heading=to_plain_text(passage.heading, keep_comments=True),
            line=get_file_line(LazyDocument(snapshot, doc), passage.line),
            text=passage.text,
            source=get_text_property(properties, "source") or None,
            page=snapshot.find_page(doc, passage.line) if is_attachment else passage.page,
            timestamp=passage.timestamp,
            record=_read_record_info(snapshot, doc) if is_record else None,
            embedded_in=self._attachment_links.find_embedding_notes(doc) if is_attachment else None,
        )


def _select_passage(
    passages: Sequence[Passage], scorer: KeywordScorer, similarities: Sequence[float]
) -> Passage | None:
    """Return the highest-scoring passage that has visible text, as opposed to only comments or markup."""
    keyword_scores = scorer.score_passages(passages)
    top_score = max(keyword_scores, default=0.0) or 1.0
    if len(similarities) != len(passages):
        similarities = [0.0] * len(passages)
    scores = [
        keyword_score / top_score + _PASSAGE_SIMILARITY_WEIGHT * similarity
        for keyword_score, similarity in zip(keyword_scores, similarities, strict=True)
    ]
    for index in sorted(range(len(passages)), key=lambda index: -scores[index]):
        if to_plain_text(passages[index].text):
            return passages[index]
    return None


def _read_record_info(snapshot: Snapshot, doc: int) -> RecordInfo:
    from index.record_store import RecordStore

    store = RecordStore(snapshot, [doc])
    record = store.records[doc]
    return RecordInfo(
        id=record.id or None,
        type=record.type or None,
        scope=record.scope or None,
        confidence=record.confidence or None,
        status=store.get_state(record).status,
        author=record.author or None,
        project=record.project or None,
    )


def _combine_scores(
    keyword_scores: Mapping[int, float],
    semantic_scores: Mapping[int, float],
    has_vectors: Callable[[int], bool],
) -> dict[int, float]:
    """Return the weighted sum of the normalized keyword and semantic scores."""
    normalized_keyword = _normalize_scores(keyword_scores, floor=0.0)
    normalized_semantic = _normalize_scores(semantic_scores, floor=MIN_SIMILARITY)
    similar_docs = {doc for doc, cosine in semantic_scores.items() if cosine >= MIN_SIMILARITY}
    scores = {}
    for doc in keyword_scores.keys() | similar_docs:
        keyword_score = max(normalized_keyword.get(doc, 0.0), 0.0)
        # A note that is not embedded yet must not be penalized as if it were dissimilar.
        semantic_score = max(normalized_semantic.get(doc, 0.0), 0.0) if has_vectors(doc) else keyword_score
        scores[doc] = (1 - SEMANTIC_WEIGHT) * keyword_score + SEMANTIC_WEIGHT * semantic_score
    return scores


def _normalize_scores(scores: Mapping[int, float], floor: float) -> dict[int, float]:
    """Scale the top `_FUSION_DEPTH` scores to the range 0 to 1. With fewer scores, 0 is at most `floor`."""
    top_scores = heapq.nlargest(_FUSION_DEPTH, scores.values()) or [floor]
    low = top_scores[-1] if len(top_scores) == _FUSION_DEPTH else min(floor, top_scores[-1])
    score_range = top_scores[0] - low or 1.0
    return {doc: (score - low) / score_range for doc, score in scores.items()}
