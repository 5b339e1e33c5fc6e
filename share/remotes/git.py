"""A git remote, used through a bare cache repo: no checkout, filters or hooks, and a fixed number of processes."""

import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from share.errors import BlockedError, PushRejectedError
from share.local_config import Destination
from share.remote_tree import RemoteEntry, RemoteTree, build_remote_tree
from share.remotes.authentication import run_remote_git
from share.remotes.protocol import PushTooLargeError, RemoteChange
from vault.errors import OperationError
from vault.git import (
    GitError,
    expand_remote,
    get_object_format,
    init_bare_repo,
    list_tree,
    read_blobs,
    run_git,
)
from vault.root import decode_lossless
from vault.storage.atomic_write import create_private_directory, read_if_exists
from vault.storage.file_status import path_exists
from vault.storage.json_state import load_json, save_json

_BRANCH_PREFIX = "refs/heads/"
_PACK_LIMIT_ERROR = re.compile(r"pack exceeds|(?:HTTP|error:) 413\b|entity too large", re.I)
_FETCHED_REF = "refs/pumice/fetched"
_OUTGOING_REF = "refs/pumice/outgoing"
_REGULAR_FILE_MODES = ("100644", "100755")
_TRANSFER_TIMEOUT_FACTOR = 5  # a fetch or push may take this many times longer than listing refs
# Paths must be case-sensitive even on macOS, or a case-only rename would be an empty commit.
_FAST_IMPORT_ENVIRONMENT = {"GIT_CONFIG_PARAMETERS": "'core.ignorecase=false' 'pack.compression=1'"}


