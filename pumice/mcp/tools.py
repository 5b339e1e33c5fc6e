"""The MCP tools. Their parameter names, annotations and docstrings are the schema that agents see."""

from typing import Annotated, Any

from pydantic import Field

from index.recall.retriever import RecallOptions
from index.search.searcher import SearchOptions
from pumice.agent.record_writer import RecordFields
from pumice.workspace.redacted import RedactedWorkspace
from vault.records import SCOPES, SENSITIVITIES, TYPES

ToolResult = dict[str, Any]
Limit = Annotated[int, Field(ge=0, description="0 for all")]
RecordType = Annotated[str | None, Field(description=", ".join(TYPES))]
Scope = Annotated[str | None, Field(description=", ".join(SCOPES))]
Sensitivity = Annotated[str | None, Field(description=", ".join(SENSITIVITIES))]
Confidence = Annotated[int | None, Field(description="1 to 10")]
ExpiryDate = Annotated[str | None, Field(description="The last day on which it holds, as YYYY-MM-DD")]


class Tools:
    def __init__(self, workspace: RedactedWorkspace) -> None:
        self._workspace = workspace

    def search_notes(
        self,
        query: str,
        limit: Limit = 10,
        type: str | None = None,
        tag: str | None = None,
        sort: str = "relevance",
        exact: bool = False,
    ) -> ToolResult:
        """Ranked search in Obsidian's syntax: words, "phrases", OR, -not, /regex/, tag:, path:, [key:value]."""
        options = SearchOptions(limit, _make_filter(type), _make_filter(tag), sort, exact=exact)
        return self._workspace.search_notes(query, options).to_json()

    def recall_passages(
        self,
        question: str,
        limit: Limit = 5,
        budget: Annotated[int, Field(ge=0, description="In tokens")] = 0,
        scope: Scope = None,
    ) -> ToolResult:
        """The passages of notes and memory records that best answer a question, each with its path and line."""
        options = RecallOptions(limit, token_budget=budget, scope=scope or "")
        return self._workspace.recall_passages(question, options).to_json()

    def read_note(self, note: str) -> ToolResult:
        """A note by path or name, or one section of it as NOTE#Heading, with its properties and links.

        Also the text of a PDF or Office file, or one page of it as FILE#page=12.
        """
        details = self._workspace.read_note(note)
        if details.record_status is None:
            return details.to_json()
        return {**details.to_json(), "status": details.record_status}

    def get_links(self, note: str) -> ToolResult:
        """The links from a note, and the notes that link to it."""
        return self._workspace.get_links(note).to_json()

    def list_notes(
        self, type: str | None = None, tag: str | None = None, folder: str = "", limit: Limit = 200
    ) -> ToolResult:
        """Notes with their titles, types and tags."""
        result = self._workspace.list_notes(_make_filter(type), _make_filter(tag), folder, limit=limit)
        return {**result.to_json(), "total": result.total_count}

    def add_record(
        self,
        title: str,
        body: str = "",
        type: RecordType = None,
        scope: Scope = None,
        confidence: Confidence = None,
        tags: list[str] | None = None,
        source: str | None = None,
        expires: ExpiryDate = None,
        sensitivity: Sensitivity = None,
    ) -> ToolResult:
        """Keep a small durable fact; by default a fact about this project. The title should state it in a sentence."""
        fields = RecordFields(title, type, scope, confidence, tags, source, expires, sensitivity)
        created = self._workspace.add_record(fields, body)
        similar_id = created.similar_record.id if created.similar_record else None
        return {**created.to_json(), "similar_to": similar_id}

    def supersede_record(
        self,
        id: str,
        title: str,
        body: str | None = None,
        type: RecordType = None,
        scope: Scope = None,
        confidence: Confidence = None,
        tags: list[str] | None = None,
        source: str | None = None,
        expires: ExpiryDate = None,
        sensitivity: Sensitivity = None,
    ) -> ToolResult:
        """Replace a record that is out of date. Fields that are not given are inherited."""
        fields = RecordFields(title, type, scope, confidence, tags, source, expires, sensitivity)
        created = self._workspace.supersede_record(id, fields, body)
        return {**created.to_json(), "supersedes": created.record.supersedes}


def _make_filter(value: str | None) -> list[str]:
    return [value] if value else []
