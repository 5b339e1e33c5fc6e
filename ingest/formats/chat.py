"""Convert an agent's chat log to a private note, without tool output and with secrets masked."""

import re

from ingest.agent_logs.entries import Turn
from ingest.errors import SourceError
from ingest.formats.chat_logs import read_chat
from ingest.formats.registry import Origin
from ingest.limits import check_note_size
from ingest.model import Content
from ingest.source_text import sanitize_source_text
from vault.markdown.edits import apply_edits
from vault.markdown.parser import scan_markdown
from vault.markdown.plain_text import truncate_text
from vault.privacy.secrets import mask_secrets

_MAX_TITLE_LENGTH = 70


def extract_content(data: bytes, origin: Origin) -> Content:
    chat = read_chat(data, origin.path)
    if not chat.turns:
        raise SourceError("the log has no conversation; subagent messages and tool calls are not ingested")
    check_note_size(sum(len(turn.text) for turn in chat.turns))
    body = "\n".join(_render_turn(turn, chat.agent) for turn in chat.turns)
    first_turn = chat.turns[0]
    title = truncate_text(" ".join(mask_secrets(chat.title or first_turn.text).split()), _MAX_TITLE_LENGTH)
    date_match = re.match(r"\d{4}-\d\d-\d\d", first_turn.timestamp)
    properties = {
        "agent": chat.agent,
        "created": date_match[0] if date_match else None,
        "folder": chat.working_directory,
    }
    return Content(title, body, "session", properties, chat.notices, always_private=True)


def _render_turn(turn: Turn, agent_name: str) -> str:
    heading = "User" if turn.role == "user" else agent_name
    if time_match := re.search(r"[T ](\d\d:\d\d)", turn.timestamp):
        heading += f" ({time_match[1]})"
    return f"## {heading}\n\n{_adjust_heading_levels(sanitize_source_text(mask_secrets(turn.text)))}"


def _adjust_heading_levels(text: str) -> str:
    """Demote the ATX headings of `text` by two levels, so that they nest under the turn's heading."""
    if "#" not in text:
        return text
    layout = scan_markdown(text).layout
    heading_lines = {heading.line for heading in layout.headings if heading.level <= 4}
    offsets = (leaf.start for leaf in layout.leaves if leaf.line in heading_lines and text[leaf.start] == "#")
    return apply_edits(text, (((offset, offset), "##") for offset in offsets))
