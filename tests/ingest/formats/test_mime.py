from email.message import EmailMessage

import pytest

from ingest.errors import SourceError
from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import build_article, convert_to_markdown


def build_message(subject, text, **options):
    message = EmailMessage()
    message["Subject"] = subject
    message["From"] = "Zoë Berg <zoe@example.org>"
    message["Date"] = "Tue, 03 Mar 2026 23:30:00 -0500"
    message.set_content(text, **options)
    return message


def test_headers_and_body_are_decoded():
    message = build_message("Grüße", "Schöne #Tage\n> [[quoted]]\nreply", charset="iso-8859-1", cte="base64")
    content = convert_document(message.as_bytes(), Origin("a.eml"))
    assert (content.title, content.properties) == ("Grüße", {"author": "Zoë Berg", "published": "2026-03-03"})
    assert content.body.endswith("Schöne \\#Tage\n\n> \\[\\[quoted]]\n\nreply\n")


def test_flowed_lines_are_joined_and_a_signature_separator_is_no_heading():
    message = build_message("s", "one \ntwo\n-- \nZoe", params={"format": "flowed"})
    assert convert_to_markdown("a.eml", message.as_bytes()).endswith("one two\n\\--\nZoe\n")


def test_html_alternative_is_preferred_without_remote_images_or_layout_tables():
    message = build_message("s", "fallback")
    html = (
        '<table><tr><td><h2>News</h2><p>item</p><img src="https://example.org/pixel.gif"></td></tr></table>'
    )
    message.add_alternative(html, subtype="html")
    body = convert_to_markdown("a.eml", message.as_bytes())
    assert body.endswith("## News\n\nitem\n")
    assert "fallback" not in body


def test_attachments_are_named_and_an_attached_message_is_converted():
    message = build_message("outer", "see below")
    message.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="plan.pdf")
    message.add_attachment(build_message("inner", "first draft"))
    content = convert_document(message.as_bytes(), Origin("a.eml"))
    assert content.notices == ["attachments were skipped: plan.pdf"]
    assert "**Subject:** inner" in content.body
    assert content.body.endswith("first draft\n\n**Attachments:** plan.pdf\n")


def test_file_without_headers_is_rejected():
    with pytest.raises(SourceError, match="no headers"):
        convert_to_markdown("a.eml", "just some words")


def test_mhtml_gives_the_main_frame_and_its_url():
    message = EmailMessage()
    html = build_article('Café <a href="next">link</a>')
    message.set_content(
        html, "html", cte="quoted-printable", headers=["Content-Location: https://example.org/a/b"]
    )
    message.add_related("<p>Advertisement</p>", "html")
    content = convert_document(message.as_bytes(), Origin("a.mhtml"))
    assert (content.title, content.properties["url"]) == ("On lava", "https://example.org/a/b")
    assert "Café [link](https://example.org/a/next)" in content.body
    assert "Advertisement" not in content.body


def test_saved_html_records_its_url_and_does_not_resolve_local_images_against_it():
    html = "<!-- saved from url=(0036)https://example.org/a?utm_source=x -->"
    html += build_article('Text <img src="./a_files/p.png" alt="Plot">')
    content = convert_document(html.encode(), Origin("a.html"))
    assert content.properties["url"] == "https://example.org/a"
    assert "a_files" not in content.body


def test_multipart_body_without_its_boundary_is_read_as_text():
    assert convert_to_markdown("a.eml", 'Content-Type: multipart/mixed; boundary="b"\n\nhello') == "hello\n"


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r", "  \n"])
def test_soft_line_break_is_removed_with_any_line_ending(line_ending):
    message = f"Content-Transfer-Encoding: quoted-printable\n\nvolca={line_ending}no"
    assert convert_to_markdown("a.eml", message) == "volcano\n"
