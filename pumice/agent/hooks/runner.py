"""The actions of the installed hooks. A hook cannot prompt, so it sends only what was confirmed earlier."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path

from pumice.agent.directories import get_claude_memory_directory, resolve_mirror_directory
from share.local_config import Destination, load_local_config
from share.sync.runner import run_sync, stage_destination
from share.sync.session import SyncOptions, format_error
from share.sync.state import get_state_directory
from vault.errors import PumiceError, RefusedError
from vault.git import read_blobs, run_git
from vault.paths import ATTACHMENTS, get_extension
from vault.project import Repo
from vault.root import Vault
from vault.storage.atomic_write import write_private

_PULL_INTERVAL_SECONDS = 24 * 3600
_SYNC_OPTIONS = SyncOptions(timeout=8.0)  # short, so that an unresponsive remote does not block an agent


class HookRunner:
    """Runs the hooks of one repository. Errors and warnings are collected in `messages`."""

    def __init__(self, vault: Vault, repo: Repo, mirror_path: str) -> None:
        """`mirror_path` is the mirrored directory, relative to the root of `repo`."""
        self._vault = vault
        self._repo = repo
        self._mirror_path = mirror_path
        self._config = load_local_config(vault)
        self.messages: list[str] = []

    def run_pre_commit(self) -> bool:
        """Sync and stage the destinations inside the repository. Return False if a secret is staged."""
        for destination in self._list_destinations_under(self._repo.root):
            self._sync_destination(destination, _SYNC_OPTIONS)
            with self._collect_errors():
                stage_destination(destination)
        secret_messages = list(self._describe_staged_secrets())
        self.messages += secret_messages
        return not secret_messages

    def run_post_merge(self) -> None:
        for destination in self._list_destinations_under(self._repo.root):
            self._sync_destination(destination, _SYNC_OPTIONS._replace(push=False))

    def run_session_hook(self, *, is_start: bool, always_pull: bool) -> None:
        """Mirror and sync at the start or end of an agent session."""
        with self._collect_errors():
            self._mirror_memory(is_start=is_start)
        for destination in self._config.destinations.values():
            if destination.is_directory:
                self._sync_destination(destination, _SYNC_OPTIONS)
            elif is_start:
                if self._acquire_daily_pull(destination) or always_pull:
                    self._sync_destination(destination, _SYNC_OPTIONS)
            elif self._has_pending_changes(destination):
                self._sync_destination(destination, _SYNC_OPTIONS._replace(pull=always_pull))

    def _list_destinations_under(self, root: Path) -> list[Destination]:
        return [
            destination
            for destination in self._config.destinations.values()
            if destination.is_directory and Path(destination.remote).is_relative_to(root)
        ]

    def _acquire_daily_pull(self, destination: Destination) -> bool:
        """Return True, and record the attempt, if no hook has tried to pull within the pull interval.

        A failed attempt counts too. Otherwise an unreachable remote would delay every session start.
        """
        marker_file = get_state_directory(self._vault, destination.name) / "pulled-by-hook"
        if marker_file.exists() and 0 <= time.time() - marker_file.stat().st_mtime < _PULL_INTERVAL_SECONDS:
            return False
        write_private(marker_file, b"", durable=False)
        return True

    def _has_pending_changes(self, destination: Destination) -> bool:
        with self._collect_errors():
            options = SyncOptions(pull=False, dry_run=True, offline=True)
            (report,) = run_sync(self._vault, [destination.name], options)
            return bool(report.pushed or report.removed or report.retracted)
        return False

    def _sync_destination(self, destination: Destination, options: SyncOptions) -> None:
        with self._collect_errors():
            (report,) = run_sync(self._vault, [destination.name], options)
            if report.status.needs_warning:
                detail = report.error or f"{report.status}. See `pumice sync status`."
                self.messages.append(f"{report.destination}: {detail}")

    def _mirror_memory(self, *, is_start: bool) -> None:
        repo_directory = resolve_mirror_directory(self._repo.root, self._mirror_path)
        if self._repo.is_linked_worktree:
            return
        try:
            agent_directory = get_claude_memory_directory(self._repo.root)
        except RefusedError:
            if repo_directory.exists():
                raise
            return  # this repository uses the hooks only to sync
        if is_start:
            self._run_mirror(repo_directory, agent_directory, is_push=False)
        # Claude Code shows no output at session end, so a dry run at the start reports what will be held.
        self._run_mirror(repo_directory, agent_directory, is_push=True, dry_run=is_start)

    def _run_mirror(
        self, repo_directory: Path, agent_directory: Path, *, is_push: bool, dry_run: bool = False
    ) -> None:
        from pumice.agent.mirror import MirrorRequest, run_mirror

        request = MirrorRequest(repo_directory, agent_directory, is_push, is_unattended=True, dry_run=dry_run)
        if not any(request.source_directory.glob("[!.]*")):
            return
        with self._collect_errors():
            result = run_mirror(self._vault, request)
            if not dry_run:  # the pull before a dry run has reported the same conflicts
                for path in result.conflicts:
                    self.messages.append(f"{path} changed on both sides, so it was not mirrored")
            for path, reason in result.held.items():
                self.messages.append(f"{path} was not mirrored: {reason}")

    def _describe_staged_secrets(self) -> Iterator[str]:
        """Yield a message for each staged file in a shared or mirrored directory that contains a secret."""
        # A linked worktree has the directories of the main worktree at the same relative paths.
        pathspecs = [
            os.path.relpath(destination.remote, root)
            for root in {self._repo.root, self._repo.main_root}
            for destination in self._list_destinations_under(root)
        ]
        with self._collect_errors():
            mirror_directory = resolve_mirror_directory(self._repo.root, self._mirror_path)
            pathspecs.append(os.path.relpath(mirror_directory, self._repo.root))
        if not pathspecs:
            return
        blob_ids = {
            path: blob_id
            for path, blob_id in _list_staged_blobs(self._repo, pathspecs)
            if get_extension(path) not in ATTACHMENTS
        }
        if not blob_ids:
            return
        from pumice.agent.mirror import describe_first_secret

        contents = read_blobs(self._repo.git_directory, list(blob_ids.values()))
        for path, blob_id in blob_ids.items():
            if message := describe_first_secret(contents.get(blob_id, b""), self._config.waived_fingerprints):
                yield f"the commit was stopped: {path}: {message}"

    @contextmanager
    def _collect_errors(self) -> Iterator[None]:
        try:
            yield
        except (PumiceError, OSError) as error:
            self.messages.append(format_error(error))


def _list_staged_blobs(repo: Repo, pathspecs: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the path and blob id of each staged file under `pathspecs`, except deletions."""
    options = ("--cached", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=d", "-z")
    output = run_git("--literal-pathspecs", "diff", *options, "--", *pathspecs, cwd=repo.root)
    fields = map(os.fsdecode, output.split(b"\0")[:-1])
    for metadata, path in batched(fields, 2, strict=True):
        _old_mode, _new_mode, _old_blob_id, blob_id, _status = metadata.split()
        yield path, blob_id
