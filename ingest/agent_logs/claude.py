"""Parse the conversation in a Claude Code log."""

import re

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
    list_blocks,
    list_texts,
)

# Text blocks that Claude Code injects with the user's role.
_INJECTED_BLOCK = re.compile(
    r"<(?:command-\w+|local-command-\w+|bash-(?:input|stdout|stderr)|(?:task|bash)-notification"
    r"|(?:teammate|agent|cross-session)-message|(?:user-prompt-submit|session-start)-hook)[\s>]"
    r"|Caveat: The messages below|\[Request interrupted|This session is being continued from a previous"
    r"|Stop hook feedback:|Another Claude session sent a message"
)
# An unclosed tag matches to the end of the text, which avoids a quadratic search.
_INJECTED_ELEMENT = re.compile(
    r"<(system-reminder|ide_\w+|teammate-message|task-notification)(?: [^<>]*)?>.*?(?:(?P<closing_tag></\1>)|\Z)",
    re.S,
)
# Anchored at the start, because the output of a tool may quote the same words.
_REJECTION_FEEDBACK = re.compile(
    r"(?:The user doesn.t want to|Permission for this tool use was denied)[^\n]*?\b[Tt]he user said:"
    r"(?P<feedback>.*?)(?:\n\nNote: The user.s next message|\Z)",
    re.S,
)
_NON_CONVERSATION_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")


def parse_claude_log(entries_by_line: dict[int, Entry]) -> Chat:
    entries = list(entries_by_line.values())
    abandoned_ids = _find_abandoned_ids(entries)
    messages = []
    for line_number, entry in entries_by_line.items():
        if not _is_conversation(entry) or get_string(entry, "uuid") in abandoned_ids:
            continue
        timestamp = get_string(entry, "timestamp")
        content = _get_queued_prompt(entry) or get_object(entry, "message").get("content")
        if entry["type"] == "assistant":
            messages.append(Turn("assistant", join_paragraphs(list_texts(content)), line_number, timestamp))
        else:
            text = _extract_typed_text(content)
            messages.append(
                Turn("user", text, line_number, timestamp, attachment_count=count_attachments(content))
            )
    title = find_string(reversed(entries), "customTitle") or find_string(reversed(entries), "aiTitle")
    return build_chat("Claude Code", title, find_string(entries, "cwd"), messages)


def _is_conversation(entry: Entry) -> bool:
    return (entry.get("type") in ROLES or bool(_get_queued_prompt(entry))) and not _is_injected(entry)


def _is_injected(entry: Entry) -> bool:
    """Return whether the metadata of `entry`, a log entry or an attachment, excludes it from the conversation."""
    origin_kind = get_string(get_object(entry, "origin"), "kind")
    return any(map(entry.get, _NON_CONVERSATION_FLAGS)) or origin_kind not in ("", "human")


def _get_queued_prompt(entry: Entry) -> object:
    """Return the content that the user submitted during a reply, or None if `entry` is not such a prompt."""
    attachment = get_object(entry, "attachment")
    if entry.get("type") != "attachment" or attachment.get("type") != "queued_command":
        return None
    if _is_injected(attachment) or get_string(attachment, "commandMode") not in ("", "prompt"):
        return None
    return attachment.get("prompt")


def _extract_typed_text(content: object) -> str:
    """Return what the user typed in `content`: the feedback on rejected tool calls, and the prompt."""
    texts = [
        match["feedback"]
        for block in list_blocks(content, ("tool_result",))
        if block.get("is_error") is not False
        and (match := _REJECTION_FEEDBACK.match(join_paragraphs(list_texts(block.get("content")))))
    ]
    texts = [_remove_injected_elements(text) for text in texts + list_texts(content)]
    return join_paragraphs(text for text in texts if not _INJECTED_BLOCK.match(text))


def _remove_injected_elements(text: str) -> str:
    return _INJECTED_ELEMENT.sub(lambda match: "" if match["closing_tag"] else match[0], text).strip()


def _find_abandoned_ids(entries: list[Entry]) -> set[str]:
    """Return the UUIDs on branches that a rewind or an edited prompt abandoned.

    The active branch ends at the last message. A tree that is not connected to it is an earlier part of the
    session, and is kept.
    """
    entries_by_id = {
        entry["uuid"]: entry
        for entry in entries
        if get_string(entry, "uuid") and not entry.get("isSidechain")
    }
    parent_ids = {
        entry_id: get_string(entry, "parentUuid") or get_string(entry, "logicalParentUuid")
        for entry_id, entry in entries_by_id.items()
    }
    message_ids = [
        entry_id
        for entry_id, entry in entries_by_id.items()
        if entry.get("type") in ROLES or _get_queued_prompt(entry)
    ]
    active_ids: set[str] = set()
    entry_id = message_ids[-1] if message_ids else ""
    while entry_id in parent_ids and entry_id not in active_ids:
        active_ids.add(entry_id)
        entry_id = parent_ids[entry_id]
    abandoned_ids: set[str] = set()
    for entry_id, parent_id in parent_ids.items():
        if entry_id in active_ids:
            continue
        if parent_id in active_ids and _is_same_reply(entries_by_id[entry_id], entries_by_id[parent_id]):
            active_ids.add(entry_id)
        elif parent_id in active_ids or parent_id in abandoned_ids:
            abandoned_ids.add(entry_id)
    return abandoned_ids


def _is_same_reply(entry: Entry, parent: Entry) -> bool:
    """Return whether `entry` continues the reply of `parent`. Parallel tool calls branch without a rewind."""
    message = get_object(entry, "message")
    if list_blocks(message.get("content"), ("tool_result",)):
        return True
    return "id" in message and message["id"] == get_object(parent, "message").get("id")
