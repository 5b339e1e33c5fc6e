import json
import os
from contextlib import suppress
from itertools import count

import pytest

from pumice.agent.hooks.installer import set_git_hooks
from tests.helpers import run_git
from vault.project import find_repo


class SimulatedKill(BaseException):
    pass


@pytest.mark.parametrize("allowed_rename_count", range(5))
def test_an_existing_hook_still_runs_after_an_interrupted_install(repo, monkeypatch, allowed_rename_count):
    repo.write({".git/hooks/pre-commit": "#!/usr/bin/env python3\nexit(7)\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    real_replace, rename_numbers = os.replace, count()

    def replace_until_killed(*arguments, **options):
        if next(rename_numbers) >= allowed_rename_count:
            raise SimulatedKill
        real_replace(*arguments, **options)

    with monkeypatch.context() as patch, suppress(SimulatedKill):
        patch.setattr(os, "replace", replace_until_killed)
        set_git_hooks(find_repo(repo.root), "true")
    assert run_git(repo.root, "hook", "run", "pre-commit", check=False).returncode == 7


def test_install_preserves_existing_hooks_and_uninstall_restores_them(notes, repo):
    run_git(repo.root, "config", "core.hooksPath", "tools")
    user_group = {"matcher": "startup", "hooks": [{"type": "command", "command": "true"}]}
    settings = {"model": "x", "hooks": {"SessionStart": [user_group]}}
    repo.write(
        {
            "tools/pre-commit": "#!/bin/bash\ntouch ran-shell\nexit 0\n",
            "tools/post-merge": "#!/usr/bin/env python3\nopen('ran-python', 'w')\n",
            ".claude/settings.local.json": json.dumps(settings, indent=2) + "\n",
        }
    )
    for hook_file in (repo.root / "tools").iterdir():
        hook_file.chmod(0o755)
    files_before = repo.read_files()

    assert notes.run_json("hooks", "install", "--git", "--claude", cwd=repo.root)["changed"]
    assert notes.run_json("hooks", "install", "--git", "--claude", cwd=repo.root)["changed"] == []
    assert str(notes.root) not in repo.read("tools/pre-commit")
    for hook_name, marker_name in (("pre-commit", "ran-shell"), ("post-merge", "ran-python")):
        run_git(repo.root, "hook", "run", hook_name)
        assert (repo.root / marker_name).exists()
        (repo.root / marker_name).unlink()

    notes.run("hooks", "uninstall", cwd=repo.root)
    assert repo.read_files() == files_before
