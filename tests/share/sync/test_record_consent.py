"""Which records an opt-in covers: corrections, records that an agent wrote, and records of other projects."""

from pathlib import Path

import pytest

from pumice.agent.record_writer import RecordFields
from pumice.mcp.tools import Tools
from pumice.workspace.api import Workspace
from pumice.workspace.redacted import RedactedWorkspace
from share.opt_ins import get_active_opt_ins, load_opt_ins
from share.reasons import ReasonCode
from share.sync.consent import OptInRequest
from share.sync.runner import run_sync
from share.sync.session import SyncOptions
from tests.helpers import Notes, run_git
from tests.share.helpers import Machine, get_held_codes

TEAM_OPT_IN = OptInRequest("team", "ann", "useful")


def open_workspace(machine, directory=None):
    return Workspace(machine.vault, directory or machine.root)


def open_tools(machine):
    return Tools(RedactedWorkspace(machine.vault, machine.root))


def share_record(machine, title, directory=None, **fields):
    workspace = open_workspace(machine, directory)
    record = workspace.add_record(RecordFields(title, **fields)).record
    workspace.share_records([record.id], TEAM_OPT_IN)
    return record


def pull_active_titles(machine):
    machine.run_sync()
    return {entry.record.title for entry in open_workspace(machine).list_records().entries}


def sync_and_list_prompted_paths(machine):
    prompted_paths = []

    def confirm(question, paths):
        prompted_paths.extend(paths)
        return True

    run_sync(machine.vault, [], SyncOptions(confirm=confirm))
    return prompted_paths


def test_a_correction_by_the_user_is_sent_without_a_prompt(ann, bo):
    record = share_record(ann, "Postgres 15")
    ann.run_sync()
    for title in ("Postgres 16", "Postgres 17"):
        record = open_workspace(ann).supersede_record(record.id, RecordFields(title)).record
    assert ann.run_sync(yes=False).held == {}
    assert pull_active_titles(bo) == {"Postgres 17"}


@pytest.mark.parametrize("case", ["raised", "session", "client", "withdrawn", "labelled", "private path"])
def test_a_correction_inherits_no_wider_permission_than_its_record_has(ann, case):
    record = share_record(ann, "old", sensitivity="public")
    workspace, fields = open_workspace(ann), RecordFields("new")
    if case == "raised":
        fields = fields._replace(sensitivity="internal")
    elif case == "withdrawn":
        workspace.share_records([record.id], TEAM_OPT_IN._replace(withdrawn=True))
    elif case == "labelled":
        ann.write({record.path: ann.read(record.path).replace("---\n", "---\nshare: private\n", 1)})
    elif case == "private path":
        workspace.update_sharing_rules(add_paths=["old*"])
    else:
        fields = fields._replace(scope=case)
    successor = workspace.supersede_record(record.id, fields).record
    assert (successor.id, "team") not in get_active_opt_ins(load_opt_ins(ann.vault))


@pytest.mark.parametrize(("sensitivity", "expected_titles"), [(None, {"new"}), ("pii", set())])
def test_a_correction_by_an_agent_changes_nothing_until_confirmed(
    ann, bo, team, sensitivity, expected_titles
):
    record = share_record(ann, "old")
    ann.run_sync()
    expected_tip = team.get_tip()
    open_tools(ann).supersede_record(record.id, "new", sensitivity=sensitivity)
    report = ann.run_sync(yes=False)
    assert list(get_held_codes(report).values()) == [[ReasonCode.NEEDS_CONFIRMATION]]
    assert team.get_tip() == expected_tip
    assert sync_and_list_prompted_paths(ann) == list(report.held)
    assert pull_active_titles(bo) == expected_titles


def test_neither_an_opt_in_nor_an_inherited_body_confirms_the_text_of_an_agent(ann, team):
    ann.run_sync()
    record_id = open_tools(ann).add_record("title", "CANARY")["id"]
    open_workspace(ann).share_records([record_id], TEAM_OPT_IN)
    record_id = open_workspace(ann).supersede_record(record_id, RecordFields("retitled")).record.id
    rewritten = open_workspace(ann).supersede_record(record_id, RecordFields("rewritten"), "own text").record
    assert rewritten.path in ann.run_sync(yes=False).pushed
    assert "CANARY" not in team.dump_objects()


def test_a_record_of_an_agent_is_confirmed_once_on_self(laptops, self_remote):
    one, two = laptops
    path = open_tools(one).add_record("CANARY")["path"]
    one.write({"note.md": "text"})
    assert one.run_sync(yes=False).pushed == ["note.md"]
    assert "CANARY" not in self_remote.dump_objects()
    assert sync_and_list_prompted_paths(one) == [path]
    two.run_sync(yes=False)
    assert two.move_file(path, "Memory/renamed.md").run_sync(yes=False).pushed == ["Memory/renamed.md"]


def test_a_directory_in_a_repository_receives_no_record_of_another_project(tmp_path):
    machine = Machine(tmp_path / "vault")
    billing, client = (Notes(tmp_path / name / "api").root for name in ("billing", "client"))
    for repository in (billing, client):
        run_git(repository, "init")
    paths = {
        "billing": share_record(machine, "billing", billing).path,
        "client": share_record(machine, "client", client).path,
        "general": share_record(machine, "general", billing, scope="team").path,
    }
    for directory, expected_names in (
        (billing / "shared", {"billing", "general"}),
        (client / "shared", {"client", "general"}),
        (tmp_path / "cloud", set(paths)),
    ):
        machine.add_destination("team", directory, "ann").run_sync()
        assert {
            name for name, path in paths.items() if Path(directory, "ann", path).exists()
        } == expected_names
