"""A git repo at one commit. `git ls-remote` gives the version; a shallow fetch without a checkout gives the files."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ingest.errors import SourceError
from ingest.job import Job
from ingest.model import Draft, Probe
from ingest.sources.repo.notes import CommitFiles, build_repo_draft, is_overview_file, select_files
from ingest.sources.repo.symlinks import resolve_symlink
from ingest.sources.repo.urls import split_tree_url
from vault.git import (
    GitError,
    TreeEntry,
    get_object_format,
    init_bare_repo,
    list_tree,
    read_blobs,
    run_git,
    validate_remote,
)

_REGULAR_FILE_MODES = ("100644", "100755")  # excludes symlinks and submodules
_SYMLINK_MODE = "120000"
_MAX_SYMLINK_BYTES = 4096
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")


class _Revision(NamedTuple):
    commit: str  # may be abbreviated
    ref: str = ""  # a ref that points to `commit`, if there is one
    subpath: str = ""  # the directory or file to ingest; empty for the whole repo


def probe_source(job: Job) -> Probe:
    url, tree_path = split_tree_url(job.location)
    # git ignores `--depth` for a plain path, but not for a `file://` URL.
    url = Path(url).as_uri() if Path(url).is_absolute() else validate_remote(url)
    pinned_commit = job.options.sha.strip().lower()
    if pinned_commit and not _COMMIT_ID.fullmatch(pinned_commit):
        raise SourceError(f"--sha takes 7 to 64 hexadecimal digits, not '{job.options.sha}'")
    if pinned_commit and not tree_path:
        revision = _Revision(pinned_commit)
    else:
        revision = _resolve_revision(_list_remote_refs(url, job.options.timeout * 4), tree_path)
        if pinned_commit:
            revision = _Revision(pinned_commit, subpath=revision.subpath)

    def build_draft() -> Draft:
        files = _fetch_files(url, revision, job.options.timeout * 4)
        return build_repo_draft(files, job.source, job.list_child_sources(), job.options.encoding)

    return Probe(revision.commit, build_draft)


def _list_remote_refs(url: str, timeout: float) -> dict[str, str]:
    """Return the commit IDs of the remote's HEAD, branches and tags, by ref name."""
    output = run_git(
        "ls-remote", "--", url, "HEAD", "refs/heads/*", "refs/tags/*", timeout=timeout, remote_url=url
    )
    rows = (line.partition("\t") for line in output.decode(errors="replace").splitlines())
    return {ref: commit for commit, _, ref in rows}


def _resolve_revision(refs: Mapping[str, str], tree_path: str) -> _Revision:
    """Split `tree_path` into a ref and a subpath. A ref name may contain slashes, so the longest match wins."""
    if not tree_path:
        if "HEAD" not in refs:
            raise SourceError(
                "the repo has no commits on a default branch. To ingest the directory's files, add --as file"
            )
        return _Revision(refs["HEAD"], "HEAD")
    parts = tree_path.split("/")
    for part_count in range(len(parts), 0, -1):
        name = "/".join(parts[:part_count])
        for ref in (f"refs/heads/{name}", f"refs/tags/{name}", name):
            if ref in refs:
                commit = refs.get(ref + "^{}", refs[ref])  # peels an annotated tag
                return _Revision(commit, ref, "/".join(parts[part_count:]))
    if _COMMIT_ID.fullmatch(parts[0]):
        return _Revision(parts[0], subpath="/".join(parts[1:]))
    raise SourceError(f"'{tree_path}' does not start with a branch or tag of the repo")


def _detect_object_format(url: str, revision: _Revision, timeout: float) -> str:
    """Return the hash algorithm of the repo. A commit ID from the user may be abbreviated, so it does not tell."""
    if revision.ref:
        return get_object_format(revision.commit)
    return get_object_format(next(iter(_list_remote_refs(url, timeout).values()), revision.commit))


def _fetch_files(url: str, revision: _Revision, timeout: float) -> CommitFiles:
    """Fetch `revision` into a temporary bare repo, and read the files that `select_files` chooses."""
    with tempfile.TemporaryDirectory(prefix="pumice-", ignore_cleanup_errors=True) as directory:
        repo = Path(directory)
        init_bare_repo(repo, _detect_object_format(url, revision, timeout))
        _fetch_commit(repo, url, revision)
        try:
            output = run_git(
                "log", "-1", "--no-show-signature", "--format=%H%n%cs%n%s", revision.commit, "--", repo=repo
            )
        except GitError as error:
            raise SourceError(f"the repo has no commit {revision.commit}") from error
        commit, date, subject = output.decode(errors="replace").split("\n")[:3]
        entries = {entry.raw_path.decode(errors="replace"): entry for entry in list_tree(repo, commit)}
        real_paths = _resolve_file_paths(repo, entries, revision.subpath)
        sizes = {path: entries[real_path].size for path, real_path in real_paths.items() if real_path}
        if not sizes:
            location = f" under {revision.subpath}" if revision.subpath else ""
            raise SourceError(f"the repo has no files{location} at commit {commit[:12]}")
        paths, notices = select_files(sizes, revision.subpath)
        notices += (
            f"{path} was skipped: it is a symbolic link whose target is not a file in the repo"
            for path, real_path in real_paths.items()
            if not real_path
        )
        object_ids = {path: entries[real_paths[path]].object_id for path in paths}
        blobs = read_blobs(repo, list(object_ids.values()))
        contents = {path: blobs[object_id] for path, object_id in object_ids.items()}
        return CommitFiles(commit, date, subject, revision.subpath, sizes, contents, notices, real_paths)


def _resolve_file_paths(repo: Path, entries: Mapping[str, TreeEntry], subpath: str) -> dict[str, str]:
    """Map each file under `subpath` to the regular file with its content, or to "" if there is none.

    Of the symbolic links, only the README and licence are included: others would duplicate their targets.
    """
    prefix = f"{subpath}/" if subpath else ""
    regular_paths = {path: path for path, entry in entries.items() if entry.mode in _REGULAR_FILE_MODES}
    real_paths = {path: path for path in regular_paths if f"{path}/".startswith(prefix)}
    symlink_ids = {
        path: entry.object_id
        for path, entry in entries.items()
        if entry.mode == _SYMLINK_MODE and entry.size <= _MAX_SYMLINK_BYTES
    }
    if overview_symlinks := [path for path in symlink_ids if is_overview_file(path, subpath)]:
        blobs = read_blobs(repo, list(symlink_ids.values()))
        targets = {path: blobs[object_id].decode(errors="replace") for path, object_id in symlink_ids.items()}
        for path in overview_symlinks:
            real_paths[path] = regular_paths.get(resolve_symlink(path, targets) or "", "")
    return real_paths


def _fetch_commit(repo: Path, url: str, revision: _Revision) -> None:
    try:
        run_git(
            "fetch",
            "--quiet",
            "--no-tags",
            "--depth=1",
            "--",
            url,
            revision.commit,
            repo=repo,
            remote_url=url,
        )
    except GitError:
        # Some servers serve only commits that a ref points to, and none accepts an abbreviated ID.
        if revision.ref:
            run_git("fetch", "--quiet", "--depth=1", "--", url, revision.ref, repo=repo, remote_url=url)
        else:
            refspecs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
            run_git("fetch", "--quiet", "--update-shallow", "--", url, *refspecs, repo=repo, remote_url=url)
