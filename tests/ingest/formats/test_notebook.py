import json

import pytest

from ingest.formats.registry import Origin, convert_document


def convert_outputs(*outputs):
    notebook = {"cells": [{"cell_type": "code", "source": "", "outputs": outputs}]}
    return convert_document(json.dumps(notebook).encode(), Origin("a.ipynb"))


@pytest.mark.parametrize(
    ("media_type", "value", "expected"),
    [
        ("text/markdown", ["**Mean** ", "#tag"], "**Mean** \\#tag\n"),
        (
            "text/html",
            "<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></table>",
            "| 1 | 2 |",
        ),
        ("text/latex", "$x^2$", "$x^2$\n"),
        ("text/latex", "\\begin{align}x\\end{align}", "$$\n\\begin{align}x\\end{align}\n$$\n"),
        ("application/json", {"a": 1}, '"a": 1'),
    ],
)
def test_rich_output_replaces_the_repr(media_type, value, expected):
    body = convert_outputs({"data": {media_type: value, "text/plain": "<object>"}}).body
    assert expected in body
    assert "object" not in body


def test_stream_shows_the_final_state_of_the_terminal():
    chunks = ["\x1b[?25l10%\r", "\x1b[2K100%\r\n", "done\x1b[?25h\n"]
    assert convert_outputs(*({"text": chunk} for chunk in chunks)).body == "```text\n100%\ndone\n```\n"


def test_skipped_images_and_truncated_outputs_are_counted():
    content = convert_outputs({"data": {"image/png": "AA=="}}, {"text": "line\n" * 70})
    assert content.notices == [
        "image and interactive outputs were skipped: 1",
        "outputs were truncated to 60 lines: 1",
    ]


def test_code_cannot_leave_its_fence_or_run_as_a_script():
    cells = [{"cell_type": "code", "source": "`\x00``\n#tag <% x %>"}]
    notebook = {"metadata": {"language_info": {"name": "dataviewjs"}}, "cells": cells}
    body = convert_document(json.dumps(notebook).encode(), Origin("a.ipynb")).body
    assert body == "````text\n```\n#tag <\u2060% x %>\n````\n"
