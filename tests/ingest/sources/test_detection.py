import pytest

from ingest.sources.detection import detect_sources
from tests.helpers import Notes


@pytest.mark.parametrize(
    ("url", "expected_kind"),
    [
        ("git@host:o/r.git", "repo"), ("https://github.com/o/r", "repo"), ("https://github.com/o/r/issues/1", "url"),
        ("https://host/r.git", "repo"), ("youtu.be/abcdefghijk", "video"), ("https://m.youtube.com/shorts/abcdefghijk", "video"),
    ],
)  # fmt: skip
def test_kind_is_detected_from_the_url(tmp_path, url, expected_kind):
    assert detect_sources(url, "", tmp_path)[0].kind.name == expected_kind


@pytest.mark.parametrize(
    ("url", "requested_kind", "expected_kind"),
    [
        ("https://github.com/o/r", "url", "url"),
        ("https://github.com/o/r", "docs", "docs"),
        ("https://example.org/r", "repo", "repo"),
        ("https://youtu.be/abcdefghijk", "url", "url"),
        ("https://youtu.be/abcdefghijk", "transcript", "video"),
    ],
)
def test_requested_kind_overrides_detection(tmp_path, url, requested_kind, expected_kind):
    assert detect_sources(url, requested_kind, tmp_path)[0].kind.name == expected_kind


def test_unexpanded_glob_pattern_is_expanded(notes, tmp_path):
    Notes(tmp_path / "in").write({"a.txt": "one", "b.txt": "two", "c.csv": "3"})
    assert len(notes.run_json("ingest", tmp_path / "in/*.txt")["results"]) == 2


def test_unreadable_subdirectory_does_not_fail_the_batch(notes, tmp_path):
    directory = Notes(tmp_path / "in").write({"a.txt": "one", "locked/b.txt": "two"}).root
    (directory / "locked").chmod(0)
    try:
        notes.run("ingest", directory, unprivileged=True)
    finally:
        (directory / "locked").chmod(0o700)
    assert list(notes.read_files()) == ["Documents/a.md"]


@pytest.mark.parametrize(
    ("pattern", "expected_names"),
    [
        ("[2024] papers/*.txt", ["a1.txt", "a[1].txt", "b2.txt"]),
        ("[2024]*/*[1].txt", ["a[1].txt"]),
        ("[2024] papers/*[2-3].txt", ["b2.txt"]),
        ("[2024] papers/a[1].txt", ["a[1].txt"]),
        ("*/", ["a1.txt", "a[1].txt", "b2.txt"]),
    ],
)
def test_brackets_are_literal_unless_only_a_character_class_matches(tmp_path, pattern, expected_names):
    Notes(tmp_path / "in/[2024] papers").write(dict.fromkeys(("a1.txt", "a[1].txt", "b2.txt"), "text"))
    sources = detect_sources(f"{tmp_path}/in/{pattern}", "", tmp_path / "vault")
    assert [source.name.rpartition("/")[2] for source in sources] == expected_names


def test_skipped_entries_of_a_directory_are_named_with_their_reason(tmp_path):
    names = ("Essay.html", "Essay_files/frame.html", "tax_files/a.txt", "plan.dwg")
    directory = Notes(tmp_path / "in").write(dict.fromkeys(names, "text")).root
    (directory / "link.txt").symlink_to("tax_files/a.txt")
    sources = detect_sources(str(directory), "", tmp_path / "vault")
    assert [source.name.rpartition("/")[2] for source in sources] == ["Essay.html", "a.txt"]
    assert sorted(notice for source in sources for notice in source.notices) == [
        "skipped in in/ (resources of a saved page): Essay_files/",
        "skipped in in/ (symbolic link): link.txt",
        "skipped in in/ (unsupported format): plan.dwg",
    ]


def test_long_list_of_skipped_files_names_rare_extensions_first(tmp_path):
    names = ["a.txt", "z.dwg", *(f"{number}.jpg" for number in range(30))]
    directory = Notes(tmp_path / "in").write(dict.fromkeys(names, "text")).root
    (notice,) = detect_sources(str(directory), "", tmp_path / "vault")[0].notices
    assert ": z.dwg, 0.jpg" in notice
    assert notice.endswith("and 11 more (11 .jpg)")


def test_ingest_reports_the_skipped_files_of_a_directory(notes, tmp_path):
    directory = Notes(tmp_path / "in").write({"a.txt": "one", "plan.dwg": "two"}).root
    (result,) = notes.run_json("ingest", directory)["results"]
    assert result["notices"] == ["skipped in in/ (unsupported format): plan.dwg"]
