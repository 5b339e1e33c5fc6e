import pytest

from vault.paths import match_folder_case


@pytest.mark.parametrize(
    ("folder", "expected"),
    [("", ""), ("notes", "notes"), ("NOTES", "Notes"), ("docs/api/New", "Docs/API/New"), ("other", "other")],
)
def test_folder_takes_the_case_of_existing_folders(folder, expected):
    assert match_folder_case(folder, {"Notes", "notes", "Docs", "Docs/API"}) == expected
