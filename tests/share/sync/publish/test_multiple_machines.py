"""One member publishing from several machines."""

import pytest

from tests.share.helpers import Machine, build_note, get_held_codes


def test_a_stale_machine_does_not_republish(ann, team, tmp_path):
    stale = Machine(tmp_path / "stale").add_destination("team", team, "ann").write({"a.md": build_note("x")})
    ann.write({"a.md": build_note("x")}).run_sync()
    ann.write({"a.md": build_note("x", "private")}).run_sync()
    assert get_held_codes(stale.run_sync()) == {"a.md": ["retracted"]}
    assert team.list_files() == []
    assert ann.write({"a.md": build_note("again")}).run_sync().pushed == ["a.md"]


def test_a_pulled_label_retracts_immediately_but_publishes_only_after_confirmation(laptops, team):
    one, two = laptops
    two.add_destination("team", team, "ann").write({"n.md": build_note("n")}).run_sync()
    one.run_sync()
    one.write({"n.md": build_note("n", "private"), "other.md": build_note("o")}).run_sync()
    report = two.run_sync(yes=False)
    assert report.retracted == ["n.md"]
    assert team.list_files() == []
    assert two.run_sync().pushed == ["other.md"]


def test_a_stale_machine_does_not_restore_text_that_another_commented_out(team_laptops, team):
    one, two = team_laptops
    one.write({"a.md": build_note("pay %%SALARY ![[p.png]]%%\n\nend")}).run_sync()
    assert two.run_sync("team").pushed == []
    report = two.write({"a.md": two.read("a.md") + "more\n"}).run_sync("team")
    assert get_held_codes(report) == {"a.md": ["needs_pull"]}
    assert team.list_files() == ["ann/a.md"]
    assert two.run_sync().pushed == ["a.md"]
    assert team.read_file("ann/a.md").split() == ["pay", "end", "more"]


def test_unskip_overwrites_the_version_of_another_machine_once(team_laptops, team):
    one, two = team_laptops
    one.write({"a.md": build_note("one")}).run_sync("team")
    two.write({"a.md": build_note("two")}).run("sync", "unskip", "a.md")
    assert two.run_sync("team").pushed == ["a.md"]
    assert team.read_file("ann/a.md") == "two"
    one.run("sync", "unskip", "a.md")
    one.run_sync("team")
    assert get_held_codes(two.write({"a.md": build_note("three")}).run_sync("team")) == {
        "a.md": ["needs_pull"]
    }


@pytest.mark.parametrize("rule_kind", ["path", "type"])
def test_a_retraction_from_self_propagates_to_the_bracket(team_laptops, team, rule_kind):
    one, two = team_laptops
    if rule_kind == "path":
        two.move_file("a.md", "HR/a.md").run_sync("self")
    else:
        two.write({"a.md": "---\ntype: diary\n---\nx"}).run_sync("self")
    for _ in range(2):
        assert get_held_codes(one.run_sync()) == {"a.md": ["retracted"]}
        assert team.list_files() == []
    one.run("sync", "unskip", "a.md")
    one.run("sync", "unskip", "p.png")  # it is covered too if only a covered note uses it
    assert one.run_sync().pushed == ["a.md", "p.png"]


def test_a_machine_retracts_a_private_note_that_another_machine_published(team_laptops, team):
    one, two = team_laptops
    one.write({"b.md": build_note("b")}).run_sync()
    two.run_sync("self")
    assert two.move_file("b.md", "HR/b.md").run_sync().retracted == ["b.md"]


def test_an_attachment_retracted_from_self_is_retracted_from_the_bracket(team_laptops, team):
    one, two = team_laptops
    two.move_file("p.png", "HR/p.png").run_sync("self")
    one.run_sync()
    assert team.list_files() == ["ann/a.md"]
