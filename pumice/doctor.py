"""`doctor`: diagnose the vault, its settings, the index and git, or why a search does not find a note."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from index.attachment_text import TextStatus, read_attachment_text
from index.engine import schema
from index.engine.analysis import get_stemmer
from index.engine.store import IndexStore
from index.graph import LinkGraph
from index.refresh import get_partially_indexed_files, get_skipped_files, load_snapshot
from index.snapshot import Snapshot
from pumice.agent.hooks.installer import find_uncalled_git_hooks
from pumice.edit.lint.rules import get_rule_severities
from pumice.edit.move.journal import load_move_journal
from pumice.extraction.report import build_report
from vault.config.obsidian import is_excluded
from vault.config.settings import SETTINGS_FILE
from vault.errors import InputError, OperationError
from vault.git import run_git
from vault.paths import is_document, is_hidden
from vault.privacy.coverage.resolver import load_coverage
from vault.privacy.coverage.store import iter_rule_warnings
from vault.progress import Progress, ignore_progress
from vault.project import find_repo
from vault.root import Vault
from vault.storage.json_state import CorruptStateError, NewerFormatError
from vault.storage.scan import scan_vault
from vault.storage.sync_warning import read_sync_warning

OK, WARNING, PROBLEM = "ok", "warning", "problem"
MIN_GIT_VERSION = (2, 29)  # for `git init --object-format`
_MAX_LISTED_FILES = 5
_ATTACHMENT_FIX = "Fix or exclude the file. For a scan, run `pumice reindex --ocr`."


class Check(NamedTuple):
    name: str
    status: str
    message: str
    fix: str = ""

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "status": self.status, "message": self.message, "fix": self.fix}


class DoctorReport(NamedTuple):
    checks: list[Check]

    @property
    def is_healthy(self) -> bool:
        return all(check.status != PROBLEM for check in self.checks)

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.is_healthy, "checks": [check.to_json() for check in self.checks]}


def run_diagnostics(
    vault: Vault, working_directory: Path, note: str | None = None, progress: Progress = ignore_progress
) -> DoctorReport:
    """Check `vault` or, if `note` is given, report why a search does or does not find that note."""
    if note:
        return DoctorReport(list(_check_note(vault, note, progress)))
    return DoctorReport(
        [*_check_vault(vault, progress), *_check_sync(vault), *_check_git_hooks(working_directory)]
    )


def _check_vault(vault: Vault, progress: Progress) -> Iterator[Check]:
    yield Check("vault", OK, str(vault.root))
    if not os.access(vault.root, os.W_OK):
        yield Check(
            "vault", WARNING, "it is read-only; searching works, writing does not", "Change its permissions."
        )
    for message in vault.obsidian.problems:
        yield Check("settings", PROBLEM, message, "Fix the file, or open Obsidian's settings to rewrite it.")
    yield _check_git()
    settings_check = _check_settings(vault)
    yield settings_check
    if settings_check.status == PROBLEM:
        return  # the remaining checks need valid settings
    snapshot = load_snapshot(vault, progress)
    yield from _check_never_share_rules(vault)
    yield _check_index(snapshot)
    yield from _report_files(PROBLEM, get_skipped_files(snapshot))
    yield from _report_files(WARNING, get_partially_indexed_files(snapshot))
    yield from _check_attachments(snapshot)
    yield from _check_move_journal(vault)


def _check_git() -> Check:
    try:
        version = run_git("version").decode().strip()
    except OperationError:
        return Check("git", WARNING, "git is missing; repos and sync need it", "Install git.")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < MIN_GIT_VERSION:
        return Check("git", WARNING, f"{version} is too old for repos and sync", "Install git 2.29 or later.")
    return Check("git", OK, version)


def _check_settings(vault: Vault) -> Check:
    try:
        # Loading the settings does not validate the language or the lint rule names.
        get_stemmer(vault.settings.language)
        get_rule_severities(vault.settings)
    except InputError as error:
        return Check("settings", PROBLEM, str(error), f"Edit {SETTINGS_FILE}.")
    return Check("settings", OK, SETTINGS_FILE if vault.get_file(SETTINGS_FILE).exists() else "the defaults")


def _check_never_share_rules(vault: Vault) -> Iterator[Check]:
    scan = scan_vault(vault, all_extensions=True)
    coverage = load_coverage(vault, scan)
    for message, fix in iter_rule_warnings(vault):
        yield Check("sharing", WARNING, message, fix)
    for pattern in coverage.find_unmatched_rules(scan.signatures):
        fix = "If its folder was renamed, add the new name with `pumice share set --add-private-path`."
        yield Check("sharing", WARNING, f"the never-share rule '{pattern}' covers no file", fix)


def _check_index(snapshot: Snapshot) -> Check:
    store = IndexStore(snapshot.vault)
    if snapshot.signatures and not store.open_segments():
        message = f"it cannot be saved in {store.directory}, so every search rebuilds it"
        return Check("index", PROBLEM, message, "Free space there, or set XDG_CACHE_HOME.")
    return Check("index", OK, f"{len(snapshot.note_docs):,} notes, up to date, in {store.directory}")


def _report_files(status: str, reason_by_path: Mapping[str, str]) -> Iterator[Check]:
    for path, reason in islice(reason_by_path.items(), _MAX_LISTED_FILES):
        yield Check(
            "notes", status, f"{path}: {reason}", "Fix the file, or exclude it in Obsidian's settings."
        )
    if (omitted_count := len(reason_by_path) - _MAX_LISTED_FILES) > 0:
        yield Check("notes", status, f"and {omitted_count:,} more", "`pumice lint` lists them all.")


def _check_attachments(snapshot: Snapshot) -> Iterator[Check]:
    report = build_report(snapshot.vault, snapshot.scan)
    if report.ready_count:
        yield Check("files", OK, f"attachments with searchable text: {report.ready_count:,}")
    if report.pending:
        message = f"attachments that are not converted yet: {len(report.pending):,}"
        yield Check("files", WARNING, message, "Run `pumice reindex`.")
    for path, reason in islice(report.failed.items(), _MAX_LISTED_FILES):
        yield Check("files", WARNING, f"{path}: {reason}", _ATTACHMENT_FIX)
    if (omitted_count := len(report.failed) - _MAX_LISTED_FILES) > 0:
        yield Check("files", WARNING, f"and {omitted_count:,} more", "`pumice reindex` lists them all.")


def _check_attachment(vault: Vault, path: str) -> Check:
    """Report whether the text of the attachment `path` is searched."""
    text = read_attachment_text(vault, path)
    if text.status == TextStatus.FAILED:
        return Check("search", PROBLEM, f"{path}: {text.reason}", _ATTACHMENT_FIX)
    if text.status == TextStatus.READY:
        return Check("search", OK, "; ".join(filter(None, [f"the text of {path} is searched", text.reason])))
    if is_document(path):
        return Check("search", WARNING, f"{path} is not converted yet", "Run `pumice reindex`.")
    message = f"{path} is an attachment, found only by file: and path:"
    return Check("search", WARNING, message, "`pumice reindex --ocr` reads the text of images.")


def _check_move_journal(vault: Vault) -> Iterator[Check]:
    try:
        journal = load_move_journal(vault)
    except (CorruptStateError, NewerFormatError) as error:
        yield Check("mv", PROBLEM, "the journal of the last move cannot be loaded", str(error))
        return
    if journal and not journal.is_finished:
        message = f"the move of {journal.plan.old_path} to {journal.plan.new_path} was interrupted"
        yield Check("mv", PROBLEM, message, "Run that `pumice mv` again.")


def _check_sync(vault: Vault) -> Iterator[Check]:
    if warning := read_sync_warning(vault, include_fix=False):
        yield Check("sync", WARNING, warning, "`pumice sync status` gives each fix.")


def _check_git_hooks(working_directory: Path) -> Iterator[Check]:
    """Check the hooks of the repository that contains `working_directory`, if Pumice installed any."""
    repo = find_repo(working_directory.resolve())
    try:
        uncalled_hooks = find_uncalled_git_hooks(repo) if repo else None
    except (OperationError, OSError) as error:
        yield Check("hooks", WARNING, f"the git hooks cannot be checked: {error}", "Check `git status`.")
        return
    if uncalled_hooks:
        message = f"the git hooks are installed, but nothing calls Pumice on {', '.join(uncalled_hooks)}"
        fix = "Run `pumice hooks install --git` again. With husky, run `npx husky` first."
        yield Check("hooks", PROBLEM, message, fix)
    elif uncalled_hooks is not None:
        yield Check("hooks", OK, "git calls each installed hook")


def _check_note(vault: Vault, argument: str, progress: Progress) -> Iterator[Check]:
    snapshot = load_snapshot(vault, progress)
    graph = LinkGraph(snapshot)
    try:
        path, _ = graph.find_file(argument)
    except InputError as error:
        yield _explain_unindexed_file(snapshot, argument, str(error))
        return
    doc = snapshot.doc_by_path[path]
    if search_check := _check_searchable(snapshot, doc):
        yield search_check
    for problem in snapshot.get_problems(doc):
        status = PROBLEM if problem.kind == "unreadable" else WARNING
        yield Check("note", status, f"{path}:{problem.line}: {problem.message}", "Fix the file.")
    if len(candidates := graph.resolver.find_candidates(argument)) > 1:
        message = f"'{argument}' could be {' or '.join(sorted(candidates))}"
        yield Check("name", WARNING, message, "Give a folder too, or `pumice mv` one of them.")


def _check_searchable(snapshot: Snapshot, doc: int) -> Check | None:
    """Report how search treats an indexed file. Return None for a skipped one, whose problems give the reason."""
    path = snapshot.paths[doc]
    if is_excluded(path, snapshot.vault.obsidian.ignore_filters):
        fix = "Change Settings > Files and links > Excluded files."
        return Check("search", PROBLEM, f"{path} is excluded in Obsidian", fix)
    if doc in snapshot.get_flagged(schema.GENERATED):
        message = f"{path} is generated, so only text that you add to it is searched"
        return Check("search", PROBLEM, message, "Write outside its marked region.")
    if doc in snapshot.get_flagged(schema.ATTACHMENT):
        return _check_attachment(snapshot.vault, path)
    if doc in snapshot.get_flagged(schema.SKIPPED):
        return None
    summary = snapshot.get_summary(doc)
    message = f"{path} is indexed as '{summary.title}'"
    if summary.aliases:
        message += f"; aliases {', '.join(summary.aliases)}"
    if summary.tags:
        message += f"; tags {', '.join(summary.tags)}"
    return Check("search", OK, message)


def _explain_unindexed_file(snapshot: Snapshot, argument: str, lookup_error: str) -> Check:
    vault = snapshot.vault
    # Not `Vault.resolve_argument`, because a file outside the vault gets its own diagnosis.
    candidates = (vault.to_vault_path(argument), argument, f"{argument}.md")
    path = next((path for path in candidates if path and os.path.lexists(vault.locate_file(path))), None)
    for unscanned_path, reason in snapshot.scan_errors.items():
        if (path or argument).startswith(unscanned_path):
            return Check("search", PROBLEM, f"{unscanned_path} {reason}", "Fix its permissions or its link.")
    if path is None:
        return Check("search", PROBLEM, lookup_error, "Check the name, and the vault with `pumice doctor`.")
    if os.path.isabs(path) or ".." in path.split("/"):
        return Check(
            "search", PROBLEM, f"{path} is outside the vault", "`pumice ingest` converts it to a note."
        )
    if is_hidden(path):
        message = f"{path} is hidden: a name in its path starts with a dot"
        return Check("search", PROBLEM, message, "Rename or move it.")
    if path in snapshot.scan.documents and not is_excluded(path, vault.obsidian.ignore_filters):
        return _check_attachment(vault, path)
    message = f"{path} is not a note: its name must end in .md"
    return Check("search", PROBLEM, message, "Rename it, or `pumice ingest` it.")
