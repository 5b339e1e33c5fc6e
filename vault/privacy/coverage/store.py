"""The never-share rules that this machine stores, so that a missing or outdated settings file drops none."""

import os
import shlex
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vault.config.settings import SETTINGS_FILE, Settings, load_settings
from vault.errors import OperationError
from vault.paths import is_note
from vault.privacy.rules import PathPatterns, normalize_type_name, parse_note_types
from vault.root import UnreadableError, Vault
from vault.storage.json_state import load_json, save_json

RULES_FILE = "never-share.json"
TRACKING_FILE = "covered-files.json"
_RECOVERY_HINT = "Delete it, then verify the never-share rules with `pumice share show`."


class RuleSet(NamedTuple):
    paths: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    # For each `/Folder/` or `/Note.md` that was renamed out of a path rule: that rule.
    renamed: Mapping[str, str] = {}

    @classmethod
    def from_settings(cls, settings: Settings) -> RuleSet:
        return cls(settings.share_private_paths, settings.share_private_types)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> RuleSet:
        return cls(tuple(data.get("paths", ())), tuple(data.get("types", ())), data.get("renamed", {}))

    def to_json(self) -> dict[str, Any]:
        return {"paths": self.paths, "types": self.types, "renamed": self.renamed}

    def merge_rules(self, other: RuleSet) -> RuleSet:
        return RuleSet(
            tuple(dict.fromkeys((*self.paths, *other.paths))),
            tuple(dict.fromkeys((*self.types, *other.types))),
            {**self.renamed, **other.renamed},
        )


def load_rules(vault: Vault) -> RuleSet:
    """Return the union of the stored rules and those of `vault.settings`. New rules are stored."""
    data = load_replicated_json(vault, RULES_FILE)
    stored = RuleSet.from_json(data) if data else _recover_synced_rules(vault)
    rules = stored.merge_rules(RuleSet.from_settings(vault.settings))
    # An empty set is stored too once sync is set up, so that the sync state is read for recovery only once.
    is_recovered = not data and (vault.state_directory / "sync").is_dir()
    if is_recovered or rules != (stored if data else RuleSet()):
        # A dry run adds a remote's rules to `vault.settings` only, and those must not be stored.
        with suppress(OSError, OperationError):
            save_rules(vault, stored.merge_rules(RuleSet.from_settings(load_settings(vault.root))))
    return rules


def save_rules(vault: Vault, rules: RuleSet) -> None:
    save_replicated_json(vault, RULES_FILE, rules.to_json())


def remove_rules(vault: Vault, paths: Collection[str], types: Collection[str]) -> None:
    """Remove stored rules. An item of `paths` is a renamed path, or a pattern with all of its renamed paths."""
    rules = load_rules(vault)
    renamed = {path: rule for path, rule in rules.renamed.items() if path not in paths and rule not in paths}
    remaining_paths = tuple(rule for rule in rules.paths if rule not in paths)
    remaining_types = tuple(rule for rule in rules.types if rule not in types)
    save_rules(vault, RuleSet(remaining_paths, remaining_types, renamed))


def copy_rules(source: Vault, target: Vault) -> None:
    """Add the stored rules and the tracked files of `source` to those of `target`."""
    if data := load_replicated_json(source, RULES_FILE):
        save_rules(target, load_rules(target).merge_rules(RuleSet.from_json(data)))
    if tracking := load_replicated_json(source, TRACKING_FILE):
        tracking["files"] = load_replicated_json(target, TRACKING_FILE).get("files", {}) | tracking["files"]
        save_replicated_json(target, TRACKING_FILE, tracking)


def iter_rule_warnings(vault: Vault) -> Iterator[tuple[str, str]]:
    """Yield a message and a fix for each rule that applies although the settings file lacks it."""
    rules, settings = load_rules(vault), vault.settings
    for kind, stored, configured in (
        ("path", rules.paths, settings.share_private_paths),
        ("type", rules.types, settings.share_private_types),
    ):
        for rule in stored:
            if rule not in configured:
                message = f"the never-share rule '{rule}' is missing from {SETTINGS_FILE}, and still applies"
                yield message, format_rule_choices(kind, rule)
    patterns = PathPatterns(rules.paths if rules.renamed else ())
    for path, rule in rules.renamed.items():
        if not patterns.find_match(path[1:]):
            message = f"{path[1:]} was renamed out of the never-share rule '{rule}', and stays covered"
            yield message, format_rule_choices("path", path)


def format_rule_choices(kind: str, rule: str) -> str:
    argument = f"private-{kind} {shlex.quote(rule)}"
    return (
        f"To keep it private, run `pumice share set --add-{argument}`. "
        f"To allow sharing, run `pumice share set --remove-{argument}`."
    )


def load_self_sync_state(vault: Vault) -> dict[str, Any]:
    """Return the state of the `self` destination: the only record of rules that release 0.1.0 kept."""
    try:
        return load_json(vault.state_directory / "sync/self/state.json")
    except OperationError:  # sync reports this error
        return {}


def load_replicated_json(vault: Vault, name: str) -> dict[str, Any]:
    """Return the replica of the state file `name` that has the highest revision."""
    replicas = [load_json(file, recovery_hint=_RECOVERY_HINT) for file in _list_replicas(vault, name)]
    return max(replicas, key=lambda data: data.get("revision", 0))


def save_replicated_json(vault: Vault, name: str, fields: Mapping[str, Any]) -> None:
    fields = {**fields, "revision": load_replicated_json(vault, name).get("revision", 0) + 1}
    primary_file, *other_files = _list_replicas(vault, name)
    is_durable = name == RULES_FILE
    save_json(primary_file, fields, durable=is_durable)
    for file in other_files:
        with suppress(OSError, OperationError):  # the home directory may be read-only
            save_json(file, fields, durable=is_durable)


def _list_replicas(vault: Vault, name: str) -> list[Path]:
    """Return `name` in the state directory, and in the one that a process without `XDG_STATE_HOME` uses.

    Codex and desktop applications start an MCP server without the variables of the user's shell.
    """
    directories = [vault.state_directory]
    if os.environ.get("XDG_STATE_HOME") and sys.platform != "win32":
        base = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
        default_directory = Path(os.path.expanduser(base), "pumice", vault.state_directory.name)
        if os.access(os.path.expanduser("~"), os.R_OK | os.X_OK):
            directories.append(default_directory)
    return [directory / name for directory in dict.fromkeys(directories)]


def _recover_synced_rules(vault: Vault) -> RuleSet:
    """Return the rules of the last `self` sync, except those that the user has since removed.

    The remote keeps a removed rule, so the evidence of a removal is a synced file that the rule matches.
    """
    state = load_self_sync_state(vault)
    settings, synced_paths = state.get("settings", {}), state.get("base", {})
    paths = [
        rule
        for rule in settings.get("share_private_paths", ())
        if not any(map(PathPatterns([rule]).find_match, synced_paths))
    ]
    types = [
        rule
        for rule in settings.get("share_private_types", ())
        if rule not in vault.settings.share_private_types
    ]
    for path in filter(is_note, synced_paths):
        if not types:
            break
        with suppress(UnreadableError):
            note_types = parse_note_types(vault.read_text(path))
            types = [rule for rule in types if normalize_type_name(rule) not in note_types]
    return RuleSet(tuple(paths), tuple(types))
