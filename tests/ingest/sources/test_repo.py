import pytest

from ingest.sources.repo.notes import select_files
from ingest.sources.repo.urls import parse_forge_url, split_tree_url
from tests.helpers import Notes, commit_files, run_git


@pytest.fixture
def repo(tmp_path):
    repo = Notes(tmp_path / "widget")
    (repo.root / "link.md").symlink_to("README.md")
    files = {
        "README.md": "<h1 align='center'>Widget</h1>\n\nRead [the guide](docs/guide.md#set-up) and [code](src/w.py).\n",
        "docs/guide.md": "# Guide\n\n## Set up\n\n![shot](private.png)\n",
        "LICENSE": "Permission is hereby granted, free of charge, to anyone",
        "pyproject.toml": '[project]\ndependencies = ["httpx>=0.28"]',
        "src/w.py": "print()",
    }
    commit_files(repo, files)
    return repo


def test_repo_becomes_an_overview_and_linked_docs(notes, repo):
    assert notes.ingest(repo.root).notes == ["Repos/widget/widget.md", "Repos/widget/Guide.md"]
    text = notes.read("Repos/widget/widget.md")
    expected_parts = (
        run_git(repo.root, "rev-parse", "HEAD"),
        "MIT",
        "Python 100%",
        "httpx>=0.28",
        "src/",
        "# Widget",
        "[[Guide#Set up|the guide]] and code.",
    )
    assert [part for part in expected_parts if part not in text] == []
    assert notes.parse_note("Repos/widget/Guide.md").links == []
    assert notes.ingest(repo.root.as_uri()).decision == "skipped_unchanged"


def test_new_commit_is_detected_and_a_deleted_doc_is_marked(notes, repo):
    old_commit = run_git(repo.root, "rev-parse", "HEAD")
    (repo.root / "docs/guide.md").unlink()
    new_commit = commit_files(repo, {"NEW.md": "new"})
    notes.ingest(repo.root, sha=old_commit[:8])
    decision = notes.run_json("changetrack", repo.root)
    assert (
        old_commit[:8] in decision["reason"]
        and new_commit[:12] in decision["reason"]
        and decision["current"] == new_commit
    )
    assert notes.ingest(repo.root, sha=old_commit).decision == "skipped_unchanged"
    notes.ingest(repo.root)
    assert "source_gone" in notes.parse_note("Repos/widget/Guide.md").properties
    assert "no commit" in notes.ingest(repo.root, sha="abcdef1").error


def test_tree_url_is_resolved_against_the_refs(notes, repo, own_home):
    run_git(repo.root, "checkout", "-b", "feature/x")
    commit_files(repo, {"docs/branch.md": "# On the branch\n\ntext"})
    (own_home / ".gitconfig").write_text(
        f'[url "{repo.root.as_uri()}"]\ninsteadOf = https://github.com/o/widget'
    )
    paths = notes.ingest("https://github.com/o/widget/tree/feature/x/docs").notes
    assert [path.rpartition("/")[2] for path in paths] == ["widget docs.md", "On the branch.md", "Guide.md"]


def test_urls_that_git_would_execute_are_rejected(notes):
    for url in ("ext::true.git", "ssh://-oX=y/r.git"):
        assert notes.ingest(url, kind="repo").decision == "failed"


def test_oversized_doc_is_reported_but_not_marked_as_deleted(notes, repo):
    notes.ingest(repo.root)
    commit_files(repo, {"docs/guide.md": "x" * 2_000_001})
    assert "docs/guide.md was skipped" in notes.ingest(repo.root).notices[0]
    assert "source_gone" not in notes.parse_note("Repos/widget/Guide.md").properties
    (repo.root / "docs/guide.md").unlink()
    commit_files(repo, {})
    notes.ingest(repo.root)
    assert "source_gone" in notes.parse_note("Repos/widget/Guide.md").properties


@pytest.mark.parametrize(
    ("file_count", "size", "expected_count"), [(1000, 1, 1000), (1001, 1, 1000), (101, 2_000_000, 100)]
)
def test_docs_are_limited_in_count_and_total_size(file_count, size, expected_count):
    paths, notices = select_files({f"{index}.md": size for index in range(file_count)}, "")
    assert (len(paths), bool(notices)) == (expected_count, expected_count < file_count)


def test_abbreviated_commit_in_a_shallow_clone_with_a_utf16_manifest(notes, repo, tmp_path):
    sha = commit_files(repo, {"requirements.txt": "flask\r\n".encode("utf-16")})
    run_git(tmp_path, "clone", "--depth=1", repo.root.as_uri(), "copy")
    assert "requirements.txt: flask" in notes.read(notes.ingest(tmp_path / "copy", sha=sha[:8]).notes[0])
    assert "root directory" in notes.ingest(repo.root / "docs", sha=sha).error


