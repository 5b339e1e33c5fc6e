"""The receipt log."""

import pytest

from share.sync.receipts import get_receipts_file
from tests.share.helpers import build_note


def test_nothing_is_pushed_if_the_receipt_cannot_be_written(ann, team):
    get_receipts_file(ann.vault).mkdir()
    assert "receipt" in ann.write({"a.md": build_note("x")}).run_sync().error
    assert team.list_files() == []


@pytest.mark.parametrize("line", [0, -1])
def test_a_modified_receipt_fails_verification(ann, line):
    for text in "xy":
        ann.write({"a.md": build_note(text)}).run_sync()
    file = ann.vault.state_directory / "receipts.jsonl"
    lines = file.read_text().splitlines()
    lines[line] = lines[line].replace("a.md", "b.md")
    file.write_text("\n".join(lines) + "\n")
    assert ann.run_json("sync", "receipts", "--verify", code=1)["verified"] is False
