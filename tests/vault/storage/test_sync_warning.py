import pytest

from vault.storage.sync_warning import DestinationWarning, read_sync_warning, update_sync_warning


def test_warning_is_saved_and_cleared(notes):
    update_sync_warning(notes.vault, {"team": DestinationWarning("held")})
    assert read_sync_warning(notes.vault) == "sync needs attention (team: held). See `pumice sync status`."
    assert read_sync_warning(notes.vault, include_fix=False) == "sync needs attention (team: held)"
    update_sync_warning(notes.vault, {"team": None})
    assert read_sync_warning(notes.vault) == ""


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"{", ""),
        (b'{"version": 1, "statuses": {}}', ""),
        (b'{"version": 2}', "a newer Pumice has synced this vault. Upgrade Pumice."),
    ],
)
def test_corrupt_empty_or_newer_file_does_not_raise(notes, data, expected):
    notes.vault.state_directory.mkdir(parents=True)
    (notes.vault.state_directory / "attention.json").write_bytes(data)
    assert read_sync_warning(notes.vault) == expected
