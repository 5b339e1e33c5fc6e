"""Renames on `self` that coincide with edits, labels and never-share rules."""

import pytest

from tests.share.helpers import build_note, get_held_codes

BODY = "The plan for spring has many words.\n\nSALARY figures follow here.\n\nThe last paragraph ends it."


@pytest.fixture
def machines(team_laptops):
    one, two = team_laptops
    one.write({"Plan.md": build_note(BODY)}).run_sync()
    two.run_sync()
    return one, two


def edit_note(machine, path, old_text, new_text):
    return machine.write({path: machine.read(path).replace(old_text, new_text)})


def sync_alternately(first, second):
    for machine in (first, second, first):
        machine.run_sync()


def test_mv_is_followed_although_the_note_was_rewritten(laptops):
    one, two = laptops
    one.run("mv", "n.md", "m.md")
    one.run("mv", "m.md", "d/k.md")
    assert one.write({"d/k.md": "X\nY\nZ\n"}).run_sync(yes=False).removed == ["n.md"]
    before = two.read_visible_files()
    assert two.run_sync(dry_run=True).pulled == ["d/k.md"]
    assert two.read_visible_files() == before
    two.run_sync(yes=False)
    assert two.read_visible_files() == {"d/k.md": b"X\nY\nZ\n", "other.md": b"other"}


def test_an_unrelated_file_with_the_same_name_is_not_a_rename(laptops):
    one, _ = laptops
    assert one.delete_files("n.md").write({"d/n.md": "unrelated"}).run_sync().missing == ["n.md"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("second_path", ["Plan.md", "New.md", "Other name.md"])
def test_a_rename_merges_with_an_edit_and_a_narrower_label(machines, team, order, second_path):
    one, two = machines
    edit_note(one.move_file("Plan.md", "New.md"), "New.md", "spring", "autumn")
    edit_note(two.move_file("Plan.md", second_path), second_path, "share: team", "share: private")
    sync_alternately(*machines[::order])
    (path,) = one.read_visible_files().keys() & {"Plan.md", "New.md", "Other name.md"}
    assert one.read(path) == build_note(BODY.replace("spring", "autumn"), "private")
    assert one.read_visible_files() == two.read_visible_files()
    assert team.list_files() == ["ann/a.md", "ann/p.png"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("edited_path", ["Plan.md", "New.md"])
@pytest.mark.parametrize("rule", ["path", "type"])
def test_a_never_share_rule_wins_over_an_edit_or_rename(
    machines, self_remote, team, order, edited_path, rule
):
    one, two = machines
    edit_note(one.move_file("Plan.md", edited_path), edited_path, "spring", "autumn")
    if rule == "path":
        two.move_file("Plan.md", "HR/Plan.md")
    else:
        edit_note(two, "Plan.md", "share: team", "share: team\ntype: diary")
    expected_files = [machine.read_visible_files() for machine in machines]
    sync_alternately(*machines[::order])
    assert self_remote.list_files() == ["a.md", "n.md", "other.md", "p.png"]
    assert team.list_files() == ["ann/a.md", "ann/p.png"]
    assert [machine.read_visible_files() for machine in machines] == expected_files


@pytest.mark.parametrize("destination", ["self", "team"])
def test_a_retracted_copy_stays_private_under_any_name(machines, self_remote, team, destination):
    one, two = machines
    one.move_file("Plan.md", "HR/Plan.md").run_sync()
    two.run_sync()
    two.write({"Copy.md": two.read("Plan.md")})
    edit_note(two.move_file("Plan.md", "New.md"), "New.md", "spring", "autumn")
    for _ in range(2):
        assert get_held_codes(two.run_sync(destination)) == {
            "Copy.md": ["retracted"],
            "New.md": ["retracted"],
        }
    two.run("sync", "unskip", "New.md")
    two.run_sync()
    assert self_remote.list_files() == ["New.md", "a.md", "n.md", "other.md", "p.png"]
    assert team.list_files() == ["ann/New.md", "ann/a.md", "ann/p.png"]


def test_a_stale_machine_follows_a_rename_that_was_retracted_later(machines, self_remote):
    one, two = machines
    one.move_file("Plan.md", "B.md").run_sync("self")
    one.move_file("B.md", "C.md").run_sync("self")
    one.move_file("C.md", "HR/C.md").run_sync("self")
    report = edit_note(two, "Plan.md", "spring", "autumn").run_sync("self")
    assert get_held_codes(report) == {"Plan.md": ["retracted"]}
    assert "autumn" not in self_remote.dump_objects()


def test_a_note_that_may_be_rewritten_under_a_rule_is_held_until_removed(machines, self_remote):
    one, _ = machines
    one.delete_files("Plan.md").write({"HR/Third.md": "Other text"})
    for _ in range(2):
        assert get_held_codes(one.run_sync("self")) == {"Plan.md": ["needs_confirmation"]}
    assert one.run_sync("self", publish_removals=True).removed == ["Plan.md"]
    assert "Plan.md" not in self_remote.list_files()


@pytest.mark.parametrize("step_count", range(0, 16, 3))
def test_an_interrupted_pull_of_a_rename_converges(laptops, kill_after_steps, step_count):
    one, two = laptops
    one.run("mv", "n.md", "m.md")
    one.write({"m.md": "A\nb\nc\n"}).run_sync()
    with kill_after_steps(step_count):
        two.write({"n.md": "a\nb\nC\n"}).run_sync()
    two.run_sync()
    assert two.read_visible_files() == {"m.md": b"A\nb\nC\n", "other.md": b"other"}
