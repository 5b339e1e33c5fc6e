"""`sync status` agrees with the warning that other commands print."""

from share.sync.status import get_sync_statuses
from tests.share.helpers import FAKE_TOKEN, build_note, get_held_codes
from vault.progress import ignore_progress
from vault.storage.sync_warning import read_sync_warning


def get_status_report(machine):
    return get_sync_statuses(machine.vault, ignore_progress)[0].report


def test_an_unconfirmed_path_is_named_by_both(ann):
    ann.write({"a.md": build_note("a")}).run_sync(yes=False)
    report = get_status_report(ann)
    assert (report.status, get_held_codes(report)) == ("held", {"a.md": ["needs_confirmation"]})
    assert "(team: held, 'a.md')" in read_sync_warning(ann.vault)


def test_a_hold_of_the_pull_is_named_by_both(laptops):
    one, two = laptops
    notes = {f"{index:02}.md": f"note {index}" for index in range(21)}
    one.write(notes).run_sync()
    two.run_sync()
    one.delete_files(*notes).run_sync(publish_removals=True)
    two.run_sync(yes=False)
    report = get_status_report(two)
    assert (report.status, sorted(report.held)) == ("held", list(notes))
    assert "'00.md' and 20 more" in read_sync_warning(two.vault)
    two.run_sync()
    assert (get_status_report(two).status, read_sync_warning(two.vault)) == ("ok", "")


def test_status_clears_a_warning_whose_cause_is_fixed(ann):
    ann.write({"a.md": build_note(FAKE_TOKEN)}).run_sync()
    assert "'a.md'" in read_sync_warning(ann.vault)
    ann.write({"a.md": build_note("no secret")})
    assert (get_status_report(ann).status, read_sync_warning(ann.vault)) == ("ok", "")
