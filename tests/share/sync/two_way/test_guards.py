"""Changes that `self` holds until they are confirmed, and absent files that are not deletions."""

import pytest

from tests.helpers import run_git
from tests.share.helpers import build_note, get_held_codes


def commit_files(machine, files):
    machine.write(files)
    run_git(machine.root, "add", "--all")
    run_git(machine.root, "commit", "-m", "message")


@pytest.fixture
def git_laptops(laptops):
    """`laptops`, where the first vault is a git repository whose branch `old` has the previous version of n.md."""
    one, two = laptops
    run_git(one.root, "init")
    commit_files(one, {})
    run_git(one.root, "branch", "old")
    commit_files(one, {"n.md": "NEW\nb\nc\n"})
    assert one.run_sync(yes=False).pushed == ["n.md"]
    two.run_sync()
    return one, two


@pytest.mark.parametrize(
    "command", ["checkout old", "checkout old -- n.md", "reset --hard old", "restore --source=old n.md"]
)
def test_a_file_that_git_reverted_needs_confirmation(git_laptops, command):
    one, _ = git_laptops
    run_git(one.root, *command.split())
    assert get_held_codes(one.run_sync(yes=False)) == {"n.md": ["reverted"]}
    assert one.run_sync().pushed == ["n.md"]


def test_a_committed_revert_is_an_edit(git_laptops):
    one, _ = git_laptops
    run_git(one.root, "revert", "--no-edit", "HEAD")
    assert one.run_sync(yes=False).pushed == ["n.md"]


def test_a_remote_edit_is_not_merged_into_a_reverted_file(git_laptops, self_remote):
    one, two = git_laptops
    two.write({"n.md": "NEW\nb\nC\n"}).run_sync()
    run_git(one.root, "checkout", "old")
    assert get_held_codes(one.run_sync(yes=False)) == {"n.md": ["reverted"]}
    assert self_remote.read_file("n.md").split() == ["NEW", "b", "C"]


def test_emptied_and_deleted_files_share_one_guard_on_push_and_pull(laptops):
    one, two = laptops
    paths = [f"m{number}.md" for number in range(21)]
    one.write({path: path for path in paths}).run_sync()
    two.run_sync()
    one.delete_files(*paths[:10]).write(dict.fromkeys(paths[10:], ""))
    expected = {path: ["mass_removal"] for path in paths}
    assert get_held_codes(one.run_sync(yes=False, publish_removals=True)) == expected
    one.run_sync(publish_removals=True)
    assert get_held_codes(two.run_sync(yes=False)) == expected
    assert two.read("m20.md") == "m20.md"
    two.run_sync()
    assert two.read_visible_files() == one.read_visible_files()


def test_a_cloud_placeholder_is_neither_deleted_nor_overwritten(laptops, self_remote):
    one, two = laptops
    one.delete_files("n.md").write({".n.md.icloud": "plist"}).run_sync(publish_removals=True)
    assert "n.md" in self_remote.list_files()
    two.write({"n.md": "edited"}).run_sync()
    assert "placeholder" in one.run_sync().skipped["n.md"]
    assert one.write({"n.md": "a\nb\nc\n"}).run_sync().pulled == ["n.md"]


@pytest.mark.parametrize("new_path", ["n.md", "m.md"])
def test_a_wider_label_needs_confirmation_and_a_narrower_one_does_not(laptops, new_path):
    one, two = laptops
    one.move_file("n.md", new_path).write({new_path: build_note("a\nb\nc")}).run_sync()
    assert get_held_codes(two.run_sync(yes=False)) == {new_path: ["needs_confirmation"]}
    assert "share" not in two.read(new_path)
    assert two.run_sync().pulled == [new_path]
    one.write({new_path: build_note("a\nb\nc", "private")}).run_sync()
    assert two.run_sync(yes=False).pulled == [new_path]


def test_deleting_a_conflict_copy_removes_it_on_every_machine(laptops):
    one, two = laptops
    one.write({"n.md": "a\nONE\nc\n", "Sudan (conflict history).md": "x"}).run_sync()
    (copy_path,) = two.write({"n.md": "a\nTWO\nc\n"}).run_sync().conflicts
    one.run_sync()
    report = two.delete_files(copy_path, "Sudan (conflict history).md").run_sync(yes=False)
    assert report.missing == ["Sudan (conflict history).md"]
    assert one.run_sync(yes=False).deleted == [copy_path]


def test_an_own_file_among_imported_files_is_reported(ann, bo, self_remote):
    ann.write({"Plan.md": build_note("![[p.png]]"), "p.png": "p"}).run_sync()
    bo.add_destination("self", self_remote).run_sync()
    own_paths = ["_shared/team/ann/Mine.md", "_shared/team/ann/pasted.png", "_shared/top.md"]
    assert sorted(bo.write(dict.fromkeys(own_paths, "mine")).run_sync("self").held) == own_paths
    bo.delete_files(*own_paths).run("sync", "uninstall", "team")
    assert bo.run_sync("self").held == {}
