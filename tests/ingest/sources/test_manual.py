from tests.helpers import Notes, commit_files


def test_manual_notes_with_the_same_title_and_no_source_are_both_kept(notes):
    for text in ("first", "second", "second"):
        notes.run("ingest", "--title", "Idea", "--body", text)
    assert sorted(notes.read_files()) == ["Notes/Idea 2.md", "Notes/Idea.md"]


def test_manual_note_with_a_repo_identity_is_never_overwritten(notes, tmp_path):
    repo = Notes(tmp_path / "widget")
    sha = commit_files(repo, {"README.md": "# Widget"})
    command = "ingest", "--title", "Review", "--type", "analysis", "--source", "my review", "--body", "-"
    identity = "--identity-kind", "repo", "--repo-url", repo.root.as_uri(), "--commit-sha", sha
    assert notes.run_json(*command, *identity, stdin="Good. #live")["results"][0]["notes"] == [
        "Analysis/Review.md"
    ]
    assert (
        notes.run_json(*command, *identity, stdin="Good. #live")["results"][0]["decision"]
        == "skipped_unchanged"
    )
    assert notes.run_json("changetrack", repo.root)["decision"] == "skipped_unchanged"
    commit_files(repo, {})
    notes.ingest(repo.root)
    assert notes.parse_note("Analysis/Review.md").body == "Good. #live\n"
    assert "--commit-sha" in notes.run(*command, *identity[:4], stdin="x", code=2).stderr
