"""Pushing to `self`: removals, renames and retractions."""

from tests.share.helpers import Machine, get_held_codes
from vault.config.editor import update_settings


def test_removals_need_an_option_and_mass_removals_need_confirmation_on_both_machines(laptops, self_remote):
    one, two = laptops
    files = {f"m{n}.md": str(n) for n in range(21)}
    one.write(files).run_sync()
    two.run_sync()
    assert len(one.delete_files(*files).run_sync().missing) == 21
    assert one.run_sync(publish_removals=True, yes=False).status == "held"
    assert len(self_remote.list_files()) == 23
    one.run_sync(publish_removals=True)
    assert two.run_sync(yes=False).status == "held"
    assert len(two.read_visible_files()) == 23
    assert len(two.run_sync().deleted) == len(two.read_backups()) == 21


def test_a_rename_syncs_without_publish_removals(laptops):
    one, two = laptops
    one.move_file("n.md", "d/m.md").run_sync()
    two.run_sync()
    assert sorted(two.read_visible_files()) == ["d/m.md", "other.md"]


def test_a_new_never_share_rule_retracts_a_note_but_deletes_no_local_copy(laptops, self_remote):
    one, two = laptops
    update_settings(one.root, {"share_private_types": ["diary"]})
    one.write({"n.md": "---\ntype: diary\n---\n"}).run_sync()
    for _ in range(2):
        two.write({"n.md": two.read("n.md") + "more"}).run_sync()
    assert self_remote.list_files() == ["other.md"]
    assert two.read("n.md") == "a\nb\nc\nmoremore"


def test_only_the_user_text_of_a_generated_note_is_synced(laptops, self_remote):
    one, two = laptops
    update_settings(one.root, {"share_private_paths": ["CAN*"]})
    one.write({"CANARY.md": "x"}).run("moc-generate")
    two.run("moc-generate")
    assert one.run_sync().pushed == []
    one.write({"MOCs/Vault MOC.md": one.read("MOCs/Vault MOC.md") + "walrus\n"}).run_sync()
    assert two.run_sync().conflicts == []
    assert two.search_paths("walrus") == ["MOCs/Vault MOC.md"]
    assert "CANARY" not in self_remote.dump_objects()


def test_files_pulled_into_an_empty_vault_do_not_count_as_deleted(laptops, self_remote, tmp_path):
    report = Machine(tmp_path / "new").add_destination("self", self_remote).run_sync(publish_removals=True)
    assert report.removed == []
    assert self_remote.list_files() == ["n.md", "other.md"]


def test_new_content_at_a_retracted_path_is_held_until_unskipped(team_laptops, self_remote):
    one, two = team_laptops
    one.move_file("n.md", "HR/Diary.md").run_sync()
    assert [get_held_codes(two.run_sync("self")) for _ in range(2)] == [{}, {}]
    assert get_held_codes(two.write({"n.md": "new"}).run_sync("self")) == {"n.md": ["retracted"]}
    two.run("sync", "unskip", "n.md")
    assert two.run_sync("self").pushed == ["n.md"]
    assert self_remote.read_file("n.md") == "new"
