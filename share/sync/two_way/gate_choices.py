"""The choices that widen what the gate sends: kept properties, waivers and the allowlist.

They have their own control file, because release 0.1.0 drops unknown keys when it rewrites the settings file.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from share.local_config import LocalConfig
from share.remote_tree import GATE_CHOICES_PATH
from vault.config.settings import Settings
from vault.errors import InputError
from vault.privacy.rules import PathPatterns
from vault.storage.json_state import decode_json_line, encode_json_line


class ChoiceKind(StrEnum):
    """The values are JSON keys in the control file and in the sync state."""

    PROPERTY = "properties"
    WAIVER = "waived"
    ALLOWLIST = "allow"


class Choice(NamedTuple):
    kind: ChoiceKind
    value: str

    def format_description(self) -> str:
        kind, value = self
        match kind:
            case ChoiceKind.PROPERTY:
                return f"publish the property '{value}'"
            case ChoiceKind.WAIVER:
                return f"waive the secret finding {value}"
            case ChoiceKind.ALLOWLIST:
                return f"sync files that match '{value}'"


def list_local_choices(settings: Settings, config: LocalConfig) -> list[Choice]:
    return deserialize_choices(
        {
            ChoiceKind.PROPERTY: settings.share_properties,
            ChoiceKind.WAIVER: config.waived_fingerprints,
            ChoiceKind.ALLOWLIST: settings.sync_allow,
        }
    )


def serialize_choices(choices: Iterable[Choice]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {kind.value: [] for kind in ChoiceKind}
    for choice in choices:
        values[choice.kind].append(choice.value)
    return values


def deserialize_choices(values_by_kind: Mapping[str, object]) -> list[Choice]:
    """Return the choices in `values_by_kind`, skipping each one that would be invalid in the settings file."""
    choices = []
    for kind in ChoiceKind:
        values = values_by_kind.get(kind)
        for value in values if isinstance(values, list | tuple) else ():
            if isinstance(value, str) and value.isprintable():
                with suppress(InputError):
                    PathPatterns([value] if kind is ChoiceKind.ALLOWLIST else [])
                    choices.append(Choice(kind, value))
    return list(dict.fromkeys(choices))


def encode_choices(choices: Iterable[Choice]) -> bytes:
    return encode_json_line(serialize_choices(choices))


def decode_choices(data: bytes) -> list[Choice] | None:
    """Return the choices in the control file `data`, or None if it is empty or corrupt."""
    fields = decode_json_line(data, GATE_CHOICES_PATH)
    return None if fields is None else deserialize_choices(fields)


def merge_choices(base: list[Choice], target: list[Choice], source: list[Choice]) -> list[Choice]:
    """Return `target` with the additions and removals from `base` to `source`, in the order of `target`."""
    kept = [choice for choice in target if choice in source or choice not in base]
    return kept + [choice for choice in source if choice not in base and choice not in target]
