import json
from compression import zstd

import pytest

from ingest.errors import SourceError
from ingest.formats.chat_logs import read_chat
from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import (
    convert_to_markdown,
)

TOKEN = "ghp_" + "a1B2" * 9


def build_claude_entry(uuid, parent, role, content, **fields):
    return json.dumps(
        {"type": role, "uuid": uuid, "parentUuid": parent, "message": {"content": content}, **fields}
    )


def test_claude_code_log_is_private_masked_and_has_only_the_conversation(notes, tmp_path):
    lines = [
        '{"type": "ai-title", "aiTitle": "Deploying"}',
        build_claude_entry("1", None, "user", f"Use {TOKEN} please<system-reminder>noise</system-reminder>"),
        build_claude_entry(
            "2",
            "1",
            "assistant",
            [{"type": "thinking", "thinking": "noise"}, {"type": "text", "text": "# On it"}],
        ),
        build_claude_entry("3", "2", "user", [{"type": "tool_result", "content": "noise"}]),
        build_claude_entry("4", "3", "assistant", [{"type": "text", "text": "Done."}]),
        build_claude_entry("5", "4", "user", "rewound noise"),
        build_claude_entry("6", "4", "user", "<command-name>noise</command-name>"),
        build_claude_entry("7", "6", "user", "noise", isMeta=True),
        build_claude_entry("8", "7", "user", "Thanks"),
        build_claude_entry("9", None, "user", "noise", isSidechain=True),
        '{"truncated',
    ]
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    notes.write({".pumice/config.toml": '[share]\ndefault = "team"'})
    note = notes.parse_note(notes.ingest(tmp_path / "log.jsonl").notes[0])
    assert (note.path, note.type, note.properties["share"]) == ("Sessions/Deploying.md", "session", "private")
    assert (
        note.body
        == "## User\n\nUse (masked github_token) please\n\n## Claude Code\n\n### On it\n\nDone.\n\n## User\n\nThanks\n"
    )


def test_compressed_codex_log_is_converted():
    def build_item(role, text):
        return {
            "type": "response_item",
            "payload": {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]},
        }

    event = {"type": "event_msg", "payload": {"type": "user_message", "message": "Hi"}}
    entries = [
        build_item("developer", "noise"),
        build_item("user", "<environment_context>noise"),
        build_item("user", "Hi"),
        event,
        build_item("assistant", "Hello"),
    ]
    data = zstd.compress("\n".join(map(json.dumps, entries)).encode())
    assert convert_document(data, Origin("rollout.jsonl.zst")).body == "## User\n\nHi\n\n## Codex\n\nHello\n"


def test_truncated_character_does_not_corrupt_other_lines():
    valid_line = '{"type": "user", "message": {"content": "café — naïve"}}\n'.encode()
    assert [turn.text for turn in read_chat(valid_line + b'{"a": "\xe2\x80\n' + valid_line).turns] == [
        "café — naïve"
    ] * 2


def test_unclosed_injected_tags_and_long_replies_are_parsed():
    lines = [
        build_claude_entry("", None, "user", "<ide_x>" * 30_000),
        *[build_claude_entry("", None, "assistant", "x" * 500)] * 20_000,
    ]
    turns = read_chat("\n".join(lines).encode()).turns
    assert (len(turns), turns[0].text[:7]) == (2, "<ide_x>")


def test_log_with_another_extension_is_detected_and_masked():
    log = '{"type": "user", "parentUuid": null, "message": {"content": "DB_PASSWORD=hunter2xyz ok"}}'
    assert "=(masked password) ok" in convert_to_markdown("log.json", log)


def test_learn_skips_a_missing_log(notes, own_home):
    project = own_home / "claude_config_dir/projects/p"
    project.mkdir(parents=True)
    (project / "a.jsonl").symlink_to("nothing")
    (project / "b.jsonl").write_text(build_claude_entry("1", None, "user", "Always use tabs in Makefiles."))
    assert len(notes.run_json("learn")["proposals"]) == 1


def test_oversized_conversation_is_rejected_before_masking(monkeypatch):
    monkeypatch.setattr("ingest.limits.MAX_NOTE_BYTES", 100)
    monkeypatch.setattr(
        "ingest.formats.chat.mask_secrets", lambda text: pytest.fail("mask_secrets was called")
    )
    log = "\n".join([build_claude_entry("", None, "user", "x" * 60)] * 2)
    with pytest.raises(SourceError, match="larger than the limit"):
        convert_to_markdown("log.jsonl", log)
