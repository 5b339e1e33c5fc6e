import json

import pytest

from vault.markdown.canvas import Canvas


@pytest.mark.parametrize("text", ["", " \n", "\ufeff{}", '{"nodes": 1, "edges": [2]}'])
def test_canvas_without_node_objects_is_empty(text):
    assert Canvas.parse_json(text).is_empty


@pytest.mark.parametrize("text", ["{", "[]", "[" * 200_000], ids=["truncated", "array", "nested"])
def test_invalid_canvas_raises_value_error(text):
    with pytest.raises(ValueError):
        Canvas.parse_json(text)


def test_markdown_lines_map_to_file_lines():
    canvas = Canvas.parse_json(json.dumps({"nodes": [{"text": "a\r\nb"}, {"file": "c.md"}]}, indent=1))
    assert canvas.render_markdown() == "a\nb\n\nc.md"
    assert [canvas.get_file_line(line) for line in (1, 2, 4)] == [4, 4, 7]


def test_user_nodes_are_separate_from_generated_nodes():
    generated_node, user_node = {"id": "pumice-1", "x": 0}, {"id": "2"}
    canvas = Canvas({"generated": "pumice", "nodes": [generated_node, user_node]})
    assert canvas.exclude_generated().data == {"nodes": [user_node], "edges": []}
    digest = canvas.compute_generated_digest()
    assert digest == Canvas({"nodes": [generated_node]}).compute_generated_digest()
    assert digest != Canvas({"nodes": [generated_node | {"x": 1}]}).compute_generated_digest()
