"""Proposing memory records from chat logs. Proposals are stored outside the vault until they are accepted."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from index.engine.analysis import extract_query_terms
from ingest.agent_logs.forks import ForkIndex
from ingest.formats.chat_logs import read_chat
from ingest.hashing import compute_digest
from ingest.limits import MAX_SOURCE_BYTES, check_size
from pumice.agent.directories import get_claude_directory, get_codex_directory
from pumice.agent.learn.statements import extract_statements
from pumice.agent.record_writer import CreatedRecord, RecordFields, add_record
from vault.errors import InputError
from vault.ids import resolve_id_prefix
from vault.markdown.escape import escape_line
from vault.markdown.plain_text import truncate_text
from vault.progress import Progress
from vault.project import Project, get_project
from vault.records import Record
from vault.root import Vault
from vault.storage.database import open_state_database

# The values of `proposals.status`.
_PENDING, _ACCEPTED, _REJECTED = "waiting", "accepted", "rejected"
_SCHEMA = """CREATE TABLE proposals (id TEXT PRIMARY KEY, status TEXT, proposal TEXT);
CREATE TABLE logs (path TEXT PRIMARY KEY, stamp TEXT)"""
_RECORD_TYPE_BY_STATEMENT_KIND = {"correction": "fact"}  # the other kinds are record types themselves
_MAX_TITLE_LENGTH = 160
_MAX_EMPTY_LOG_BYTES = 10_000
_ALL_PROPOSALS = "all"


class Proposal(NamedTuple):
    id: str
    type: str
    title: str
    quote: str
    log_path: str
    line: int
    project: Project

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "type": self.type,
            "title": self.title,
            "quote": self.quote,
            "log": self.log_path,
            "line": self.line,
            "project": self.project.name,
        }


class LearnResult(NamedTuple):
    proposals: list[Proposal]
    read_count: int
    unchanged_count: int
    errors: dict[str, str]  # by log path

    def to_json(self) -> dict[str, object]:
        return {
            "proposals": [proposal.to_json() for proposal in self.proposals],
            "read": self.read_count,
            "unchanged": self.unchanged_count,
            "failed": self.errors,
        }


class ReviewResult(NamedTuple):
    accepted: list[CreatedRecord]
    pending: list[Proposal]

    def to_json(self) -> dict[str, object]:
        return {
            "accepted": [created.to_json() for created in self.accepted],
            "proposals": [proposal.to_json() for proposal in self.pending],
        }


def find_recent_logs(max_age: timedelta) -> list[Path]:
    """Return the Claude Code and Codex session logs that were modified within `max_age`."""
    logs = [
        log for log in get_claude_directory().glob("projects/*/*.jsonl") if not log.name.startswith("agent-")
    ]
    for directory_name in ("sessions", "archived_sessions"):
        logs += (get_codex_directory() / directory_name).rglob("rollout-*.jsonl*")
    min_mtime = time.time() - max_age.total_seconds()
    return sorted(log for log in logs if log.is_file() and log.stat().st_mtime >= min_mtime)


def learn_from_logs(vault: Vault, logs: Sequence[Path], progress: Progress, *, dry_run: bool) -> LearnResult:
    """Store and return the new proposals in `logs`, skipping logs that are unchanged since the last run.

    A statement is proposed once, however often it occurs and whether it was accepted or rejected.
    """
    proposals, read_count, errors = [], 0, {}
    fork_index = ForkIndex()
    with _open_proposal_database(vault) as connection, progress("Reading", len(logs)) as advance:
        for log in logs:
            advance(1)
            try:
                stat = log.stat()
                log_row = ascii(str(log)), f"{stat.st_size} {stat.st_mtime_ns}"
                if connection.execute("SELECT 1 FROM logs WHERE path = ? AND stamp = ?", log_row).fetchone():
                    continue
                check_size(stat.st_size, MAX_SOURCE_BYTES)
                for proposal in _extract_proposals(vault, log, fork_index):
                    row = proposal.id, _PENDING, _serialize_proposal(proposal)
                    if connection.execute("INSERT OR IGNORE INTO proposals VALUES (?, ?, ?)", row).rowcount:
                        proposals.append(proposal)
            except (OSError, InputError) as error:
                errors[str(log)] = getattr(error, "strerror", None) or str(error)
                continue
            connection.execute("REPLACE INTO logs VALUES (?, ?)", log_row)
            read_count += 1
        if dry_run:
            connection.rollback()
    return LearnResult(proposals, read_count, len(logs) - read_count - len(errors), errors)


def list_pending_proposals(vault: Vault) -> list[Proposal]:
    with _open_proposal_database(vault) as connection:
        rows = connection.execute(
            "SELECT proposal FROM proposals WHERE status = ? ORDER BY rowid", (_PENDING,)
        )
        return [_deserialize_proposal(text) for (text,) in rows]


def review_proposals(
    vault: Vault,
    *,
    accept_ids: Sequence[str],
    reject_ids: Sequence[str],
    fields: RecordFields,
    body: str | None,
    working_directory: Path,
) -> ReviewResult:
    """Accept and reject pending proposals by id prefix, or by `all`.

    An explicit id overrides `all` in the other list. A proposal that both lists name explicitly stays pending.
    """
    pending = list_pending_proposals(vault)
    to_accept, to_reject = _select_proposals(pending, accept_ids), _select_proposals(pending, reject_ids)
    if (fields.title or body) and len(to_accept) != 1:
        raise InputError("--title and --body need exactly one --accept.")
    accepted = [
        accept_proposal(vault, proposal, fields, body, working_directory)
        for proposal in to_accept
        if proposal not in to_reject or _ALL_PROPOSALS in reject_ids
    ]
    for proposal in to_reject:
        if proposal not in to_accept or _ALL_PROPOSALS in accept_ids:
            reject_proposal(vault, proposal)
    return ReviewResult(accepted, list_pending_proposals(vault))


def accept_proposal(
    vault: Vault, proposal: Proposal, fields: RecordFields, body: str | None, working_directory: Path
) -> CreatedRecord:
    """Add `proposal` as a record. `working_directory` gives the project if the chat log named none."""
    record = fields.apply_to(
        Record(
            title=proposal.title,
            type=proposal.type,
            source=f"chat log {proposal.log_path.rpartition('/')[2]}, line {proposal.line}",
            project=proposal.project.name,
            project_keys=proposal.project.keys,
        )
    )
    # An edited title drops the quote, which may contain exactly the text that the user removed.
    if not body and record.title == proposal.title:
        body = escape_line(proposal.quote)
    record = add_record(vault, record, body or "", get_project(working_directory, vault))
    _close_proposal(vault, proposal, _ACCEPTED)
    return CreatedRecord(record)


def reject_proposal(vault: Vault, proposal: Proposal) -> None:
    _close_proposal(vault, proposal, _REJECTED)


def _close_proposal(vault: Vault, proposal: Proposal, status: str) -> None:
    """Delete the text of `proposal`. Its id stays, so that it is not proposed again."""
    with _open_proposal_database(vault) as connection:
        connection.execute(
            "UPDATE proposals SET status = ?, proposal = '' WHERE id = ?", (status, proposal.id)
        )


def _select_proposals(proposals: list[Proposal], id_prefixes: Sequence[str]) -> list[Proposal]:
    if _ALL_PROPOSALS in id_prefixes:
        return proposals
    proposals_by_id = {proposal.id: proposal for proposal in proposals}
    hint = f"Choose from: {', '.join(list(proposals_by_id)[:10]) or 'none'}."
    selected_ids = [
        resolve_id_prefix(prefix, proposals_by_id, noun="pending proposal", hint=hint)
        for prefix in id_prefixes
    ]
    return [proposals_by_id[proposal_id] for proposal_id in dict.fromkeys(selected_ids)]


def _extract_proposals(vault: Vault, log: Path, fork_index: ForkIndex) -> Iterator[Proposal]:
    data = log.read_bytes()
    has_messages = b'"message"' in data or b'"payload"' in data
    if not has_messages and log.suffix == ".jsonl" and len(data) < _MAX_EMPTY_LOG_BYTES:
        return  # a session without messages yet
    chat = fork_index.remove_withdrawn_turns(read_chat(data, log), log)
    project = Project("")
    if chat.working_directory and os.path.isdir(chat.working_directory):
        project = get_project(Path(chat.working_directory), vault)
    for turn in chat.turns:
        if turn.role != "user":
            continue
        for kind, quote in extract_statements(turn.text):
            yield Proposal(
                id="p" + compute_digest(" ".join([*extract_query_terms(quote), *project.keys]))[:7],
                type=_RECORD_TYPE_BY_STATEMENT_KIND.get(kind, kind),
                title=truncate_text(quote[0].upper() + quote[1:], _MAX_TITLE_LENGTH),
                quote=quote,
                log_path=(turn.base_log or log).as_posix(),
                line=turn.line,
                project=project,
            )


def _open_proposal_database(vault: Vault) -> AbstractContextManager[sqlite3.Connection]:
    return open_state_database(vault, "learn", _SCHEMA)


def _serialize_proposal(proposal: Proposal) -> str:
    """Return the stored form: a JSON array, so the order of its items is part of the format."""
    return json.dumps(
        [
            proposal.id,
            proposal.type,
            proposal.title,
            proposal.quote,
            proposal.log_path,
            proposal.line,
            proposal.project.name,
            proposal.project.keys,
        ]
    )


def _deserialize_proposal(text: str) -> Proposal:
    proposal_id, record_type, title, quote, log_path, line, project_name, project_keys = json.loads(text)
    project = Project(project_name, tuple(project_keys))
    return Proposal(proposal_id, record_type, title, quote, log_path, line, project)
