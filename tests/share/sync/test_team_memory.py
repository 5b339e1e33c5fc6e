"""Opt-ins, and memory records between members."""

import shutil

import pytest

from tests.share.helpers import get_held_codes

OPT_IN_OPTIONS = "--by", "ann", "--reason", "useful"


def add_record(machine, title, *options, to="team"):
    record_id = machine.run_json("memory", "add", title, *options)["id"]
    if to:
        machine.run("memory", "share", record_id, "--to", to, *OPT_IN_OPTIONS)
    return record_id


def list_record_statuses(machine):
    return {
        record["title"]: (record["status"], record["remark"])
        for record in machine.run_json("memory", "list", "--all")["records"]
    }


def publish_record(machine, *options):
    record = machine.run_json("memory", "add", "Rule", "-b", "open text", *options)
    client_options = ["--client-opt-in"] if "client" in options else []
    machine.run(
        "memory", "share", record["id"], "--to", "team", "--by", "ann", "--reason", "r", *client_options
    )
    machine.run_sync()
    return record["id"], record["path"]


def test_an_opted_in_record_is_published_and_can_be_withdrawn(ann, bo, team):
    record_id = add_record(ann, "Walruses bite", "--type", "gotcha", "--source", "/CANARY")
    other_id = add_record(ann, "CANARY", "--scope", "team", to=None)
    ann.run("share", "note", ann.run_json("memory", "show", other_id)["path"], "--to", "team")
    assert {record["id"]: record["reasons"] for record in ann.run_json("memory", "publish")["records"]} == {
        record_id: [],
        other_id: ["scope_not_authorized"],
    }
    assert ann.run_json("sync", "status")["destinations"][0]["records"] == {
        "local": 2,
        "remote": 0,
        "unsynced": 1,
        "conflicts": 0,
    }
    assert ann.run_sync(scopes=["user"]).pushed == []
    ann.run_sync(yes=False)
    assert len(bo.run_sync(dry_run=True, push=False).pulled) == 1
    assert bo.read_visible_files() == {}
    bo.run_sync()
    (hit,) = bo.run_json("recall", "walrus")["hits"]
    assert hit["author"] == "ann"
    assert hit["type"] == "gotcha"
    assert "CANARY" not in team.dump_objects()
    ann.run("memory", "share", record_id, "--withdraw")
    assert ann.run_json("memory", "scope", record_id)["destinations"]["team"]["reasons"] == [
        "scope_not_authorized"
    ]
    ann.run_sync()
    bo.run_sync()
    assert list_record_statuses(bo) == {}


@pytest.mark.parametrize(
    ("options", "share_options", "reason"),
    [
        (("--scope", "session"), (), "session_scope"), (("--scope", "client"), (), "client_scope"),
        (("--scope", "client", "--sensitivity", "public"), ("--client-opt-in", "--to", "global"), "client_scope"),
        (("--sensitivity", "pii"), (), "sensitivity"), ((), ("--to", "global"), "sensitivity"),
    ],
)  # fmt: skip
def test_an_opt_in_that_the_gate_would_reject_is_refused(ann, options, share_options, reason):
    record_id = add_record(ann, "x", *options, to=None)
    assert reason in ann.run("memory", "share", record_id, *OPT_IN_OPTIONS, *share_options, code=1).stderr


def test_supersede_forget_and_raise_propagate_to_teammates(ann, bo):
    old, wrong, risky = (add_record(ann, title) for title in ("old", "wrong", "risky"))
    ann.run_sync()
    bo.run_sync()
    assert "--by WHO" in ann.run("memory", "supersede", old, "new", "--sensitivity", "pii").stderr
    ann.run("memory", "forget", wrong)
    bo.run("memory", "raise", risky, "pii")
    for machine in (bo, ann, bo):
        machine.run_sync()
    assert list_record_statuses(bo) == {"old": ("superseded", "superseded, successor not shared")}
    assert ann.run_json("memory", "show", risky)["sensitivity"] == "pii"


