"""Edit the XML parts of an Office Open XML or OpenDocument package in memory."""

import io
import posixpath
import re
import zipfile
from copy import deepcopy
from typing import Any
from urllib.parse import unquote

from lxml import etree

from ingest.formats.archives import open_archive

MAX_MARKUP_BYTES = 50_000_000  # the lxml and anydoc trees take about 30 times this much memory
RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
R = f"{{{RELATIONSHIP_NAMESPACE}}}"
_EMPTY_RELATIONSHIPS = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_TRANSITIONAL_NAMESPACE = rb"http://schemas.openxmlformats.org/\1/2006/"
_MARKUP_SUFFIXES = (".xml", ".rels", "mimetype")

type Element = Any


class Package:
    def __init__(self, data: bytes) -> None:
        self.archive = open_archive(data, MAX_MARKUP_BYTES)
        self.names = set(self.archive.namelist())
        self._roots: dict[str, Element] = {}

    def load_part(self, name: str, default_xml: str = "") -> Element:
        """Return the editable root of the part `name`. A missing part is created from `default_xml`, if given."""
        if name not in self._roots:
            xml = default_xml.encode() if default_xml and name not in self.names else self.archive.read(name)
            parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
            self._roots[name] = etree.fromstring(_STRICT_NAMESPACE.sub(_TRANSITIONAL_NAMESPACE, xml), parser)
        return self._roots[name]

    def load_relationships(self, part_name: str) -> Element:
        directory, file_name = posixpath.split(part_name)
        return self.load_part(posixpath.join(directory, "_rels", f"{file_name}.rels"), _EMPTY_RELATIONSHIPS)

    def find_related_parts(self, part_name: str, relationship_type: str) -> dict[str, str]:
        """Return the names of existing parts by relationship id. `relationship_type` is the last URI segment."""
        targets = {
            relationship.get("Id"): _resolve_target(part_name, relationship.get("Target", ""))
            for relationship in self.load_relationships(part_name)
            if relationship.get("Type", "").endswith(f"/{relationship_type}")
        }
        return {identifier: name for identifier, name in targets.items() if name in self.names}

    def find_related_part(self, part_name: str, relationship_type: str, default: str = "") -> str:
        return next(iter(self.find_related_parts(part_name, relationship_type).values()), default)

    def import_part(self, source_name: str, destination_name: str) -> Element:
        """Return a copy of the part `source_name` whose relationship ids are valid in `destination_name`."""
        root = deepcopy(self.load_part(source_name))
        for relationship in map(deepcopy, self.load_relationships(source_name)):
            relationship.set("Id", source_name + relationship.get("Id"))
            if relationship.get("TargetMode") != "External":
                relationship.set("Target", "/" + _resolve_target(source_name, relationship.get("Target", "")))
            self.load_relationships(destination_name).append(relationship)
        for identifier in root.xpath("//@r:*", namespaces={"r": RELATIONSHIP_NAMESPACE}):
            identifier.getparent().set(identifier.attrname, source_name + identifier)
        return root

    def serialize(self) -> bytes:
        """Return the edited package. Media files are emptied, since they are not used."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as copy:
            for name in sorted(self.names | self._roots.keys()):
                if name in self._roots:
                    copy.writestr(name, etree.tostring(self._roots[name], encoding="utf-8"))
                else:
                    copy.writestr(name, self.archive.read(name) if name.endswith(_MARKUP_SUFFIXES) else b"")
        return buffer.getvalue()


def append_element(parent: Element, *tags: str, text: str | None = None) -> Element:
    """Append a chain of nested `tags` to `parent`, and return the innermost element, which gets `text`."""
    for tag in tags:
        parent = etree.SubElement(parent, tag)
    parent.text = text
    return parent


def remove_element(element: Element) -> None:
    """Remove `element` from its parent, but keep its tail text."""
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return
    if element.tail and previous is not None:
        previous.tail = (previous.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def _resolve_target(part_name: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part_name), unquote(target))).lstrip("/")
