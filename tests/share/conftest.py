import os
from contextlib import contextmanager, suppress

import pytest

from share.remotes import git as git_remote
from tests.share.helpers import BareRepo, Machine, build_note
from vault.config.editor import update_settings


class SimulatedKill(BaseException):
    """Not an `Exception`, so that no error handler of the product catches it."""


@pytest.fixture
def team(tmp_path):
    return BareRepo(tmp_path / "team.git")


@pytest.fixture
def self_remote(tmp_path):
    return BareRepo(tmp_path / "self.git")


@pytest.fixture
def ann(tmp_path, team):
    return Machine(tmp_path / "ann").add_destination("team", team, "ann")


@pytest.fixture
def bo(tmp_path, team):
    return Machine(tmp_path / "bo").add_destination("team", team, "bo")


@pytest.fixture
def laptops(tmp_path, self_remote):
    """Two machines of one user, synced through `self`."""
    one, two = (Machine(tmp_path / name).add_destination("self", self_remote) for name in ("one", "two"))
    one.write({"n.md": "a\nb\nc\n", "other.md": "other"}).run_sync()
    two.run_sync()
    return one, two


@pytest.fixture
def team_laptops(laptops, team):
    """`laptops` with never-share rules, both publishing to `team` as ann."""
    one, two = laptops
    update_settings(one.root, {"share_private_paths": ["HR/"], "share_private_types": ["diary"]})
    one.add_destination("team", team, "ann")
    one.write({"a.md": build_note("pay SALARY ![[p.png]]\n\nend"), "p.png": "p"}).run_sync()
    two.add_destination("team", team, "ann").run_sync()
    return one, two


@pytest.fixture
def kill_after_steps(monkeypatch):
    """A context manager that aborts its body after a given number of file replacements and git commands."""

    @contextmanager
    def simulate_kill(step_count):
        remaining_steps = step_count

        def count_calls(function):
            def run_step(*arguments, **options):
                nonlocal remaining_steps
                if remaining_steps <= 0:
                    raise SimulatedKill
                remaining_steps -= 1
                return function(*arguments, **options)

            return run_step

        with monkeypatch.context() as patch, suppress(SimulatedKill):
            patch.setattr(os, "replace", count_calls(os.replace))
            patch.setattr(git_remote, "run_git", count_calls(git_remote.run_git))
            yield

    return simulate_kill
