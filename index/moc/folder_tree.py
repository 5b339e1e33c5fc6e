"""The vault's notes, indexed by folder."""

from collections import defaultdict

from index.snapshot import Snapshot
from vault.paths import get_folder


class FolderTree:
    """Holds every folder with a note at any depth. The vault root is the empty string."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.direct_docs: dict[str, list[int]] = {}  # the notes directly in each folder
        self.descendant_paths: dict[str, list[str]] = defaultdict(list)  # those at any depth
        for doc in snapshot.note_docs:
            path = snapshot.paths[doc]
            parts = path.split("/")[:-1]
            for depth in range(len(parts) + 1):
                folder = "/".join(parts[:depth])
                self.direct_docs.setdefault(folder, [])
                self.descendant_paths[folder].append(path)
            self.direct_docs[get_folder(path)].append(doc)

    def list_subfolders(self, parent: str) -> list[str]:
        return sorted(
            (folder for folder in self.direct_docs if folder and get_folder(folder) == parent), key=str.lower
        )
