"""Matching files that are no longer in the vault to their new paths."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from share.gate.evaluator import ShareGate
from share.local_config import SELF
from share.sync.renames.similarity import match_by_similarity
from share.sync.suspicious import EMPTY_BLOB
from vault.paths import get_name, get_path_key, has_text
from vault.root import Vault
from vault.storage.journal import Action, read_journal_entries

type ReadHashes = Callable[[list[str]], Mapping[str, Collection[int]]]  # bigram hashes by old path


def is_private(gate: ShareGate, path: str) -> bool:
    """Return True if a never-share rule or a record's sensitivity keeps the local file `path` off `self`."""
    return gate.may_need_retraction(path) and any(reason.retracts for reason in gate.get_reasons(path, SELF))


def detect_renames(
    vault: Vault,
    gate: ShareGate,
    old_blobs: Mapping[str, str],
    new_paths: Collection[str],
    previous_paths: Collection[str],
    read_hashes: ReadHashes,
) -> dict[str, str]:
    """Map paths in `old_blobs` to `new_paths`: by the journal, by blob, by text similarity, then by file name.

    A path in `previous_paths` was already unmatched at the last push, so it matches only by blob. Otherwise
    a common name or a template would count as a rename.
    """
    if not (old_blobs and new_paths):
        return {}
    matches: dict[str, str] = {}

    def select_unmatched() -> tuple[list[str], list[str]]:
        matched_paths = set(matches.values())
        return (
            [path for path in sorted(old_blobs) if path not in matches and path not in previous_paths],
            [path for path in sorted(new_paths) if path not in matched_paths and path not in previous_paths],
        )

    matches |= _match_by_journal(vault, *select_unmatched())
    matches |= match_by_blob(
        {path: blob for path, blob in old_blobs.items() if path not in matches},
        {path: gate.files[path].blob for path in {*new_paths} - {*matches.values()}},
    )
    matches |= _match_by_text(gate, *select_unmatched(), read_hashes)
    matches |= _match_private_by_name(gate, *select_unmatched())
    return matches


def match_by_blob(old_blobs: Mapping[str, str], new_blobs: Mapping[str, str]) -> dict[str, str]:
    """Map old paths to new paths with the same blob, one-to-one. Empty files must also have the same name."""
    paths_by_blob = defaultdict(list)
    for path, blob in sorted(new_blobs.items()):
        paths_by_blob[blob].append(path)
    matches = {}
    for requires_same_name in (True, False):
        for old_path, blob in sorted(old_blobs.items()):
            if old_path in matches or (blob == EMPTY_BLOB and not requires_same_name):
                continue
            for path in paths_by_blob[blob]:
                if not requires_same_name or get_name(path) == get_name(old_path):
                    matches[old_path] = path
                    paths_by_blob[blob].remove(path)
                    break
    return matches


def _match_by_journal(vault: Vault, old_paths: list[str], new_paths: list[str]) -> dict[str, str]:
    if not (old_paths and new_paths):
        return {}
    moves = [
        change
        for entry in read_journal_entries(vault)
        for change in entry.changes
        if change.action is Action.MOVE
    ]
    # Replaying backwards from the new paths finds the most recent origin of each.
    final_paths = {path: path for path in new_paths}  # by the path at this point of the replay
    unmatched_paths, matches = set(old_paths), {}
    for move in reversed(moves):
        moved_paths = [move.destination]
        if move.destination not in final_paths:  # it may be a directory
            prefix = f"{move.destination}/"
            moved_paths = [path for path in final_paths if path.startswith(prefix)]
        for path in moved_paths:
            source = move.path + path.removeprefix(move.destination)
            final_path = final_paths.pop(path)
            if source in unmatched_paths:
                unmatched_paths.remove(source)
                matches[source] = final_path
            else:
                final_paths[source] = final_path
        if not (unmatched_paths and final_paths):
            break
    return matches


def _match_by_text(
    gate: ShareGate, old_paths: list[str], new_paths: list[str], read_hashes: ReadHashes
) -> dict[str, str]:
    old_paths = list(filter(has_text, old_paths))
    new_paths = [path for path in new_paths if has_text(path) and gate.files[path].blob]
    if not (old_paths and new_paths):
        return {}
    return match_by_similarity(
        read_hashes(old_paths), ((path, gate.read_outgoing_bytes(path)) for path in new_paths)
    )


def _match_private_by_name(gate: ShareGate, old_paths: list[str], new_paths: list[str]) -> dict[str, str]:
    """Match by file name. That is weak evidence, so it counts only if the new file is private by rule or label."""
    if not old_paths:
        return {}
    paths_by_name = defaultdict(list)
    for path in new_paths:
        paths_by_name[get_path_key(get_name(path))].append(path)
    matches = {}
    for old_path in old_paths:
        candidates = paths_by_name[get_path_key(get_name(old_path))]
        for path in candidates:
            if is_private(gate, path) or (gate.has_label(path) and gate.get_label(path) == "private"):
                matches[old_path] = path
                candidates.remove(path)
                break
    return matches
