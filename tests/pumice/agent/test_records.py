import subprocess
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import COMMAND, Notes, commit_files, run_git
from vault.records import Event, Record, compute_record_states


def add_record(notes, title, *arguments, **options):
    return notes.run_json("memory", "add", title, *arguments, **options)


def list_statuses(notes, *arguments):
    records = notes.run_json("memory", "list", *arguments)["records"]
    return sorted((record["title"], record["status"]) for record in records)


def recall_titles(notes, question, *arguments, **options):
    hits = notes.run_json("recall", question, *arguments, code=None, **options)["hits"]
    return sorted(hit["title"] for hit in hits)


def test_a_record_has_default_fields_and_its_title_is_escaped(notes):
    title = 'No: "#x" [[y]]\n--- a/b'
    added = add_record(notes, title)
    shown = notes.run_json("memory", "show", added["id"][:5])
    expected = {"type": "fact", "scope": "project", "confidence": 5, "sensitivity": "internal"}
    assert {key: shown[key] for key in expected} == expected
    assert shown["title"] == 'No: "#x" [[y]] --- a/b'
    note = notes.parse_note(added["path"])
    assert (note.tags, note.links, notes.run_json("lint")["findings"]) == ([], [], [])


def test_supersede_inherits_fields_and_does_not_edit_the_old_file(notes):
    options = "-b", "Ask first", "-c", "8", "--type", "Decision", "--tags", "ops", "--scope", "team"
    old = add_record(notes, "Deploy on Friday", *options)
    text_before = notes.read(old["path"])
    new = notes.run_json("memory", "supersede", old["id"], "Deploy on Monday")
    shown = notes.run_json("memory", "show", new["id"])
    expected = {"type": "decision", "scope": "team", "confidence": 8, "tags": ["ops"], "body": "Ask first"}
    assert {key: shown[key] for key in expected} == expected
    assert [(version["id"], version["status"]) for version in shown["chain"]] == [
        (old["id"], "superseded"),
        (new["id"], "active"),
    ]
    assert notes.read(old["path"]) == text_before
    assert new["id"] in notes.run("memory", "supersede", old["id"], "Again", code=1).stderr
    assert list_statuses(notes, "--type", "decision", "--tag", "ops") == [("Deploy on Monday", "active")]


def test_retired_records_are_excluded_by_default(notes):
    notes.run_json("memory", "supersede", add_record(notes, "walrus old")["id"], "walrus new")
    notes.run("memory", "forget", add_record(notes, "walrus wrong")["id"])
    add_record(notes, "walrus past", "--expires", date.today() - timedelta(1))
    add_record(notes, "walrus today", "--expires", date.today().strftime("%d %B %Y"))
    search_titles = sorted(hit["title"] for hit in notes.run_json("search", "walrus")["hits"])
    assert recall_titles(notes, "walrus") == search_titles == ["walrus new", "walrus today"]
    assert len(recall_titles(notes, "walrus", "--all")) == 5
    assert notes.run_json("search", "walrus", "--all")["total"] == 5
    assert [status for _, status in list_statuses(notes, "--all")] == [
        "active",
        "superseded",
        "expired",
        "active",
        "forgotten",
    ]


def test_recall_excludes_the_records_of_other_projects(notes, tmp_path):
    first_repo, second_repo = Notes(tmp_path / "a/app"), Notes(tmp_path / "b/app")
    commit_files(first_repo, {"x": ""})
    commit_files(second_repo, {"x": ""})
    run_git(tmp_path, "clone", first_repo.root, "clone")
    run_git(first_repo.root, "worktree", "add", tmp_path / "tree")
    add_record(notes, "indent with tabs", cwd=first_repo.root)
    add_record(notes, "indent with spaces", cwd=second_repo.root)
    add_record(notes, "indent neatly", "--scope", "user", cwd=second_repo.root)
    for directory in (first_repo.root, tmp_path / "clone", tmp_path / "tree"):
        assert recall_titles(notes, "indent", cwd=directory) == ["indent neatly", "indent with tabs"]
    assert len(recall_titles(notes, "indent")) == 3
    assert len(recall_titles(notes, "indent", "--all-projects", cwd=first_repo.root)) == 3
    assert recall_titles(notes, "indent", "--scope", "user") == ["indent neatly"]


def test_a_near_duplicate_is_added_with_a_hint(notes):
    first = add_record(notes, "Deploys need the VPN")
    assert first["id"] in notes.run("memory", "add", "deploy needs VPN").stderr
    assert notes.run("memory", "add", "Deploys take an hour").stderr == ""
    assert len(list_statuses(notes)) == 3


