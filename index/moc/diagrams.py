"""Selecting a map's main links and rendering them as a Mermaid diagram or a JSON Canvas."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

from index.moc.model import MapEntry
from vault.markdown.generated import GENERATED_ID_PREFIX
from vault.markdown.plain_text import truncate_text

type Edge = tuple[str, str]  # source and target
type Adjacency = Mapping[str, set[str]]

_MAX_EDGES = 12
_MAX_EDGES_PER_NODE = 2
_MAX_BRIDGE_NOTES = 3
_MAX_EDGES_PER_BRIDGE = 3
_MAX_LABEL_LENGTH = 34
_MAX_CANVAS_GROUPS = 8
_MAX_CARDS_PER_GROUP = 6
_CARD_WIDTH, _CARD_HEIGHT, _GAP = 360, 240, 40
_MERMAID_SYNTAX = re.compile(r"[\x00-\x1f\"#$%&*<>\[\\\]_`~]|^[-+]|(?<=\d)[.)](?= )")


def select_main_edges(ranked_paths: Sequence[str], outgoing: Adjacency) -> list[Edge]:
    """Return links between each note and higher-ranked ones, limited per note to keep the diagram legible."""
    edges: list[Edge] = []
    for rank, path in enumerate(ranked_paths):
        note_edges = []
        for higher_path in ranked_paths[:rank]:
            if higher_path in outgoing.get(path, ()):
                note_edges.append((path, higher_path))
            elif path in outgoing.get(higher_path, ()):
                note_edges.append((higher_path, path))
        edges += note_edges[:_MAX_EDGES_PER_NODE]
    return edges[:_MAX_EDGES]


def select_bridge_edges(ranked_paths: Sequence[str], outgoing: Adjacency, incoming: Adjacency) -> list[Edge]:
    """Return the links of other notes that link to several of `ranked_paths`.

    A source's score is divided by its total link count, so that notes that list everything rank low.
    """
    sources = sorted(
        {source for path in ranked_paths for source in incoming.get(path, ())} - set(ranked_paths)
    )
    targets = {source: [path for path in ranked_paths if path in outgoing[source]] for source in sources}
    bridges = [source for source in sources if len(targets[source]) > 1]
    bridges.sort(key=lambda source: -len(targets[source]) / (len(outgoing[source]) + 5))
    return [
        (source, target)
        for source in bridges[:_MAX_BRIDGE_NOTES]
        for target in targets[source][:_MAX_EDGES_PER_BRIDGE]
    ]


def render_mermaid(edges: Sequence[Edge], labels: Mapping[str, str]) -> str:
    """Return a Mermaid code block, or an empty string if there are no `edges`."""
    if not edges:
        return ""
    nodes = dict.fromkeys(node for edge in edges for node in edge)
    node_ids = {node: f"n{index}" for index, node in enumerate(nodes)}
    lines = [f'    {node_id}["{_escape_label(labels[node])}"]' for node, node_id in node_ids.items()]
    lines += [f"    {node_ids[source]} --> {node_ids[target]}" for source, target in edges]
    return "\n".join(["```mermaid", "graph LR", *lines, "```"])


def render_canvas(groups: Mapping[str, Sequence[MapEntry]], outgoing: Adjacency) -> str:
    """Return canvas JSON with a column for each of the first `groups`, holding its most-linked notes."""
    nodes: list[dict[str, Any]] = []
    card_paths: list[str] = []
    for column, (heading, entries) in enumerate(list(groups.items())[:_MAX_CANVAS_GROUPS]):
        cards = sorted(entries, key=lambda entry: -entry.backlink_count)[:_MAX_CARDS_PER_GROUP]
        x = column * (_CARD_WIDTH + 5 * _GAP)
        height = len(cards) * (_CARD_HEIGHT + _GAP) + _GAP
        group_node = _build_node(heading, x, 0, _CARD_WIDTH + 2 * _GAP, height)
        nodes.append(group_node | {"type": "group", "label": heading})
        for row, entry in enumerate(cards):
            y = _GAP + row * (_CARD_HEIGHT + _GAP)
            card_node = _build_node(entry.path, x + _GAP, y, _CARD_WIDTH, _CARD_HEIGHT)
            nodes.append(card_node | {"type": "file", "file": entry.path})
            card_paths.append(entry.path)
    links = [
        (source, target)
        for source in card_paths
        for target in card_paths
        if target in outgoing.get(source, ())
    ]
    edges = [
        {
            "id": _compute_id(f"{source}\n{target}"),
            "fromNode": _compute_id(source),
            "toNode": _compute_id(target),
        }
        for source, target in links[: _MAX_EDGES_PER_NODE * len(card_paths)]
    ]
    return json.dumps({"nodes": nodes, "edges": edges})


def _build_node(name: str, x: int, y: int, width: int, height: int) -> dict[str, Any]:
    return {"id": _compute_id(name), "x": x, "y": y, "width": width, "height": height}


def _compute_id(name: str) -> str:
    return f"{GENERATED_ID_PREFIX}{crc32(name.encode(errors='replace')):08x}"


def _escape_label(text: str) -> str:
    """Truncate `text` and replace its punctuation by entity codes. Mermaid parses a label as Markdown and HTML."""
    label = truncate_text(" ".join(text.split()), _MAX_LABEL_LENGTH)
    return _MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", label) or "?"
