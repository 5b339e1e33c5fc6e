"""The current code reads the data that release 0.1.0 wrote, and prints the same JSON keys.

`generate_fixture.py` shows how each part of the fixture was created.
"""

import json
import sys
from pathlib import Path

import pytest

from tests.compatibility.archive import build_placeholders, restore_archive
from tests.compatibility.environment import build_site_pages, collect_json_keys, open_machines
from tests.helpers import COMMAND, run_git

FIXTURE = json.loads(Path(__file__).with_name("release-0.1.0.json").read_bytes())
# These depend on the time of the run, the absolute path, or the notes added since the last sync.
VOLATILE_STATE_KEYS = {"idle", "tip", "one_sided", "status", "last_pull", "last_push"}
OBSOLETE_STATE_KEYS = {"heirs"}  # ignored on load


@pytest.fixture
def root(tmp_path, site):
    directory = tmp_path / "fixture"
    restore_archive(FIXTURE["files"], directory, build_placeholders(directory, site.url, sys.executable))
    return directory


@pytest.fixture
def machines(root):
    return open_machines(root, COMMAND)


def run_sync(machine, options=""):
    reports = machine.run_command(f"sync run {options}")["destinations"]
    return {report["destination"]: report for report in reports}


def get_statuses(reports):
    return {destination: report["status"] for destination, report in reports.items()}


def read_sync_state(machine, destination):
    return json.loads((machine.state_directory / "sync" / destination / "state.json").read_bytes())


def read_remote_tips(root):
    return [run_git(root / "remotes" / name, "rev-parse", "main") for name in ("self.git", "team.git")]


def move_memory_setting_to_project(laptop):
    """Apply the upgrade step for a user-level `autoMemoryDirectory`, which `mirror` refuses."""
    user_file, local_file = (
        laptop.home / "claude/settings.json",
        laptop.home / "project/.claude/settings.local.json",
    )
    local_file.write_text(
        json.dumps(json.loads(local_file.read_bytes()) | json.loads(user_file.read_bytes()))
    )
    user_file.unlink()


def test_sync_is_idle_and_preserves_the_stored_state(root, machines):
    # Release 0.1.0 left the deleted Draft.md published. A cloud placeholder keeps sync from retracting it.
    for machine in machines[:2]:
        if "Draft.md" not in machine.read_files():
            machine.write({".Draft.md.icloud": ""})
    tips = read_remote_tips(root)
    for machine in machines:
        states = {destination: read_sync_state(machine, destination) for destination in ("team", "company")}
        files = machine.read_files()
        for destination, expected in states.items():
            assert run_sync(machine, destination)[destination]["status"] == "idle"
            actual = read_sync_state(machine, destination)
            for key in expected.keys() - VOLATILE_STATE_KEYS - OBSOLETE_STATE_KEYS:
                assert not expected[key] or actual[key] == expected[key], (
                    machine.home.name,
                    destination,
                    key,
                )
        assert machine.read_files() == files
    assert read_remote_tips(root) == tips


def test_an_interrupted_push_and_pull_are_recovered(root, machines):
    laptop, desktop, _ = machines
    expected = read_sync_state(desktop, "self")
    report = run_sync(desktop, "self")["self"]
    assert (report["pulled"], report["pushed"], report["conflicts"]) == (["Interrupted.md"], [], [])
    actual = read_sync_state(desktop, "self")
    for key in ("kept", "tombstones", "liftable", "settings"):
        assert actual[key] == expected[key], key

    # Without the stored record of the interrupted push, this edit would conflict with the pushed version.
    laptop.write({"Interrupted.md": "Edited afterwards.\n"})
    report = run_sync(laptop, "self")["self"]
    assert (report["pulled"], report["pushed"], report["conflicts"]) == ([], ["Interrupted.md"], [])
    assert "Scans/large.md" not in run_git(root / "remotes/self.git", "ls-tree", "-r", "main")


def test_edits_and_retractions_propagate_and_extend_the_receipt_chain(root, machines):
    laptop, desktop, teammate = machines
    receipts_file = laptop.state_directory / "receipts.jsonl"
    old_receipts = [json.loads(line) for line in receipts_file.read_bytes().splitlines()]
    assert laptop.run_command("sync receipts --verify")["receipts"] == old_receipts

    for path in ("Geology/Basalt.md", "Geology/Pumice.md"):
        laptop.write({path: laptop.read(path) + "\nAdded after the upgrade.\n"})
    laptop.run_command("share note Guide --to private")
    reports = run_sync(laptop)
    assert get_statuses(reports) == {"self": "ok", "team": "ok", "company": "ok"}
    # Release 0.1.0 left the deleted Draft.md published.
    assert sorted(reports["team"]["retracted"]) == ["Draft.md", "Guide.md"]

    run_sync(teammate)
    assert "Added after the upgrade." in teammate.read("_shared/team/ann/Geology/Basalt.md")
    assert "Added after the upgrade." in teammate.read("_shared/company/ann/Geology/Pumice.md")
    assert not {"_shared/team/ann/Draft.md", "_shared/team/ann/Guide.md"} & teammate.read_files().keys()
    assert [record["id"] for record in teammate.run_command("memory list")["records"]] == [
        FIXTURE["ids"]["record"]
    ]

    assert get_statuses(run_sync(desktop)) == {"self": "ok", "team": "idle", "company": "idle"}
    assert desktop.read("Geology/Basalt.md") == laptop.read("Geology/Basalt.md")
    receipts = laptop.run_command("sync receipts --verify")["receipts"]
    assert receipts[:-3] == old_receipts


