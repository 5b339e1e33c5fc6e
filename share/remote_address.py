"""Validation of the remote address and the branch name that `pumice sync init` takes."""

import os
import re
import shutil

from vault.errors import InputError
from vault.git import GitError, expand_remote, is_network_remote, run_git, validate_remote

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[/\\]")


def is_local_path(remote: str) -> bool:
    """Return True if git would open `remote` as a path: it names no host, and no `insteadOf` rule rewrites it."""
    validate_remote(remote)
    if shutil.which("git") and expand_remote(remote) != remote:  # a plain directory needs no git
        return False
    if os.name != "nt" and _WINDOWS_PATH.match(remote):
        raise InputError(
            f"'{remote}' starts with a drive letter, which this system does not have. "
            f"For a host named {remote[0]}, use ssh://{remote[0]}/PATH."
        )
    return not is_network_remote(remote)


def validate_branch(branch: str) -> str:
    """Return `branch` without a `refs/heads/` prefix, or raise `InputError` if git does not allow the name."""
    name = branch.removeprefix("refs/heads/")
    try:
        run_git("check-ref-format", f"refs/heads/{name}")
    except GitError as error:
        raise InputError(f"--branch '{branch}' is not a valid git branch name.") from error
    if name == "HEAD":
        raise InputError("--branch 'HEAD' is not a branch. Omit --branch to follow the remote's HEAD.")
    return name
