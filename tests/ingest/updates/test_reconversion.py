import shutil

import pytest

from ingest.sources import url as url_source
from ingest.sources.docs import pages
from ingest.updates.reconversion import has_same_text
from tests.ingest.samples import build_article

OLD_BODY = "Lava cools in 19991 years.\n\n1. It is [hot](https://example.org/a).\n\nThe end is near.\n"
NEW_BODY = (
    "## Intro\n\nLava _cools_ in 1999[^1] years.\n\n3. It is hot.\n\nThe end is near.\n\n[^1]: A guess.\n"
)


def ingest_with_earlier_converter(notes, monkeypatch, url, **options):
    """Ingest `url` with a converter that formats every paragraph differently, and store format 1."""

    def wrap_converter(convert):
        def convert_differently(*arguments, **keywords):
            content = convert(*arguments, **keywords)
            return content._replace(body=content.body.replace("cools", "*cools*"))

        return convert_differently

    with monkeypatch.context() as patch:
        patch.setattr("ingest.writer.NOTE_FORMAT", 1)
        patch.setattr(url_source, "convert_document", wrap_converter(url_source.convert_document))
        patch.setattr(pages, "extract_page_content", wrap_converter(pages.extract_page_content))
        return notes.ingest(url, **options).notes[0]


def test_text_that_the_user_may_have_added_is_not_a_change():
    edited_body = OLD_BODY.replace("is near.", "is (sadly) near.\n\nMy remark.")
    assert has_same_text(edited_body, NEW_BODY, has_user_edits=True)
    assert not has_same_text(edited_body, NEW_BODY.replace("near", "far"), has_user_edits=True)


def test_formatting_is_not_a_change():
    assert has_same_text(OLD_BODY, NEW_BODY)


@pytest.mark.parametrize(
    "edit", [("near", "far"), ("years", "days"), ("The end is near.\n", ""), ("## Intro", "A new paragraph.")]
)
def test_changed_prose_is_a_change(edit):
    assert not has_same_text(OLD_BODY, NEW_BODY.replace(*edit))


@pytest.mark.parametrize("kind", ["url", "docs"])
def test_unchanged_source_is_converted_again_only_on_refresh(notes, site, monkeypatch, kind):
    site.pages["/d/"] = build_article("One.", "Two.")
    ingest_with_earlier_converter(notes, monkeypatch, site.url + "/d/", kind=kind)
    shutil.rmtree(notes.vault.state_directory)
    files = notes.read_files()
    result = notes.ingest(site.url + "/d/")
    assert (result.decision, notes.read_files()) == ("skipped_unchanged", files)
    assert "--refresh" in result.notices[0]
    notes.ingest(site.url + "/d/", refresh=True)
    assert list(notes.read_files()) == list(files)
    assert not any("*cools*" in notes.read(path) for path in files)


def test_edits_survive_an_update_that_reformats_their_lines(notes, site, monkeypatch):
    site.pages["/a"] = build_article("One.", "Two.")
    path = ingest_with_earlier_converter(notes, monkeypatch, site.url + "/a")
    notes.write({path: notes.read(path).replace("One.", "==One.==")})
    site.pages["/a"] = build_article("One.", "Two, revised.")
    assert notes.ingest(site.url + "/a").notes == [path]
    assert all(part in notes.read(path) for part in ("==One.== Lava cools", "Two, revised."))
