"""Importing teammates' files into `_shared/`."""

import shutil

from tests.share.helpers import BareRepo, build_note
from vault.errors import OperationError


def test_imported_labels_are_removed_and_the_folder_determines_the_bracket(bo, team):
    team.commit_entries(
        {"ann/a.md": (100644, b"---\nShare: global\npublish: true\norigin_bracket: global\ntitle: T\n---\nx")}
    )
    bo.run_sync()
    assert bo.parse_note("_shared/team/ann/a.md").properties == {"origin_bracket": "team", "title": "T"}
    bo.write({"copy.md": bo.read("_shared/team/ann/a.md")})
    assert bo.run_json("share", "check", "copy", "--to", "global", code=1)["reasons"] == ["origin_bracket"]


def test_an_imported_script_is_flagged_and_disabled(ann, bo):
    ann.write({"a.md": build_note("```dataviewjs\nx()\n```\n<%* y() %>")}).run_sync()
    assert bo.run_sync().flagged == ["_shared/team/ann/a.md"]
    assert not [syntax for syntax in ("dataviewjs", "<%") if syntax in bo.read("_shared/team/ann/a.md")]


def test_an_edited_copy_is_backed_up_and_restored(ann, bo):
    ann.write({"a.md": build_note("x")}).run_sync()
    bo.run_sync()
    copy = bo.read("_shared/team/ann/a.md")
    bo.write({"_shared/team/ann/a.md": "my edit"}).run_sync()
    assert bo.read("_shared/team/ann/a.md") == copy
    bo.run("rescue", "restore", bo.run_json("rescue", "list")["versions"][0]["id"][:6], "--to", "Mine.md")
    assert bo.read("Mine.md") == "my edit"


def test_an_imported_note_does_not_capture_links_to_a_local_note_of_the_same_name(ann, bo):
    ann.write({"Plan.md": build_note("hers"), "b.md": build_note("[[Plan]]")}).run_sync()
    own_path = "a/very/long/folder/name/indeed/Plan.md"
    bo.write({own_path: "mine", "n.md": "[[Plan]]"}).run_sync()
    assert bo.run_json("links", "n")["links"]["resolved"] == [own_path]
    assert bo.run_json("links", "b")["links"]["resolved"] == ["_shared/team/ann/Plan (ann).md"]


def test_links_resolve_across_brackets_and_members(ann, bo, tmp_path):
    company = BareRepo(tmp_path / "company.git")
    ann.add_destination("company", company, "ann").write(
        {"a.md": build_note("[[w]]"), "w.md": build_note("[[a]]", "company")}
    ).run_sync()
    bo.add_destination("company", company, "bo").run_sync()
    bo.write({"reply.md": build_note("[[a]]")}).run_sync()
    ann.run_sync()
    assert company.read_file("ann/w.md") == "(private link)"
    assert bo.run_json("links", "a")["links"]["resolved"] == ["_shared/company/ann/w.md"]
    assert ann.run_json("links", "reply")["links"]["resolved"] == ["a.md"]


def test_ingest_skips_a_source_that_a_teammate_has_published(ann, bo, site):
    site.pages["/a"] = "<title>T</title><p>An essay on walruses, at some length.</p>"
    ann.run("share", "note", ann.ingest(site.url + "/a").notes[0], "--to", "team")
    ann.run_sync()
    bo.run_sync()
    result = bo.ingest(site.url + "/a")
    assert result.decision == "skipped_unchanged"
    assert result.notes == ["_shared/team/ann/Articles/T.md"]
    assert "teammate" in bo.run_json("changetrack", site.url + "/a")["reason"]
    site.pages["/a"] += "<p>And more.</p>"
    assert bo.ingest(site.url + "/a").notes == ["Articles/T 2.md"]


def test_a_retracted_copy_is_deleted_after_a_failed_attempt(ann, bo, monkeypatch):
    ann.write({"a.md": build_note("text")}).run_sync()
    bo.run_sync()
    ann.write({"a.md": "text"}).run_sync()
    bo.write({"_shared/team/ann/a.md": "an edit, which needs a backup"})

    def fail_backup(*arguments):
        raise OperationError("full")

    with monkeypatch.context() as patch:
        patch.setattr("vault.storage.backups.save_backups", fail_backup)
        assert bo.run_sync().status == "error"
    bo.run_sync()
    assert bo.read_visible_files() == {}


def test_a_retracted_copy_is_deleted_after_the_state_was_lost(ann, bo, team):
    ann.write({"a.md": build_note("a"), "b.md": build_note("b"), "c.md": build_note("c")}).run_sync()
    bo.write({"b.md": "mine"}).run_sync()
    ann.write({"a.md": "a", "b.md": "b"}).run_sync()
    shutil.rmtree(bo.vault.state_directory)
    bo.write({"_shared/team/ann/Mine.md": "put here"}).add_destination("team", team, "bo").run_sync()
    assert sorted(bo.read_visible_files()) == ["_shared/team/ann/Mine.md", "_shared/team/ann/c.md", "b.md"]


def test_a_retracted_note_and_the_attachment_are_deleted_after_a_reset(ann, bo, team):
    ann.write({"P.md": build_note("![[pic.png]]"), "pic.png": "x"}).run_sync()
    assert len(bo.run_sync().pulled) == 2
    ann.write({"P.md": "private"}).run_sync()
    bo.run("sync", "init", "team", team.path, "--member", "bo", "--reset")
    assert len(bo.run_sync().deleted) == 2
