"""The only module that runs git."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from vault.errors import InputError, OperationError
from vault.urls import strip_credentials

DEFAULT_TIMEOUT = 600.0  # seconds
# Inside a git hook, these variables point at the user's repository.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
)
_SHA256_ID_LENGTH = 64
_MAX_CAUSE_LENGTH = 2000
# Lines that git and ssh print around the cause of a failure.
_BOILERPLATE_LINE = re.compile(
    r"hint:|To \S+$|Warning: Permanently added|error: failed to push some refs"
    r"|fatal: Could not read from remote repository|Please make sure you have the correct access rights"
    r"|and the repository exists|Everything up-to-date"
)
_LINE_PREFIX = re.compile(r"^(?:remote:\s*)?(?:(?:fatal|error|ERROR): )?")
_REJECTED_REF = re.compile(r"! \[(?:remote )?rejected\] .*? \((.+)\)")
_CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x1f\x7f-\x9f]")


class GitError(OperationError):
    def __init__(self, action: str, output: str) -> None:
        super().__init__(f"git {action} failed: {_extract_cause(strip_credentials(output))}")
        self.output = output


class TreeEntry(NamedTuple):
    mode: str
    object_id: str
    size: int  # 0 for a submodule
    raw_path: bytes  # untrusted: neither decoded nor validated


def validate_remote(url: str) -> str:
    """Return `url`, or raise `InputError` if git would parse it as an option or as a program to run."""
    if not url or re.search(r"^-|://(?:[^/@]*@)?-|^[^/@]*@-|^[\w+.-]+::|[\x00-\x1f]", url):
        raise InputError(f"'{strip_credentials(url)}' is not an address of a git repository.")
    return url


def is_network_remote(url: str) -> bool:
    """Apply git's rule: `url` names a host if a colon precedes its first slash, unless that is a drive letter."""
    return bool(re.match(r"[^/]+:", url)) and not os.path.splitdrive(url)[0]


def expand_remote(url: str) -> str:
    """Return `url` after the user's `url.<base>.insteadOf` rules. The remote is not contacted."""
    return os.fsdecode(run_git("ls-remote", "--get-url", "--", url, remote_url=url)).rstrip("\n")


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def run_git(
    *arguments: str,
    repo: Path | None = None,
    cwd: Path | None = None,
    stdin: bytes | IO[bytes] = b"",
    timeout: float = DEFAULT_TIMEOUT,
    environment: Mapping[str, str] = {},
    remote_url: str = "",
    config: Mapping[str, str] = {},
) -> bytes:
    """Run git and return its stdout. Raise `GitError` on a non-zero exit code or after `timeout` seconds.

    `repo` is a bare repository that Pumice manages; hooks are disabled there. `cwd` is a directory in a repository
    of the user's. `remote_url` activates the user's `includeIf "hasconfig:remote.*.url:..."` sections, as in a clone.
    git prompts on the terminal only if stdin and stderr are one; an askpass program works in either case.
    """
    subcommand = arguments[0]
    may_prompt = has_terminal()
    variables = _build_environment(in_user_repo=cwd is not None, may_prompt=may_prompt)
    if subcommand in ("ls-remote", "config") and not (repo or cwd):
        # Otherwise the config of a repository around the working directory could redirect the URL or run a program.
        variables["GIT_DIR"] = os.devnull
    command = ["git"]
    if remote_url:
        command += ["-c", f"remote.pumice.url={remote_url}"]
    for key, value in config.items():
        command += ["-c", f"{key}={value}"]
    if repo:
        command += [f"--git-dir={repo}", "-c", f"core.hooksPath={os.devnull}", "-c", "gc.autoDetach=false"]
    try:
        process = subprocess.Popen(
            [*command, *arguments],
            stdin=subprocess.PIPE if isinstance(stdin, bytes) else stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env={**variables, **environment},
            start_new_session=not may_prompt,  # without a controlling terminal, ssh cannot prompt
        )
    except FileNotFoundError as error:
        raise OperationError("git is not installed, or not on PATH. Install it and try again.") from error
    with process:
        try:
            stdout, stderr = process.communicate(stdin if isinstance(stdin, bytes) else None, timeout)
        except BaseException as error:
            process.kill()
            if not may_prompt and hasattr(os, "killpg"):
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                raise GitError(subcommand, f"timed out after {timeout:g} s") from error
            raise
    if process.returncode:
        raise GitError(subcommand, (stderr + stdout).decode(errors="replace"))
    return stdout


