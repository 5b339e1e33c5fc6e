"""A directory destination that is committed to a project's repo, with the real git hooks."""

import pytest

from tests.helpers import commit_files, run_git, run_pumice
from tests.share.helpers import FAKE_TOKEN, BareRepo, Machine, build_note

OPT_IN_OPTIONS = "--by", "ann", "--reason", "useful"


@pytest.fixture
def clones(tmp_path, own_home):
    """Two clones of one project, each with its own vault, a directory destination and the real git hooks."""
    origin, seed = BareRepo(tmp_path / "project.git"), Machine(tmp_path / "seed")
    commit_files(seed, {"index/__init__.py": "raise SystemExit('the project shadowed pumice')"})
    run_git(seed.root, "push", origin.path, "HEAD:" + run_git(origin.path, "symbolic-ref", "HEAD"))
    pairs = []
    for name in ("ann", "bo"):
        run_git(tmp_path, "clone", origin.path, f"{name}-clone")
        clone, vault = Machine(tmp_path / f"{name}-clone"), Machine(tmp_path / name)
        for arguments in (
            ("sync", "init", "team", ".pumice-shared", "--member", name),
            ("hooks", "install", "--git"),
        ):
            run_pumice(*arguments, "--vault", vault.root, cwd=clone.root, env={"PYTHONSAFEPATH": "1"})
        pairs.append((clone, vault))
    return pairs


def test_a_committed_record_is_recalled_after_git_pull(clones, monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "1")
    for clone, vault in clones:
        vault.run_sync()
        record_id = vault.run_json("memory", "add", f"Walrus rule of {vault.root.name}", cwd=clone.root)["id"]
        vault.run("memory", "share", record_id, *OPT_IN_OPTIONS)
        vault.write({"n.md": build_note("CANARY, not confirmed")})
        with monkeypatch.context() as patch:
            patch.delenv("PYTHONSAFEPATH")
            commit_files(clone, {f"{vault.root.name}.txt": ""})
    (first, ann), (second, bo) = clones
    run_git(first.root, "push")
    run_git(second.root, "pull", "--no-rebase", "--no-edit")
    run_git(second.root, "push")
    run_git(first.root, "pull", "--rebase")
    for clone, vault, author in ((first, ann, "bo"), (second, bo, "ann")):
        assert {hit["author"] for hit in vault.run_json("recall", "walrus", cwd=clone.root)["hits"]} == {
            author,
            None,
        }
        assert "CANARY" not in run_git(clone.root, "log", "-p")


def test_a_staged_secret_stops_the_commit_and_a_missing_vault_does_not(clones):
    clone, vault = clones[0]
    clone.write({".pumice-shared/ann/by hand.md": f"\n{FAKE_TOKEN}"})
    run_git(clone.root, "add", "-A")
    result = run_git(clone.root, "commit", "-m", "x", check=False)
    assert result.returncode
    assert "by hand.md: line 2" in result.stderr
    assert FAKE_TOKEN not in result.stderr
    vault.root.rename(vault.root.with_name("gone"))
    (clone.root / ".pumice-shared/ann/by hand.md").unlink()
    commit_files(clone, {"x": ""})
