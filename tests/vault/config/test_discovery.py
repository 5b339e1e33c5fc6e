import pytest

from tests.helpers import run_pumice
from vault.config.discovery import find_vault
from vault.config.editor import init_vault, set_default_vault, update_settings
from vault.errors import InputError


def test_discovery_order(notes, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="pumice init"):
        find_vault()
    set_default_vault(notes.root)
    assert find_vault().root == notes.root
    project = tmp_path / "project"
    (project / "src").mkdir(parents=True)
    (project / ".obsidian").mkdir()
    monkeypatch.chdir(project / "src")
    assert find_vault().root == project
    init_vault(project, in_project=True)
    assert find_vault().root == project / ".pumice/vault"
    update_settings(project, {"vault": "../vault"})
    assert find_vault().root == notes.root
    monkeypatch.setenv("PUMICE_VAULT", str(tmp_path))
    assert find_vault().root == tmp_path
    assert find_vault(project).root == project / ".pumice/vault"


def test_project_directory_resolves_to_its_project_vault(notes):
    run_pumice("--vault", notes.root, "init", "--project")
    assert notes.run_json("memory", "add", "Tea at four")["path"].startswith("Memory/")
    assert [file.name for file in notes.root.iterdir()] == [".pumice"]


@pytest.mark.parametrize("arguments", [("--vault", "", "list"), ("list", "--vault", "")])
def test_empty_vault_option_is_rejected(arguments):
    assert "--vault is empty" in run_pumice(*arguments, code=2).stderr
