import gzip
import time

import pytest

from tests.ingest.samples import (
    get_outcome,
)
from vault.storage.journal import read_journal_entries

CODE = "def f(x):\n    return x  # [[not]] #live $a$\n"


def build_page(title, body=""):
    return f"<html><title>{title} - Site</title><body><nav><a href='/docs/'>Home</a></nav><main><h1>{title}<a class='headerlink' href='#t'>¶</a></h1>{body}</main></body></html>"


@pytest.fixture
def docs(site):
    links = "".join(
        f"<p><a href='{href}'>to {href}</a></p>"
        for href in ("b.html#use", "secret.html", "/blog/x.html", "broken.html")
    )
    site.pages |= {
        "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /*/secret\n"),
        "/docs/": build_page(
            "Guide",
            links
            + "<table><tr><th>h</th></tr><tr><td><a href='b.html'><code>b_c</code></a></td></tr></table>",
        ),
        "/docs/b.html": build_page(
            "B",
            f"<section id='use'><h2>How to: use</h2><div class='highlight-python3'><pre>{CODE}</pre></div></section>",
        ),
        "/docs/sitemap.xml": (
            200,
            {},
            f"<sitemapindex><sitemap><loc>{site.url}/m.xml.gz</loc></sitemap></sitemapindex>".encode(),
        ),
        "/m.xml.gz": (
            200,
            {},
            gzip.compress(
                f"<urlset><url><loc>None</loc><loc>{site.url}/docs/c.html</loc></url></urlset>".encode()
            ),
        ),
        "/docs/c.html": build_page("C", "<p>Listed only in the sitemap.</p>"),
        "/docs/secret.html": build_page("Secret"),
        "/blog/x.html": build_page("Blog"),
    }
    return site


def ingest_docs(notes, docs, **options):
    return notes.ingest(docs.url + "/docs/", kind="docs", **options)


def test_site_becomes_linked_notes_and_a_rerun_writes_nothing(notes, docs):
    assert ingest_docs(notes, docs).notes == [
        f"Docs/Guide/{name}.md" for name in ("Guide", "Guide (127.0.0.1)", "C", "B")
    ]
    assert not {"/docs/secret.html", "/blog/x.html"} & {path for path, _ in docs.log}
    home = notes.read("Docs/Guide/Guide (127.0.0.1).md")
    assert (
        "[[B#How to use|to b.html#use]]" in home
        and "| [[B\\|b_c]] |" in home
        and f"({docs.url}/blog/x.html)" in home
    )
    assert f"```python\n{CODE}```" in notes.read("Docs/Guide/B.md")
    assert "- [[B]]" in notes.read("Docs/Guide/Guide.md")
    before = notes.read_files()
    docs.log.clear()
    assert ingest_docs(notes, docs).decision == "skipped_unchanged"
    assert ("/docs/b.html", 304) in docs.log and notes.read_files() == before


def test_refresh_updates_changed_pages_and_marks_deleted_pages(notes, docs):
    ingest_docs(notes, docs)
    docs.pages["/docs/c.html"] = build_page("C", "<p>New words.</p>")
    del docs.pages["/docs/b.html"]
    assert notes.run_json("refresh")["results"] == []
    notes.run("refresh", "--older-than", "0h")
    assert "New words." in notes.read("Docs/Guide/C.md")
    assert "source_gone" in notes.parse_note("Docs/Guide/B.md").properties


def test_full_crawl_after_a_limited_crawl_links_the_new_pages(notes, docs):
    limited = ingest_docs(notes, docs, max_pages=1)
    assert (len(limited.notes), "--max-pages" in limited.notices[0]) == (2, True)
    ingest_docs(notes, docs)
    assert "[[B#" in notes.read("Docs/Guide/Guide (127.0.0.1).md")


@pytest.mark.parametrize("hours", [23.9, 24.1])
def test_interrupted_crawl_resumes_within_a_day(notes, docs, monkeypatch, hours):
    def raise_interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("vault.storage.changes.write_files", raise_interrupt)
        ingest_docs(notes, docs)
    docs.log.clear()
    later = time.time() + hours * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(ingest_docs(notes, docs).notes) == 4
    assert bool({"/docs/b.html", "/docs/c.html"} & {path for path, _ in docs.log}) == (hours > 24)


