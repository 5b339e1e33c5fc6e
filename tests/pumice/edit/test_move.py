import json
import os
import tempfile
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pumice.edit.move.executor import move_with_links
from tests.helpers import Notes
from vault.errors import InputError, RefusedError
from vault.links.resolver import Resolver
from vault.markdown.edits import apply_edits
from vault.markdown.parser import parse_note
from vault.progress import ignore_progress


def run_move(notes, old, new):
    return move_with_links(notes.vault, old, new, ignore_progress, dry_run=False)[-1].plan


def test_every_kind_of_link_is_rewritten_in_the_same_style(notes):
    text = "\ufeff---\r\nup: '[[Old|x]]'\r\n---\r\n[[old#H|l]] ![[a/Old.md#^b]] [m](../a/Old.md#H) [n](<Old>) `[[Old]]`\r\n\r\n[r]: Old.md\r\n"
    canvas = {"nodes": [{"type": "file", "file": "a/Old.md"}, {"type": "text", "text": "é\n[[Old]]"}]}
    notes.write(
        {"a/Old.md": "[p](./p.png) [[#H]]", "a/p.png": "", "b/n.md": text, "c.canvas": json.dumps(canvas)}
    )
    files_before = notes.read_files()
    assert (
        notes.run_json("mv", "Old", "c/Bo's new", "--dry-run")["links"] == 9
        and notes.read_files() == files_before
    )
    notes.run("mv", "Old", "c/Bo's new")
    assert notes.read("b/n.md") == (
        "\ufeff---\r\nup: '[[Bo''s new|x]]'\r\n---\r\n[[Bo's new#H|l]] ![[c/Bo's new.md#^b]] [m](../c/Bo's%20new.md#H) [n](<Bo's new>) `[[Old]]`"
        "\r\n\r\n[r]: Bo's%20new.md\r\n"
    )
    assert notes.read("c/Bo's new.md") == "[p](../a/p.png) [[#H]]"
    assert [node.get("file") or node["text"] for node in json.loads(notes.read("c.canvas"))["nodes"]] == [
        "c/Bo's new.md",
        "é\n[[Bo's new]]",
    ]


def test_a_link_that_the_new_name_would_shadow_keeps_the_old_target(notes):
    notes.write({"deep/Plan.md": "", "x.md": "", "n.md": "[[Plan]] [[x]]"})
    run_move(notes, "x", "Plan")
    assert notes.read("n.md") == "[[deep/Plan]] [[Plan]]"


@pytest.mark.parametrize(
    ("new", "error"),
    [
        ("B", RefusedError),
        ("../out", InputError),
        (".hidden", InputError),
        ("a#b", InputError),
        ("b.md/c", InputError),
        *((name, InputError) for name in ("New ", " New", "New .md", " x/New")),
    ],
)
def test_an_invalid_destination_changes_nothing(notes, new, error):
    files_before = notes.write({"a.md": "1", "b.md": "[[a]]"}).read_files()
    with pytest.raises(error):
        run_move(notes, "a", new)
    assert notes.read_files() == files_before


