"""A large push is sent as several commits."""

import random

import pytest

from share.sync import batches
from share.sync.receipts import read_receipts
from tests.helpers import run_git
from tests.share.helpers import Machine


@pytest.fixture
def machine(tmp_path, self_remote):
    videos = {f"{index}.mp4": random.Random(index).randbytes(10_000) for index in range(4)}
    return Machine(tmp_path / "one").write({**videos, "n.md": "note"}).add_destination("self", self_remote)


def test_each_batch_has_a_receipt_and_notes_are_first(machine, self_remote, monkeypatch):
    monkeypatch.setattr(batches, "MAX_BATCH_BYTES", 25_000)
    assert machine.run_sync().pushed == self_remote.list_files() == sorted(machine.read_visible_files())
    receipts = read_receipts(machine.vault).receipts
    assert [receipt["commit"] for receipt in receipts] == run_git(
        self_remote.path, "rev-list", "--reverse", "HEAD"
    ).split()
    assert len(receipts) == 2
    assert "n.md" in receipts[0]["files"]
    assert sorted(receipts[1]["files"]) == ["2.mp4", "3.mp4"]


def test_the_batch_size_adapts_to_the_limit_of_the_host(machine, self_remote):
    run_git(self_remote.path, "config", "receive.maxInputSize", "15000")
    assert machine.run_sync().pushed == self_remote.list_files() == sorted(machine.read_visible_files())
    report = machine.write({"large.mp4": random.Random(9).randbytes(20_000), "n.md": "edited"}).run_sync()
    assert report.pushed == ["n.md"]
    assert "large.mp4 is too large for the host" in report.error


@pytest.mark.parametrize("step", range(6, 22, 2))
def test_a_rerun_after_a_kill_converges(machine, self_remote, monkeypatch, kill_after_steps, step):
    monkeypatch.setattr(batches, "MAX_BATCH_BYTES", 15_000)
    with kill_after_steps(step):
        machine.run_sync()
    report = machine.write({"n.md": "edited"}).run_sync()
    assert (report.error, report.pulled, report.conflicts) == ("", [], [])
    assert self_remote.list_files() == sorted(machine.read_visible_files())
    assert self_remote.read_file("n.md") == "edited"
