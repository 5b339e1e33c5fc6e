"""Choose the folder and file name of a new note."""

import os
import posixpath
from urllib.parse import unquote, urlsplit

from index.snapshot import Snapshot
from ingest.hashing import compute_digest
from ingest.model import Image
from vault.filenames import make_unique_stem, sanitize_stem
from vault.paths import (
    SHARED_FOLDER,
    get_ancestor_folders,
    get_folder,
    get_name,
    get_path_key,
    get_stem,
    is_hidden,
    is_under,
    join_path,
    match_folder_case,
)

DEFAULT_FOLDERS = {
    "article": "Articles",
    "docs": "Docs",
    "repo": "Repos",
    "document": "Documents",
    "transcript": "Transcripts",
    "session": "Sessions",
    "note": "Notes",
}
_CATALOG_NAME = "index.md"
_MAX_QUALIFIER_LENGTH = 20
_MAX_IMAGE_STEM_LENGTH = 40
_IMAGE_HASH_LENGTH = 12


class PathAllocator:
    """Returns unused paths, and reserves each one so that it is not returned again."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._vault = snapshot.vault
        self.paths = list(snapshot.signatures)  # existing and reserved
        self._name_keys = {_CATALOG_NAME, *(get_path_key(get_name(path)) for path in self.paths)}
        self._folders = get_ancestor_folders(self.paths)

    def choose_type_folder(self, note_type: str) -> str:
        """Return the folder for `note_type`, in the letter case that the vault already uses."""
        folders_by_type = {**DEFAULT_FOLDERS, **self._vault.settings.folders}
        configured = folders_by_type.get(note_type.lower(), sanitize_stem(note_type).capitalize())
        folder = match_folder_case(configured, self._folders)
        self._folders.add(folder)
        return folder

    def choose_subfolder(self, parent: str, title: str) -> str:
        """Return an unused folder in `parent`, named after `title`."""

        def is_taken(stem: str) -> bool:
            candidate = join_path(parent, stem)
            if match_folder_case(candidate, self._folders) in self._folders:
                return True
            # An interrupted run may have left a directory with only temporary files. Reuse it.
            os_path = self._vault.get_file(candidate)
            return os_path.is_file() or any(not entry.name.startswith(".") for entry in os_path.glob("*"))

        folder = join_path(parent, make_unique_stem(sanitize_stem(title), is_taken))
        self._folders.add(folder)
        return folder

    def choose_note_path(self, folder: str, title: str, qualifier: str = "") -> str:
        """Return an unused path in `folder`, named after `title`. A name collision adds `qualifier` or a number.

        The name is unique in the whole vault, so that the new note cannot become the target of an existing link.
        """

        def is_taken(stem: str) -> bool:
            candidate = f"{stem}.md"
            if get_path_key(candidate) in self._name_keys:
                return True
            return os.path.lexists(self._vault.get_file(join_path(folder, candidate)))

        suffix = sanitize_stem(qualifier)[:_MAX_QUALIFIER_LENGTH] if qualifier else ""
        name = make_unique_stem(sanitize_stem(title), is_taken, suffix) + ".md"
        path = join_path(folder, name)
        self._name_keys.add(get_path_key(name))
        self.paths.append(path)
        return path

    def choose_image_path(self, note_path: str, url: str, image: Image) -> str:
        """Return the path for an image of the note at `note_path`, in Obsidian's attachment folder.

        The name has a hash of the bytes, so an existing file of that name is reused, even if it has been moved.
        """
        stem = sanitize_stem(get_stem(unquote(urlsplit(url).path))[:_MAX_IMAGE_STEM_LENGTH] or "image")
        name = f"{stem}-{compute_digest(image.data)[:_IMAGE_HASH_LENGTH]}.{image.extension}"
        if get_path_key(name) in self._name_keys:
            for path in self.paths:
                if get_path_key(get_name(path)) == get_path_key(name) and not is_under(path, SHARED_FOLDER):
                    return path
        path = join_path(self._get_attachment_folder(note_path), name)
        self._name_keys.add(get_path_key(name))
        self.paths.append(path)
        return path

    def _get_attachment_folder(self, note_path: str) -> str:
        """Return the configured folder, or the vault root if that is hidden or outside the vault."""
        setting = self._vault.obsidian.attachment_folder.replace("\\", "/")
        parent = get_folder(note_path) if setting == "." or setting.startswith("./") else ""
        folder = posixpath.normpath(join_path(parent, setting.strip("/")))
        if folder.startswith(".") or is_hidden(folder) or ":" in folder or is_under(folder, SHARED_FOLDER):
            return ""
        return match_folder_case(folder, self._folders)
