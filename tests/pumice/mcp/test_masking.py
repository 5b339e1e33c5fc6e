import json

import pytest

from tests.helpers import run_pumice
from tests.pumice.mcp.test_server import run_mcp_session

PLACEHOLDER = "(private link)"


def test_a_private_name_is_in_no_title_heading_property_or_match(notes):
    cards = [
        {"id": "1", "type": "file", "file": "hr/Divorce lawyer.md"},
        {"id": "2", "type": "text", "text": 'gecko "q"\n<div>[[Therapy]]</div>'},
    ]
    notes.write(
        {
            ".pumice/config.toml": '[share]\nprivate_paths = ["hr/"]',
            "hr/Therapy.md": "---\naliases: [Couch]\n---\n", "hr/Divorce lawyer.md": "",
            "a.md": '---\ntitle: "[[Therapy]]"\n---\n## Sub [[Therapy]]\nwalrus [[Divorce lawyer]] [[b]]',
            "b.md": '---\nsee: "also [[Divorce lawyer]]"\n---\n[x](hr/Divorce lawyer.md) [[Couch]]',
            "c.canvas": json.dumps({"nodes": cards, "edges": []}),
        }
    )  # fmt: skip
    record = notes.run_json("memory", "add", "Tusks are long", "-b", "See [[Therapy]]")["id"]

    async def run_scenario(client, call):
        assert await call("list", limit=0) and (await call("show", note="a"))["title"] == PLACEHOLDER
        (search_hit,) = (await call("search", query="walrus"))["hits"]
        (recall_hit,) = (await call("recall", question="walrus"))["hits"]
        assert (
            search_hit["heading"] == recall_hit["heading"] == f"Sub {PLACEHOLDER}" and search_hit["line"] == 5
        )
        shown = await call("show", note="b")
        assert (shown["properties"], shown["backlinks"]) == ({"see": f"also {PLACEHOLDER}"}, ["a.md"])
        for query in ("divorce", "divorse", "therapy", "couch", "[see:lawyer]", "/divorc/"):
            assert (await call("search", query=query))["total"] == 0
        assert (await call("recall", question="divorce therapy"))["hits"] == []
        assert (await call("search", query="gecko"))["total"] == 1
        assert "therapy" not in json.dumps([await call("list"), await call("show", note="c.canvas")]).lower()
        assert (await call("recall", question="tusks"))["hits"][0]["id"] == record
        new = await call("supersede", id=record, title="Tusks are teeth")
        assert [hit["id"] for hit in (await call("recall", question="tusks"))["hits"]] == [new["id"]]
        notes.write({"a.md": "narwhal [[Therapy]]"})
        assert (await call("search", query="narwhal"))["hits"][0]["snippet"] == f"narwhal {PLACEHOLDER}"

    run_mcp_session(notes, run_scenario)


def test_a_note_that_is_not_utf8_is_served_with_replacement_characters(notes):
    notes.write({"a.md": b"# caf\xe9\ncaf\xe9 menu soup\n", "b.md": "soup".encode("utf-16")})

    async def run_scenario(client, call):
        assert "caf\ufffd menu" in (await call("search", query="soup"))["hits"][0]["snippet"]
        assert "caf\ufffd menu" in (await call("recall", question="soup"))["hits"][0]["text"]
        assert (await call("show", note="b"))["body"].startswith("\ufffd\ufffd")
        assert "caf\ufffd" in (await call("show", note="a#none"))["error"]

    run_mcp_session(notes, run_scenario)


def test_obsidian_uri_of_a_private_note_is_masked(notes):
    uri_prefix = "obsidian://open?vault=V&file="
    notes.write(
        {
            ".pumice/config.toml": '[share]\nprivate_paths = ["hr/"]',
            "hr/My case.md": "",
            "a.md": f"walrus [label]({uri_prefix}hr%2FMy%20case) {uri_prefix}My%20case {uri_prefix}a",
        }
    )

    async def run_scenario(client, call):
        assert (await call("search", query="walrus"))["hits"][0][
            "snippet"
        ] == f"walrus {PLACEHOLDER} {PLACEHOLDER} {uri_prefix}a"

    run_mcp_session(notes, run_scenario)


def test_uris_html_and_utf16_do_not_disclose_a_private_note(notes):
    references = [
        notes.write({"hr/Divorce.md": ""}).run("open", "Divorce", "--print").stdout.strip(),
        "obsidian://vault/V/hr/Divorce",
        (notes.root / "hr/Divorce.md").as_uri(),
        '<a href="hr/Divorce.md">x</a>',
        "<img src=hr/Divorce.png>",
        "[[hr/Divorce papers]]",
    ]
    notes.write(
        {
            ".pumice/config.toml": '[share]\nprivate_paths = ["hr/"]\nprivate_types = ["diary"]',
            "a.md": "\n\n".join([*references, '<a href="https://example.org/hr/jobs">y</a>']),
            "wide.md": "---\ntype: diary\n---\nsad".encode("utf-16"),
        }
    )

    async def run_scenario(client, call):
        body = (await call("show", note="a"))["body"]
        assert body.count(PLACEHOLDER) == len(references) and "Divorce" not in body and "hr/jobs" in body
        assert [note["path"] for note in (await call("list"))["notes"]] == ["a.md"]

    run_mcp_session(notes, run_scenario)


@pytest.mark.parametrize("served_directory", ["vault/Work", "."])
def test_serving_a_subdirectory_or_parent_cannot_bypass_never_share_rules(notes, served_directory):
    notes.write({".pumice/config.toml": '[share]\nprivate_paths = ["Work/HR/"]', "Work/HR/a.md": ""})
    assert "never-share" in run_pumice("mcp", "--vault", notes.root.parent / served_directory, code=1).stderr
    run_pumice("mcp", "--include-private", "--vault", notes.root.parent / served_directory)


def test_unknown_argument_and_superseded_status_are_reported(notes):
    old = notes.run_json("memory", "add", "Tea at four")
    notes.run("memory", "supersede", old["id"], "Tea at five")

    async def run_scenario(client, call):
        assert "no argument 'sensitivty'" in (await call("remember", title="x", sensitivty="secret"))["error"]
        assert [note["title"] for note in (await call("list"))["notes"]] == ["Tea at five"]
        assert (await call("show", note=old["path"]))["status"] == "superseded"

    run_mcp_session(notes, run_scenario)


def test_a_wrapped_link_to_a_private_note_is_masked(notes):
    notes.write(
        {
            ".pumice/config.toml": '[share]\nprivate_paths = ["hr/"]',
            "hr/Divorce lawyer.md": "",
            "a.md": "> call [[Divorce\r\n> lawyer]] today\r\n",
        }
    )

    async def run_scenario(client, call):
        assert (await call("show", note="a"))["body"].split() == f"> call {PLACEHOLDER} today".split()
        assert (await call("search", query="divorce"))["total"] == 0

    run_mcp_session(notes, run_scenario)
