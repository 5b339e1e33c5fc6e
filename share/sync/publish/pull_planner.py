"""Planning which of the other members' files to import, and which imported copies to delete."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from share.gate.context import ORIGIN_KEY
from share.gate.metadata import FileMetadata
from share.local_config import MEMBER_PATTERN, Destination
from share.remote_tree import RETRACTED_TOMBSTONE, RemoteTree
from share.skips import SkipCause, SkipReason
from share.sync.publish.conflict_copies import is_cloud_conflict_copy
from share.sync.publish.local_paths import (
    FileKey,
    choose_local_path,
    get_name_key,
    parse_remote_path,
    strip_member_suffix,
)
from share.sync.state import ImportedFile, PublishState
from vault.config.settings import BRACKETS
from vault.paths import ATTACHMENTS, SHARED_FOLDER, get_extension, has_text, is_note, is_under, join_path

_UNSUPPORTED_FILE = SkipReason(
    SkipCause.UNSUPPORTED_TYPE, "it is not a note or attachment in a member's directory"
)
_CONFLICT_COPY = SkipReason(SkipCause.UNSUPPORTED_TYPE, "it is a conflict copy that cloud storage created")


@dataclass
class PullPlan:
    """Paths are remote paths unless noted."""

    local_paths: dict[str, str] = field(default_factory=dict)  # the vault path of each file to keep a copy of
    link_targets: dict[FileKey, str] = field(default_factory=dict)  # the same, for all brackets
    layout_hash: str = ""  # of `link_targets`
    downloads: list[str] = field(default_factory=list)  # the local copy is missing, edited or out of date
    dropped: list[str] = field(default_factory=list)  # imported, but no longer in `local_paths`
    unretracted_notes: list[str] = field(default_factory=list)  # dropped notes that may be an accidental loss
    relocated: list[str] = field(default_factory=list)  # imported, and now assigned another vault path
    untracked_copies: list[str] = field(default_factory=list)  # vault paths; retracted, but not in the state
    skip_reasons: dict[str, SkipReason] = field(default_factory=dict)


class DeletionPlan(NamedTuple):
    local_paths: list[str]  # to delete from the vault
    remote_paths: list[str]  # to remove from `PublishState.imported_files` once their copies are deleted
    recoverable_paths: set[str]  # vault paths of copies that their author may not have retracted


def plan_pull(
    files: Mapping[str, FileMetadata],
    destination: Destination,
    tree: RemoteTree,
    state: PublishState,
    other_imports: Mapping[FileKey, ImportedFile],
) -> PullPlan:
    """Plan the import from `destination`. `other_imports` has the files imported from the other brackets."""
    planner = _PullPlanner(files, destination, tree, state, other_imports)
    planner.assign_local_paths(planner.select_remote_files())
    planner.plan_downloads()
    planner.plan_obsolete_copies()
    return planner.plan


def plan_deletions(
    plan: PullPlan, files: Collection[str], state: PublishState, *, keep_unretracted: bool
) -> DeletionPlan:
    """Select the copies to delete. With `keep_unretracted`, those notes and all dropped attachments are kept."""
    dropped = plan.dropped
    if keep_unretracted:
        kept_paths = set(plan.unretracted_notes)
        dropped = [path for path in dropped if is_note(path) and path not in kept_paths]
    remote_paths = [*dropped, *plan.relocated]
    copies = {*(state.imported_files[path].local_path for path in remote_paths), *plan.untracked_copies}
    copies.difference_update(plan.local_paths.values())
    # Attachments have no tombstones, so they count as retracted unless their author also lost a note.
    unretracted_notes = set(plan.unretracted_notes)
    members = {path.partition("/")[0] for path in unretracted_notes}
    recoverable_paths = {
        state.imported_files[path].local_path
        for path in dropped
        if path in unretracted_notes or (not is_note(path) and path.partition("/")[0] in members)
    }
    return DeletionPlan(sorted(path for path in copies if path in files), remote_paths, recoverable_paths)


class _PullPlanner:
    """Builds `plan`, and changes nothing else."""

    def __init__(
        self,
        files: Mapping[str, FileMetadata],
        destination: Destination,
        tree: RemoteTree,
        state: PublishState,
        other_imports: Mapping[FileKey, ImportedFile],
    ) -> None:
        self._files = files
        self._bracket = destination.bracket
        self._own_members = {destination.member, *state.former_members}
        self._is_directory = destination.is_directory
        self._tree = tree
        self._imports = state.imported_files
        self._previous_layout_hash = state.layout_hash
        self._other_imports = other_imports
        self.plan = PullPlan(skip_reasons=dict(tree.skip_reasons))

    def select_remote_files(self) -> dict[str, FileKey]:
        """Return the files to keep a copy of, by remote path."""
        selected = {}
        for remote_path, blob in self._tree.files.items():
            key = parse_remote_path(self._bracket, remote_path)
            if not key.path or key.member in self._own_members:
                continue  # a top-level file, such as a README, belongs to the repo
            is_supported = is_note(key.path) or get_extension(key.path) in ATTACHMENTS
            if not is_supported or not MEMBER_PATTERN.fullmatch(key.member):
                self.plan.skip_reasons[remote_path] = _UNSUPPORTED_FILE
            elif self._is_directory and is_cloud_conflict_copy(key.path):
                self.plan.skip_reasons[remote_path] = _CONFLICT_COPY
            elif not self._is_duplicate(key, blob):
                selected[remote_path] = key
        return selected

    def assign_local_paths(self, keys: Mapping[str, FileKey]) -> None:
        plan = self.plan
        current_paths = {path: file.local_path for path, file in self._imports.items() if path in keys}
        plan.link_targets = {key: file.local_path for key, file in self._other_imports.items()}
        own_names = {get_name_key(path) for path in self._files if not is_under(path, SHARED_FOLDER)}
        imported_names = set(map(get_name_key, (*plan.link_targets.values(), *current_paths.values())))
        for remote_path, key in keys.items():
            local_path = choose_local_path(key, current_paths.get(remote_path), own_names, imported_names)
            plan.local_paths[remote_path] = plan.link_targets[key] = local_path
            imported_names.add(get_name_key(local_path))
        # The hash is stored, so it is computed from plain tuples, whose repr has no field names.
        layout = sorted((tuple(key), local_path) for key, local_path in plan.link_targets.items())
        plan.layout_hash = sha256(ascii(layout).encode()).hexdigest()

    def plan_downloads(self) -> None:
        self.plan.downloads = [path for path in self.plan.local_paths if not self._is_up_to_date(path)]

    def plan_obsolete_copies(self) -> None:
        plan, tree = self.plan, self._tree
        for remote_path, imported in self._imports.items():
            if remote_path in plan.local_paths:
                if imported.local_path != plan.local_paths[remote_path]:
                    plan.relocated.append(remote_path)
            elif remote_path not in tree.skip_reasons:
                plan.dropped.append(remote_path)
                key = parse_remote_path(self._bracket, remote_path)
                if is_note(remote_path) and remote_path not in tree.files and not self._is_retracted(key):
                    plan.unretracted_notes.append(remote_path)
        plan.untracked_copies = self._find_untracked_copies()

    def _is_duplicate(self, key: FileKey, blob: str) -> bool:
        """Return True if a narrower bracket has the same note, as it does for a record with two opt-ins."""
        for bracket in BRACKETS[1 : BRACKETS.index(self._bracket)]:
            imported = self._other_imports.get(FileKey(bracket, key.member, key.path))
            if imported and imported.remote_blob == blob and is_note(key.path):
                return True
        return False

    def _is_up_to_date(self, remote_path: str) -> bool:
        imported = self._imports.get(remote_path)
        if imported is None or imported.local_path not in self._files:
            return False
        return (
            imported.local_path == self.plan.local_paths[remote_path]
            and imported.remote_blob == self._tree.files[remote_path]
            and imported.local_blob == self._files[imported.local_path].blob
            and (not imported.has_links or self.plan.layout_hash == self._previous_layout_hash)
        )

    def _is_retracted(self, key: FileKey) -> bool:
        return self._tree.get_tombstone(key.path, key.member) == RETRACTED_TOMBSTONE

    def _find_untracked_copies(self) -> list[str]:
        """Return the copies of retracted notes that were imported before the state was lost or reset."""
        folder = join_path(SHARED_FOLDER, self._bracket)
        tracked_paths = {file.local_path for file in self._imports.values()}
        untracked_paths = [
            path for path in self._files if path not in tracked_paths and is_under(path, folder)
        ]
        notes = []
        member_folders = set()
        for local_path in untracked_paths:
            key = parse_remote_path(self._bracket, local_path.removeprefix(folder + "/"))
            is_imported = ORIGIN_KEY in self._files[local_path].properties
            if is_imported and self._is_retracted(
                key._replace(path=strip_member_suffix(key.path, key.member))
            ):
                notes.append(local_path)
                member_folders.add(join_path(folder, key.member))
        # Attachments have no tombstones, so all untracked attachments of those members are included.
        attachments = [
            path
            for path in untracked_paths
            if not has_text(path) and any(is_under(path, member_folder) for member_folder in member_folders)
        ]
        return [*notes, *attachments]
