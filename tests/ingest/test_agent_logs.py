import json
from compression import zstd

import pytest

from ingest.formats.chat_logs import read_chat

REJECTION = (
    "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
)
EARLY_TIMESTAMP, FORK_TIMESTAMP, LATE_TIMESTAMP = (f"2026-05-01T{hour}:00:00Z" for hour in (10, 11, 12))


def encode_entries(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries).encode()


def read_texts(*entries):
    return [turn.text for turn in read_chat(encode_entries(*entries)).turns]


def build_claude_message(role, content, **fields):
    return {"type": role, "message": {"content": content}, **fields}


def build_queued_command(prompt, **fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, **fields}}


def build_codex_message(role, *texts, timestamp=EARLY_TIMESTAMP):
    content = [{"type": "input_text", "text": text} for text in texts]
    payload = {"type": "message", "role": role, "content": content}
    return {"timestamp": timestamp, "type": "response_item", "payload": payload}


def build_codex_event(event_type, **fields):
    return {"type": "event_msg", "payload": {"type": event_type, **fields}}


def build_session_metadata(**fields):
    return {"timestamp": FORK_TIMESTAMP, "type": "session_meta", "payload": fields}


@pytest.mark.parametrize("prompt", ["Use tabs", [{"type": "text", "text": "Use tabs"}]])
def test_queued_prompt_at_the_end_of_the_log_is_a_user_turn(prompt):
    reply = build_claude_message("assistant", "Working", uuid="1")
    queued_command = build_queued_command(prompt) | {"uuid": "2", "parentUuid": "1"}
    turn = read_chat(encode_entries(reply, queued_command)).turns[-1]
    assert (turn.role, turn.text, turn.line) == ("user", "Use tabs", 2)


@pytest.mark.parametrize(
    "entry",
    [
        build_queued_command("Injected", commandMode="task-notification"),
        build_queued_command("Injected", origin={"kind": "peer"}),
        build_queued_command("<task-notification>Injected</task-notification>"),
        build_claude_message("user", '<teammate-message teammate_id="a">Injected</teammate-message>'),
        build_claude_message("user", "Injected", origin={"kind": "coordinator"}),
        build_claude_message("user", [{"type": "tool_result", "content": f"log.txt: {REJECTION}Injected"}]),
    ],
)
def test_injected_claude_entry_is_not_a_turn(entry):
    assert read_texts(build_claude_message("user", "Hi"), entry) == ["Hi"]


def test_element_that_the_user_typed_is_kept():
    text = "<error-message>Timeout</error-message> Why?"
    assert read_texts(build_claude_message("user", text)) == [text]


def test_invalid_lines_are_counted():
    data = encode_entries(build_claude_message("user", "Hi")) + b'\n{"truncated'
    assert read_chat(data).notices == ["lines left out as invalid JSON: 1"]


def test_rejection_feedback_on_a_parallel_tool_call_is_a_user_turn():
    rejection = {"type": "tool_result", "is_error": True, "content": f"{REJECTION}Never force-push."}
    assert read_texts(
        build_claude_message("assistant", "Pushing", uuid="1"),
        build_claude_message("user", [rejection], uuid="2", parentUuid="1"),
        build_claude_message("assistant", "Understood", uuid="3", parentUuid="1"),
    ) == ["Pushing", "Never force-push.", "Understood"]


def test_codex_image_wrappers_are_removed_and_images_are_counted():
    message = build_codex_message("user", '<image name=[Image #1] path="/a/b.png">', "</image>", "Fix this")
    message["payload"]["content"].insert(1, {"type": "input_image", "image_url": "data:"})
    chat = read_chat(encode_entries(message))
    assert [turn.text for turn in chat.turns] == ["Fix this"]
    assert chat.notices == ["attached images and files left out: 1"]


def test_codex_element_is_injected_unless_an_event_shows_that_the_user_typed_it():
    typed_text = "<my_task>Sort it</my_task>"
    entries = [
        build_codex_message("user", "<subagent_notification>Done</subagent_notification>"),
        build_codex_message("user", '<future_context id="1">Injected</future_context>'),
        build_codex_message("user", typed_text),
        build_codex_event("user_message", message=typed_text),
        build_codex_message("assistant", "<skill> is a tag"),
        build_codex_message("user", "<div>Why?</div>"),
    ]
    assert read_texts(*entries) == [typed_text, "<skill> is a tag", "<div>Why?</div>"]
    assert read_chat(encode_entries(*entries)).notices == [
        "elements left out as injected context: future_context"
    ]