def test_retry_after_is_obeyed_and_a_robots_txt_server_error_stops_the_crawl(notes, docs):
    responses = [docs.pages["/docs/c.html"], (429, {"Retry-After": "0"}, b"")]
    docs.pages["/docs/c.html"] = lambda handler: responses.pop()
    assert "Docs/Guide/C.md" in ingest_docs(notes, docs).notes
    docs.pages["/robots.txt"] = (503, {}, b"")
    assert "robots.txt" in ingest_docs(notes, docs).error


def build_text_response(text):
    return 200, {"Content-Type": "text/plain"}, text.encode()


def list_note_names(result):
    return sorted(path.rpartition("/")[2].removesuffix(".md") for path in result.notes)


def test_llms_txt_adds_to_the_sitemap_and_links(notes, docs):
    texts = {
        "/llms.txt": '# Site\n\n1. [A](docs/a.md "Title"): x\n2. [API](/docs/api/llms.txt)\n',
        "/docs/api/llms.txt": "# API\n\n+ [Y](<y.md.txt>)\n+ [Root](/llms.txt)\n",
        "/docs/a.md": "# Alpha\n\nSee [z](z.md) #x\n",
        "/docs/z.md": "# Zeta\n\nEnd.\n",
        "/docs/api/y.md.txt": "# Ypsilon\n\nNested.\n",
    }
    docs.pages |= {path: build_text_response(text) for path, text in texts.items()}
    result = ingest_docs(notes, docs, title="Site")
    assert list_note_names(result) == ["Alpha", "B", "C", "Guide", "Site", "Ypsilon", "Zeta"]
    assert "See [[Zeta|z]] \\#x" in notes.read("Docs/Site/Alpha.md")


@pytest.mark.parametrize("twin_path", ["b.md", "b.html.md", "b.md.txt", "b/index.md"])
@pytest.mark.parametrize("is_html_ingested", [False, True])
def test_page_and_its_markdown_twin_share_one_note(notes, docs, twin_path, is_html_ingested):
    if is_html_ingested:
        ingest_docs(notes, docs, title="Site")
    docs.pages["/docs/llms.txt"] = build_text_response(f"# Site\n- [B]({twin_path})\n")
    docs.pages[f"/docs/{twin_path}"] = build_text_response("# B\n\nThe Markdown version.\n")
    ingest_docs(notes, docs, title="Site")
    assert sorted(file.stem for file in notes.root.glob("Docs/**/*.md")) == ["B", "C", "Guide", "Site"]
    assert ("Markdown version" in notes.read("Docs/Site/B.md")) != is_html_ingested
    assert "[[B" in notes.read("Docs/Site/Guide.md")
    assert ingest_docs(notes, docs).decision == "skipped_unchanged"


def test_plain_text_sitemap_is_read(notes, docs):
    docs.pages["/robots.txt"] = build_text_response(f"Sitemap: {docs.url}/urls.txt")
    docs.pages["/urls.txt"] = build_text_response(f"\ufeff{docs.url}/docs/d.html\r\nNone\r\n")
    docs.pages["/docs/d.html"] = build_page("D", "<p>Listed in a text file.</p>")
    assert "D" in list_note_names(ingest_docs(notes, docs))


def test_start_page_with_a_meta_refresh_is_followed(notes, site):
    site.pages["/docs/"] = "<meta http-equiv='refresh' content='0; url=latest/'>"
    site.pages["/docs/latest/"] = build_page("Guide", "<p>The current release.</p>")
    assert list_note_names(ingest_docs(notes, site, title="Site")) == ["Guide", "Site"]


@pytest.mark.parametrize(
    ("robots_response", "is_allowed"),
    [
        ((302, {"Location": "/robots.txt"}, b""), True),
        (build_text_response("User-agent: pu\nDisallow: /"), True),
        (build_text_response("User-agent: pumice-bot\nDisallow: /"), True),
        (build_text_response("User-agent: pu\nAllow: /\n\nUser-agent: *\nDisallow: /"), False),
        (build_text_response("user-agent: PUMICE/0.1\rUser-agent: pu\rDisallow: /"), False),
    ],
)
def test_robots_txt_follows_rfc_9309(notes, docs, robots_response, is_allowed):
    docs.pages["/robots.txt"] = robots_response
    assert (ingest_docs(notes, docs).decision != "failed") == is_allowed


def test_start_url_redirect_keeps_the_scope_and_a_stale_llms_txt_is_ignored(notes, docs):
    docs.pages |= {"/docs/intro": docs.pages["/docs/"], "/docs/": (302, {"Location": "/docs/intro"}, b"")}
    docs.pages["/docs/llms.txt"] = (200, {}, b"# Site\n- [Old](old.md)\n")
    assert "Docs/Guide/B.md" in ingest_docs(notes, docs).notes


