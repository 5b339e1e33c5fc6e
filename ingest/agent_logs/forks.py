"""Resolve Codex forks. A fork's rollout has only its own entries, and refers to a prefix of another rollout."""

import re
from collections import defaultdict
from compression import zstd
from pathlib import Path
from typing import NamedTuple

from ingest.agent_logs.codex import Segment, get_session_metadata, is_subagent
from ingest.agent_logs.entries import Chat, Entry, decompress_log, get_object, get_string, parse_entries
from ingest.errors import SourceError
from ingest.limits import MAX_SOURCE_BYTES, check_size

_SESSION_DIRECTORY_NAMES = ("sessions", "archived_sessions")
_ROLLOUT_PATTERN = "rollout-*.jsonl*"
_ROLLOUT_SUFFIX = re.compile(r"\.jsonl(?:\.zst)?$")
_MAX_HEADER_BYTES = 1 << 20


class _Fork(NamedTuple):
    history_base: Entry
    timestamp: str


def load_segments(entries_by_line: dict[int, Entry], log: Path | None) -> tuple[list[Segment], list[str]]:
    """Return the segments of the thread in `log`, oldest first, and a notice if a base rollout is unavailable."""
    segments = [Segment(entries_by_line)]
    visited_logs = {log}
    while history_base := get_object(get_session_metadata(segments[0].entries_by_line), "history_base"):
        thread_id = get_string(history_base, "thread_id")
        rollouts = _list_rollouts(_list_search_directories(log)) if log else []
        base_log = next(
            (path for path in rollouts if path not in visited_logs and _has_id(path, thread_id)), None
        )
        prefix = _read_prefix(base_log, history_base) if base_log else None
        if prefix is None:
            notice = f"the start of this forked session is missing: rollout {thread_id[:40]!r} cannot be read"
            return segments, [notice]
        visited_logs.add(base_log)
        segments.insert(0, Segment(prefix, base_log))
    return segments, []


class ForkIndex:
    """The forks of each rollout. The headers in a Codex directory are read once, on first use."""

    def __init__(self) -> None:
        self._forks_by_directories: dict[tuple[Path, ...], dict[str, list[_Fork]]] = {}

    def remove_withdrawn_turns(self, chat: Chat, log: Path) -> Chat:
        """Remove the turns of `log` that follow a fork point, unless `log` was continued after the fork."""
        if chat.agent != "Codex" or not chat.turns:
            return chat
        directories = _list_search_directories(log)
        if directories not in self._forks_by_directories:
            self._forks_by_directories[directories] = _find_forks(directories)
        turns = chat.turns
        for thread_id, forks in self._forks_by_directories[directories].items():
            if not _has_id(log, thread_id):
                continue
            for fork in forks:
                # Timestamps are ISO 8601 in UTC, so they sort as text.
                is_continued = chat.turns[-1].timestamp > fork.timestamp > ""
                if not is_continued and (prefix := _read_prefix(log, fork.history_base)) is not None:
                    turns = [turn for turn in turns if turn.base_log or turn.line in prefix]
        return chat._replace(turns=turns)


def _find_forks(directories: tuple[Path, ...]) -> dict[str, list[_Fork]]:
    """Return the user's forks in `directories`, by the ID of their base rollout."""
    forks = defaultdict(list)
    for rollout in _list_rollouts(directories):
        try:
            with zstd.open(rollout) if rollout.suffix == ".zst" else rollout.open("rb") as stream:
                header = parse_entries(stream.readline(_MAX_HEADER_BYTES))
        except OSError, EOFError, zstd.ZstdError:
            continue
        metadata = get_session_metadata(header)
        if (history_base := get_object(metadata, "history_base")) and not is_subagent(metadata):
            fork = _Fork(history_base, get_string(header[1], "timestamp"))
            forks[get_string(history_base, "thread_id")].append(fork)
    return forks


def _list_search_directories(log: Path) -> tuple[Path, ...]:
    """Return the session directories of the Codex directory that contains `log`, or else the parent of `log`."""
    for directory in log.absolute().parents[:4]:  # sessions/YYYY/MM/DD
        if directory.name in _SESSION_DIRECTORY_NAMES:
            return tuple(directory.with_name(name) for name in _SESSION_DIRECTORY_NAMES)
    return (log.absolute().parent,)


def _list_rollouts(directories: tuple[Path, ...]) -> list[Path]:
    paths: list[Path] = []
    for directory in directories:
        is_recursive = directory.name in _SESSION_DIRECTORY_NAMES
        paths += directory.rglob(_ROLLOUT_PATTERN) if is_recursive else directory.glob(_ROLLOUT_PATTERN)
    return sorted(path for path in paths if path.is_file())


def _has_id(rollout: Path, thread_id: str) -> bool:
    """Match `rollout-TIME-ID`, or `rollout-TIME-THREAD_ID` with an underscore, which a reverted thread has."""
    return _ROLLOUT_SUFFIX.sub("", rollout.name).endswith((f"-{thread_id}", f"_{thread_id}"))


def _read_prefix(rollout: Path, history_base: Entry) -> dict[int, Entry] | None:
    """Return the entries of `rollout` that precede the fork point, or None if they cannot be determined."""
    try:
        check_size(rollout.stat().st_size, MAX_SOURCE_BYTES)
        data = decompress_log(rollout.read_bytes())
    except OSError, SourceError:
        return None
    end_offset, end_ordinal = history_base.get("end_byte_offset"), history_base.get("end_ordinal_exclusive")
    # The offset is invalid if a copy changed the line endings. It is valid only at the end of a line.
    if isinstance(end_offset, int) and data[end_offset - 1 : end_offset] == b"\n":
        return parse_entries(data[:end_offset])
    if not isinstance(end_ordinal, int):
        return None
    return {
        line_number: entry
        for line_number, entry in parse_entries(data).items()
        if (ordinal if isinstance(ordinal := entry.get("ordinal"), int) else line_number - 1) < end_ordinal
    }
