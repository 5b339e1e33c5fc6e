"""Publishing from one machine."""

import json

import pytest

from tests.share.helpers import FAKE_TOKEN, build_note, get_held_codes


def test_the_text_of_a_failed_push_is_not_sent_after_a_demotion(ann, team):
    team.set_push_rejection(enabled=True)
    assert (
        ann.write({"a.md": build_note("CANARY"), "b.md": build_note("fine")}).run_sync().status
        == "push_failed"
    )
    team.set_push_rejection(enabled=False)
    assert ann.write({"a.md": build_note("CANARY", "private")}).run_sync().pushed == ["b.md"]
    assert "CANARY" not in team.dump_objects()


def test_a_demoted_note_is_retracted_with_the_attachments_and_links(ann, bo, team):
    ann.write(
        {
            "a.md": build_note("![[p.png]] ![[q.png]]"),
            "b.md": build_note("[[a]] ![[q.png]]"),
            "p.png": "p",
            "q.png": "q",
        }
    ).run_sync()
    bo.run_sync()
    ann.run("share", "note", "a", "--to", "private")
    assert "history" in ann.run("sync").stderr
    assert team.list_files() == ["ann/b.md", "ann/q.png"]
    assert team.read_file("ann/b.md") == "(private link) ![[q.png]]"
    bo.run_sync()
    assert sorted(bo.read_visible_files()) == ["_shared/team/ann/b.md", "_shared/team/ann/q.png"]


def test_links_and_embeds_of_a_private_note_become_placeholders(ann, team):
    ann.write(
        {
            "a.md": build_note("[[CANARY|CANARY label]] ![[CANARY#h]] [CANARY](CANARY.md)"),
            "CANARY.md": "CANARY text",
        }
    ).run_sync()
    assert team.read_file("ann/a.md") == "(private link) (private link) (private link)"
    assert "CANARY" not in team.dump_objects()


def test_a_link_in_code_to_a_cloud_placeholder_holds_the_note(ann, team):
    report = ann.write({"a.md": build_note("`[[CANARY]]`"), "d/.CANARY.md.icloud": ""}).run_sync()
    assert list(report.held) == ["a.md"]
    assert "CANARY" not in team.dump_objects()


def test_an_image_embedded_only_in_a_comment_is_not_sent(ann, team):
    ann.write({"a.md": build_note("x %% ![[p.png]] %% <!-- ![](p.png) -->"), "p.png": "p"}).run_sync()
    assert team.list_files() == ["ann/a.md"]


@pytest.mark.parametrize("label", ["[team]", "friend", "team\nShare: private"])
def test_an_invalid_label_is_held_and_the_valid_labels_are_listed(ann, team, label):
    result = ann.write({"a.md": build_note("x", label)}).run("sync", "--yes", code=1)
    assert "private, team, company, global" in result.stdout
    assert team.list_files() == []
    assert "sync needs attention" in ann.run("list").stderr


def test_a_secret_holds_the_update_and_the_old_version_remains_published(ann, team):
    ann.write({"a.md": build_note("old ![[p.png]]"), "p.png": "p"}).run_sync()
    report = ann.write({"a.md": build_note(f"new\n{FAKE_TOKEN}"), "b.md": build_note("fine")}).run_sync()
    assert get_held_codes(report) == {"a.md": ["secret"]}
    assert team.read_file("ann/a.md") == "old ![[p.png]]"
    assert team.list_files() == ["ann/a.md", "ann/b.md", "ann/p.png"]
    (finding,) = ann.run_json("sync", "status")["held"]
    assert "line 5" in finding["message"]
    assert FAKE_TOKEN not in json.dumps(finding)
    ann.run("share", "waive", finding["fix"].split()[-1].strip("`."))
    assert ann.run_sync().pushed == ["a.md"]


def test_links_to_unconfirmed_files_are_redacted(ann, team):
    ann.write({"a.md": build_note("x")}).run_sync()
    ann.write(
        {"a.md": build_note("[[CANARY]] ![[CANARY.png]]"), "CANARY.md": build_note("y"), "CANARY.png": ""}
    ).run_sync(yes=False)
    assert "CANARY" not in team.dump_objects()


def test_a_case_variant_replaces_a_deleted_note_and_can_be_retracted(ann, team):
    ann.write({"Plan.md": build_note("old")}).run_sync()
    ann.delete_files("Plan.md").run_sync()
    ann.write({"plan.md": build_note("quite another")}).run_sync()
    assert team.list_files() == ["ann/plan.md"]
    ann.write({"plan.md": "quite another"}).run_sync()
    assert team.list_files() == []
