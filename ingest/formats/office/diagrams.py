"""Order the nodes of SmartArt diagrams. anydoc lists them in order of creation, and ignores their hierarchy."""

from collections import defaultdict

from ingest.formats.office.charts import A
from ingest.formats.office.package import Element, Package

D = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}"
_MAX_DEPTH = 9


def normalize_diagrams(package: Package, part_name: str) -> None:
    """Rewrite each diagram that the part `part_name` refers to."""
    for name in set(package.find_related_parts(part_name, "diagramData").values()):
        _sort_nodes(package.load_part(name))


def _sort_nodes(root: Element) -> None:
    """Sort the nodes depth first, and prefix each one's text with a dash for each level below the top."""
    nodes = {node.get("modelId"): node for node in root.iter(f"{D}pt")}
    child_ids = defaultdict(list)
    for connection in sorted(root.iter(f"{D}cxn"), key=lambda element: int(element.get("srcOrd", 0))):
        if connection.get("type", "parOf") == "parOf":
            child_ids[connection.get("srcId")].append(connection.get("destId"))
    stack = [(node_id, -1) for node_id, node in nodes.items() if node.get("type") == "doc"]
    while stack:
        node_id, depth = stack.pop()
        if (node := nodes.pop(node_id, None)) is None:
            continue
        node.getparent().append(node)
        if (text := node.find(f".//{A}t")) is not None:
            text.text = "– " * min(depth, _MAX_DEPTH) + (text.text or "")
        stack += ((child_id, depth + 1) for child_id in reversed(child_ids[node_id]))
