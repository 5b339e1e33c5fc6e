"""Seeded changes to a vault, and the answers of a fresh index, for tests of long-lived processes."""

import os
import random
import shutil
from pathlib import Path

from index.engine.update import build_memory_segments
from index.search.searcher import SearchOptions, search_notes
from index.snapshot import Snapshot
from vault.root import Vault
from vault.storage.scan import scan_vault

WORDS = ("walrus", "gecko", "heron", "otter", "lemur")
QUERY = " OR ".join(WORDS)  # matches every note, and the scores depend on every word
_NOTE_NAMES = ("a.md", "b.md", "c.md", "d.md", "caf\u00e9.md")
_DIRECTORY_NAMES = ("north", "south", "east", "west")


class RandomChanges:
    """Changes the vault at `root`. It also uses the sibling directory `outside`."""

    def __init__(self, root: Path, seed: int) -> None:
        self._root = root
        self._random = random.Random(seed)
        self._outside = root.parent / "outside"
        self._outside.mkdir(exist_ok=True)
        self._change_count = 0

    def apply_change(self) -> str:
        """Apply one random change, and return its name."""
        self._change_count += 1
        changes = [self._write_note, self._write_note, self._create_directory]
        if self._list_notes():
            changes += [self._append_text, self._overwrite_in_place, self._replace_atomically]
            changes += [self._write_through_hard_link, self._rename_note, self._delete_note]
        if self._list_directories():
            changes += [self._rename_directory, self._rename_directory, self._delete_directory]
        change = self._random.choice(changes)
        change()
        return change.__name__

    def _write_note(self):
        self._choose_path(_NOTE_NAMES).write_text(self._generate_text())

    def _append_text(self):
        with self._choose_note().open("a") as stream:
            stream.write(self._generate_text())

    def _overwrite_in_place(self):
        """Keep the size and the modification time."""
        note = self._choose_note()
        status = note.stat()
        with note.open("r+") as stream:
            stream.write(self._random.choice(WORDS[1:]))
        os.utime(note, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _replace_atomically(self):
        note = self._choose_note()
        temporary_file = note.with_suffix(".tmp")
        temporary_file.write_text(self._generate_text())
        temporary_file.replace(note)

    def _write_through_hard_link(self):
        link = self._outside / f"link{self._change_count}"
        link.hardlink_to(self._choose_note())
        link.write_text(self._generate_text())

    def _rename_note(self):
        self._choose_note().replace(self._choose_path(_NOTE_NAMES))

    def _delete_note(self):
        self._choose_note().unlink()

    def _create_directory(self):
        directory = self._choose_path(_DIRECTORY_NAMES)
        directory.mkdir(exist_ok=True)
        (directory / self._random.choice(_NOTE_NAMES)).write_text(self._generate_text())

    def _rename_directory(self):
        source, target = self._random.choice(self._list_directories()), self._choose_path(_DIRECTORY_NAMES)
        if target.exists() or target.is_relative_to(source):
            target = self._root / f"moved{self._change_count}"
        source.rename(target)

    def _delete_directory(self):
        shutil.rmtree(self._random.choice(self._list_directories()))

    def _generate_text(self):
        words = self._random.choices(WORDS, k=self._random.randint(2, 9))
        return f"{' '.join(words)} [[{self._random.choice(_NOTE_NAMES)}]]\n"

    def _choose_path(self, names):
        return self._random.choice([self._root, *self._list_directories()]) / self._random.choice(names)

    def _choose_note(self):
        return self._random.choice(self._list_notes())

    def _list_notes(self):
        return sorted(self._root.rglob("*.md"))

    def _list_directories(self):
        return sorted(path for path in self._root.rglob("[!.]*") if path.is_dir())


def query_fresh_index(root: Path, query: str = QUERY) -> dict:
    """Return the JSON of a search without a limit, from an index that is built now and shares no stored state."""
    vault = Vault(root)
    scan = scan_vault(vault)
    snapshot = Snapshot(vault, build_memory_segments(vault, scan.signatures), scan)
    return search_notes(snapshot, query, SearchOptions(limit=0)).to_json()


def overflow_event_queue(root: Path) -> None:
    """Raise more inotify events in `root` than a queue holds, so that the kernel drops the next ones."""
    queue_size = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    files = [root / ".first", root / ".second"]  # alternated, since equal consecutive events are merged
    for file in files:
        file.touch()
    for index in range(queue_size + 1):
        os.utime(files[index % 2])
