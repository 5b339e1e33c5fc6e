import pytest


def test_doctor_passes_a_healthy_vault_and_reports_an_unknown_setting(notes):
    notes.write({"a.md": ""})
    assert notes.run_json("doctor")["ok"]
    assert "indexed" in notes.run("doctor", "a").stdout
    notes.write({".pumice/config.toml": "languag = 1"})
    assert "unknown setting" in notes.run("doctor", code=1).stdout


@pytest.mark.parametrize(
    ("argument", "expected_reason"),
    [(".trash/b.md", "dot"), ("c", "excluded"), ("d.txt", ".md"), ("zzz", "no note")],
)
def test_doctor_explains_why_a_file_is_not_searched(notes, argument, expected_reason):
    notes.write(dict.fromkeys(("a.md", ".trash/b.md", "Old/c.md", "d.txt"), ""))
    notes.write({".obsidian/app.json": '{"userIgnoreFilters": ["Old/"]}'})
    assert notes.run_json("doctor")["ok"]
    assert expected_reason in notes.run("doctor", argument, code=1).stdout


def test_doctor_reports_a_never_share_rule_that_matches_no_file(notes):
    notes.write({".pumice/config.toml": '[share]\nprivate_paths = ["Journal/"]', "Diary/a.md": ""})
    assert "'Journal/' covers no file" in notes.run("doctor").stdout
