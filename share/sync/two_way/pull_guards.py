"""The confirmations of a two-way pull. Each function reports and returns the remote paths that stay held."""

from collections.abc import Mapping
from typing import Any

from share.gate.metadata import FileMetadata
from share.reasons import Effect, Reason, ReasonCode
from share.sync.plans import MAX_UNCONFIRMED_REMOVALS, PushApproval, build_mass_removal_holds
from share.sync.session import SyncSession
from share.sync.state import TwoWayState
from share.sync.suspicious import EMPTY_BLOB, SuspiciousChanges, find_suspicious_changes
from share.sync.two_way.pull_planner import PullPlan
from vault.config.settings import BRACKETS
from vault.markdown.frontmatter import parse_frontmatter
from vault.paths import is_note
from vault.root import decode_lossless


def confirm_removals(session: SyncSession[TwoWayState], plan: PullPlan) -> set[str]:
    """Ask before deleting or emptying more than `MAX_UNCONFIRMED_REMOVALS` local files."""
    emptied_paths = [
        path
        for path in (*plan.downloads, *plan.merges)
        if session.tree.files[path] == EMPTY_BLOB and plan.get_local_path(path) in session.gate.files
    ]
    paths = [*plan.deletions, *emptied_paths]
    question = f"Delete or empty {len(paths):,} local files, as another machine did?"
    if len(paths) <= MAX_UNCONFIRMED_REMOVALS or session.options.confirm(question, paths):
        return set()
    session.report.held |= build_mass_removal_holds(paths)
    return set(paths)


def confirm_reverted_merges(session: SyncSession[TwoWayState], plan: PullPlan) -> set[str]:
    """Ask before merging into a file that git reverted, because a push would take the result for an edit."""
    merge_bases = session.state.merge_bases
    remote_paths = {plan.get_local_path(path): path for path in plan.merges}
    base_blobs = {
        local_path: blob
        for local_path, path in remote_paths.items()
        if (blob := merge_bases.get(path) or merge_bases.get(local_path))
    }
    paths = find_suspicious_changes(session.vault, session.gate.files, base_blobs).reverted
    question = "Merge another machine's changes into the older git version of these files?"
    if not paths or session.options.confirm(question, paths):
        return set()
    session.report.held |= SuspiciousChanges(reverted=paths).build_holds(PushApproval())
    # The rename waits too, because git history identifies the revert by the old path.
    for path in paths:
        plan.renames.pop(path, None)
    return {remote_paths[path] for path in paths}


def confirm_wider_labels(
    session: SyncSession[TwoWayState],
    local_files: Mapping[str, FileMetadata],
    new_contents: Mapping[str, bytes],
) -> list[str]:
    """Ask before replacing any of `local_files` with `new_contents` whose `share` label is wider."""
    new_labels = {}
    for path, metadata in local_files.items():
        if is_note(path) and path in new_contents and metadata.blob != EMPTY_BLOB:
            index = _get_bracket_index(parse_frontmatter(decode_lossless(new_contents[path])).properties)
            if index > _get_bracket_index(metadata.properties):
                new_labels[path] = BRACKETS[index]
    question = "Accept the wider share: label that another machine gave these notes?"
    if not new_labels or session.options.confirm(question, sorted(new_labels)):
        return []
    for path, label in new_labels.items():
        message = f"another machine widened its label to {label}"
        fix = "To accept that, run `pumice sync pull self` in a terminal, or add --yes."
        session.report.held[path] = [Reason(ReasonCode.NEEDS_CONFIRMATION, message, fix, Effect.HOLD)]
    return list(new_labels)


def _get_bracket_index(properties: Mapping[str, Any]) -> int:
    """Return the index in `BRACKETS` of the widest label. A missing or invalid label counts as private."""
    labels = {str(value).strip().lower() for key, value in properties.items() if key.lower() == "share"}
    return max((index for index, bracket in enumerate(BRACKETS) if bracket in labels), default=0)
