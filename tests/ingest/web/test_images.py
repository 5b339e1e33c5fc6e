import json
from functools import partial

import pytest

from ingest.web import images
from tests.ingest.samples import build_article

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def page_url(site):
    site.pages["/a"] = build_article(
        "One.", f'Two. <img src="{site.url}/keel.png?a=1&amp;b=2" alt="A keel">', "End."
    )
    site.pages["/keel.png"] = (200, {"Content-Type": "image/png"}, PNG)
    return site.url + "/a"


@pytest.mark.parametrize(
    ("setting", "expected_directory"),
    [("/", "."), ("Media/Web", "Media/Web"), ("./", "Articles"), ("./img", "Articles/img"), ("../out", ".")],
)
def test_image_is_saved_in_the_attachment_folder(notes, site, page_url, setting, expected_directory):
    notes.write({".obsidian/app.json": json.dumps({"attachmentFolderPath": setting})})
    path = notes.ingest(page_url).notes[0]
    (image_file,) = (notes.root / expected_directory).glob("keel-*.png")
    assert image_file.read_bytes() == PNG
    assert f"![A keel]({image_file.name})" in notes.read(path)
    assert notes.ingest(page_url).decision == "skipped_unchanged"
    assert [request for request, _ in site.log if "keel" in request] == ["/keel.png?a=1&b=2"]


def test_no_images_makes_no_request_and_has_the_same_version(notes, site, page_url):
    (path,) = notes.run_json("ingest", page_url, "--no-images")["results"][0]["notes"]
    version = notes.parse_note(path).properties["source_version"]
    assert len(site.log) == 1 and f"{site.url}/keel.png" in notes.read(path)
    notes.ingest(page_url, refresh=True)
    notes.ingest(page_url, refresh=True)
    assert notes.parse_note(path).properties["source_version"] == version
    assert len(list(notes.root.rglob("*.png"))) == 1


def test_local_file_makes_no_request(notes, site, page_url, tmp_path):
    (tmp_path / "page.html").write_text(site.pages["/a"])
    assert f"{site.url}/keel.png" in notes.read(notes.ingest(tmp_path / "page.html").notes[0])
    assert site.log == []


@pytest.mark.parametrize("response", [(404, {}, b""), (200, {}, b"<svg/>"), (200, {}, PNG * 10)])
def test_image_that_is_not_saved_keeps_its_url_and_is_reported(notes, site, page_url, monkeypatch, response):
    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", 100)
    site.pages["/keel.png"] = response
    result = notes.ingest(page_url)
    assert any("1 of 1 images were not saved" in notice for notice in result.notices)
    assert f"{site.url}/keel.png" in notes.read(result.notes[0])
    assert list(notes.root.rglob("*.png")) == []


def test_public_page_cannot_embed_an_image_at_a_private_address(site, page_url, monkeypatch):
    addresses = {"example.org": ["93.184.216.34"], "127.0.0.1": ["127.0.0.1"]}
    monkeypatch.setattr(images, "Fetcher", partial(images.Fetcher, resolve=addresses.__getitem__))
    result = images.fetch_body_images(f"![]({site.url}/keel.png)", "https://example.org/", timeout=1)
    assert (result.images, site.log) == ({}, [])
    assert "private address" in result.notices[0]
