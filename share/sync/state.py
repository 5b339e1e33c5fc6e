"""What this machine stores about one destination. Losing it neither loses nor deletes a note."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self, override

from index.locks import acquire_lock
from share.blobs import BlobUpdates, apply_blob_updates
from share.local_config import Destination, DestinationKind
from share.sync.report import SyncStatus
from vault.errors import RefusedError
from vault.paths import join_path
from vault.root import Vault
from vault.storage.json_state import load_json_as, save_json

CONFIG_LOCK_TIMEOUT = 10.0  # seconds that a configuration change waits for a running sync
_STATE_FILE = "state.json"


class PendingPush(NamedTuple):
    """Saved before a push, so that the next run can adopt it if the reply is lost."""

    commit: str
    base_updates: BlobUpdates
    settings: dict[str, Any]  # the synced settings after the push; empty for a publish destination

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> PendingPush:
        return cls(commit=data["commit"], base_updates=data["agreed"], settings=data["settings"])

    def to_json(self) -> dict[str, Any]:
        return {"commit": self.commit, "agreed": self.base_updates, "settings": self.settings}


class PendingWrite(NamedTuple):
    """Saved before a pull writes a file, so that the next run can advance its merge base after a crash."""

    local_blob: str
    remote_blob: str


class RetractedCopy(NamedTuple):
    """The local copy of a file that another machine retracted from `self`. It is stored as a JSON array."""

    blob: str
    sketch: list[int]  # see `compute_sketch`; identifies the file after a rename with edits


class ImportedFile(NamedTuple):
    """A teammate's file and its copy in the vault. It is stored as a JSON array."""

    local_path: str
    remote_blob: str
    local_blob: str
    has_links: bool

    @classmethod
    def from_json(cls, values: list[Any]) -> ImportedFile:
        local_path, remote_blob, local_blob, has_links = values
        return cls(local_path, remote_blob, local_blob, has_links)

    def to_json(self) -> list[Any]:
        return [self.local_path, self.remote_blob, self.local_blob, self.has_links]


@dataclass
class SyncState:
    """The state that every kind of destination has. Paths are vault paths unless noted."""

    tip: str = ""
    is_confirmed: bool = False  # the user has confirmed the first push
    merge_bases: dict[str, str] = field(default_factory=dict)  # the remote blob when both sides last matched
    resendable_paths: list[str] = field(default_factory=list)  # may be sent despite a tombstone
    one_sided_paths: list[str] = field(default_factory=list)  # only local or only remote at the last push
    pending_push: PendingPush | None = None
    idle_key: str = ""  # set by a run that left nothing to do; see `share.sync.runner`
    status: SyncStatus = SyncStatus.IDLE
    error: str = ""
    last_pull: str | None = None
    last_push: str | None = None

    @property
    def has_synced_files(self) -> bool:
        return bool(self.merge_bases)

    def list_imported_paths(self) -> list[str]:
        """Return the vault paths of teammates' files."""
        return []

    def get_remote_blobs(self, member: str) -> dict[str, str]:
        """Return the last synced blob ID by remote path. `member` is this user's directory on the remote."""
        return {join_path(member, path): blob for path, blob in self.merge_bases.items()}

    def force_path(self, path: str) -> None:
        """Let the next push send `path` although another machine retracted or changed it."""
        self.resendable_paths = sorted({*self.resendable_paths, path})

    def adopt_push(self, push: PendingPush) -> None:
        """Record that `push` reached the remote."""
        apply_blob_updates(self.merge_bases, push.base_updates)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            tip=data.get("tip", ""),
            is_confirmed=data.get("is_confirmed", False),
            merge_bases=data.get("base", {}),
            resendable_paths=data.get("liftable", []),
            one_sided_paths=data.get("one_sided", []),
            pending_push=PendingPush.from_json(data["sending"]) if data.get("sending") else None,
            idle_key=data.get("idle", ""),
            status=SyncStatus(data.get("status", "idle")),
            error=data.get("error", ""),
            last_pull=data.get("last_pull"),
            last_push=data.get("last_push"),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "tip": self.tip,
            "is_confirmed": self.is_confirmed,
            "base": self.merge_bases,
            "liftable": self.resendable_paths,
            "one_sided": self.one_sided_paths,
            "sending": self.pending_push.to_json() if self.pending_push else {},
            "idle": self.idle_key,
            "status": self.status.value,
            "error": self.error,
            "last_pull": self.last_pull,
            "last_push": self.last_push,
        }


