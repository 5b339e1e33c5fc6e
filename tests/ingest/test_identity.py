import pytest

from tests.ingest.samples import build_article, build_pdf, get_outcome


@pytest.mark.parametrize("parameter", ["key", "token", "auth", "api_key"])
def test_urls_that_differ_in_a_possible_credential_have_separate_notes(notes, site, parameter):
    site.pages["/a"] = lambda request: build_article(f"Page {request.path[-1]}.")
    urls = [f"{site.url}/a?{parameter}=a-rather-long-value-{number}" for number in (1, 2)]
    paths = [notes.ingest(url).notes[0] for url in urls]
    assert [notes.ingest(url).notes[0] for url in urls] == paths
    assert "Page 1." in notes.read(paths[0]) and "Page 2." in notes.read(paths[1])
    assert "long-value" not in notes.read(paths[0])
    request_count = len(site.log)
    notes.run("refresh", "--all", "--older-than", "0d")
    assert len(site.log) == request_count


@pytest.mark.parametrize("step", [1, -1])
def test_same_bytes_from_a_url_and_a_file_are_one_note(notes, site, tmp_path, step):
    site.pages["/a.csv"] = (200, {"Content-Type": "text/csv"}, b"a,b\n1,2\n")
    (tmp_path / "b.csv").write_bytes(b"a,b\n1,2\n")
    first, second = [site.url + "/a.csv", tmp_path / "b.csv"][::step]
    paths = notes.ingest(first).notes
    assert get_outcome(notes.ingest(second)) == ("skipped_unchanged", paths)
    assert notes.ingest(second, refresh=True).notes == paths
    assert get_outcome(notes.ingest(first)) == ("skipped_unchanged", paths)


def test_note_links_to_its_source_file_in_the_vault(notes):
    notes.write({"Files/data.csv": "a,b\n1,2\n"})
    path = notes.ingest(notes.root / "Files/data.csv").notes[0]
    file_url = (notes.root / "Files/data.csv").as_uri()
    assert notes.parse_note(path).properties["source_file"] == f"[data.csv]({file_url})"
    (notes.root / "paper.pdf").write_bytes(build_pdf([(700, "Basalt is a dark and dense rock.")]))
    path = notes.ingest(notes.root / "paper.pdf").notes[0]
    assert notes.parse_note(path).properties["source_file"] == "[[paper.pdf]]"


def test_text_that_cannot_be_indexed_is_refused(notes, tmp_path):
    (tmp_path / "values.log").write_text("x\n" * 2_000_001)
    assert "over the limit" in notes.ingest(tmp_path / "values.log").error
    assert notes.read_files() == {}
