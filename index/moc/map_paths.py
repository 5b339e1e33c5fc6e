"""Assigning a vault path to each page of each map."""

from collections.abc import Iterable

from index.engine import schema
from index.moc.model import FOLDER, MapSubject
from index.snapshot import Snapshot
from vault.filenames import make_unique_stem, sanitize_stem
from vault.model import get_text_property
from vault.paths import get_folder, get_name, get_path_key, get_stem, is_within, join_path

FRONT_PAGE = 0  # the part number of a map's front page
_MAX_QUALIFIER_LENGTH = 40


class MapPaths:
    """The paths of existing and new maps. An existing map keeps its path, even if the user has moved it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.occupied_paths: list[str] = []  # default map paths at which the user has another file
        self._output_folder = snapshot.vault.settings.folders.get("moc", "MOCs")
        self._existing = _find_existing_pages(snapshot)
        self._assigned = dict(self._existing)
        self._path_by_name = {get_path_key(get_name(path)): path for path in snapshot.signatures}

    @property
    def assigned_paths(self) -> Iterable[str]:
        return self._assigned.values()

    def get_front_path(self, subject: MapSubject) -> str | None:
        return self._assigned.get((subject, FRONT_PAGE))

    def list_existing_paths(self, subject: MapSubject) -> set[str]:
        """Return the pages already in the vault for `subject` and, if it is a folder, for its subfolders."""
        return {
            path
            for (other, _), path in self._existing.items()
            if other == subject
            or (other.kind == subject.kind == FOLDER and is_within(other.value, subject.value))
        }

    def assign_path(self, subject: MapSubject, part: int) -> str:
        """Return the path of a page. A new page gets a file name that is unique in the whole vault."""
        if (subject, part) in self._assigned:
            return self._assigned[subject, part]
        stem = self._get_default_stem(subject, part)
        owner = self._path_by_name.get(get_path_key(f"{stem}.md"))
        if owner and get_folder(owner) == self._output_folder and owner not in self._assigned.values():
            self.occupied_paths.append(owner)
        qualifier = sanitize_stem(get_name(get_folder(subject.value)) or subject.kind)[:_MAX_QUALIFIER_LENGTH]
        name = make_unique_stem(stem, self._is_stem_taken, qualifier) + ".md"
        path = join_path(self._output_folder, name)
        self._assigned[subject, part] = path
        self._path_by_name[get_path_key(name)] = path
        return path

    def _get_default_stem(self, subject: MapSubject, part: int) -> str:
        if part != FRONT_PAGE:
            return f"{get_stem(self._assigned[subject, FRONT_PAGE])}, part {part}"
        if subject.kind == FOLDER:
            name = get_name(subject.value) or "Vault"
        else:
            name = f"{subject.kind.title()} {subject.value}"
        return f"{sanitize_stem(name)} MOC"

    def _is_stem_taken(self, stem: str) -> bool:
        return get_path_key(f"{stem}.md") in self._path_by_name


def get_canvas_path(page_path: str) -> str:
    return page_path[: -len("md")] + "canvas"


def _find_existing_pages(snapshot: Snapshot) -> dict[tuple[MapSubject, int], str]:
    """Return the path for each (subject, part number). Of several copies of a page, the first by path is used."""
    pages: dict[tuple[MapSubject, int], str] = {}
    for doc in snapshot.sort_by_path(snapshot.get_flagged(schema.GENERATED)):
        properties = snapshot.get_properties(doc)
        if kind := get_text_property(properties, "moc"):
            subject = MapSubject(kind, str(properties.get("moc_of") or ""))
            part = get_text_property(properties, "moc_part")
            pages.setdefault((subject, int(part) if part.isdigit() else FRONT_PAGE), snapshot.paths[doc])
    return pages
