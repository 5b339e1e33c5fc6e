from ingest.model import Cause
from tests.ingest.samples import (
    build_article,
    get_outcome,
)


def test_changetrack_decides_without_writing(notes, site):
    site.pages["/a"] = build_article("First.")
    url = site.url + "/a"
    assert notes.run_json("changetrack", url)["decision"] == "analyze"
    notes.ingest(url)
    before = notes.read_files()
    assert notes.run_json("changetrack", url, "--refresh")["decision"] == "analyze"
    site.pages["/a"] = build_article("Changed.")
    decision = notes.run_json("changetrack", url)
    assert (decision["decision"], decision["cached"] != decision["current"]) == ("analyze", True)
    assert notes.ingest(url, stale_ok=True).decision == "use_stale_accepted"
    assert notes.run_json("refresh", "--older-than", "0")["results"] == []  # a page is a snapshot
    site.pages["/a"] = (500, {}, b"")
    assert notes.run_json("changetrack", url)["reason"].startswith("unresolvable")
    assert (
        notes.run_json("refresh", "--older-than", "0", "--all", code=3)["results"][0]["decision"] == "failed"
    )
    assert notes.read_files() == before


def test_clipped_note_is_not_ingested_again(notes, site):
    notes.write({"Clippings/x.md": f'---\nsource: "{site.url}/a?fbclid=1"\n---\nclipped'})
    assert get_outcome(notes.ingest(site.url + "/a")) == ("skipped_unchanged", ["Clippings/x.md"])


def test_result_has_an_enum_cause_that_is_not_serialized(notes, tmp_path):
    file = tmp_path / "a.txt"
    file.write_text("one")
    results = [notes.ingest(file), notes.ingest(file), notes.ingest(file, refresh=True)]
    assert [result.cause for result in results] == [Cause.NEW, Cause.UNCHANGED, Cause.REFRESH_REQUESTED]
    assert results[1].to_json() == {
        "source": file.as_posix(),
        "decision": "skipped_unchanged",
        "notes": ["Documents/a.md"],
        "error": None,
        "reason": "unchanged",
        "notices": [],
    }
