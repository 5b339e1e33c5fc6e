import shutil

import pytest

from tests.ingest.samples import (
    build_article,
)


@pytest.mark.parametrize("delete_cache", [False, True])
def test_update_keeps_the_users_edits(notes, site, delete_cache):
    site.pages["/a"] = build_article("One.", "Two.", "Three.")
    path = notes.ingest(site.url + "/a").notes[0]
    text = notes.read(path).replace("share: private", "share:   team # mine\nrating: 5") + "\nMy remark.\n"
    notes.write({path: (text if delete_cache else text.replace("One.", "==One.==")).replace("\n", "\r\n")})
    if delete_cache:
        shutil.rmtree(notes.vault.state_directory)
    site.pages["/a"] = build_article("One.", "Two.", "Three, revised.")
    assert notes.ingest(site.url + "/a").notes == [path]
    updated = notes.read(path)
    assert all(
        part in updated for part in ("share:   team # mine\r\nrating: 5", "Three, revised.", "My remark.\r\n")
    )
    assert delete_cache or "==One.==" in updated
    assert "\n" not in updated.replace("\r\n", "")


def test_conflicting_update_is_written_to_a_separate_note(notes, site):
    site.pages["/a"] = build_article("One.", "Two.")
    path = notes.ingest(site.url + "/a").notes[0]
    edited_text = notes.read(path).replace("One.", "==One.==")
    notes.write({path: edited_text})
    site.pages["/a"] = build_article("Uno.", "Two.")
    result = notes.ingest(site.url + "/a")
    assert (result.notes, notes.read(path)) == (["Articles/On lava (new version).md"], edited_text)
    assert path in result.notices[0]
    assert notes.ingest(site.url + "/a").decision == "skipped_unchanged"


@pytest.mark.parametrize("new_versions", [["Uno."], ["Uno.", "Eins."]])
def test_deleting_the_conflict_copy_settles_its_version(notes, site, new_versions):
    site.pages["/a"] = build_article("One.", "Two.", "Three.")
    path = notes.ingest(site.url + "/a").notes[0]
    notes.write({path: notes.read(path).replace("One.", "==One.==")})
    for paragraph in new_versions:
        site.pages["/a"] = build_article(paragraph, "Two.", "Three.")
        copy_path = notes.ingest(site.url + "/a").notes[0]
    notes.write({path: notes.read(path).replace("==One.==", "==Merged.==")})
    (notes.root / copy_path).unlink()
    assert notes.ingest(site.url + "/a").notes == [path]
    site.pages["/a"] = build_article(new_versions[-1], "Two.", "Drei.")
    assert notes.ingest(site.url + "/a").notes == [path]
    assert list(notes.read_files()) == [path]
    assert all(part in notes.read(path) for part in ("==Merged.==", "Drei."))
