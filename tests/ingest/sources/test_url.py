import gzip
import json

from tests.ingest.samples import (
    build_article,
    get_outcome,
)


def test_page_becomes_a_searchable_note_and_is_then_skipped(notes, site):
    site.pages["/a"] = build_article("First.", "Second <a href='/b'>link</a>.")
    notes.write({".pumice/config.toml": '[share]\ndefault = "team"\n[folders]\narticle = "Clips/Web"'})
    url = site.url.replace("//", "//ann:hunter2@") + "/a?utm_source=x&token=abcdef#top"
    (result,) = notes.run_json("ingest", url, "--tags", "rocks, hot things")["results"]
    assert (result["decision"], result["notes"], result["error"]) == (
        "analyze",
        ["Clips/Web/On lava.md"],
        None,
    )
    note = notes.parse_note("Clips/Web/On lava.md")
    expected = {
        "type": "article",
        "source": site.url + "/a",
        "author": "Field Desk",
        "published": "2026-03-04",
        "share": "team",
    }
    assert expected.items() <= note.properties.items()
    assert note.tag_names == ["hot-things", "rocks"]
    assert f"[link]({site.url}/b)" in note.body and "Menu" not in note.body
    assert notes.search_paths("cools") == [note.path]
    (notes.root / note.path).rename(notes.root / "Moved.md")
    assert get_outcome(notes.ingest(site.url + "/a")) == ("skipped_unchanged", ["Moved.md"])
    log = (notes.vault.state_directory / "ingest-log.jsonl").read_text()
    assert [json.loads(line)["decision"] for line in log.splitlines()] == ["analyze", "skipped_unchanged"]
    assert "hunter2" not in log + note.text + json.dumps(result)


def test_validators_are_used_only_while_the_note_exists(notes, site):
    site.pages["/a"] = build_article("First.")
    path = notes.ingest(site.url + "/a").notes[0]
    notes.ingest(site.url + "/a")
    site.pages["/a"] = build_article("First.").replace("Menu", "Another menu")
    assert notes.ingest(site.url + "/a").decision == "skipped_unchanged"
    (notes.root / path).unlink()
    assert notes.ingest(site.url + "/a").notes == [path]
    assert [status for _, status in site.log] == [200, 304, 200, 200]


def test_url_of_a_file_uses_the_converter_for_the_media_type(notes, site):
    site.pages["/get"] = (
        200,
        {"Content-Type": "text/csv; charset=ISO-8859-1"},
        "a;b\ncafé €;2\n".encode("cp1252"),
    )
    assert "| café € | 2 |" in notes.read(notes.ingest(site.url + "/get").notes[0])


def test_download_with_a_non_ascii_etag_multipart_gzip_and_a_file_name(notes, site):
    headers = {
        "ETag": '"café"',
        "Content-Encoding": "gzip",
        "Content-Disposition": 'attachment; filename="Report Q3.csv"; size=8',
    }
    site.pages["/get"] = (200, headers, gzip.compress(b"a,b\n") + gzip.compress(b"1,2\n"))
    notes.ingest(site.url + "/get")
    assert "| 1 | 2 |" in notes.read("Documents/Report Q3.md")
    assert notes.ingest(site.url + "/get").decision == "skipped_unchanged"
