"""The parts and relationships of an XLSX or XLSB package. Names are matched in any namespace, to include Strict."""

import posixpath
import zipfile
from typing import Any, NamedTuple
from urllib.parse import unquote

from ingest.formats.archives import read_xml


class Relationship(NamedTuple):
    kind: str  # the last segment of the relationship type, such as "worksheet"
    target: str  # a part's path from the package root, or an external URL


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        # Part names are case-insensitive, and some Windows programs write backslashes.
        self._entry_names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        self.workbook_path = next(iter(self.find_parts("", "officeDocument")), "xl/workbook.xml")

    def read_part(self, path: str) -> bytes:
        return self._archive.read(self._entry_names[path.lower()])

    def parse_part(self, path: str) -> Any:
        return read_xml(self._archive, self._entry_names[path.lower()])

    def read_relationships(self, path: str) -> dict[str, Relationship]:
        """Return the relationships of the part at `path`, by ID."""
        directory, name = posixpath.split(path)
        relationships_path = posixpath.join(directory, "_rels", f"{name}.rels")
        if relationships_path.lower() not in self._entry_names:
            return {}
        relationships = {}
        for element in self.parse_part(relationships_path).iter("{*}Relationship"):
            target = element.get("Target", "")
            if element.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(directory, unquote(target))).lstrip("/")
            relationships[element.get("Id")] = Relationship(
                element.get("Type", "").rpartition("/")[2], target
            )
        return relationships

    def find_parts(self, path: str, kind: str) -> list[str]:
        """Return the paths of the existing parts that the part at `path` refers to as `kind`."""
        targets = [item.target for item in self.read_relationships(path).values() if item.kind == kind]
        return [target for target in targets if target.lower() in self._entry_names]

    def find_workbook_parts(self, kind: str) -> list[str]:
        """Like `find_parts` for the workbook, with the conventional path as the default."""
        default_path = f"xl/{kind}{posixpath.splitext(self.workbook_path)[1]}"
        default_paths = [default_path] if default_path.lower() in self._entry_names else []
        return self.find_parts(self.workbook_path, kind) or default_paths


def get_relationship_id(element: Any) -> str:
    """Return the `r:id` attribute of `element`, or an empty string."""
    return next((str(value) for name, value in element.items() if name.endswith("}id")), "")
