"""Vaults and real bare repos for the sync tests."""

import subprocess

from share.local_config import create_destination
from share.sync.runner import run_sync
from share.sync.session import SyncOptions
from share.sync.setup import add_destination
from tests.helpers import Notes, run_git
from vault.storage.backups import list_backups, read_backup

FAKE_TOKEN = "ghp_" + "a1B2" * 9
SUBMODULE_MODE = 160000


def build_note(body, bracket="team"):
    return f"---\nshare: {bracket}\n---\n{body}\n"


def get_held_codes(report):
    return {path: [reason.name for reason in reasons] for path, reasons in report.held.items()}


class BareRepo:
    def __init__(self, path):
        self.path = path
        run_git(path.parent, "init", "--bare", path)

    def list_files(self):
        """Return the paths at HEAD, without control files."""
        arguments = ("-c", "core.quotepath=off", "ls-tree", "-r", "--name-only", "HEAD")
        listing = run_git(self.path, *arguments, check=False).stdout
        return [path for path in listing.splitlines() if ".pumice-sync/" not in path]

    def read_file(self, path):
        return run_git(self.path, "show", f"HEAD:{path}")

    def get_tip(self):
        return run_git(self.path, "rev-parse", "HEAD", check=False).stdout

    def dump_objects(self):
        """Return the contents of every object, including unreachable ones."""
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.check_output(command, cwd=self.path).decode("latin-1")

    def commit_entries(self, entries):
        """Commit `{path: (mode, data)}` with fast-import, which accepts entries that a checkout cannot create."""
        stream = b"commit refs/heads/main\ncommitter x <x@example.org> 1 +0000\ndata 0\n"
        if run_git(self.path, "rev-parse", "--verify", "HEAD", check=False).returncode == 0:
            stream += f"from {self.get_tip()}".encode()
        for path, (mode, data) in entries.items():
            quoted_path = b'"%s"' % path.replace("\\", "\\\\").encode()
            if mode == SUBMODULE_MODE:
                stream += b"M %d %s %s\n" % (mode, b"1" * 40, quoted_path)
            else:
                stream += b"M %d inline %s\ndata %d\n%s\n" % (mode, quoted_path, len(data), data)
        subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=self.path, check=True)

    def set_push_rejection(self, *, enabled):
        hook = self.path / "hooks/pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\nexit {1 if enabled else 0}\n")
        hook.chmod(0o755)


class Machine(Notes):
    """A vault with its own sync state."""

    def add_destination(self, name, remote, member="", mode="full"):
        """Add a destination for `remote`, which is a `BareRepo`, a path or a URL."""
        location = str(remote.path if isinstance(remote, BareRepo) else remote)
        add_destination(self.vault, create_destination(self.vault, name, location, member, mode, stage=False))
        return self

    def run_sync(self, *names, yes=True, **options):
        """Sync, answering every prompt with `yes`, and return the report of the last destination."""
        return run_sync(self.vault, names, SyncOptions(confirm=lambda *_: yes, **options))[-1]

    def read_visible_files(self):
        return {
            path: data
            for path, data in self.read_files().items()
            if not path.startswith(".") and "/." not in path
        }

    def read_backups(self):
        """Return the contents of every backup, newest first."""
        return [read_backup(self.vault, backup.id)[1] for backup in list_backups(self.vault)]

    def delete_files(self, *paths):
        for path in paths:
            (self.root / path).unlink()
        return self

    def move_file(self, old_path, new_path):
        (self.root / new_path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old_path).rename(self.root / new_path)
        return self