@pytest.mark.parametrize(
    ("url", "expected_repo", "expected_tree_path"),
    [
        ("github.com/o/r?tab=readme-ov-file", "github.com/o/r", ""),
        ("github.com/o/r/blob/a/b/c%20d.md#top", "github.com/o/r", "a/b/c d.md"),
        ("gitlab.com/group/sub/r/", "gitlab.com/group/sub/r", ""),
        ("gitlab.com/group/sub/r/-/tree/main/docs?ref_type=heads", "gitlab.com/group/sub/r", "main/docs"),
        ("gitlab.com/o/r/tree/main", "gitlab.com/o/r", "main"),
        ("git.example.org/a/b/r/-/blob/v1/x.md", "git.example.org/a/b/r", "v1/x.md"),
        ("codeberg.org/o/r/src/tag/v1/docs", "codeberg.org/o/r", "refs/tags/v1/docs"),
        ("codeberg.org/o/r/src/commit/abcdef1", "codeberg.org/o/r", "abcdef1"),
        ("bitbucket.org/o/r/src/main/", "bitbucket.org/o/r", "main"),
    ],
)
def test_forge_url_is_split_into_repo_and_tree_path(url, expected_repo, expected_tree_path):
    assert split_tree_url(f"https://{url}") == (f"https://{expected_repo}", expected_tree_path)


@pytest.mark.parametrize(
    "url",
    [
        "github.com/trending/python",
        "github.com/o/r/issues/1",
        "gitlab.com/group/sub/r/-/issues/1",
        "gitlab.com/o/r/merge_requests/1",
        "gitlab.com/groups/a/b",
        "codeberg.org/user/login",
        "bitbucket.org/product/guides",
    ],
)
def test_other_forge_pages_are_not_repos(url):
    assert parse_forge_url(f"https://{url}") is None


@pytest.mark.parametrize(
    ("repo_url", "suffix", "expected_route"),
    [
        ("https://github.com/o/widget", "?tab=readme-ov-file", "blob/HEAD"),
        ("https://gitlab.com/a/b/widget", "/-/tree/main?ref_type=heads", "-/blob/main"),
        ("https://codeberg.org/o/widget", "/src/branch/main", "src/branch/main"),
        ("https://bitbucket.org/o/widget", "/src/main/", "src/main"),
    ],
)
def test_links_use_the_route_and_ref_of_the_forge(notes, repo, own_home, repo_url, suffix, expected_route):
    (own_home / ".gitconfig").write_text(f'[url "{repo.root.as_uri()}"]\ninsteadOf = {repo_url}')
    overview_path, guide_path = notes.ingest(repo_url + suffix).notes
    assert f"({repo_url}/{expected_route}/src/w.py)" in notes.read(overview_path)
    assert "?" not in notes.parse_note(guide_path).properties["source"]


def replace_readme_with_symlink(repo, target):
    (repo.root / "README.md").unlink()
    (repo.root / "README.md").symlink_to(target)
    (repo.root / "current").symlink_to("packages/core")
    commit_files(repo, {"packages/core/intro.md": "# Core\n\nSee [the guide](../../docs/guide.md).\n"})


@pytest.mark.parametrize("target", ["packages/core/intro.md", "./current/../core/intro.md"])
def test_readme_symlink_is_resolved_within_the_repo(notes, repo, target):
    replace_readme_with_symlink(repo, target)
    assert notes.ingest(repo.root).notes == ["Repos/widget/widget.md", "Repos/widget/Guide.md"]
    assert "See [[Guide|the guide]]" in notes.read("Repos/widget/widget.md")


@pytest.mark.parametrize("target", ["../outside.md", "/docs/guide.md", "link.md", "missing.md"])
def test_readme_symlink_without_a_target_in_the_repo_is_reported(notes, repo, tmp_path, target):
    (tmp_path / "outside.md").write_text("Outside the repo.")
    replace_readme_with_symlink(repo, target)
    result = notes.ingest(repo.root)
    assert "README.md was skipped" in result.notices[0]
    assert "## README" not in notes.read(result.notes[0])


def test_conversion_notices_of_docs_are_summarized(notes, repo):
    commit_files(
        repo, {f"docs/{index}.md": f"Le café {index} est prêt.".encode("cp1252") for index in range(6)}
    )
    notices = notes.ingest(repo.root).notices
    assert notices[0].startswith("docs/0.md: the encoding was guessed")
    assert notices[5:] == ["in total, 6 pages have conversion notices"]