@dataclass
class TwoWayState(SyncState):
    retracted_blobs: dict[str, str] = field(
        default_factory=dict
    )  # the merge base when each path was retracted
    tombstones: list[str] = field(default_factory=list)  # remote paths; publish destinations honor them too
    settings: dict[str, Any] = field(default_factory=dict)  # the merge base of the synced settings
    gate_choices: dict[str, list[str]] = field(default_factory=dict)  # their merge base, by kind
    pending_writes: dict[str, PendingWrite] = field(default_factory=dict)
    local_renames: dict[str, str] = field(default_factory=dict)  # not yet pushed; by key of `merge_bases`
    retracted_copies: dict[str, RetractedCopy] = field(default_factory=dict)
    suspected_renames: list[str] = field(default_factory=list)  # deleted when a private file was added

    @override
    def adopt_push(self, push: PendingPush) -> None:
        super().adopt_push(push)
        self.settings = push.settings or self.settings

    @classmethod
    @override
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        state = super().from_json(data)
        state.retracted_blobs = data.get("kept", {})
        state.tombstones = data.get("tombstones", [])
        state.settings = data.get("settings", {})
        state.gate_choices = data.get("gate", {})
        state.pending_writes = {
            path: PendingWrite(local_blob, remote_blob)
            for path, (local_blob, remote_blob) in data.get("applying", {}).items()
        }
        state.local_renames = data.get("local_renames", {})
        state.retracted_copies = {
            path: RetractedCopy(blob, sketch)
            for path, (blob, sketch) in data.get("retracted_copies", {}).items()
        }
        state.suspected_renames = data.get("suspected_renames", [])
        return state

    @override
    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "kept": self.retracted_blobs,
            "tombstones": self.tombstones,
            "settings": self.settings,
            "gate": self.gate_choices,
            "applying": {
                path: [write.local_blob, write.remote_blob] for path, write in self.pending_writes.items()
            },
            "local_renames": self.local_renames,
            "retracted_copies": {path: list(copy) for path, copy in self.retracted_copies.items()},
            "suspected_renames": self.suspected_renames,
        }


@dataclass
class PublishState(SyncState):
    source_blobs: dict[str, str] = field(default_factory=dict)  # the local blob behind each published copy
    forced_paths: list[str] = field(default_factory=list)  # to send although the remote copy changed
    version_history: dict[str, list[str]] = field(
        default_factory=dict
    )  # published blobs; directory remotes only
    # The merge bases by earlier --member name, until that directory is retracted.
    former_members: dict[str, dict[str, str]] = field(default_factory=dict)
    imported_files: dict[str, ImportedFile] = field(default_factory=dict)  # by remote path
    layout_hash: str = ""  # of all the paths that imported links were resolved against

    @property
    @override
    def has_synced_files(self) -> bool:
        return bool(self.merge_bases or self.imported_files)

    @override
    def list_imported_paths(self) -> list[str]:
        return [file.local_path for file in self.imported_files.values()]

    @override
    def get_remote_blobs(self, member: str) -> dict[str, str]:
        imported_blobs = {path: file.remote_blob for path, file in self.imported_files.items()}
        return super().get_remote_blobs(member) | imported_blobs

    @override
    def force_path(self, path: str) -> None:
        super().force_path(path)
        self.forced_paths = sorted({*self.forced_paths, path})

    @classmethod
    @override
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        state = super().from_json(data)
        state.source_blobs = data.get("sources", {})
        state.forced_paths = data.get("overruling", [])
        state.version_history = data.get("earlier", {})
        state.former_members = data.get("former_members", {})
        state.imported_files = {
            path: ImportedFile.from_json(values) for path, values in data.get("arrivals", {}).items()
        }
        state.layout_hash = data.get("layout", "")
        return state

    @override
    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "sources": self.source_blobs,
            "overruling": self.forced_paths,
            "earlier": self.version_history,
            "former_members": self.former_members,
            "arrivals": {path: file.to_json() for path, file in self.imported_files.items()},
            "layout": self.layout_hash,
        }


_STATE_TYPES: dict[DestinationKind, type[SyncState]] = {
    DestinationKind.TWO_WAY: TwoWayState,
    DestinationKind.PUBLISH: PublishState,
}


@contextmanager
def lock_sync_state(vault: Vault, timeout: float = 0) -> Iterator[None]:
    """Hold the lock for all sync state and local configuration of `vault`."""
    with acquire_lock(vault.state_directory / "sync.lock", timeout) as is_acquired:
        if not is_acquired:
            raise RefusedError(
                "Sync is busy: another run is working on this vault. Try again when it has finished."
            )
        yield


def get_state_directory(vault: Vault, destination_name: str) -> Path:
    return vault.state_directory / "sync" / destination_name


def load_state(vault: Vault, destination: Destination) -> SyncState:
    """Load the state of `destination`, as the type for its kind."""
    return load_state_as(_STATE_TYPES[destination.kind], vault, destination)


def load_state_as[State: SyncState](state_type: type[State], vault: Vault, destination: Destination) -> State:
    file = get_state_directory(vault, destination.name) / _STATE_FILE
    return load_json_as(file, state_type.from_json) or state_type()


def save_state(vault: Vault, destination: Destination, state: SyncState) -> None:
    save_json(get_state_directory(vault, destination.name) / _STATE_FILE, state.to_json())