class GitRemote:
    """Implements `Remote`."""

    def __init__(self, destination: Destination, state_directory: Path, timeout: float) -> None:
        self._destination = destination
        self._url = destination.remote
        self._timeout = timeout
        self._state_directory = state_directory
        self._repo = state_directory / "repo.git"
        self._branch_file = state_directory / "branch.json"  # the branch of the last sync
        self._branch = ""  # set by `fetch_tip`

    def fetch_tip(self, last_tip: str) -> str:
        listing = self._list_refs()
        tips = _parse_branch_tips(listing)
        last_branch = str(load_json(self._branch_file).get("branch", ""))
        self._branch = self._select_branch(listing, last_branch)
        tip = tips.get(self._branch, "")
        object_format = get_object_format(next(iter(tips.values()))) if tips else self._read_object_format()
        is_new_repo = self._ensure_cache_repo(object_format)
        if tip and (tip != last_tip or is_new_repo or not self._has_cached_ref()):
            self._run_transfer("fetch", ("--no-tags", "--no-auto-gc"), f"+{self._branch}:{_FETCHED_REF}")
            tip = run_git("rev-parse", _FETCHED_REF, repo=self._repo).decode().strip()
        if last_tip and not self.is_ancestor(last_tip, tip):
            raise BlockedError(self._format_divergence_error(last_branch))
        if self._branch != last_branch:
            save_json(self._branch_file, {"branch": self._branch})
        return tip

    def is_ancestor(self, commit: str, tip: str) -> bool:
        if commit == tip:
            return True
        if not tip:
            return False
        try:
            run_git("merge-base", "--is-ancestor", commit, tip, repo=self._repo)
        except GitError:
            return False
        return True

    def read_tree(self, tip: str) -> RemoteTree:
        listing = list_tree(self._repo, tip) if tip else []
        blob_ids = self._load_blob_ids() if listing else {}
        return build_remote_tree(
            RemoteEntry(
                decode_lossless(entry.raw_path),
                blob_ids.get(entry.object_id, entry.object_id),
                entry.size,
                entry.mode in _REGULAR_FILE_MODES,
            )
            for entry in listing
        )

    def read_blobs(self, blobs: Iterable[str]) -> dict[str, bytes]:
        requested_blobs = list(blobs)
        if not requested_blobs or self._read_object_format() == "sha1":
            return read_blobs(self._repo, requested_blobs)
        blob_ids = self._load_blob_ids()
        object_ids = {blob: object_id for object_id, blob in blob_ids.items()}
        contents = read_blobs(
            self._repo, [object_ids[blob] for blob in requested_blobs if blob in object_ids]
        )
        return {blob_ids[object_id]: data for object_id, data in contents.items()}

    def prepare_commit(self, tip: str, changes: Iterable[RemoteChange]) -> str:
        try:
            with tempfile.TemporaryFile(dir=self._state_directory) as stream:
                stream.write(self._format_commit_command(tip))
                stream.writelines(_format_file_command(path, data) for path, data in changes)
                stream.write(b"\nget-mark :1\ndone\n")
                stream.seek(0)
                arguments = ("fast-import", "--quiet", "--force", "--done")
                output = run_git(
                    *arguments, repo=self._repo, stdin=stream, environment=_FAST_IMPORT_ENVIRONMENT
                )
        except OSError as error:
            raise OperationError(
                f"{self._state_directory} cannot be written: {error.strerror}. Nothing was sent."
            ) from error
        return output.decode().strip()

    def push_commit(self, tip: str, commit: str) -> str:
        options = (
            "--no-verify",
            "--no-signed",
            "--no-follow-tags",
            f"--force-with-lease={self._branch}:{tip}",
        )
        try:
            self._run_transfer("push", options, f"{commit}:{self._branch}")
        except GitError as error:
            if _PACK_LIMIT_ERROR.search(error.output):
                raise PushTooLargeError(str(error)) from error
            # An empty remote lists no object ID, so only a push reveals that it uses the other format.
            if not tip and "does not support this repository's hash algorithm" in error.output:
                self._ensure_cache_repo("sha256" if get_object_format(commit) == "sha1" else "sha1")
                raise PushRejectedError from error
            # Hosts report a lost race in many ways, and report a stale lock or a full disk in the same words.
            if (
                "rejected]" in error.output
                and _parse_branch_tips(self._list_refs()).get(self._branch, "") != tip
            ):
                raise PushRejectedError from error
            raise
        return commit

    def _format_commit_command(self, tip: str) -> bytes:
        """Return the fast-import `commit` command. It names no file, and the committer is only the member name."""
        committer = f"{self._destination.member or 'Pumice'} <pumice@invalid> {int(time.time())} +0000"
        command = (
            f"reset {_OUTGOING_REF}\ncommit {_OUTGOING_REF}\nmark :1\ncommitter {committer}\ndata 5\nSync\n"
        )
        if tip:
            command += f"from {tip}\n"
        return command.encode()

    def _run_transfer(self, command: str, options: Iterable[str], refspec: str) -> None:
        arguments = ("--quiet", "--no-recurse-submodules", *options, "--", self._url, refspec)
        timeout = self._timeout * _TRANSFER_TIMEOUT_FACTOR
        run_remote_git(self._url, command, *arguments, repo=self._repo, timeout=timeout)

    def _list_refs(self) -> str:
        arguments = ("ls-remote", "--symref", "--", self._url, "HEAD", f"{_BRANCH_PREFIX}*")
        return run_remote_git(self._url, *arguments, timeout=self._timeout).decode(errors="replace")

    def _read_object_format(self) -> str:
        config = read_if_exists(self._repo / "config") or b""
        return "sha256" if b"objectformat = sha256" in config else "sha1"

    def _load_blob_ids(self) -> dict[str, str]:
        """Return the SHA-1 blob ID by object ID. It is empty for a SHA-1 repo, where the two are equal."""
        if self._read_object_format() == "sha1":
            return {}
        from share.remotes.blob_index import update_blob_index

        return update_blob_index(self._repo)

    def _has_cached_ref(self) -> bool:
        """Return False if the cache repo is empty, as after a run that was killed before its first fetch."""
        return any(path_exists(self._repo / name) for name in (_FETCHED_REF, _OUTGOING_REF, "packed-refs"))

    def _ensure_cache_repo(self, object_format: str) -> bool:
        """Remove stale lock files, and initialize the repo unless it is usable. Return True if it is new."""
        # The caller holds the sync lock, so any git lock file belongs to a killed run.
        for lock_file in (*self._repo.glob("*.lock"), *self._repo.glob("refs/pumice/*.lock")):
            with suppress(OSError):
                lock_file.unlink()
        is_complete = all(path_exists(self._repo / part) for part in ("HEAD", "refs", "objects/pack"))
        # Release 0.1.0 used git's default ref format, which can be reftable.
        is_reftable = path_exists(self._repo / "reftable")
        if is_complete and not is_reftable and self._read_object_format() == object_format:
            return False
        shutil.rmtree(self._repo, ignore_errors=True)
        init_bare_repo(create_private_directory(self._repo), object_format)
        return True

    def _select_branch(self, listing: str, last_branch: str) -> str:
        """Return the configured branch, or else the remote's default, which its web page and a clone show."""
        if self._destination.branch:
            return _BRANCH_PREFIX + self._destination.branch
        tips = _parse_branch_tips(listing)
        if match := re.search(r"^ref: (\S+)\tHEAD$", listing, re.M):
            return match[1]
        if tips:  # HEAD is hidden, or names a branch that does not exist
            return next(branch for branch in (last_branch, f"{_BRANCH_PREFIX}main", *tips) if branch in tips)
        # Only a clone reveals the default branch of an empty repo.
        with tempfile.TemporaryDirectory(dir=self._state_directory) as clone:
            arguments = ("clone", "--quiet", "--bare", "--template=", "--", expand_remote(self._url), clone)
            run_remote_git(self._url, *arguments, timeout=self._timeout)
            return run_git("symbolic-ref", "HEAD", repo=Path(clone)).decode().strip()

    def _format_divergence_error(self, last_branch: str) -> str:
        """Explain that the selected branch does not contain the last synced commit."""
        command = f"pumice sync init {self._destination.name} REMOTE"
        if self._destination.member:
            command += f" --member {self._destination.member}"
        old_name, new_name = (branch.removeprefix(_BRANCH_PREFIX) for branch in (last_branch, self._branch))
        reset_command = (
            f"{command} --branch {new_name} --reset" if self._destination.branch else f"{command} --reset"
        )
        if last_branch in ("", self._branch):
            return (
                "its history was rewritten, and a push could restore purged content. "
                f"If that was intended, run `{reset_command}`."
            )
        subject = "the branch to sync" if self._destination.branch else "its default branch"
        return (
            f"{subject} changed from '{old_name}' to '{new_name}', which lacks the last synced commit. "
            f"Merge '{old_name}' into '{new_name}', or stay with `{command} --branch {old_name}`, "
            f"or start again with `{reset_command}`."
        )


def _parse_branch_tips(listing: str) -> dict[str, str]:
    """Return the commit ID by ref name, from the output of `git ls-remote`."""
    return {ref: commit for commit, ref in re.findall(r"^([0-9a-f]+)\t(refs/heads/\S+)$", listing, re.M)}


def _format_file_command(path: str, data: bytes | None) -> bytes:
    """Return the fast-import command that writes or deletes `path`, which has no backslash or newline."""
    quoted_path = b'"%s"' % path.encode().replace(b'"', b'\\"')
    if data is None:
        return b"D %s\n" % quoted_path
    return b"M 100644 inline %s\ndata %d\n%s\n" % (quoted_path, len(data), data)