def test_codex_rollback_removes_turns():
    assert read_texts(
        *(
            build_codex_message(role, f"{role} {index}")
            for index in range(3)
            for role in ("user", "assistant")
        ),
        build_codex_message("user", "<turn_aborted>Interrupted</turn_aborted>"),
        build_codex_event("thread_rolled_back", num_turns=2),
        build_codex_message("user", "Again"),
    ) == ["user 0", "assistant 0", "Again"]


def test_codex_subagent_rollout_has_no_turns():
    metadata = build_session_metadata(source={"subagent": "review"})
    assert read_texts(metadata, build_codex_message("user", "Always use tabs.")) == []


def test_codex_events_are_used_without_response_items():
    item = {"type": "UserMessage", "content": [{"type": "text", "text": "Hi"}]}
    events = (
        build_codex_event("item_completed", item=item),
        build_codex_event("agent_message", message="Hello"),
    )
    assert read_texts(*events) == ["Hi", "Hello"]


@pytest.fixture
def forked_logs(own_home):
    """Write a base rollout and a fork that replaces its second prompt. Return both paths."""
    prefix = encode_entries(
        build_session_metadata(id="a"), build_codex_message("user", "Always use tabs in C.")
    )
    history_base = {"thread_id": "a", "end_byte_offset": len(prefix), "end_ordinal_exclusive": 2}
    base_log = own_home / "codex_home/archived_sessions/rollout-1-a.jsonl"
    fork_log = own_home / "codex_home/sessions/2026/05/01/rollout-2-a_b.jsonl"
    for log in (base_log, fork_log):
        log.parent.mkdir(parents=True)
    base_log.write_bytes(prefix + encode_entries(build_codex_message("user", "Always use npm for installs.")))
    fork_log.write_bytes(
        encode_entries(
            build_session_metadata(id="a", history_base=history_base),
            build_codex_message("user", "Always use pnpm for installs.", timestamp=LATE_TIMESTAMP),
        )
    )
    return base_log, fork_log


@pytest.mark.parametrize("encode_log", [bytes, zstd.compress, lambda data: data.replace(b"\n", b"\r\n")])
def test_fork_includes_the_prefix_of_its_base_rollout(forked_logs, encode_log):
    base_log, fork_log = forked_logs
    base_log.write_bytes(encode_log(base_log.read_bytes()))
    turns = read_chat(fork_log.read_bytes(), fork_log).turns
    assert [turn.text for turn in turns] == ["Always use tabs in C.", "Always use pnpm for installs."]


def test_fork_without_its_base_rollout_has_a_notice(notes, forked_logs):
    base_log, fork_log = forked_logs
    base_log.unlink()
    assert "the start of this forked session is missing" in notes.ingest(fork_log).notices[0]


def test_learn_ignores_turns_that_a_fork_withdrew(notes, forked_logs):
    base_log, fork_log = forked_logs
    assert {(proposal["quote"], proposal["log"]) for proposal in notes.run_json("learn")["proposals"]} == {
        ("Always use tabs in C.", base_log.as_posix()),
        ("Always use pnpm for installs.", fork_log.as_posix()),
    }


def test_learn_reads_a_rollout_that_continued_after_a_fork(notes, forked_logs):
    base_log, _ = forked_logs
    with base_log.open("ab") as stream:
        stream.write(encode_entries(build_codex_message("user", "Go on", timestamp=LATE_TIMESTAMP)))
    quotes = [proposal["quote"] for proposal in notes.run_json("learn")["proposals"]]
    assert "Always use npm for installs." in quotes


def test_note_of_a_fork_starts_with_the_inherited_turns(notes, forked_logs):
    _, fork_log = forked_logs
    body = notes.parse_note(notes.ingest(fork_log).notes[0]).body
    assert (
        body
        == "## User (10:00)\n\nAlways use tabs in C.\n\n## User (12:00)\n\nAlways use pnpm for installs.\n"
    )
