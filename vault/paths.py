"""Vault paths: relative to the vault root, in NFC and with `/`, regardless of the name on disk."""

import os
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

NOTE, CANVAS, BASE = "md", "canvas", "base"
IMAGES = frozenset({"avif", "bmp", "gif", "jpeg", "jpg", "png", "svg", "webp"})
ATTACHMENTS = IMAGES | {
    *("flac", "m4a", "mp3", "ogg", "wav", "3gp"),
    *("mkv", "mov", "mp4", "ogv", "webm", "pdf"),
}
# The attachments whose text is searched. Obsidian lists only the PDFs by default.
DOCUMENTS = frozenset(
    {
        *("pdf", "docx", "docm", "doc", "odt", "rtf"),
        *("pptx", "pptm", "ppsx", "ppt", "odp"),
        *("xlsx", "xlsm", "xlsb", "xls", "ods"),
    }
)
SHARED_FOLDER = "_shared"  # teammates' notes, as <bracket>/<member>/<their path>
OS_METADATA_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")  # created by file managers
SUPPORTED = ATTACHMENTS | {NOTE, CANVAS, BASE}


def get_name(path: str) -> str:
    return path.rpartition("/")[2]


def get_folder(path: str) -> str:
    return path.rpartition("/")[0]


def get_ancestor_folders(paths: Iterable[str]) -> set[str]:
    """Return every folder above any of `paths`, except the vault root."""
    folders = set(map(get_folder, paths)) - {""}
    return folders | get_ancestor_folders(folders) if folders else folders


def join_path(*parts: str) -> str:
    """Join the non-empty `parts`."""
    return "/".join(filter(None, parts))


def get_extension(path: str) -> str:
    """Return the extension in lowercase without its dot, or an empty string."""
    _, dot, extension = get_name(path).rpartition(".")
    return extension.lower() if dot else ""


def get_stem(path: str) -> str:
    name = get_name(path)
    return name.rpartition(".")[0] or name


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def has_text(path: str) -> bool:
    """Return True for a note or a canvas, the files in which Obsidian indexes text and links."""
    return is_note(path) or path[-7:].lower() == ".canvas"


def is_document(path: str) -> bool:
    """Return True for a PDF or an Office file. `~$name` is the lock file of an open Office document."""
    return get_extension(path) in DOCUMENTS and not get_name(path).startswith("~$")


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def is_under(path: str, folder: str) -> bool:
    """Return True if `path` is strictly below `folder`. The empty folder is the vault root."""
    return not folder or path.startswith(folder + "/")


def is_within(path: str, ancestor: str) -> bool:
    """Return True if `path` is `ancestor` or is below it."""
    return path == ancestor or is_under(path, ancestor)


def normalize_nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def get_path_key(path: str) -> str:
    """Return a key that is equal for paths that Obsidian, macOS or Windows treat as the same file."""
    if path.isascii():
        return path.lower()
    return normalize_nfc(path).replace("\xa0", " ").replace("\u202f", " ").lower()


def decode_os_name(name: str) -> str:
    """Reinterpret a file name or argument from the OS as UTF-8, even in an ASCII locale."""
    return os.fsencode(name).decode("utf-8", "surrogateescape")


def encode_os_name(name: str) -> str:
    """Convert `name` for OS calls. The inverse of `decode_os_name`."""
    return os.fsdecode(name.encode("utf-8", "surrogateescape"))


def match_folder_case(folder: str, existing_folders: Collection[str]) -> str:
    """Return `folder` in the letter case of `existing_folders`, because macOS and Windows cannot store both variants.

    An exact match wins, then the first variant in sort order. If `folder` has no variant, its parents are matched.
    """
    if not folder or folder in existing_folders:
        return folder
    key = get_path_key(folder)
    if variants := [existing for existing in existing_folders if get_path_key(existing) == key]:
        return min(variants)
    return join_path(match_folder_case(get_folder(folder), existing_folders), get_name(folder))


def normalize_argument(argument: str) -> str:
    """Return a vault-relative command-line path as a vault path: NFC, with `/`, without empty or `.` parts."""
    parts = normalize_nfc(argument).replace("\\", "/").split("/")
    return join_path(*(part for part in parts if part != "."))


def parse_os_path(argument: str) -> Path:
    """Return a command-line argument as an OS path, with a leading `~` expanded. An unknown `~user` is kept."""
    return Path(os.path.expanduser(encode_os_name(argument)))