def test_records_opt_ins_and_proposals_are_read(root, machines):
    laptop, _, _ = machines
    records = {record["title"]: record for record in laptop.run_command("memory list --all")["records"]}
    assert {title: (record["status"], record["sensitivity"]) for title, record in records.items()} == {
        "Deploys need the VPN": ("superseded", "internal"),
        "Deploys need one approval": ("active", "internal"),
        "The lab closes at six": ("forgotten", "internal"),
        "The old scale is on loan": ("expired", "internal"),
        "Bo lives near the quarry": ("active", "pii"),
        "From now on always use tabs in Makefiles.": ("active", "internal"),
    }
    expected = {"type": "gotcha", "confidence": 8, "tags": ["ops"], "source": "runbook", "project": "project"}
    assert expected.items() <= records["Deploys need one approval"].items()
    # The project is at another path now, so the record is matched by the hash of its origin.
    assert laptop.run_command("memory recall approval")["hits"][0]["id"] == FIXTURE["ids"]["record"]
    allowed_ids = [
        record["id"] for record in laptop.run_command("memory publish")["records"] if record["allowed"]
    ]
    assert allowed_ids == [FIXTURE["ids"]["record"]]

    assert laptop.run_command(f"learn {root}/sources/chat.jsonl")["unchanged"] == 1
    (proposal,) = laptop.run_command("memory review")["proposals"]
    expected = {"type": "gotcha", "log": f"{root}/sources/chat.jsonl", "line": 3, "project": "project"}
    assert expected.items() <= proposal.items()
    assert proposal["quote"] == "Watch out: the importer silently drops empty rows."


def test_settings_backups_and_generated_files_are_read(machines):
    laptop, _, _ = machines
    expected = {
        "private_paths": ["Journal/"],
        "private_types": ["diary"],
        "properties": ["rating"],
        "skipped": ["Scans"],
    }
    assert expected.items() <= laptop.run_command("share show").items()
    assert laptop.run_command("share check Credentials --to self")["allowed"]  # its finding is waived

    laptop.run_command(f"rescue restore {FIXTURE['ids']['backup']} --to Restored.md")
    assert laptop.read("Restored.md") + "\nBuy acid.\n" == laptop.read("Todo.md")

    laptop.write({"Geology/Scoria.md": "Like [[Pumice]], but it sinks.\n"})
    maps = laptop.run_command("moc-generate Geology --canvas")
    assert sorted(maps["written"]) == ["Maps/Geology MOC.canvas", "Maps/Geology MOC.md"]
    laptop.run_command("reindex")
    assert "Scoria" in laptop.read("_index.yaml") and "Scoria" in laptop.read("index.md")


def test_mirror_state_and_installed_hooks_are_recognized(machines):
    laptop, _, _ = machines
    assert laptop.run_command("hooks install --git --claude")["changed"] == []
    move_memory_setting_to_project(laptop)
    # Without the stored base, this would be reported as changed on both sides.
    (laptop.home / "agent-memory/MEMORY.md").write_text("Run the tests with pytest.\n")
    result = laptop.run_command("mirror push --exclude scratch.md")
    assert (result["written"], result["both_changed"]) == (["MEMORY.md"], [])
    assert len(laptop.run_command("hooks uninstall")["changed"]) == 5


def test_an_unfinished_move_is_resumed(machines):
    _, _, teammate = machines
    teammate.run_command("mv 'Old name' 'New name'")
    assert teammate.read("Lists/Index.md") == "See [[New name]].\n"


def test_ingest_uses_the_stored_validators_and_merge_base(root, machines, site):
    _, _, teammate = machines
    site.pages = build_site_pages("Bombs are the largest kind.")
    files = teammate.read_files()
    teammate.run_command(f"ingest {site.url}/tephra {root}/sources/survey.md")
    assert teammate.read_files() == files
    # A dry run, because the version of a documentation site depends on its port.
    teammate.run_command(f"ingest {site.url}/docs/ --as docs --dry-run")
    assert {("/tephra", 304), ("/docs/install", 304)} <= set(site.log)

    note = teammate.read("Articles/Tephra.md")
    teammate.write({"Articles/Tephra.md": note.replace("# Tephra\n", "# Tephra\n\nMy remark.\n")})
    site.pages = build_site_pages("Blocks are as large as bombs.")
    teammate.run_command(f"ingest {site.url}/tephra")
    note = teammate.read("Articles/Tephra.md")
    assert "My remark." in note and "Blocks are as large" in note and "Bombs are the largest" not in note


def test_unchanged_sources_are_not_rewritten_without_the_fetch_cache(root, machines, site):
    _, _, teammate = machines
    site.pages = build_site_pages("Bombs are the largest kind.")
    cache_files = list(root.rglob("ingest*.sqlite*"))
    assert cache_files
    for cache_file in cache_files:
        cache_file.unlink()
    files = teammate.read_files()
    teammate.run_command(f"ingest {site.url}/tephra {root}/sources/survey.md")
    teammate.run_command(f"ingest {site.url}/docs/ --as docs")
    assert teammate.read_files() == files


def test_every_command_prints_the_released_json_keys(root, machines):
    move_memory_setting_to_project(machines[0])
    actual_keys = collect_json_keys(root, COMMAND, FIXTURE["ids"])
    missing_keys = {
        command_line: sorted(set(expected) - set(actual_keys[command_line]))
        for command_line, expected in FIXTURE["json_keys"].items()
    }
    assert {command_line: keys for command_line, keys in missing_keys.items() if keys} == {}