def test_a_teammate_cannot_forget_or_lower_a_record_and_invalid_records_are_skipped(ann, team):
    record_id = add_record(ann, "mine")
    ann.run_sync()

    def build_entry(frontmatter, body="x"):
        return 100644, f"---\n{frontmatter}\n---\n{body}".encode()

    team.commit_entries(
        {
            "bo/forget.md": build_entry(f"memory_event: forget\nrecord: {record_id}"),
            "bo/lower.md": build_entry(f"memory_event: raise\nrecord: {record_id}\nvalue: public"),
            "bo/replace.md": build_entry(f"memory_id: m{'1' * 15}\ntitle: theirs\nsupersedes: {record_id}"),
            "bo/bad.md": build_entry("memory_id: nonsense\ntitle: t"),
            "bo/big.md": build_entry(f"memory_id: m{'2' * 15}\ntitle: t", "x" * 600_000),
        }
    )
    assert sorted(ann.run_sync().skipped) == ["bo/bad.md", "bo/big.md"]
    assert list_record_statuses(ann) == {
        "mine": ("active", f"bo proposes m{'1' * 15} in its place"),
        "theirs": ("active", None),
    }
    assert ann.run_json("memory", "show", record_id)["sensitivity"] == "internal"


def test_opt_ins_sync_on_self_and_two_successors_are_a_fork(laptops):
    one, two = laptops
    record_id = add_record(one, "old")
    add_record(one, "CANARY", "--sensitivity", "secret", to=None)
    one.run_sync()
    two.run_sync()
    assert two.run_json("memory", "scope", record_id)["destinations"]["team"]["allowed"]
    for machine in laptops:
        machine.run("memory", "supersede", record_id, f"by {machine.root.name}")
    for machine in (one, two):
        machine.run_sync()
    assert list_record_statuses(two)["old"][1].startswith("forked into")
    assert "CANARY" not in list_record_statuses(two)


def test_superseding_a_teammates_record_changes_nothing_for_them(ann, bo):
    record_id = add_record(ann, "Deploys need the VPN", "-b", "Since May.")
    ann.run_sync()
    bo.run_sync()
    bo.run("memory", "supersede", record_id, "Ask Jo at 555-0100", "--sensitivity", "pii")
    assert not bo.run_sync().pushed
    assert not ann.run_sync().retracted


def test_a_record_over_the_size_limit_is_held(ann, team):
    record = ann.run_json("memory", "add", "Rule", "-b", "text")
    ann.run("memory", "share", record["id"], "--by", "ann", "--reason", "r")
    ann.write({record["path"]: ann.read(record["path"]) + "word " * 100_001})
    assert get_held_codes(ann.run_sync()) == {record["path"]: ["not_shareable"]}
    assert team.list_files() == []


def test_an_opt_in_does_not_confirm_a_copy_of_the_record(ann, team):
    _, path = publish_record(ann)
    copy = ann.read(path).replace("open text", "CANARY")
    ann.write({"Copy.md": copy, "Draft.md": copy.replace("---\n", "---\nshare: private\n", 1)})
    assert get_held_codes(ann.run_sync(yes=False)) == {"Copy.md": ["needs_confirmation"]}
    ann.delete_files("Copy.md").run_sync()
    assert team.list_files() == [f"ann/{path}"]
    assert "CANARY" not in team.dump_objects()


def test_the_conflict_copy_of_a_record_is_not_published(team_laptops, team):
    one, two = team_laptops
    _, path = publish_record(one)
    two.run_sync()
    two.write({path: two.read(path).replace("open text", "theirs")}).run_sync("self")
    one.write({path: one.read(path).replace("open text", "CANARY")}).run_sync()
    assert "CANARY" not in team.dump_objects()


@pytest.mark.parametrize("options", [(), ("--scope", "client")])
def test_a_lost_opt_in_is_not_a_withdrawal(ann, team, options):
    record_id, path = publish_record(ann, *options)
    shutil.rmtree(ann.vault.state_directory)
    report = ann.add_destination("team", team, "ann").run_sync()
    assert get_held_codes(report) == {path: ["scope_not_authorized"]}
    assert team.list_files() == [f"ann/{path}"]
    ann.run("memory", "share", record_id, "--withdraw")
    assert ann.run_sync().retracted == [path]
