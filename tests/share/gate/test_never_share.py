"""Coverage by never-share rules, as the gate and the agent's view apply it."""

import shutil

import pytest

from pumice.workspace.redacted import RedactedWorkspace
from share.gate.metadata_cache import open_gate
from tests.share.helpers import Machine, build_note
from vault.config.settings import SETTINGS_FILE
from vault.privacy.coverage import store, tracker
from vault.progress import ignore_progress

DIARY_TEXT = "CANARY today the doctor called about the results and I went for a long walk"


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path / "notes")
    machine.write({"Journal/day.md": DIARY_TEXT, "Salary.md": "CANARY pay", "Note.md": "public"})
    paths = ("--add-private-path", "Journal/", "--add-private-path", "Salary.md")
    machine.run("share", "set", *paths, "--add-private-type", "diary")
    return machine


def list_allowed_paths(machine):
    """Return the paths that an agent sees, after checking that the gate allows the same ones."""
    visible_paths = set(RedactedWorkspace(machine.vault, machine.root)._load_snapshot().doc_by_path)
    gate = open_gate(machine.vault, ignore_progress)
    assert {path for path in gate.files if not gate.get_reasons(path, "self")} == visible_paths
    return visible_paths


@pytest.mark.parametrize("has_birth_time", [True, False])
def test_a_renamed_folder_stays_covered_with_edits_and_new_files(machine, monkeypatch, has_birth_time):
    if not has_birth_time:
        monkeypatch.setattr(tracker, "get_file_identity", lambda os_path: "")
    machine.move_file("Journal", "Life/01 [Log]").move_file("Life/01 [Log]/day.md", "Life/01 [Log]/monday.md")
    machine.write({"Life/01 [Log]/monday.md": DIARY_TEXT + " in the rain", "Life/01 [Log]/new.md": "CANARY"})
    machine.write({"Life/Plan.md": "public plan", "Journal/today.md": "CANARY recreated"})
    assert list_allowed_paths(machine) == {"Note.md", "Life/Plan.md"}
    machine.move_file("Life", "Home").write({"Home/01 [Log]/later.md": "CANARY later"})
    assert list_allowed_paths(machine) == {"Note.md", "Home/Plan.md"}
    assert store.load_rules(machine.vault).renamed == {"/Home/01 [Log]/": "Journal/"}


def test_a_file_moved_out_of_a_folder_does_not_cover_its_new_siblings(machine):
    machine.delete_files("Journal/day.md")
    machine.write({"Essays/walk.md": f"# Walk\n{DIARY_TEXT}", "Essays/other.md": "unrelated words"})
    machine.write({"Journal/next.md": "CANARY next"})
    assert "Essays/walk.md" not in list_allowed_paths(machine)
    if tracker.get_file_identity(str(machine.root)):
        assert "Essays/other.md" in list_allowed_paths(machine)


def test_a_new_file_is_not_mistaken_for_a_deleted_one(machine):
    machine.delete_files("Salary.md").write({"Recipe.md": "flour and water"})
    assert list_allowed_paths(machine) == {"Note.md", "Recipe.md"}


def test_a_file_that_returns_after_a_scan_is_still_covered(machine):
    machine.delete_files("Salary.md")
    list_allowed_paths(machine)
    assert list_allowed_paths(machine.write({"Pay.md": "CANARY pay"})) == {"Note.md"}


@pytest.mark.parametrize("removed_rule", ["/Log/", "Journal/"])
def test_sync_names_the_command_that_releases_a_renamed_folder(machine, self_remote, removed_rule):
    machine.add_destination("self", self_remote).run_sync()
    machine.move_file("Journal", "Log")
    assert "--remove-private-path /Log/" in machine.run("sync").stderr
    machine.run("sync")
    assert "CANARY" not in self_remote.dump_objects()
    machine.run("share", "set", "--remove-private-path", removed_rule)
    assert machine.run_sync().pushed == ["Log/day.md"]


