"""Detecting local changes that are probably not edits: truncation to 0 bytes, and reverts by git."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from share.blobs import compute_blob_id
from share.gate.metadata import FileMetadata
from share.reasons import Effect, Reason, ReasonCode
from share.sync.plans import MAX_UNCONFIRMED_REMOVALS, PushApproval
from vault.git import GitError, run_git
from vault.paths import normalize_nfc
from vault.project import find_repo
from vault.root import Vault

EMPTY_BLOB = compute_blob_id(b"")
_MAX_PATHSPECS = 100  # `git log` is faster without pathspecs than with more than this

_REVERTED_REASON = Reason(
    ReasonCode.REVERTED,
    "it matches an older version in the vault's git history, as after a checkout",
    "Check out the current version again. To send this version, run `pumice sync` in a terminal, or add --yes.",
    Effect.HOLD,
)


class SuspiciousChanges(NamedTuple):
    emptied: Sequence[str] = ()
    reverted: Sequence[str] = ()

    def build_holds(self, approval: PushApproval, removal_count: int = 0) -> dict[str, list[Reason]]:
        """Return the holds that `approval` does not lift. `removal_count` is the number of deletions in the push."""
        holds = {} if approval.reverts else {path: [_REVERTED_REASON] for path in self.reverted}
        if len(self.emptied) + removal_count > MAX_UNCONFIRMED_REMOVALS and not approval.mass_removal:
            holds |= build_emptied_holds(self.emptied, removal_count)
        return holds


class _Version(NamedTuple):
    blob: str
    commit_time: int  # seconds since the epoch


def find_suspicious_changes(
    vault: Vault, files: Mapping[str, FileMetadata], base_blobs: Mapping[str, str]
) -> SuspiciousChanges:
    """Classify the `files` that differ from `base_blobs`, the local blob of each path when it was last synced."""
    emptied_paths, changed_bases = [], {}
    for path, base_blob in base_blobs.items():
        blob = files[path].blob if path in files else ""
        if not blob or blob == base_blob:
            continue
        if blob == EMPTY_BLOB:
            emptied_paths.append(path)
        else:
            changed_bases[path] = base_blob
    return SuspiciousChanges(sorted(emptied_paths), sorted(_find_reverted_paths(vault, changed_bases)))


def build_emptied_holds(paths: Sequence[str], removal_count: int) -> dict[str, list[Reason]]:
    reason = Reason(
        ReasonCode.MASS_REMOVAL,
        f"it has 0 bytes, and emptying or removing {len(paths) + removal_count:,} files at once may be accidental",
        "Restore the files. If it is intended, run the command again with --yes.",
        Effect.HOLD,
    )
    return {path: [reason] for path in paths}


def _find_reverted_paths(vault: Vault, base_blobs: Mapping[str, str]) -> list[str]:
    repo = find_repo(vault.root) if base_blobs else None
    if repo is None:
        return []
    history = _GitHistory(repo.root, vault)
    try:
        blobs = history.find_stored_blobs(list(base_blobs))
        if not blobs:
            return []
        head_versions = history.list_versions(list(blobs), "HEAD")
        other_versions = history.list_versions(list(blobs), "--all", "--reflog", "--not", "HEAD")
    except GitError:  # HEAD is unborn or git rejects the repository, so no checkout can have run
        return []
    return [
        path
        for path, blob in blobs.items()
        if _is_reverted(
            blob,
            base_blobs[path],
            head_versions[path],
            other_versions[path],
            modified_time=os.stat(vault.locate_file(path)).st_mtime,
        )
    ]


def _is_reverted(
    blob: str,
    base_blob: str,
    head_versions: Sequence[_Version],
    other_versions: Sequence[_Version],
    modified_time: float,
) -> bool:
    """Return True if `blob` is a committed version that does not succeed `base_blob`. Versions are newest first."""
    head_blobs = [version.blob for version in head_versions]
    other_blobs = {version.blob for version in other_versions}
    if blob not in head_blobs:
        return blob in other_blobs
    index = head_blobs.index(blob)
    if base_blob in head_blobs:
        return head_blobs.index(base_blob) < index
    # `base_blob` is on another branch or was never committed. An edit precedes its commit; a checkout follows it.
    return base_blob in other_blobs or int(modified_time) > head_versions[index].commit_time


class _GitHistory:
    """Read-only queries on the git repository that contains the vault. Paths are vault paths."""

    def __init__(self, repo_root: Path, vault: Vault) -> None:
        self._vault = vault
        # In a git hook, the inherited GIT_DIR can belong to another repository.
        overrides = {"GIT_DIR": str(repo_root / ".git"), "GIT_WORK_TREE": str(repo_root)}
        self._environment = {"GIT_LITERAL_PATHSPECS": "1", **(overrides if "GIT_DIR" in os.environ else {})}

    def find_stored_blobs(self, paths: Sequence[str]) -> dict[str, str]:
        """Return the object ID of each of `paths` whose contents are in the object database."""
        request = b"".join(os.fsencode(self._vault.locate_file(path)) + b"\n" for path in paths)
        object_ids = self._run_command("hash-object", "--stdin-paths", stdin=request)
        rows = self._run_command("cat-file", "--batch-check=%(objectname)", stdin=object_ids).splitlines()
        return {
            path: row.decode() for path, row in zip(paths, rows, strict=True) if not row.endswith(b"missing")
        }

    def list_versions(self, paths: Sequence[str], *revisions: str) -> defaultdict[str, list[_Version]]:
        """Return the versions of `paths` that the commits in `revisions` introduced, newest first."""
        pathspecs = [str(self._vault.locate_file(path)) for path in paths[: _MAX_PATHSPECS + 1]]
        output = self._run_command(
            *("log", "--raw", "-z", "-c", "--root", "--no-abbrev", "--format=%ct", "--topo-order"),
            *("--full-history", "--no-renames", "--no-follow", "--no-show-signature", "--no-color"),
            *revisions,
            "--",
            *(pathspecs if len(paths) <= _MAX_PATHSPECS else ["."]),
        )
        prefix = self._run_command("rev-parse", "--show-prefix").removesuffix(b"\n")
        versions = defaultdict(list)
        commit_time = 0
        # A commit is "TIME\0", then ":MODES OLD_IDS NEW_ID STATUS\0PATH\0" for each file.
        fields = iter(output.split(b"\0"))
        for field in map(bytes.strip, fields):
            if field.startswith(b":"):
                path = normalize_nfc(next(fields).removeprefix(prefix).decode(errors="replace"))
                versions[path].append(_Version(field.split()[-2].decode(), commit_time))
            elif field:
                commit_time = int(field)
        return versions

    def _run_command(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return run_git(*arguments, cwd=self._vault.root, stdin=stdin, environment=self._environment)
