"""The types shared by the modules that build a Map of Content."""

from collections.abc import Sequence
from typing import NamedTuple

FOLDER, TAG, QUERY = "folder", "tag", "query"


class MapSubject(NamedTuple):
    """What a map lists. Stored in its `moc` and `moc_of` properties."""

    kind: str  # FOLDER, TAG or QUERY
    value: str


class MapEntry(NamedTuple):
    """One note as a map lists it."""

    path: str
    name: str
    description: str
    type: str
    tags: Sequence[str]
    categories: Sequence[str]  # the names of the notes that its properties link to
    backlink_count: int
