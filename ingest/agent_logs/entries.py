"""The JSON Lines entries of an agent's log, and the conversation that is parsed from them."""

import io
import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ingest.errors import SourceError
from ingest.limits import MAX_SOURCE_BYTES, check_size

type Entry = dict[str, Any]

ROLES = ("user", "assistant")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_TEXT_BLOCK_TYPES = ("text", "Text", "input_text", "output_text")
_ATTACHMENT_BLOCK_TYPES = ("image", "input_image", "document", "input_audio")


class Turn(NamedTuple):
    role: str  # "user" or "assistant"
    text: str
    line: int  # in the log, from 1
    timestamp: str
    base_log: Path | None = None  # the log that `line` refers to, if a fork inherited the turn
    attachment_count: int = 0


class Chat(NamedTuple):
    agent: str
    title: str
    working_directory: str
    turns: list[Turn]
    notices: Sequence[str] = ()


def decompress_log(data: bytes) -> bytes:
    """Decompress `data` if it is Zstandard. Codex compresses a log after a week without activity."""
    if not data.startswith(_ZSTD_MAGIC):
        return data
    from compression import zstd

    try:
        with zstd.ZstdFile(io.BytesIO(data)) as stream:
            data = stream.read(MAX_SOURCE_BYTES + 1)
    except (zstd.ZstdError, EOFError) as error:
        raise SourceError("the Zstandard data is corrupt") from error
    check_size(len(data), MAX_SOURCE_BYTES, "the decompressed log")
    return data


def parse_entries(data: bytes) -> dict[int, Entry]:
    """Return the JSON objects in `data` by line number."""
    entries_by_line = {}
    for line_number, line in enumerate(io.BytesIO(data), 1):
        try:
            # Logs are always UTF-8. With charset detection, one truncated character could corrupt all text.
            entry = json.loads(line.decode("utf-8", "replace").removeprefix("\ufeff"))
        except ValueError, RecursionError:
            continue  # truncated by a crash, or still being written
        if isinstance(entry, dict):
            entries_by_line[line_number] = entry
    return entries_by_line


def list_blocks(content: object, block_types: Sequence[str]) -> list[Entry]:
    """Return the blocks of `block_types` in a message's `content`. A string is one block of type `text`."""
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in block_types]


def list_texts(content: object) -> list[str]:
    """Return the stripped, non-empty text of each text block in `content`."""
    texts = (get_string(block, "text").strip() for block in list_blocks(content, _TEXT_BLOCK_TYPES))
    return [text for text in texts if text]


def count_attachments(content: object) -> int:
    return len(list_blocks(content, _ATTACHMENT_BLOCK_TYPES))


def join_paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(text for text in texts if text)


def build_chat(
    agent: str, title: str, working_directory: str, messages: list[Turn], notices: Sequence[str] = ()
) -> Chat:
    """Drop empty `messages`, and merge consecutive assistant messages: one reply spans several entries."""
    turns: list[Turn] = []
    conversation = (message for message in messages if message.text)
    for role, group in groupby(conversation, key=lambda message: message.role):
        consecutive = list(group)
        if role == "user":
            turns += consecutive
        else:
            turns.append(consecutive[0]._replace(text=join_paragraphs(turn.text for turn in consecutive)))
    if attachment_count := sum(message.attachment_count for message in messages):
        notices = [*notices, f"attached images and files left out: {attachment_count:,}"]
    return Chat(agent, title, working_directory, turns, notices)


def find_string(entries: Iterable[Entry], key: str) -> str:
    """Return the first non-empty string that `entries` have under `key`."""
    return next((value for entry in entries if (value := get_string(entry, key))), "")


def get_string(entry: Entry, key: str) -> str:
    value = entry.get(key)
    return value if isinstance(value, str) else ""


def get_object(entry: Entry, key: str) -> Entry:
    value = entry.get(key)
    return value if isinstance(value, dict) else {}
