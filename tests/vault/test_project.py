import pytest

from tests.helpers import Notes, commit_files, run_git
from vault.project import _compute_project_key, get_project


@pytest.fixture
def seed(tmp_path):
    repository = Notes(tmp_path / "seed")
    commit_files(repository, {"README": ""})
    return repository.root


def add_worktree(repository, worktree):
    run_git(repository, "worktree", "add", "--detach", worktree)
    return worktree


def clone_bare(seed, repository, origin=None):
    run_git(seed, "clone", "--bare", seed, repository)
    run_git(repository, "remote", "remove", "origin")
    if origin:
        run_git(repository, "remote", "add", "origin", origin)
    return repository


def recall_titles(notes, directory):
    return {hit["title"] for hit in notes.run_json("recall", "staging", cwd=directory, code=None)["hits"]}


def test_worktrees_of_one_bare_repository_share_records_only_with_each_other(notes, seed, tmp_path):
    alpha, beta = (clone_bare(seed, tmp_path / "src" / name) for name in ("alpha.git", "beta.git"))
    first_worktree = add_worktree(alpha, tmp_path / "first")
    notes.run("memory", "add", "staging host", cwd=first_worktree)
    assert get_project(first_worktree, notes.vault).name == "alpha"
    assert recall_titles(notes, add_worktree(alpha, tmp_path / "second")) == {"staging host"}
    assert recall_titles(notes, add_worktree(beta, tmp_path / "third")) == set()


def test_records_keyed_by_the_parent_directory_still_match(notes, seed, tmp_path):
    parent_key = _compute_project_key((tmp_path / "src").as_posix())
    origins = {"alpha": "https://example.org/alpha", "beta": "https://example.org/beta", "local": None}
    for index, (name, origin) in enumerate(origins.items()):
        add_worktree(clone_bare(seed, tmp_path / f"src/{name}.git", origin), tmp_path / name)
        keys = [parent_key, _compute_project_key(origin)] if origin else [parent_key]
        properties = f"title: staging {name}\nproject: src\nproject_keys: {keys}\nmemory_id: m{index:015}"
        notes.write({f"Memory/{name}.md": f"---\n{properties}\n---\nstaging {name}\n"})
    assert recall_titles(notes, tmp_path / "local") == {"staging local"}
    assert recall_titles(notes, tmp_path / "alpha") == {"staging alpha", "staging local"}


def test_a_bare_repository_behind_a_git_file_is_keyed_by_its_parent(notes, seed, tmp_path):
    repository = clone_bare(seed, tmp_path / "shop/.bare")
    (tmp_path / "shop/.git").write_text("gitdir: ./.bare\n")
    worktree = add_worktree(repository, tmp_path / "shop/feature")
    assert get_project(worktree, notes.vault) == get_project(tmp_path / "shop", notes.vault)


def test_a_worktree_of_a_submodule_belongs_to_the_submodule(notes, seed, tmp_path):
    parent = Notes(tmp_path / "parent")
    commit_files(parent, {"README": ""})
    run_git(parent.root, "-c", "protocol.file.allow=always", "submodule", "add", seed, "library")
    worktree = add_worktree(parent.root / "library", tmp_path / "feature")
    assert get_project(worktree, notes.vault).keys == get_project(parent.root / "library", notes.vault).keys
