"""Following the local copy of a file that another machine retracted, so that it stays private under any name."""

from collections.abc import Collection

from share.gate.evaluator import ShareGate
from share.remote_tree import get_tombstone_path
from share.sync.plans import Retractions
from share.sync.renames.detection import detect_renames, is_private
from share.sync.renames.similarity import compute_sketch
from share.sync.state import RetractedCopy, TwoWayState
from share.sync.suspicious import EMPTY_BLOB
from vault.paths import SHARED_FOLDER, has_text, is_under
from vault.root import Vault


def build_retractions(vault: Vault, gate: ShareGate, state: TwoWayState) -> Retractions:
    """Return the retractions in `state`, with a tombstone for the current path of each retracted copy."""
    copy_paths = find_retracted_copies(vault, gate, state).keys() & gate.files.keys()
    return Retractions([*state.tombstones, *map(get_tombstone_path, copy_paths)], state.resendable_paths)


def find_retracted_copies(
    vault: Vault, gate: ShareGate, state: TwoWayState, retracted_paths: Collection[str] = ()
) -> dict[str, RetractedCopy]:
    """Return the next value of `state.retracted_copies`, including the newly `retracted_paths`.

    It needs no remote, so a publish destination can call it before `self` is synced.
    """
    released_paths = {*state.resendable_paths, *state.merge_bases}
    copies = {path: copy for path, copy in state.retracted_copies.items() if path not in released_paths}
    blobs = {blob for path, blob in state.retracted_blobs.items() if path not in released_paths}
    if not (copies or blobs or retracted_paths):
        return {}
    blobs = (blobs | {copy.blob for copy in copies.values()}) - {EMPTY_BLOB}
    candidates = {
        path
        for path in gate.files.keys() - released_paths - copies.keys()
        if not is_under(path, SHARED_FOLDER)
    }
    duplicates = {path for path in candidates if gate.files[path].blob in blobs}
    absent_copies = {path: copy for path, copy in copies.items() if path not in gate.files}
    renames = detect_renames(
        vault,
        gate,
        {path: copy.blob for path, copy in absent_copies.items() if not gate.is_inaccessible(path)},
        candidates - duplicates,
        set(state.one_sided_paths),
        lambda paths: {path: absent_copies[path].sketch for path in paths},
    )
    paths = {
        *(copies.keys() - absent_copies.keys()),
        *retracted_paths,
        *renames.values(),
        *duplicates,
    }
    # An unmatched copy is kept, because its blob can return from the trash under another name.
    return {path: copy for path, copy in absent_copies.items() if path not in renames} | {
        path: _describe_copy(gate, path, copies.get(path)) for path in paths if not is_private(gate, path)
    }


def _describe_copy(gate: ShareGate, path: str, previous: RetractedCopy | None) -> RetractedCopy:
    blob = gate.files[path].blob
    if previous and blob in ("", previous.blob):
        return previous
    is_comparable = blob and has_text(path)
    return RetractedCopy(blob, compute_sketch(gate.read_outgoing_bytes(path)) if is_comparable else [])
