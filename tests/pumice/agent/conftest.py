import re

import pytest

from tests.helpers import Notes, commit_files


@pytest.fixture
def repo(tmp_path):
    repository = Notes(tmp_path / "my project")
    commit_files(repository, {"README": ""})
    return repository


@pytest.fixture
def agent_memory(repo, own_home):
    """Claude Code's memory directory for `repo`."""
    project_key = re.sub("[^A-Za-z0-9]", "-", str(repo.root))
    return Notes(own_home / "claude_config_dir/projects" / project_key / "memory")


@pytest.fixture
def repo_memory(repo):
    """The default mirror directory of `repo`."""
    return Notes(repo.root / "operator/memory")