def get_object_format(object_id: str) -> str:
    """Return the name of the hash algorithm that produced the unabbreviated `object_id`."""
    return "sha256" if len(object_id) == _SHA256_ID_LENGTH else "sha1"


def init_bare_repo(repo: Path, object_format: str = "sha1") -> None:
    """Create `repo` with the `files` ref format, whatever the user's default: callers remove its lock files."""
    arguments = ("--quiet", "--bare", "--template=", f"--object-format={object_format}", str(repo))
    run_git("init", *arguments, environment={"GIT_DEFAULT_REF_FORMAT": "files"})


def list_tree(repo: Path, commit: str) -> list[TreeEntry]:
    """Return every file of `commit`, recursively."""
    entries = []
    for row in run_git("ls-tree", "-r", "-l", "-z", commit, repo=repo).split(b"\0")[:-1]:
        metadata, _, raw_path = row.partition(b"\t")
        mode, _, object_id, size = metadata.decode().split()
        entries.append(TreeEntry(mode, object_id, int(size) if size.isdigit() else 0, raw_path))
    return entries


def read_blobs(repo: Path, object_ids: list[str]) -> dict[str, bytes]:
    """Return the contents of `object_ids`, using one git process. Objects that `repo` lacks are omitted."""
    unique_ids = list(dict.fromkeys(object_ids))
    if not unique_ids:
        return {}
    request = "".join(f"{object_id}\n" for object_id in unique_ids)
    output = run_git("cat-file", "--batch", repo=repo, stdin=request.encode())
    blobs, offset = {}, 0
    for object_id in unique_ids:
        # Each response is "<id> missing\n" or "<id> <type> <size>\n<contents>\n".
        line_end = output.index(b"\n", offset)
        size = output[offset:line_end].rpartition(b" ")[2]
        offset = line_end + 1
        if size.isdigit():
            blobs[object_id] = output[offset : offset + int(size)]
            offset += int(size) + 1
    return blobs


def _build_environment(*, in_user_repo: bool, may_prompt: bool) -> dict[str, str]:
    variables = dict(os.environ)
    if not in_user_repo:
        for name in _REPOSITORY_VARIABLES:
            variables.pop(name, None)
    variables |= {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "LC_ALL": "C"}
    if not may_prompt:
        variables["GIT_TERMINAL_PROMPT"] = "0"
    return variables


def _extract_cause(output: str) -> str:
    """Return `output` on one line, without git's boilerplate. A server's reason can have any form, so it is kept."""
    lines = [_CONTROL_SEQUENCE.sub(" ", line).strip() for line in output.splitlines()]
    specific_lines = [line for line in lines if line and not _BOILERPLATE_LINE.match(line)]
    messages = []
    for line in specific_lines or lines:
        rejection = _REJECTED_REF.fullmatch(line)
        message = f"({rejection[1]})" if rejection else _LINE_PREFIX.sub("", line)
        if ".lock': File exists" in message:  # the lines after it advise closing an editor
            return f"{message} If no git is running there, delete that file."
        if re.search(r"\w", message):
            messages.append(message)
    cause = " ".join(dict.fromkeys(messages))
    if len(cause) > _MAX_CAUSE_LENGTH:
        cause = f"{cause[: _MAX_CAUSE_LENGTH // 2]} ... {cause[-_MAX_CAUSE_LENGTH // 2 :]}"
    return cause or "it printed no error message"
