"""Per-machine sync configuration. It is stored outside the vault, so that a vault cannot name a remote."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from vault.config.settings import BRACKETS
from vault.errors import InputError, validate_choice
from vault.paths import is_hidden, parse_os_path
from vault.root import Vault
from vault.storage.file_status import is_directory, path_exists
from vault.storage.json_state import load_json_as, save_json

LOCAL_CONFIG_FILE = "choices.json"
SELF = "self"
# In sync order. `self` is first because it can pull a never-share rule that applies to the others.
DESTINATION_NAMES = (SELF, *BRACKETS[1:])
MODE_OFF = "off"
MODE_ARTIFACTS_ONLY = "artifacts-only"
MODE_FULL = "full"
MODES = (MODE_OFF, MODE_ARTIFACTS_ONLY, MODE_FULL)
MEMBER_PATTERN = re.compile(r"\w[\w.@+-]{0,63}(?<!\.)")


class DestinationKind(Enum):
    """Selects the gate policy, the session class and the state type of a destination."""

    TWO_WAY = auto()  # exact bytes in both directions, between one user's machines
    PUBLISH = auto()  # redacted copies, in one directory per member


def get_bracket_kind(bracket: str) -> DestinationKind:
    """Return the kind of destination that serves `bracket`, which may be `self`."""
    return DestinationKind.TWO_WAY if bracket == SELF else DestinationKind.PUBLISH


class Destination(NamedTuple):
    name: str  # identifies the destination in commands, state directories, reports and receipts
    remote: str
    member: str = ""  # this user's directory on the remote; empty for a two-way destination
    mode: str = MODE_FULL
    is_directory: bool = False  # a plain directory instead of a git remote
    stage: bool = False  # run `git add` on that directory after a push
    branch: str = ""  # of a git remote; empty follows the remote's HEAD

    @property
    def bracket(self) -> str:
        """The audience that the gate evaluates files for. Each destination is named after its bracket."""
        return self.name

    @property
    def kind(self) -> DestinationKind:
        return get_bracket_kind(self.bracket)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Destination:
        return cls(
            name=data["name"],
            remote=data["remote"],
            member=data["member"],
            mode=data["mode"],
            is_directory=data["is_folder"],
            stage=data["stage"],
            branch=data.get("branch", ""),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "remote": self.remote,
            "member": self.member,
            "mode": self.mode,
            "is_folder": self.is_directory,
            "stage": self.stage,
            **({"branch": self.branch} if self.branch else {}),
        }

    def has_same_remote(self, other: Destination) -> bool:
        from vault.urls import get_source_key

        return get_source_key(self.remote) == get_source_key(other.remote)


class LocalConfig(NamedTuple):
    destinations: Mapping[str, Destination] = {}  # by name, in sync order
    skipped: tuple[str, ...] = ()  # vault paths excluded by `pumice sync skip`
    waived_fingerprints: tuple[str, ...] = ()  # false positives of the secret scan
    confirmed_records: tuple[str, ...] = ()  # see `format_confirmation_key`

    @property
    def self_destination(self) -> Destination | None:
        return self.destinations.get(SELF)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> LocalConfig:
        stored = {fields["name"]: Destination.from_json(fields) for fields in data.get("destinations", ())}
        return cls(
            destinations={name: stored[name] for name in DESTINATION_NAMES if name in stored},
            skipped=tuple(data.get("skipped", ())),
            waived_fingerprints=tuple(data.get("waived", ())),
            confirmed_records=tuple(data.get("opted_in_here", ())),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "destinations": [destination.to_json() for destination in self.destinations.values()],
            "skipped": self.skipped,
            "waived": self.waived_fingerprints,
            "opted_in_here": self.confirmed_records,
        }


def load_local_config(vault: Vault) -> LocalConfig:
    return load_json_as(vault.state_directory / LOCAL_CONFIG_FILE, LocalConfig.from_json) or LocalConfig()


def save_local_config(vault: Vault, config: LocalConfig) -> None:
    # `pumice sync adopt` finds the state of a moved vault by the stored root.
    save_json(vault.state_directory / LOCAL_CONFIG_FILE, {**config.to_json(), "vault": str(vault.root)})


def create_destination(
    vault: Vault, name: str, remote: str, member: str, mode: str, stage: bool, branch: str = ""
) -> Destination:
    """Validate the arguments of `pumice sync init` and return the destination. Nothing is saved."""
    from share.remote_address import is_local_path, validate_branch

    name = validate_choice(name, DESTINATION_NAMES, "destination")
    destination = Destination(name, remote, mode=validate_choice(mode, MODES, "mode"), stage=stage)
    if destination.kind is DestinationKind.PUBLISH:
        _validate_member(name, member)
        if destination.mode == MODE_ARTIFACTS_ONLY:
            raise InputError(
                f"--mode {MODE_ARTIFACTS_ONLY} applies only to self. Labels select the notes for {name}."
            )
        destination = destination._replace(member=member)
    if is_local_path(remote):
        destination = _resolve_local_remote(vault, destination)
    if stage and not destination.is_directory:
        raise InputError("--stage applies to a directory inside a git repo, not to a git remote.")
    if branch:
        if destination.is_directory:
            raise InputError(
                f"--branch applies to a git remote, and {destination.remote} is a plain directory."
            )
        destination = destination._replace(branch=validate_branch(branch))
    return destination


def _validate_member(destination_name: str, member: str) -> None:
    from vault.filenames import get_portability_error

    if not MEMBER_PATTERN.fullmatch(member):
        raise InputError(
            f"{destination_name} needs --member NAME, of up to 64 letters, digits, dots and dashes. "
            "It names your directory on the remote."
        )
    if error := get_portability_error(member):
        raise InputError(f"'{member}' is not a valid directory name: {error}. Choose another --member.")


def _resolve_local_remote(vault: Vault, destination: Destination) -> Destination:
    """Make the remote path absolute, and detect whether it is a git repo or a plain directory."""
    directory = parse_os_path(destination.remote).resolve()
    is_git_repo = (
        directory.suffix == ".git" or path_exists(directory / ".git") or is_directory(directory / "objects")
    )
    vault_path = vault.to_vault_path(str(directory))
    is_visible_in_vault = vault_path is not None and not is_hidden(vault_path)
    if directory.is_file() or is_visible_in_vault or vault.root.is_relative_to(directory):
        raise InputError(
            f"{directory} must be a directory that does not overlap the vault, or a hidden directory in it."
        )
    return destination._replace(remote=str(directory), is_directory=not is_git_repo)
