import pytest

from ingest.formats.registry import Origin, convert_document
from tests.ingest.samples import convert_to_markdown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Top\n===\n\nSub\n---\n\ntext", "# Top\n\n## Sub\n\ntext\n"),
        ("``a_b *c*`` and `site <https://example.org/>`_", "`a_b *c*` and [site](https://example.org/)\n"),
        (".. code-block:: python\n   :linenos:\n\n   y[0] = '$x'", "```python\ny[0] = '$x'\n```\n"),
        (":func:`~a.b.run` and :ref:`the guide <guide>`", "`run` and the guide\n"),
        (".. class:: Pool(size)\n\n   Holds *workers*.", "*class* `Pool(size)`\n\nHolds *workers*.\n"),
        ("$HOME/$USER and :math:`x^2`", "\\$HOME/\\$USER and $x^2$\n"),
        ("Text [#]_\n\n.. [#] Note.", "Text [^1]\n\n[^1]: Note.\n"),
        (":Version: 1.10", "- **Version:** 1.10\n"),
        (".. a comment\n\n#tag [[link]] $5 or $6", "\\#tag \\[\\[link\\]\\] \\$5 or \\$6\n"),
    ],
)
def test_markup_is_converted(text, expected):
    assert convert_to_markdown("a.rst", text) == expected


@pytest.mark.parametrize(
    "directive",
    [
        ".. include:: {path}",
        ".. raw:: html\n   :file: {path}",
        ".. csv-table::\n   :file: {path}",
    ],
)
def test_directive_does_not_read_another_file_and_is_reported(tmp_path, monkeypatch, directive):
    (tmp_path / "other.txt").write_text("canary")
    (tmp_path / "docutils.conf").write_text("[general]\nfile_insertion_enabled: yes\nraw_enabled: yes\n")
    monkeypatch.chdir(tmp_path)
    content = convert_document(directive.format(path="other.txt").encode(), Origin("a.rst"))
    assert "canary" not in content.body
    assert content.body.startswith("```\n.. ")
    assert "the first at line 1" in content.notices[0]


def test_relative_link_uses_the_resolver_of_its_origin():
    origin = Origin("a.rst", resolve_url=lambda target: f"https://example.org/{target}")
    assert convert_document(b"`next <b.rst>`_", origin).body == "[next](https://example.org/b.rst)\n"