@pytest.mark.parametrize(
    ("option", "value", "expected_hint"),
    [
        ("--type", "rumour", "gotcha"),
        ("--scope", "world", "workspace"),
        ("--expires", "01/02/2031", "2031-04-09"),
        ("--expires", "2031-13-01", "2031-04-09"),
        ("-c", "11", "1 to 10"),
    ],
)
def test_an_invalid_value_is_reported_with_the_valid_ones(notes, option, value, expected_hint):
    assert expected_hint in notes.run("memory", "add", "x", option, value, code=2).stderr
    assert notes.read_files() == {}


def test_a_damaged_record_is_reported_and_the_others_are_listed(notes):
    valid, invalid_type, invalid_yaml = (add_record(notes, f"walrus {n}") for n in range(3))
    notes.write(
        {
            invalid_type["path"]: notes.read(invalid_type["path"]).replace("type: fact", "type: rumour"),
            invalid_yaml["path"]: notes.read(invalid_yaml["path"]).replace("type:", "a: b:"),
        }
    )
    notes.load_snapshot()
    process = notes.run("memory", "list")
    assert invalid_type["path"] in process.stderr and invalid_yaml["path"] in process.stderr
    assert process.stdout.split()[0] == valid["id"]
    assert valid["id"] in notes.run("memory", "show", "zzz", code=2).stderr


def test_concurrent_adds_lose_no_record(notes):
    processes = [
        subprocess.Popen(
            [*COMMAND, "memory", "add", "same", "--vault", notes.root], stdout=subprocess.DEVNULL
        )
        for _ in range(20)
    ]
    assert [process.wait() for process in processes] == [0] * 20
    assert len(list_statuses(notes)) == 20


IDS = st.sampled_from("abc")
AUTHORS = st.sampled_from(["", "ann", "bo"])
EVENTS = st.one_of(
    st.builds(Event, st.just("forget"), IDS, st.just(""), AUTHORS),
    st.builds(Event, st.just("supersede"), IDS, IDS, AUTHORS),
    st.builds(Event, st.just("raise"), IDS, st.sampled_from(["public", "pii", "secret"]), AUTHORS),
)


@given(st.lists(EVENTS, max_size=8), st.randoms())
def test_record_state_ignores_event_order_duplicates_and_other_members(events, random):
    records = [Record(id=name, path=name, author="ann") for name in "abc"]
    shuffled = random.sample(events * 2, len(events) * 2)
    states = compute_record_states(records, events, "2031-01-01")
    assert compute_record_states(records[::-1], shuffled, "2031-01-01") == states
    without_bo = compute_record_states(
        records, [event for event in events if event.author != "bo"], "2031-01-01"
    )
    for name in "abc":
        assert states[name].status == without_bo[name].status
        assert states[name].sensitivity != "public"


def test_an_inherited_body_keeps_its_sensitivity(notes):
    old = add_record(notes, "The key", "-b", "swordfish", "--sensitivity", "pii")["id"]
    lowering_arguments = "memory", "supersede", old, "A key exists", "--sensitivity", "public"
    assert "new body" in notes.run(*lowering_arguments, code=1).stderr
    new = notes.run_json("memory", "supersede", old, "The door key")["id"]
    reworded_id = notes.run_json("memory", "supersede", new, "Ask Ann", "-b", "", "--sensitivity", "public")[
        "id"
    ]
    notes.run("memory", "raise", new, "secret")
    levels = {
        record["id"]: record["sensitivity"] for record in notes.run_json("memory", "list", "--all")["records"]
    }
    assert levels == {old: "secret", new: "secret", reworded_id: "public"}


def test_deleting_a_forgotten_record_does_not_reactivate_its_predecessor(notes):
    new = notes.run_json("memory", "supersede", add_record(notes, "Tea at four")["id"], "Tea at five")
    notes.run("memory", "forget", new["id"])
    (notes.root / new["path"]).unlink()
    assert list_statuses(notes, "--all") == [("Tea at four", "superseded")]


def test_only_versions_with_the_same_text_share_a_sensitivity(notes):
    bodyless_id = add_record(notes, "Jo earns 90k", "--sensitivity", "secret")["id"]
    notes.run("memory", "supersede", bodyless_id, "Jo earns 90k", "--sensitivity", "public", code=1)
    old = add_record(notes, "Login", "-b", "swordfish")["id"]
    reworded_id = notes.run_json("memory", "supersede", old, "Login", "-b", "Ask Jo")["id"]
    notes.run("memory", "raise", old, "secret")
    assert notes.run_json("memory", "show", reworded_id)["sensitivity"] == "internal"
