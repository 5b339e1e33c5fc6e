"""The settings that sync between a user's machines. No other setting is accepted from a remote."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from share.remote_tree import SETTINGS_PATH
from vault.config.settings import Settings, validate_settings
from vault.errors import InputError
from vault.privacy.rules import PathPatterns
from vault.storage.json_state import decode_json_line

# Fields of `Settings`. A remote can replace the first group, which has no effect on privacy, but only add rules.
REPLACEABLE_SETTINGS = ("language", "folders", "lint_ignore", "lint_errors", "lint_warnings")
ADD_ONLY_SETTINGS = ("share_private_paths", "share_private_types")
_DEFAULTS = Settings()


class SettingsMerge(NamedTuple):
    local_changes: dict[str, Any]
    remote_values: dict[str, Any]  # all that the remote should contain


def serialize_settings(settings: Settings) -> dict[str, Any]:
    """Return the synced settings that differ from their defaults, as JSON values."""
    values = {
        name: value
        for name in (*REPLACEABLE_SETTINGS, *ADD_ONLY_SETTINGS)
        if (value := getattr(settings, name)) != getattr(_DEFAULTS, name)
    }
    return dict(json.loads(json.dumps(values)))  # converts tuples to lists, for comparison with parsed JSON


def parse_remote_settings(data: bytes) -> dict[str, Any]:
    """Return the synced settings in `data`, skipping each one that would be invalid in the settings file."""
    from index.engine.analysis import get_stemmer

    valid_settings: dict[str, Any] = {}
    for name, value in (decode_json_line(data, SETTINGS_PATH) or {}).items():
        with suppress(InputError):  # each of the three calls validates
            settings = validate_settings({name: value})
            get_stemmer(settings.language)
            PathPatterns(settings.share_private_paths)
            valid_settings |= serialize_settings(settings)
    return valid_settings


def merge_settings(
    base: Mapping[str, Any], local: Mapping[str, Any], remote: Mapping[str, Any]
) -> SettingsMerge:
    """Merge three results of `serialize_settings`. If both sides replaced a setting, the remote wins."""
    local_changes, merged = {}, {}
    for name in REPLACEABLE_SETTINGS:
        value = remote.get(name) if remote.get(name) != base.get(name) else local.get(name)
        if value != local.get(name):
            local_changes[name] = getattr(_DEFAULTS, name) if value is None else value
        merged[name] = value
    for name in ADD_ONLY_SETTINGS:
        local_rules, remote_rules = local.get(name, ()), remote.get(name, ())
        # A rule that this machine received and then removed stays removed, on this machine only.
        seen_rules = (*base.get(name, ()), *local_rules)
        if new_rules := [rule for rule in remote_rules if rule not in seen_rules]:
            local_changes[name] = [*local_rules, *new_rules]
        merged[name] = sorted({*remote_rules, *local_rules})
    return SettingsMerge(local_changes, {name: value for name, value in merged.items() if value})
