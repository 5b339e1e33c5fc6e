"""Plain directories as remotes."""

import shutil
import unicodedata

import pytest

from tests.helpers import run_git
from tests.share.helpers import Machine, build_note, get_held_codes


@pytest.fixture
def directory_member(tmp_path):
    return Machine(tmp_path / "cy").add_destination("team", tmp_path / "folder", "cy"), tmp_path / "folder"


def test_an_nfd_file_name_is_updated_without_a_duplicate(directory_member):
    cy, directory = directory_member
    cy.write({"é.md": build_note("a")}).run_sync()
    (directory / "cy/é.md").rename(directory / unicodedata.normalize("NFD", "cy/é.md"))
    assert cy.write({"é.md": build_note("b")}).run_sync().pushed == ["é.md"]
    assert [file.read_text() for file in directory.glob("cy/*.md")] == ["b\n"]


def test_a_checkout_with_autocrlf_does_not_change_the_files(tmp_path):
    run_git(tmp_path, "init", "repo")
    repo = tmp_path / "repo"
    cy = Machine(tmp_path / "cy").write({"a.md": build_note("a\nb")})
    cy.run("sync", "init", "team", repo / "shared", "--member", "cy", "--stage")
    cy.run_sync()
    shutil.rmtree(repo / "shared")
    run_git(repo, "-c", "core.autocrlf=true", "checkout", "--", ".")
    report = cy.run_sync()
    assert get_held_codes(report) == {}
    assert report.skipped == {}


def test_temporary_files_of_a_killed_push_are_removed(directory_member):
    cy, directory = directory_member
    cy.write({"a.md": build_note("a")}).run_sync()
    (directory / "cy/.pumice-0123456789ab.tmp").write_text("CANARY")
    cy.write({"b.md": "demoted since"}).run_sync()
    assert [file.name for file in (directory / "cy").iterdir()] == ["a.md"]


def test_a_reverted_file_is_rewritten_and_an_unknown_version_is_held(tmp_path):
    ann = Machine(tmp_path / "ann").add_destination("team", tmp_path / "out", "ann")
    file = tmp_path / "out/ann/a.md"
    ann.write({"a.md": build_note("first")}).run_sync()
    first = file.read_bytes()
    ann.write({"a.md": build_note("second")}).run_sync()
    file.write_bytes(first)
    assert ann.run_sync(yes=False).pushed == ["a.md"]
    assert file.read_text().strip() == "second"
    file.write_text("from elsewhere")
    assert get_held_codes(ann.run_sync()) == {"a.md": ["needs_pull"]}


def test_os_metadata_files_are_neither_sent_nor_deleted(tmp_path):
    one = Machine(tmp_path / "one").add_destination("self", tmp_path / "folder")
    one.write({"desktop.ini": "x", "a.md": "a"}).run("sync", "allow", "*.ini")
    assert one.run_sync().pushed == ["a.md"]
    assert not one.write({"a.md": "b"}).run_sync().deleted
    assert one.read("desktop.ini") == "x"