@pytest.mark.parametrize("step", ["move_path", "write_files"])
def test_a_rerun_resumes_an_interrupted_move_and_merges_later_edits(notes, monkeypatch, step):
    notes.write({"a.md": "", "b.md": "[[a]]\n\nend\n", "c.md": "[[a]]"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"vault.storage.changes.{step}", Mock(side_effect=KeyboardInterrupt))
        run_move(notes, "a", "z")
    notes.write({"b.md": "[[a]]\n\nend\nmore\n"})
    assert "was interrupted" in notes.run("doctor", code=1).stdout
    for _ in range(2):
        notes.run("mv", "a", "z")
        assert notes.read_files() == {"z.md": b"", "b.md": b"[[z]]\n\nend\nmore\n", "c.md": b"[[z]]"}


@pytest.mark.parametrize(
    ("old", "new", "rule"), [("Journal", "Diary", "/Diary/"), ("Journal/a.md", "Out/", "/Out/a.md")]
)
def test_a_move_out_of_a_never_share_rule_is_refused_until_the_new_path_has_one(notes, old, new, rule):
    notes.write({"Journal/a.md": "secret"}).run("share", "set", "--add-private-path", "Journal/")
    files_before = notes.read_files()
    for flags in ((), ("--dry-run",)):
        result = notes.run("mv", old, new, *flags, code=None)
        assert result.returncode
        assert f"--add-private-path {rule}`" in result.stderr
    assert notes.read_files() == files_before
    notes.run("share", "set", "--add-private-path", rule)
    notes.run("mv", old, new)


def test_links_to_unindexed_files_and_canvas_backgrounds_are_rewritten(notes):
    notes.write(
        {
            **dict.fromkeys(("P/run.py", "P/photo.heic", "P/Makefile", "P/bg.png", "data.csv"), ""),
            "P/in.md": "[d](../data.csv) [s](run.py)",
            "n.md": "[s](P/run.py) ![](P/photo.heic) [m](P/Makefile) [[P/run.py]]",
            "c.canvas": '{"nodes": [{"type": "group", "background": "P/bg.png"}]}',
        }
    )
    run_move(notes, "P", "Y/Z")
    assert notes.read("n.md") == "[s](Y/Z/run.py) ![](Y/Z/photo.heic) [m](Y/Z/Makefile) [[Y/Z/run.py]]"
    assert notes.read("Y/Z/in.md") == "[d](../../data.csv) [s](run.py)"
    assert json.loads(notes.read("c.canvas"))["nodes"][0]["background"] == "Y/Z/bg.png"


def test_the_links_in_a_moved_note_keep_their_targets(notes):
    notes.write(dict.fromkeys(("Alpha/Tasks.md", "Gamma/Tasks.md", "Alpha/fig.png"), ""))
    notes.write({"Alpha/n.md": "[[Tasks]] ![](fig.png) ![[fig.png]]"})
    run_move(notes, "Alpha/n.md", "Archive/")
    assert notes.read("Archive/n.md") == "[[Alpha/Tasks]] ![](../Alpha/fig.png) ![[fig.png]]"


def test_stale_references_in_html_formulas_and_settings_are_reported(notes):
    notes.write(
        {
            **dict.fromkeys(("T/Books.md", "T/a b.png", "ok.png"), ""),
            "b.base": 'filters:\n- c.contains(link("Books"))\n- file.inFolder("T")',
            "m.md": '```base\nfilters: c.contains(link("Books"))\n```',
            "n.md": '<img width=3 src="T/a%20b.png"> <img src="ok.png"> link("Books")',
            ".obsidian/templates.json": '{"folder": "T"}',
        }
    )
    assert notes.run_json("mv", "T/Books.md", "T/Reading.md")["warnings"] == [
        f'{path} still has link("Books"). Edit it by hand.' for path in ("b.base", "m.md")
    ]
    assert "template folder" in notes.run("mv", "T", "U", "--dry-run").stderr
    assert run_move(notes, "T", "U").warnings == [
        'b.base still has inFolder("T"). Edit it by hand.',
        'n.md still has "T/a%20b.png" in HTML. Edit it by hand.',
        "Obsidian's settings still name T as the template folder. Change it there.",
    ]


def test_a_name_that_is_both_a_note_and_a_folder_must_be_disambiguated(notes):
    notes.write({"Projects.md": "", "Projects/a.md": ""})
    assert "'Projects.md' or 'Projects/'" in notes.run("mv", "Projects", "Plans", code=2).stderr
    run_move(notes, "Projects/", "Plans")
    assert set(notes.read_files()) == {"Projects.md", "Plans/a.md"}


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege")
def test_a_note_with_a_symbolic_link_to_it_is_rewritten_once(notes):
    notes.write({"Old.md": "", "Real.md": "[[Old]]"}).vault.get_file("A link.md").symlink_to("Real.md")
    assert notes.run_json("mv", "Old", "New")["updated"] == ["Real.md"]
    assert notes.read("A link.md") == "[[New]]"
    assert notes.vault.get_file("A link.md").is_symlink()


FOLDERS = st.sampled_from(["", "a/", "b/", "a/b/"])
PATHS = st.tuples(FOLDERS, st.sampled_from(["n.md", "m.md", "o p.md", "i.png"])).map("".join)
TARGETS = st.tuples(
    st.sampled_from(["", "", "a/", "b/", "./", "../", "/"]),
    st.sampled_from(["n", "M", "m.md", "o p", "i.png"]),
).map("".join)
LINKS = st.tuples(st.sampled_from(["[[{}]]", "![[{}#h|l]]", "[l](<{}>)", "`[[{}]]`"]), TARGETS).map(
    lambda pair: pair[0].format(pair[1])
)


def strip_link_targets(note):
    return apply_edits(note.text, ((link.target_span, "") for link in note.links))


@settings(max_examples=settings().max_examples * 2)
@given(st.dictionaries(PATHS, st.lists(LINKS, max_size=5).map(" \r\n".join), min_size=3), st.data())
def test_after_any_move_every_link_resolves_to_the_same_file(tmp_path, files, data):
    notes = Notes(Path(tempfile.mkdtemp(dir=tmp_path))).write(files)
    source = data.draw(st.sampled_from([*files, "a", "a/b"]))
    destination = data.draw(PATHS if "." in source else st.sampled_from(["c", "b", "b/c"]))
    try:
        plan = run_move(notes, source, destination)
    except InputError, RefusedError:
        assert notes.read_files() == {path: text.encode() for path, text in files.items()}
        return
    new_paths = {path: path for path in files}
    for path in files:
        if f"{path}/".startswith(f"{plan.old_path}/"):
            new_paths[path] = plan.new_path + path.removeprefix(plan.old_path)
    assert set(notes.read_files()) == set(new_paths.values())
    old_resolver, new_resolver = Resolver(files), Resolver(new_paths.values())
    for path, text in files.items():
        old_note, new_note = parse_note("n.md", text), parse_note("n.md", notes.read(new_paths[path]))
        assert strip_link_targets(new_note) == strip_link_targets(old_note)
        for old_link, new_link in zip(old_note.links, new_note.links, strict=True):
            if path.endswith(".md") and (resolved_path := old_resolver.resolve_target(old_link.target, path)):
                assert (
                    new_resolver.resolve_target(new_link.target, new_paths[path]) == new_paths[resolved_path]
                )
            else:
                assert new_link.target == old_link.target


def test_a_resumed_move_refuses_a_destination_that_was_created_meanwhile(notes, monkeypatch):
    notes.write({"A.md": "mine", "n.md": "[[A]]"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("vault.storage.changes.move_path", Mock(side_effect=KeyboardInterrupt))
        run_move(notes, "A", "B")
    files_before = notes.write({"B.md": "another"}).read_files()
    with pytest.raises(RefusedError, match="already exists"):
        run_move(notes, "A", "B")
    assert notes.read_files() == files_before
    assert run_move(notes, "A", "C").new_path == "C.md"


@pytest.mark.parametrize(
    ("old", "new"), [("real/a.md", "real/b.md"), ("real/", "other"), ("in/link.md", "top.md")]
)
def test_a_move_that_would_break_a_symbolic_link_is_refused(notes, old, new):
    notes.write({"real/a.md": "", "in/b.md": ""})
    (notes.root / "in/link.md").symlink_to("../real/a.md")
    with pytest.raises(RefusedError, match="symbolic link"):
        run_move(notes, old, new)
    assert run_move(notes, "in/", "out").new_path == "out"


def test_the_destination_takes_the_case_of_an_existing_folder(notes):
    assert run_move(notes.write({"Foo/x.md": "", "a.md": ""}), "a", "foo/New/b").new_path == "Foo/New/b.md"


def test_obsidian_settings_that_name_the_old_path_are_reported(notes):
    daily_settings = '{"folder": "Days", "template": "T/Day"}'
    notes.write({".obsidian/daily-notes.json": daily_settings, "Days/a.md": "", "T/Day.md": ""})
    assert "folder for daily notes" in run_move(notes, "Days/", "Daily").warnings[0]
    assert "template for daily notes" in run_move(notes, "T/Day.md", "T/Today.md").warnings[0]


def test_rewritten_notes_are_backed_up_unless_they_are_a_teammates(notes):
    notes.write({"a.md": "", "own.md": "[[a]]", "_shared/team/bo/received.md": "[[a]]"})
    run_move(notes, "a", "z")
    assert notes.read("own.md") == notes.read("_shared/team/bo/received.md") == "[[z]]"
    backups = notes.run("rescue", "list").stdout
    assert "own.md" in backups
    assert "received.md" not in backups


def write_journal(notes, text):
    file = notes.vault.state_directory / "move.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_a_journal_written_by_release_0_1_0_is_resumed(notes):
    notes.write({"a.md": "", "b.md": "[[a]]"})
    write_journal(
        notes,
        '{"version": 1, "typed": ["a", "z"], "plan": ["a.md", "z.md", [["b.md", "[[a]]", "[[z]]", 1]]],'
        ' "warnings": [], "finished": false}',
    )
    (result,) = move_with_links(notes.vault, "a", "z", ignore_progress, dry_run=False)
    assert result.resumed
    assert notes.read_files() == {"z.md": b"", "b.md": b"[[z]]"}


@pytest.mark.parametrize(
    "text",
    [
        "",
        '{"version": 1, "typed": ["a"',
        "[]",
        '{"version": 1}',
        '{"version": 1, "typed": [], "plan": [1, 2, []], "finished": false}',
        '{"version": 1, "typed": [], "plan": ["a.md", "z.md", [["b.md", null]]], "finished": false}',
    ],
)
def test_a_corrupt_journal_is_reported_by_mv_and_doctor(notes, text):
    files_before = notes.write({"a.md": "", "b.md": "[[a]]"}).read_files()
    journal_file = write_journal(notes, text)
    for output in (notes.run("mv", "a", "z", code=3).stderr, notes.run("doctor", code=1).stdout):
        assert str(journal_file) in output
        assert "Delete it, then run `pumice lint`" in output
    assert notes.read_files() == files_before
    journal_file.unlink()
    assert run_move(notes, "a", "z").new_path == "z.md"


def test_a_journal_with_a_newer_format_is_reported_by_mv_and_doctor(notes):
    write_journal(notes.write({"a.md": ""}), '{"version": 2}')
    assert "Upgrade Pumice" in notes.run("mv", "a", "z", code=3).stderr
    assert "Upgrade Pumice" in notes.run("doctor", code=1).stdout


def test_leading_slash_and_dot_slash_are_kept(notes):
    text = "[a](/docs/{0}.md) [[/docs/{0}#H]] [b](./{0}.md) [[./{0}]]"
    notes.write({"docs/old.md": "# H", "docs/n.md": text.format("old")})
    run_move(notes, "docs/old.md", "new")
    assert notes.read("docs/n.md") == text.format("new")
