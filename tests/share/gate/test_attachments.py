"""Attachments at the gate."""

import io
from base64 import b64decode, b64encode

import pytest
from PIL import Image

from share.gate import attachments
from share.gate.attachments import FilteredAttachment, filter_attachment
from share.sync import runner
from tests.share.helpers import FAKE_TOKEN, Machine, build_note, get_held_codes
from tests.share.images import CANARY, build_photo


def build_svg(body, attributes=""):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}<text>visible</text></svg>'


@pytest.mark.parametrize(
    "source",
    [
        "<!-- CANARY -->" + build_svg("<!-- CANARY --><?xpacket CANARY?>") + "<!-- CANARY -->",
        '<!DOCTYPE svg [<!ENTITY unused "CANARY">]>' + build_svg(""),
        build_svg("<metadata><title>CANARY</title></metadata>"),
        build_svg("<e:view>CANARY</e:view>", 'xmlns:e="urn:editor" e:docname="CANARY" content="CANARY"'),
        build_svg('<a href="obsidian://open?file=CANARY"/><a href="&#102;ile:///CANARY"/>'),
        build_svg('<image xmlns:x="http://www.w3.org/1999/xlink" x:href="../CANARY.png"/>'),
        build_svg("<style>/* CANARY */ @import 'CANARY.css'; a { fill: url(CANARY.svg#a) }</style>"),
        build_svg("<text>[[CANARY]] %% CANARY %% [label](CANARY.md)</text>"),
        build_svg("<text><tspan>[[A</tspan><tspan>CANARY]]</tspan></text>"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_svg_loses_hidden_content_and_private_addresses(source, encoding):
    filtered = filter_attachment("a.svg", source.encode(encoding)).data
    assert CANARY not in filtered
    assert b"<text>visible</text>" in filtered


def test_a_clean_svg_keeps_its_bytes():
    source = build_svg("<a href='https://example.org/'><use href='#a' fill='url(#b)' /></a>").encode()
    assert filter_attachment("a.svg", source).data == source


def test_a_photo_inside_an_svg_is_stripped():
    source = build_svg(f'<image href="data:image/jpeg;base64,{b64encode(build_photo()).decode()}"/>')
    filtered = filter_attachment("a.svg", source.encode()).data
    embedded = b64decode(filtered.partition(b"base64,")[2].partition(b'"')[0])
    assert embedded == filter_attachment("a.jpg", build_photo()).data != build_photo()


@pytest.mark.parametrize(
    ("path", "content", "expected_code"),
    [
        ("a.svg", build_svg(f"<text>{FAKE_TOKEN[:9]}<tspan>{FAKE_TOKEN[9:]}</tspan></text>"), "secret"),
        ("a.svg", "<svg><!-- CANARY", "not_shareable"),
        ("a.jpg", build_photo("TIFF"), "not_shareable"),
    ],
    ids=["secret", "malformed", "tiff"],
)
def test_an_attachment_that_cannot_leave_holds_its_note(ann, team, path, content, expected_code):
    report = ann.write({"n.md": build_note(f"![[{path}]]"), path: content}).run_sync()
    assert get_held_codes(report) == {"n.md": [expected_code]}
    assert path in report.held["n.md"][0].message
    assert team.list_files() == []


def test_self_keeps_the_bytes_that_the_team_does_not_get(ann, team, self_remote):
    ann.add_destination("self", self_remote)
    ann.write({"n.md": build_note("![[a.jpg]]"), "a.jpg": build_photo()}).run_sync()
    assert team.list_files() == ["ann/a.jpg", "ann/n.md"]
    assert "CANARY" not in team.dump_objects()
    assert build_photo().decode("latin-1") in self_remote.dump_objects()


@pytest.mark.parametrize("has_merge_base", [True, False])
def test_an_unfiltered_published_attachment_is_replaced(ann, team, tmp_path, monkeypatch, has_merge_base):
    files = {"n.md": build_note("![[a.svg]]"), "a.svg": build_svg("<!-- CANARY -->")}
    with monkeypatch.context() as patch:
        patch.setattr(attachments, "filter_attachment", lambda path, data: FilteredAttachment(data, ""))
        patch.setattr(runner, "GATE_VERSION", 1)
        ann.write(files).run_sync()
    machine = (
        ann if has_merge_base else Machine(tmp_path / "new").add_destination("team", team, "ann").write(files)
    )
    report = machine.run_sync()
    assert (report.pushed, report.held) == (["a.svg"], {})
    assert "CANARY" not in team.read_file("ann/a.svg")


def test_a_pdf_is_published_once_without_its_author(ann, team):
    scan = io.BytesIO()
    Image.new("L", (8, 8)).save(scan, "PDF", keywords="rocks", author="CANARY")
    assert "CANARY".encode("utf-16-be") in scan.getvalue()
    ann.write({"n.md": build_note("![[a.pdf]]"), "a.pdf": scan.getvalue()})
    assert sorted(ann.run_sync().pushed) == ["a.pdf", "n.md"]
    (entry,) = (ann.vault.cache_directory / "filtered-pdfs").iterdir()
    assert b"/Author" not in entry.read_bytes()
    assert ann.write({"n.md": build_note("Edited ![[a.pdf]]")}).run_sync().pushed == ["n.md"]
