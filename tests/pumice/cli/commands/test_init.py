from tests.helpers import run_pumice


def test_vault_is_discovered_from_a_subdirectory_after_init(sample_notes):
    run_pumice("list", cwd=sample_notes.root, code=2)
    run_pumice("init", sample_notes.root)
    assert "Water.md" in run_pumice("list", cwd=sample_notes.root / "Rocks").stdout
