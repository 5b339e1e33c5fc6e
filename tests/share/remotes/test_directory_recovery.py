"""Cloud placeholders and interrupted pushes at a directory destination."""

import errno
import os

import pytest

from tests.share.helpers import Machine, build_note, get_held_codes


def evict_file(file):
    """Replace `file` with a placeholder, and return a function that downloads it again."""
    placeholder, data = file.with_name(f".{file.name}.icloud"), file.read_bytes()
    file.unlink()
    placeholder.write_bytes(b"bplist00")

    def download_file():
        placeholder.unlink()
        file.write_bytes(data)

    return download_file


@pytest.fixture
def cloud(tmp_path):
    return tmp_path / "cloud"


@pytest.fixture
def one(tmp_path, cloud):
    machine = Machine(tmp_path / "one").add_destination("self", cloud)
    machine.write({"d/n.md": "a\nb\nc\n", "other.md": "other"}).run_sync()
    return machine


def test_an_evicted_file_is_skipped_and_not_deleted(one, cloud):
    evict_file(cloud / "d/n.md")
    report = one.write({"other.md": "edited"}).run_sync()
    assert (report.deleted, report.pushed, list(report.skipped)) == ([], ["other.md"], ["d/n.md"])


def test_an_edit_behind_a_placeholder_is_not_overwritten(one, cloud):
    (cloud / "d/n.md").write_text("A\nb\nc\n")
    download_file = evict_file(cloud / "d/n.md")
    assert get_held_codes(one.write({"d/n.md": "a\nb\nC\n"}).run_sync()) == {"d/n.md": ["needs_pull"]}
    download_file()
    one.run_sync()
    assert one.read("d/n.md") == (cloud / "d/n.md").read_text() == "A\nb\nC\n"


def test_an_evicted_marker_stops_the_sync(one, cloud):
    evict_file(cloud / ".pumice-sync/destination.json")
    assert "destination.json is a cloud placeholder" in one.run_sync().error


def test_an_evicted_directory_stops_the_sync(one, cloud):
    (cloud / "d").rename(cloud.parent / "evicted")
    (cloud / ".d.icloud").touch()
    assert "d is a cloud placeholder" in one.run_sync().error
    assert one.read("d/n.md") == "a\nb\nc\n"


def test_an_evicted_note_stays_published_until_it_is_retracted(tmp_path, cloud):
    ann, bo = (Machine(tmp_path / name).add_destination("team", cloud, name) for name in ("ann", "bo"))
    ann.write({"a.md": build_note("![[p.png]]"), "p.png": "p"}).run_sync()
    bo.run_sync()
    evict_file(cloud / "ann/a.md")
    report = ann.run_sync()
    assert (report.retracted, report.pushed, report.held, bo.run_sync().deleted) == ([], [], {}, [])
    assert ann.write({"a.md": "private"}).run_sync().retracted == ["a.md", "p.png"]
    assert not (cloud / "ann/.a.md.icloud").exists()
    assert len(bo.run_sync().deleted) == 2


def test_the_files_of_a_failed_push_are_not_pulled_as_remote_edits(one, cloud, monkeypatch):
    replace = os.replace

    def fail_for_video(source, target):
        if str(target).endswith(".mp4"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    one.write({"d/n.md": "draft", "other.md": "reverted later", "new.md": "new", "video.mp4": "video"})
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", fail_for_video)
        patch.setattr(os, "link", fail_for_video)
        assert one.run_sync().status == "push_failed"
    assert (cloud / "other.md").read_text() == "reverted later"
    report = one.write({"d/n.md": "final", "other.md": "other"}).move_file("new.md", "idea.md").run_sync()
    assert (report.pulled, report.conflicts, report.removed) == ([], [], ["new.md"])
    assert report.pushed == ["d/n.md", "idea.md", "other.md", "video.mp4"]
