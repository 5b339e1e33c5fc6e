import json

import pytest

from ingest.model import IngestOptions
from ingest.pipeline import open_ingester
from tests.helpers import Notes
from tests.ingest.samples import (
    build_article,
)
from vault.errors import OperationError
from vault.progress import ignore_progress


def test_failed_source_does_not_stop_a_batch(notes, site):
    site.pages["/a"] = build_article("Good.")
    source_list = f"# mine\r\nnowhere.pdf\r\n\r\n{site.url}/a\r\n"
    results = notes.run_json("ingest", "--from", "-", stdin=source_list, code=1)["results"]
    assert [result["decision"] for result in results] == ["failed", "analyze"]


def test_full_state_directory_is_not_reported_as_a_source_error(notes, tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(map(str, range(9000))))
    with (
        pytest.raises(OperationError, match="disk is full"),
        open_ingester(notes.load_snapshot(), ignore_progress) as ingester,
    ):
        ingester.cache._connection.execute("PRAGMA max_page_count = 1")
        list(ingester.ingest_sources([str(tmp_path / "a.txt")], IngestOptions()))
    assert notes.read_files() == {}
    assert notes.ingest(tmp_path / "a.txt").notes == ["Documents/a.md"]


def test_truncated_log_line_does_not_corrupt_the_next(notes):
    notes.ingest("nothing.txt")
    log = notes.vault.state_directory / "ingest-log.jsonl"
    log.write_text('{"truncated')
    notes.ingest("nothing.txt")
    assert json.loads(log.read_text().splitlines()[1])["decision"] == "failed"


@pytest.mark.parametrize(
    "arguments",
    [
        ("a.txt", "--content-hash", "1"),
        ("a.vtt", "--source", "a talk"),
        ("--title", "T", "--body", "b", "--url", "https://example.org/"),
    ],
)
def test_option_that_would_be_ignored_is_rejected(notes, own_home, arguments):
    Notes(own_home).write({"a.txt": "one", "a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nHi"})
    notes.run("ingest", *arguments, code=2)
    assert notes.read_files() == {}


@pytest.mark.parametrize("kind", ["url", "docs"])
def test_concurrent_ingests_of_one_source_create_one_set_of_notes(notes, site, kind):
    text = "<p>" + "Pumice floats because it is full of gas bubbles. " * 20
    site.pages = {
        "/d/": f'<title>Stones</title><main>{text}<a href="/d/b">More</a></main>',
        "/d/b": f"<title>Basalt</title><main><p>Basalt sinks.{text}</main>",
    }
    with open_ingester(notes.load_snapshot(), ignore_progress) as slow_ingester:
        first = notes.ingest(f"{site.url}/d/", kind=kind)
        paths = set(notes.read_files())
        (second,) = slow_ingester.ingest_sources([f"{site.url}/d/"], IngestOptions(kind=kind))
    assert second.notes[0] == first.notes[0] and set(notes.read_files()) == paths


def test_batch_sees_notes_that_another_ingest_wrote_between_sources(notes, tmp_path):
    sources = Notes(tmp_path / "in").write({"a.txt": "one", "b.txt": "two"}).root
    with open_ingester(notes.load_snapshot(), ignore_progress) as batch:
        results = batch.ingest_sources([str(sources / "a.txt"), str(sources / "b.txt")], IngestOptions())
        next(results)
        notes.ingest(sources / "b.txt")
        assert next(results).notes == ["Documents/b.md"]
    assert sorted(notes.read_files()) == ["Documents/a.md", "Documents/b.md"]
