"""The values that planners take and return. A planner changes nothing, so a dry run only reports its plan."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from share.blobs import BlobUpdates
from share.reasons import Effect, Reason, ReasonCode

MAX_UNCONFIRMED_REMOVALS = 20


class LocalChange(NamedTuple):
    """A write to, or deletion of, one file in the vault."""

    path: str
    data: bytes | None  # None deletes the file
    expected_blob: str | None  # its current `FileMetadata.blob`; None if it must not exist
    backup: bool = True


class Retractions(NamedTuple):
    """The retractions on `self`. A file too private for the user's machines is too private for other people."""

    tombstones: Sequence[str] = ()  # remote paths
    resendable_paths: Sequence[str] = ()  # vault paths that this machine may send despite their tombstones


class PushApproval(NamedTuple):
    """What the user has confirmed in this run."""

    new_paths: Collection[str] | None = ()  # may be sent for the first time; None allows any path
    mass_removal: bool = False
    unknown_paths: Collection[str] = ()  # may be retracted although this machine never had them
    reverts: bool = False  # files that git reverted to an older version may be sent


@dataclass
class PushPlan:
    """Paths are vault paths, except in `control_files`."""

    uploads: dict[str, bytes | None] = field(default_factory=dict)  # None: read the file when it is sent
    removals: list[str] = field(default_factory=list)
    retractions: list[str] = field(default_factory=list)
    former_retractions: list[str] = field(default_factory=list)  # remote paths under an earlier --member
    control_files: dict[str, bytes | None] = field(default_factory=dict)  # by remote path; None removes it
    base_updates: BlobUpdates = field(default_factory=dict)  # for files that already match the remote
    held: dict[str, list[Reason]] = field(default_factory=dict)
    unconfirmed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # deleted locally, and kept without --publish-removals
    # The next values of the state fields with the same names.
    resendable_paths: set[str] = field(default_factory=set)
    one_sided_paths: set[str] = field(default_factory=set)
    suspected_renames: set[str] = field(default_factory=set)

    def is_empty(self) -> bool:
        return not (
            self.uploads or self.removals or self.retractions or self.former_retractions or self.control_files
        )


def build_mass_removal_holds(paths: Collection[str]) -> dict[str, list[Reason]]:
    reason = Reason(
        ReasonCode.MASS_REMOVAL,
        f"removing {len(paths):,} files at once may be accidental",
        "If it is intended, run the command again with --yes.",
        Effect.HOLD,
    )
    return {path: [reason] for path in paths}


def build_self_retraction_reason(path: str) -> Reason:
    return Reason(
        ReasonCode.RETRACTED,
        "another of your machines retracted this file from self",
        f"Delete it, or move it under a never-share rule. To send it, run `pumice sync unskip '{path}'`.",
        Effect.HOLD,
    )
