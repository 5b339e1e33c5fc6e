import json

from tests.ingest.samples import (
    build_zip,
    convert_to_markdown,
)


def test_epub_chapters_are_in_spine_order():
    items = "".join(
        f'<item id="{name}" href="{name}.xhtml" media-type="application/xhtml+xml"/>' for name in "ab"
    )
    files = {
        "META-INF/container.xml": '<c><rootfile full-path="x/p.opf"/></c>',
        "x/p.opf": f'<p>{items}<itemref idref="b"/><itemref idref="a"/></p>',
        "x/a.xhtml": "<head><title/></head><p>last</p>",
        "x/b.xhtml": "<p>first</p>",
    }
    assert convert_to_markdown("a.epub", build_zip(files)) == "first\n\nlast\n"


def test_notebook_keeps_math_code_and_output():
    cells = [
        {"cell_type": "markdown", "source": "So $x^2$"},
        {"cell_type": "code", "source": ["1"], "outputs": [{"text": ["2\n"]}]},
    ]
    expected = "So $x^2$\n\n```python\n1\n```\n\n```text\n2\n```\n"
    assert convert_to_markdown("a.ipynb", json.dumps({"cells": cells})) == expected
