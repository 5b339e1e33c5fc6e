"""What a gate rule can query: file metadata, labels, records and configuration."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from share.gate.metadata import FileMetadata
from share.local_config import LocalConfig
from share.opt_ins import OptIn
from vault.config.settings import BRACKETS, Settings
from vault.paths import get_path_key, is_within
from vault.privacy.coverage.resolver import Coverage
from vault.project import Project
from vault.records import (
    EVENT_KEY,
    ID_KEY,
    Event,
    Record,
    RecordState,
    compute_record_states,
    read_event,
    read_record,
)

if TYPE_CHECKING:
    from share.gate.attachments import FilteredAttachment

ORIGIN_KEY = "origin_bracket"  # the property that records which bracket an imported note came from


class Candidate(NamedTuple):
    """A file that is being evaluated for a bracket."""

    path: str
    metadata: FileMetadata
    bracket: str
    as_if_labelled: bool = False  # assume a label for `bracket`, or for an attachment a note that links to it


class GateContext:
    """A read-only view of the vault. It does no I/O except through `read_file` and `filter_attachment`."""

    def __init__(
        self,
        files: Mapping[str, FileMetadata],
        read_file: Callable[[str], bytes],
        filter_attachment: Callable[[str, bytes], FilteredAttachment],
        is_inaccessible: Callable[[str], bool],
        settings: Settings,
        never_share: Coverage,
        config: LocalConfig,
        opt_ins: Mapping[tuple[str, str], OptIn],
        destination_projects: Mapping[str, Project] = {},
        inaccessible_paths: Collection[str] = (),
    ) -> None:
        self.files = files
        self.read_file = read_file
        self.filter_attachment = filter_attachment
        self.is_inaccessible = is_inaccessible
        self.inaccessible_paths = inaccessible_paths  # placeholders, symlinks and unreadable entries
        self.settings = settings
        self.config = config
        self.opt_ins = opt_ins  # the latest entry by record ID and bracket, withdrawals included
        self.destination_projects = destination_projects  # of the directory destinations, by bracket
        self.never_share = never_share

    @cached_property
    def records(self) -> dict[str, Record]:
        """The memory records by path, including those with invalid frontmatter."""
        return {
            path: read_record(path, metadata.properties)
            for path, metadata in self.files.items()
            if ID_KEY in metadata.properties
            or (metadata.parse_error and ID_KEY.encode() + b":" in self.read_file(path))
        }

    @cached_property
    def events(self) -> list[Event]:
        return [
            event
            for path, metadata in self.files.items()
            if EVENT_KEY in metadata.properties and (event := read_event(path, metadata.properties))
        ]

    @cached_property
    def record_states(self) -> dict[str, RecordState]:
        """The state of each record, by path."""
        return compute_record_states(self.records.values(), self.events, "")

    def is_skipped(self, path: str) -> bool:
        for skipped_path in self.config.skipped:
            if is_within(path, skipped_path):
                return True
        return False

    def has_case_collision(self, path: str) -> bool:
        return self._path_key_counts[get_path_key(path)] > 1

    def has_label(self, path: str) -> bool:
        return bool(self._list_label_values(path))

    def get_label(self, path: str) -> str | None:
        """Return the bracket in the `share` property: "private" if it is absent or Boolean, None if it is invalid."""
        values = self._list_label_values(path)
        if not values or (len(values) == 1 and _is_boolean(values[0])):
            return "private"
        if len(values) > 1 or not isinstance(values[0], str):
            return None
        label = values[0].strip().lower()
        return label if label in BRACKETS else None

    def _list_label_values(self, path: str) -> list[object]:
        properties = self.files[path].properties
        return [value for key, value in properties.items() if key.lower() == "share" and value is not None]

    @cached_property
    def _path_key_counts(self) -> Counter[str]:
        return Counter(map(get_path_key, self.files))


def _is_boolean(value: object) -> bool:
    """Return True for the `share: true` or `share: false` of publishing plugins, quoted or not."""
    return str(value).strip().lower() in ("true", "false")
