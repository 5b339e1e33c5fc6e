"""Parse the conversation in a Codex rollout."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ingest.agent_logs.entries import (
    ROLES,
    Chat,
    Entry,
    Turn,
    build_chat,
    count_attachments,
    find_string,
    get_object,
    get_string,
    join_paragraphs,
    list_texts,
)

# Text blocks that Codex injects with the user's role.
_INJECTED_BLOCK = re.compile(
    r"<(?:environment_context|user_instructions|user_shell_command|user_action|turn_aborted|permissions|skill"
    r"|subagent_notification|hook_prompt|codex_internal_context|goal_context|recommended_plugins)[\s>]"
    r"|</?(?:image|audio)(?: name=[^\n]*)?>\Z|# AGENTS\.md instructions"
    r"|Another language model started to solve this problem"
    r"|Warning: (?:The maximum number of unified exec|apply_patch was requested via|Your account was flagged)"
)
# Each Codex release adds injected blocks. They are one element with a snake_case name.
_CONTEXT_ELEMENT = re.compile(r"<([a-z]+(?:_[a-z0-9]+)+)[\s>].*</\1>", re.S)
_IDE_CONTEXT = re.compile(r"\A#.*^## My request(?: for Codex)?:", re.S | re.M)
_ROLE_BY_EVENT_TYPE = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}


class Segment(NamedTuple):
    """The entries that one rollout contributes to a thread."""

    entries_by_line: dict[int, Entry]
    base_log: Path | None = None  # None for the rollout that is being read


def get_session_metadata(entries_by_line: dict[int, Entry]) -> Entry:
    """Return the payload of the first `session_meta` entry. Later ones are copies from a parent thread."""
    entries = (entry for entry in entries_by_line.values() if entry.get("type") == "session_meta")
    return get_object(next(entries, {}), "payload")


def is_subagent(metadata: Entry) -> bool:
    return "subagent" in get_object(metadata, "source")


def parse_codex_log(segments: Sequence[Segment], notices: Sequence[str] = ()) -> Chat:
    """Parse a thread from its `segments`, oldest first."""
    own_entries = segments[-1].entries_by_line
    working_directory = find_string((get_object(entry, "payload") for entry in own_entries.values()), "cwd")
    if is_subagent(get_session_metadata(own_entries)):
        return Chat("Codex", "", working_directory, [])  # its prompts are from the parent agent
    # Events duplicate the response items, but only for the messages that the user interface shows.
    typed_texts = {
        text
        for _, _, entry in _iter_entries(segments)
        for role, content in [_parse_event(entry)]
        if role == "user"
        for text in list_texts(content)
    }
    has_items = any(_parse_item(entry)[0] for _, _, entry in _iter_entries(segments))
    parse_message = _parse_item if has_items else _parse_event
    messages: list[Turn] = []
    unknown_tags: set[str] = set()
    for base_log, line_number, entry in _iter_entries(segments):
        payload = get_object(entry, "payload")
        if payload.get("type") == "thread_rolled_back" and isinstance(payload.get("num_turns"), int):
            _roll_back_turns(messages, payload["num_turns"])
        role, content = parse_message(entry)
        texts = list_texts(content)
        if role == "user":
            texts = [text for text in texts if not _INJECTED_BLOCK.match(text)]
            elements = {
                text: match[1]
                for text in texts
                if text not in typed_texts and (match := _CONTEXT_ELEMENT.fullmatch(text))
            }
            unknown_tags.update(elements.values())
            texts = [_IDE_CONTEXT.sub("", text).strip() for text in texts if text not in elements]
        attachment_count = count_attachments(content)
        if role and (texts or attachment_count):
            timestamp = get_string(entry, "timestamp")
            messages.append(
                Turn(role, join_paragraphs(texts), line_number, timestamp, base_log, attachment_count)
            )
    if unknown_tags:
        notices = [*notices, f"elements left out as injected context: {', '.join(sorted(unknown_tags))}"]
    return build_chat("Codex", "", working_directory, messages, notices)


def _iter_entries(segments: Sequence[Segment]) -> Iterator[tuple[Path | None, int, Entry]]:
    for segment in segments:
        for line_number, entry in segment.entries_by_line.items():
            yield segment.base_log, line_number, entry


def _parse_item(entry: Entry) -> tuple[str, object]:
    """Return the role and content of a response item. The role is empty if `entry` is not a message."""
    payload = get_object(entry, "payload")
    if (
        entry.get("type") == "response_item"
        and payload.get("type") == "message"
        and payload.get("role") in ROLES
    ):
        return payload["role"], payload.get("content")
    return "", None


def _parse_event(entry: Entry) -> tuple[str, object]:
    """Return the role and content of an event. The role is empty if `entry` is not a message."""
    payload = get_object(entry, "payload")
    event = get_object(payload, "item") if payload.get("type") == "item_completed" else payload
    role = _ROLE_BY_EVENT_TYPE.get(get_string(event, "type"), "") if entry.get("type") == "event_msg" else ""
    return role, event.get("message", event.get("content"))


def _roll_back_turns(messages: list[Turn], turn_count: int) -> None:
    """Remove the last `turn_count` user messages from `messages`, with their replies."""
    while turn_count > 0 and messages:
        if messages.pop().role == "user":
            turn_count -= 1
