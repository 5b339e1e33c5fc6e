"""Loading and validation of the optional `.pumice/config.toml`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vault.errors import InputError, validate_choice

FORMAT = 1
SETTINGS_FILE = ".pumice/config.toml"
BRACKETS = ("private", "team", "company", "global")  # narrowest first


class Settings(NamedTuple):
    """The field names are the config keys: `share_default` is the key `default` of the table `[share]`."""

    version: int = FORMAT
    vault: str = ""
    language: str = "english"
    folders: Mapping[str, str] = {}
    lint_ignore: tuple[str, ...] = ()
    lint_errors: tuple[str, ...] = ()
    lint_warnings: tuple[str, ...] = ()
    share_default: str = "private"
    share_private_paths: tuple[str, ...] = ()
    share_private_types: tuple[str, ...] = ()
    share_properties: tuple[str, ...] = ()
    share_auto_publish: bool = False
    sync_allow: tuple[str, ...] = ()
    sync_publish_removals: bool = False


_TABLE_NAMES = ("lint", "share", "sync")
_TYPE_DESCRIPTIONS = {
    int: "an integer",
    str: "a quoted string",
    bool: "true or false",
    dict: "a table of strings",
    tuple: "a list of strings",
}


def load_settings(directory: Path) -> Settings:
    """Return the settings in `directory`, or the defaults if it has no settings file."""
    file = directory / SETTINGS_FILE
    try:
        return parse_settings(file.read_text("utf-8-sig"))
    except FileNotFoundError, NotADirectoryError:
        return Settings()
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{file}: {error}") from error


def parse_settings(text: str) -> Settings:
    import tomllib

    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"this is not valid TOML: {error}") from error
    version = document.get("version")
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"this is format {version}, from a newer Pumice. Upgrade Pumice.")
    return validate_settings(document)


def validate_settings(document: Mapping[str, Any]) -> Settings:
    """Convert a TOML document to normalized `Settings`. Raise `InputError` for an unknown key or an invalid value."""
    values: dict[str, Any] = {}
    for key, value in _flatten_tables(document):
        field_name = to_field_name(key)
        if field_name in values:
            raise InputError(f"'{key}' is set twice. Keep one.")
        values[field_name] = _validate_value(key, value)
    settings = Settings(**values)
    if settings.share_auto_publish:
        raise InputError("auto_publish cannot be turned on: notes leave only when you sync. Remove the line.")
    return settings._replace(
        language=settings.language.strip().lower(),
        folders={kind.lower(): _validate_folder(folder) for kind, folder in settings.folders.items()},
        share_default=validate_choice(settings.share_default, BRACKETS, "share.default"),
    )


def to_field_name(key: str) -> str:
    """Convert a config key such as `Share.private-paths` to the field name `share_private_paths`."""
    return key.lower().replace("-", "_").replace(".", "_")


def to_config_key(field_name: str) -> str:
    """Convert a field name such as `share_private_paths` to the config key `share.private_paths`."""
    return field_name.replace("_", ".", 1) if field_name.startswith(_TABLE_NAMES) else field_name


def _flatten_tables(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield `(key, value)` for each setting, with a dotted key for those in a table."""
    for key, value in document.items():
        if to_field_name(key) in _TABLE_NAMES and isinstance(value, dict):
            for nested_key, nested_value in value.items():
                yield f"{key}.{nested_key}", nested_value
        else:
            yield key, value


def _validate_value(key: str, value: object) -> object:
    """Return `value` in the type of its field. A single string is accepted for a list."""
    field_name = to_field_name(key)
    # An unknown key is an error, because ignoring a misspelled never-share rule would leak notes.
    if field_name not in Settings._fields:
        valid_keys = ", ".join(map(to_config_key, Settings._fields))
        raise InputError(f"unknown setting '{key}'. Valid keys: {valid_keys}.")
    expected_type = type(Settings._field_defaults[field_name])
    if expected_type is tuple:
        items = value if isinstance(value, list) else [value]
        if all(isinstance(item, str) for item in items):
            return tuple(items)
    elif expected_type is dict:
        if isinstance(value, dict) and all(isinstance(item, str) for item in value.values()):
            return value
    elif type(value) is expected_type:
        return value
    raise InputError(f"'{key}' must be {_TYPE_DESCRIPTIONS[expected_type]}.")


def _validate_folder(folder: str) -> str:
    """Return `folder` as a vault path. Raise `InputError` if it is hidden or outside the vault."""
    parts = [part for part in folder.replace("\\", "/").split("/") if part not in ("", ".")]
    if any(part.startswith(".") or ":" in part for part in parts):
        raise InputError(f"the folder '{folder}' must be a visible folder inside the vault.")
    return "/".join(parts)
