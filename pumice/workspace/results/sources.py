"""Results of ingesting sources."""

from typing import Any, NamedTuple

from ingest.model import Outcome
from ingest.pipeline import IngestResult


class IngestReport(NamedTuple):
    results: list[IngestResult]

    @property
    def has_changes(self) -> bool:
        return any(result.decision is Outcome.ANALYZE for result in self.results)

    @property
    def has_errors(self) -> bool:
        return any(result.error for result in self.results)

    def to_json(self) -> dict[str, Any]:
        return {"results": [result.to_json() for result in self.results]}