@pytest.mark.parametrize(
    "suffix",
    [
        ".sync-conflict-20270104-101500-ABCDEFG",
        " (Ann's conflicted copy 2027-01-04)",
        " (Ann's conflicted copy 2027-01-04 (1))",
        " (Conflicted copy iPhone 202701041015)",
        " (conflict 1a2b3c4)",
        " (conflict 1a2b3c4) 2",
        " 2",
        "-DESKTOP-4F2K9QX",
        "-Ann's MacBook Pro",
    ],
)
def test_conflict_copies_are_covered(machine, suffix):
    machine.write({"Dream.md": "type:: diary", "Salary bands.md": "public"})
    machine.write(
        dict.fromkeys((f"Salary{suffix}.md", f"Dream{suffix}.md", f"Journal{suffix}/a.md"), "CANARY")
    )
    assert list_allowed_paths(machine) == {"Note.md", "Salary bands.md"}


def test_type_rules_match_every_spelling(machine):
    values = [
        "#diary",
        '"#diary"',
        "diary, personal",
        "\n  - #diary",
        '"[[Log]], [[Diary]]"',
        "log #diary/2027",
    ]
    texts = [f"---\ntype: {value}\n---\nCANARY" for value in values]
    texts += ["type:: diary", "- **Type**:: [[diary]]", "Mood: fine [type:: personal, #diary] today"]
    machine.write({f"note{index}.md": text for index, text in enumerate(texts)})
    machine.write({"Other.md": "---\ntype: diary-app # no diary\n---\nsubtype:: diary\n#diary"})
    assert list_allowed_paths(machine) == {"Note.md", "Other.md"}


def test_an_attachment_is_covered_until_an_uncovered_note_uses_it(machine):
    machine.write(
        {"Journal/day.md": "![[scan.pdf]] ![[logo.png]]", "Dream.md": "type:: diary\n![](a%20b.png)"}
    )
    machine.write(
        {"scan.pdf": "CANARY", "a b.png": "CANARY 2", "logo.png": "logo", "Note.md": "![[logo.png]]"}
    )
    assert list_allowed_paths(machine) == {"Note.md", "logo.png"}
    machine.delete_files("Journal/day.md").move_file("scan.pdf", "Files/result.pdf")
    assert list_allowed_paths(machine) == {"Note.md", "logo.png"}
    machine.write({"Note.md": "![[result.pdf]]"})
    assert list_allowed_paths(machine) == {"Note.md", "logo.png", "Files/result.pdf"}


def test_rules_outlive_the_settings_file_until_they_are_removed(machine):
    shutil.rmtree(machine.root / ".pumice")
    assert list_allowed_paths(machine.write({"Dream.md": "type:: diary"})) == {"Note.md"}
    assert "still applies" in machine.run("doctor").stdout
    machine.run("share", "set", "--remove-private-path", "Salary.md", "--remove-private-type", "diary")
    assert list_allowed_paths(machine) == {"Note.md", "Salary.md", "Dream.md"}


def test_stored_rules_apply_without_xdg_variables(machine, monkeypatch):
    machine.delete_files(SETTINGS_FILE).move_file("Journal", "Log")
    with monkeypatch.context() as patch:
        patch.delenv("XDG_STATE_HOME")
        patch.delenv("XDG_CACHE_HOME")
        assert list_allowed_paths(machine) == {"Note.md"}
    assert list_allowed_paths(machine) == {"Note.md"}


def test_rules_are_recovered_from_the_sync_state_of_release_0_1_0(machine, self_remote, own_home):
    machine.add_destination("self", self_remote).run_sync()
    machine.run("share", "set", "--remove-private-path", "Salary.md")
    machine.run_sync()
    for name in (store.RULES_FILE, store.TRACKING_FILE):
        for file in list(own_home.rglob(name)):
            file.unlink()
    machine.delete_files(SETTINGS_FILE).move_file("Journal", "Log").write({"Dream.md": "type:: diary"})
    assert list_allowed_paths(machine) == {"Note.md", "Salary.md"}


@pytest.mark.parametrize("value", ["true", "false", '"True"'])
def test_a_boolean_share_property_is_private(ann, team, value):
    report = ann.write({"Blog.md": build_note("CANARY", value)}).run_sync()
    assert not report.held
    assert "CANARY" not in team.dump_objects()


def test_a_folder_cannot_bypass_the_stored_rules_of_its_vault(machine, self_remote):
    inner = Machine(machine.delete_files(SETTINGS_FILE).root / "Journal")
    assert "never-share rules" in inner.run("sync", "init", "self", self_remote.path, code=1).stderr
