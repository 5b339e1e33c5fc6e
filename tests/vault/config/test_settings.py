import pytest

from vault.config.editor import update_settings
from vault.config.settings import SETTINGS_FILE, load_settings
from vault.errors import InputError
from vault.storage.backups import list_backups, read_backup

NONCANONICAL_SETTINGS = '\ufeff# comment\r\n[Share]\r\nDefault = "Team"\r\nprivate-paths = "HR/"\r\n'


def test_keys_ignore_case_and_dashes(notes):
    settings = notes.write({SETTINGS_FILE: NONCANONICAL_SETTINGS}).vault.settings
    assert (settings.share_default, settings.share_private_paths) == ("team", ("HR/",))


def test_update_preserves_comments_and_backs_up_the_file(notes):
    notes.write({SETTINGS_FILE: NONCANONICAL_SETTINGS})
    update_settings(notes.root, {"share_private_paths": ("HR/", "x")})
    assert notes.vault.settings.share_private_paths == ("HR/", "x")
    assert "# comment" in notes.read(SETTINGS_FILE)
    (backup,) = list_backups(notes.vault)
    assert read_backup(notes.vault, backup.id) == (backup, NONCANONICAL_SETTINGS.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[share]\nprivat_paths = []", "unknown setting"),
        ("[share]\nprivate_paths = [1]", "a list of strings"),
        ("version = 9", "newer"),
        ("a b", "TOML"),
    ],
)
def test_invalid_settings_are_rejected(notes, text, message):
    notes.write({SETTINGS_FILE: text})
    with pytest.raises(InputError, match=message):
        load_settings(notes.root)
