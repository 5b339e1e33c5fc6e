"""Finding the user's own files in the directory of teammates' files, which `self` does not sync."""

from share.gate.context import ORIGIN_KEY
from share.gate.evaluator import ShareGate
from share.reasons import Effect, Reason, ReasonCode
from share.sync.state import load_state
from vault.config.settings import BRACKETS
from vault.paths import OS_METADATA_FILES, SHARED_FOLDER, get_name, is_note, is_under
from vault.root import Vault

_OWN_FILE_REASON = Reason(
    ReasonCode.NOT_SHAREABLE,
    f"it is not a teammate's file, and nothing in {SHARED_FOLDER}/ is synced to self",
    f"Move it out of {SHARED_FOLDER}/, or skip it with `pumice sync skip`.",
    Effect.HOLD,
)


def build_own_file_holds(vault: Vault, gate: ShareGate) -> dict[str, list[Reason]]:
    """Return a hold for each file in `SHARED_FOLDER` that no pull imported."""
    paths = [path for path in gate.files if is_under(path, SHARED_FOLDER)]
    if not paths:
        return {}
    imported_paths: set[str] = set()
    untracked_brackets = set(BRACKETS)  # without a list of imports, as after `sync uninstall`
    for destination in gate.config.destinations.values():
        state = load_state(vault, destination)
        imported_paths.update(state.list_imported_paths())
        if state.last_pull:
            untracked_brackets.discard(destination.bracket)

    def is_imported(path: str) -> bool:
        if path.split("/")[1] in untracked_brackets:
            return not is_note(path) or ORIGIN_KEY in gate.files[path].properties
        return path in imported_paths

    return {
        path: [_OWN_FILE_REASON]
        for path in sorted(paths)
        if not (
            is_imported(path)
            or get_name(path) in OS_METADATA_FILES
            or gate.is_skipped(path)
            or gate.may_need_retraction(path)
        )
    }
