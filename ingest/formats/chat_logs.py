"""Detect whether a log is from Claude Code or Codex, and parse its user and assistant messages."""

import io
from pathlib import Path

from ingest.agent_logs.claude import parse_claude_log
from ingest.agent_logs.codex import parse_codex_log
from ingest.agent_logs.entries import Chat, decompress_log, parse_entries
from ingest.agent_logs.forks import load_segments
from ingest.errors import SourceError


def read_chat(data: bytes, log: Path | None = None) -> Chat:
    """Parse a JSON Lines log, which may be compressed. Raise SourceError if it is in neither format.

    `log` is the path of `data`, from which the base rollouts of a Codex fork are found.
    """
    data = decompress_log(data)
    entries_by_line = parse_entries(data)
    if any(isinstance(entry.get("payload"), dict) for entry in entries_by_line.values()):
        chat = parse_codex_log(*load_segments(entries_by_line, log))
    elif any(isinstance(entry.get("message"), dict) for entry in entries_by_line.values()):
        chat = parse_claude_log(entries_by_line)
    else:
        raise SourceError("the file is not a Claude Code or Codex chat log")
    if invalid_count := sum(not line.isspace() for line in io.BytesIO(data)) - len(entries_by_line):
        return chat._replace(notices=[*chat.notices, f"lines left out as invalid JSON: {invalid_count:,}"])
    return chat
