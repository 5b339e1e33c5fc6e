"""Select the files of a directory to ingest, and describe the entries that are skipped."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from ingest.formats.registry import FORMATS
from vault.paths import decode_os_name, get_extension
from vault.storage.walk import WalkedFile, walk_files

_GENERATED_DIRECTORIES = {"node_modules", "__pycache__"}
_OFFICE_LOCK_PREFIX = "~$"  # names the lock file of an open Office document
_MAX_NAMES_PER_NOTICE = 20
# "Webpage, complete" saves the frames and images of NAME.html in NAME_files. Browsers localize the suffix.
_RESOURCE_DIRECTORY = re.compile(
    r"(?P<stem>.+)[_.-](?:files?|dateien|fichiers|bestanden|archivos|arquivos|ficheiros|filer|tiedostot|pliki"
    r"|soubory|elemei|dosyalar|datoteke|fitxers|fitxategiak|failid|fails|bylos|fajlovi)",
    re.I,
)


class DirectoryListing(NamedTuple):
    files: list[Path]
    notices: list[str]  # one for each reason for which entries were skipped


def list_directory(root: Path, vault_root: Path) -> DirectoryListing:
    """List the supported files under `root`. Dotfiles and the vault's own notes are omitted without a notice."""
    skipped_names: defaultdict[str, list[str]] = defaultdict(list)

    def should_skip(directory: Path) -> bool:
        if reason := _find_directory_skip_reason(directory):
            skipped_names[reason].append(decode_os_name(directory.relative_to(root).as_posix()) + "/")
        return bool(reason) or directory == vault_root

    is_in_vault = root.is_relative_to(vault_root)
    files = []
    for file in walk_files(root, skip_directory=should_skip):
        if reason := _find_file_skip_reason(file):
            skipped_names[reason].append(file.path)
        elif not (is_in_vault and get_extension(file.path) == "md"):
            files.append(file.os_path)
    notices = [
        f"skipped in {decode_os_name(root.name)}/ ({reason}): {_format_names(names)}"
        for reason, names in skipped_names.items()
    ]
    return DirectoryListing(files, notices)


def _find_directory_skip_reason(directory: Path) -> str:
    if directory.name in _GENERATED_DIRECTORIES:
        return "generated directory"
    if not os.access(directory, os.R_OK):  # one such as `lost+found` must not fail the whole batch
        return "permission denied"
    if (match := _RESOURCE_DIRECTORY.fullmatch(directory.name)) and any(
        os.path.isfile(directory.with_name(f"{match['stem']}.{extension}"))
        for extension in ("html", "htm", "xhtml")
    ):
        return "resources of a saved page"
    return ""


def _find_file_skip_reason(file: WalkedFile) -> str:
    if file.entry.is_symlink():
        return "symbolic link"
    if file.entry.name.startswith(_OFFICE_LOCK_PREFIX):
        return "Office lock file"
    return "" if get_extension(file.entry.name) in FORMATS else "unsupported format"


def _format_names(names: list[str]) -> str:
    """Join `names`. Those after the first _MAX_NAMES_PER_NOTICE are counted by extension.

    Names with a rare extension come first, so that one document is not lost among a thousand images.
    """
    extension_counts = Counter(map(get_extension, names))
    names = sorted(names, key=lambda name: extension_counts[get_extension(name)])
    text = ", ".join(names[:_MAX_NAMES_PER_NOTICE])
    remaining_counts = Counter(map(get_extension, names[_MAX_NAMES_PER_NOTICE:]))
    if not remaining_counts:
        return text
    counts = ", ".join(
        f"{count:,} {f'.{extension}' if extension else 'without an extension'}"
        for extension, count in remaining_counts.most_common()
    )
    return f"{text} and {remaining_counts.total():,} more ({counts})"
