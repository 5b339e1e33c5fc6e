"""The settings of Obsidian that affect how a vault is read or linked."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from vault.paths import get_path_key, is_under

# The settings whose values are vault paths, as (file, key, description for messages).
_TEMPLATE_FOLDER_SETTINGS = (
    ("templates.json", "folder", "the template folder"),
    ("plugins/templater-obsidian/data.json", "templates_folder", "the template folder"),
)
_PATH_SETTINGS = (
    *_TEMPLATE_FOLDER_SETTINGS,
    ("app.json", "attachmentFolderPath", "the folder for attachments"),
    ("app.json", "newFileFolderPath", "the folder for new notes"),
    ("app.json", "userIgnoreFilters", "excluded"),
    ("daily-notes.json", "folder", "the folder for daily notes"),
    ("daily-notes.json", "template", "the template for daily notes"),
    ("zk-prefixer.json", "folder", "the folder for unique notes"),
    ("zk-prefixer.json", "template", "the template for unique notes"),
)


class ObsidianSettings(NamedTuple):
    ignore_filters: tuple[str, ...] = ()
    markdown_links: bool = False
    link_format: str = "shortest"
    any_extension: bool = False
    problems: tuple[str, ...] = ()  # one message per settings file that could not be read
    attachment_folder: str = "/"  # from the vault root, or from the note's folder if it starts with `./`


def load_obsidian_settings(root: Path) -> ObsidianSettings:
    problems: list[str] = []
    values = _read_settings_file(_find_config_directory(root) / "app.json", problems)
    filters = values.get("userIgnoreFilters")
    if not isinstance(filters, list):
        filters = []
    return ObsidianSettings(
        ignore_filters=tuple(item for item in filters if isinstance(item, str)),
        markdown_links=values.get("useMarkdownLinks") is True,
        link_format=str(values.get("newLinkFormat") or "shortest"),
        any_extension=values.get("showUnsupportedFiles") is True,
        problems=tuple(problems),
        attachment_folder=str(values.get("attachmentFolderPath") or "/"),
    )


def load_template_folders(root: Path) -> list[str]:
    """Return the template folders of the Templates core plugin and of Templater."""
    return [path for _, path in _load_path_settings(root, _TEMPLATE_FOLDER_SETTINGS)]


def load_configured_paths(root: Path) -> list[tuple[str, str]]:
    """Return `(description, path)` for each file or folder that Obsidian's settings refer to."""
    return _load_path_settings(root, _PATH_SETTINGS)


def is_template(path: str, configured_folders: Iterable[str]) -> bool:
    """Return True if `path` is under one of `configured_folders`, or under a folder named like `90 Templates`."""
    for folder in configured_folders:
        if is_under(path, folder):
            return True
    return "template" in path.lower() and bool(re.search(r"(^|/)[\d_. -]*templates?/", path, re.I))


def is_excluded(path: str, filters: tuple[str, ...]) -> bool:
    """Return True if `path` matches Obsidian's "Excluded files": a `/regex/` anywhere in it, or a path prefix."""
    for rule in filter(None, map(str.strip, filters)):
        if len(rule) > 2 and rule[0] == rule[-1] == "/":
            from vault.jsregex import compile_regex, find_regex

            try:
                if find_regex(compile_regex(rule[1:-1], match_case=False), path):
                    return True
            except re.error:
                continue  # Obsidian skips a filter that does not compile
        elif get_path_key(path).startswith(get_path_key(rule)):
            return True
    return False


def build_open_uri(file: Path, fragment: str = "") -> str:
    """Return the URI that opens `file` in Obsidian."""
    target = f"{file}#{fragment}" if fragment else str(file)
    from urllib.parse import quote

    return "obsidian://open?path=" + quote(target, safe="", errors="surrogateescape")


def _load_path_settings(root: Path, settings: Iterable[tuple[str, str, str]]) -> list[tuple[str, str]]:
    config_directory = _find_config_directory(root)
    entries = []
    for file_name, key, description in settings:
        value = _read_settings_file(config_directory / file_name, problems=[]).get(key)
        items = value if isinstance(value, list) else [value]
        for item in items:
            if path := str(item or "").strip("/"):
                entries.append((description, path))
    return list(dict.fromkeys(entries))


def _find_config_directory(root: Path) -> Path:
    """Return `.obsidian`, or if the user renamed it, the first dot directory that contains `app.json`."""
    default_directory = root / ".obsidian"
    if not default_directory.is_dir():
        for name in sorted(os.listdir(root)):
            if name.startswith(".") and os.path.isfile(root / name / "app.json"):
                return root / name
    return default_directory


def _read_settings_file(file: Path, problems: list[str]) -> dict[str, Any]:
    """Return the JSON object in `file`, or {}. If the file is unreadable, append a message to `problems`."""
    try:
        values = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        problems.append(
            f"{file.parent.name}/{file.name} cannot be read, so its settings are ignored: {error}"
        )
        return {}
    return values if isinstance(values, dict) else {}