@pytest.mark.parametrize("head", ["", "<meta http-equiv='refresh' content='0'>"])
def test_crawl_terminates_if_every_path_returns_the_same_page(notes, site, head):
    html = f"<head>{head}</head><nav><a href='x/'>x</a></nav><main><h1>App</h1><p>One page.</p></main>"
    site.pages |= {"/docs/" + "x/" * depth: html for depth in range(50)}
    ingest_docs(notes, site, max_pages=5)
    assert len(site.log) < 20


def test_failed_pages_are_reported_even_if_nothing_changed(notes, docs):
    ingest_docs(notes, docs)
    docs.pages["/docs/b.html"] = (500, {}, b"")
    result = notes.ingest(docs.url + "/docs/")  # the overview note implies `--as docs`
    assert (
        get_outcome(result) == ("skipped_unchanged", ["Docs/Guide/Guide.md"])
        and "b.html" in result.notices[0]
    )


@pytest.mark.parametrize(("failure_count", "expected"), [(11, "in total, 11 pages"), (12, "again to resume")])
def test_failures_are_summarized_and_twelve_in_sequence_abort_the_crawl(notes, site, failure_count, expected):
    site.pages = {f"/docs/{index}": (500, {}, b"") for index in range(failure_count)}
    site.pages["/docs/"] = build_page(
        "Guide", "".join(f"<a href='{index}'>{index}</a>" for index in range(failure_count))
    )
    result = ingest_docs(notes, site)
    assert expected in (result.error or result.notices[-1]) and len(result.notices) <= 6


@pytest.mark.parametrize(
    ("existing_path", "expected_folder"),
    [
        ("Docs/Guide/.pumice-0.tmp", "Docs/Guide"),
        ("docs/a.md", "docs/Guide"),
        ("Docs/guide/a/b.md", "Docs/Guide 2"),
    ],
)
def test_folder_is_reused_after_a_kill_and_never_differs_only_by_case(
    notes, docs, existing_path, expected_folder
):
    notes.write({existing_path: ""})
    assert ingest_docs(notes, docs).notes[0] == f"{expected_folder}/Guide.md"


def test_crawl_with_stale_ok_is_not_resumed(notes, docs):
    ingest_docs(notes, docs)
    docs.pages["/docs/c.html"] = build_page("C", "<p>Second.</p>")
    assert ingest_docs(notes, docs, stale_ok=True).decision == "use_stale_accepted"
    docs.pages["/docs/c.html"] = build_page("C", "<p>Third.</p>")
    ingest_docs(notes, docs)
    assert "Third." in notes.read("Docs/Guide/C.md")


def test_links_of_duplicate_pages_are_followed(notes, site):
    site.pages["/docs/"] = build_page("Guide", "<a href='a/'>A</a> <a href='b/'>B</a>")
    for section, title in (("a", "One"), ("b", "Two")):
        site.pages[f"/docs/{section}/"] = build_page("Topics", "<p>Pick one.</p>").replace(
            "'/docs/'", "'x.html'"
        )
        site.pages[f"/docs/{section}/x.html"] = build_page(title, f"<p>About {title}.</p>")
    notes.run("ingest", site.url + "/docs/", "--as", "docs")
    assert {"One", "Two"} <= {file.stem for file in notes.root.rglob("*.md")}


def test_network_error_on_optional_files_does_not_stop_the_crawl(notes, docs):
    for path in ("/docs/llms.txt", "/sitemap.xml"):
        docs.pages[path] = (200, {"Content-Length": 9999}, b"truncated")
    result = ingest_docs(notes, docs)
    assert "Docs/Guide/B.md" in result.notes
    assert sum("pages may be missing" in notice for notice in result.notices) == 2


def test_pages_of_one_run_are_one_journal_operation(notes, docs):
    paths = ingest_docs(notes, docs).notes
    entries = read_journal_entries(notes.vault)
    assert len({entry.operation_id for entry in entries}) == 1
    assert sorted(change.path for entry in entries for change in entry.changes) == sorted(paths)


def test_guessed_encoding_is_reported_and_can_be_overridden(notes, site):
    data = build_page("Guide", "<p>Le café est prêt.</p>").encode("cp1252")
    site.pages["/docs/"] = (200, {"Content-Type": "text/html"}, data)
    assert "encoding was guessed" in ingest_docs(notes, site).notices[0]
    result = ingest_docs(notes, site, encoding="cp1251", refresh=True)
    assert "cafй" in notes.read(result.notes[-1])
