"""Kept properties, waivers and the allowlist on `self`."""

from share.remote_tree import GATE_CHOICES_PATH
from share.sync.setup import set_waiver
from tests.share.helpers import FAKE_TOKEN, Machine, build_note, get_held_codes
from vault.config.editor import update_settings
from vault.config.settings import load_settings
from vault.privacy.secrets import find_secrets


def test_a_wider_choice_needs_confirmation_and_a_narrower_one_does_not(laptops):
    one, two = laptops
    update_settings(one.root, {"share_properties": ["owner"]})
    one.run_sync()
    for _ in range(2):
        assert two.run_sync(yes=False).pending_choices == ["publish the property 'owner'"]
    assert load_settings(two.root).share_properties == ()
    assert not two.run_sync().pending_choices
    assert load_settings(two.root).share_properties == ("owner",)

    update_settings(one.root, {"share_properties": []})
    assert not one.run_sync(yes=False).pending_choices
    assert not two.run_sync(yes=False).pending_choices
    assert load_settings(one.root).share_properties == load_settings(two.root).share_properties == ()


def test_a_waiver_applies_to_later_destinations_of_the_same_run(laptops, team):
    one, two = laptops
    set_waiver(one.vault, find_secrets(FAKE_TOKEN)[0].fingerprint, withdraw=False)
    one.write({"a.md": build_note(FAKE_TOKEN)}).run_sync()
    assert two.add_destination("team", team, "ann").run_sync().pushed == ["a.md"]


def test_a_restore_accepts_every_choice(laptops, self_remote, tmp_path):
    one, _ = laptops
    update_settings(one.root, {"share_properties": ["owner"], "sync_allow": ["*.csv"]})
    one.run_sync()
    restored = Machine(tmp_path / "restored").add_destination("self", self_remote)
    assert not restored.run_sync(yes=False, push=False, is_restore=True).pending_choices
    settings = load_settings(restored.root)
    assert (settings.share_properties, settings.sync_allow) == (("owner",), ("*.csv",))


def test_a_corrupt_control_file_removes_no_choice(laptops, self_remote):
    one, _ = laptops
    update_settings(one.root, {"share_properties": ["owner"]})
    one.run_sync()
    self_remote.commit_entries({GATE_CHOICES_PATH: (100644, b"{")})
    one.run_sync()
    assert load_settings(one.root).share_properties == ("owner",)
    assert "owner" in self_remote.read_file(GATE_CHOICES_PATH)


def test_a_linked_file_is_synced_once_its_extension_is_confirmed(laptops):
    one, two = laptops
    update_settings(one.root, {"share_private_paths": ["HR/"]})
    linked_paths = ["files/a b.DOCX", "files/c.csv", "files/d.txt"]
    one.write(dict.fromkeys([*linked_paths, "e.zip", "f.xlsx", "g.py"], "x"))
    one.write(
        {
            "n.md": '![[a b.DOCX|label]] [c](files/c.csv "title") `[[g.py]]`',
            "b.canvas": '{"nodes": [{"id": "1", "type": "file", "file": "files/d.txt"}]}',
            "HR/pay.md": "[[f.xlsx]]",
        }
    )
    report = one.run_sync(yes=False)
    assert get_held_codes(report) == {path: ["needs_confirmation"] for path in linked_paths}
    report = one.run_sync()
    assert (report.pushed, report.excluded) == (linked_paths, ["e.zip", "g.py"])
    assert load_settings(one.root).sync_allow == ("*.csv", "*.docx", "*.txt")
    assert set(linked_paths) <= set(two.run_sync().pulled)
