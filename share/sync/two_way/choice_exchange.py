"""Exchanging the gate choices with a two-way destination, and confirming those that widen its output."""

from share.local_config import save_local_config
from share.reasons import Effect, Reason, ReasonCode
from share.sync.session import SyncSession
from share.sync.state import TwoWayState
from share.sync.two_way.gate_choices import (
    Choice,
    ChoiceKind,
    deserialize_choices,
    list_local_choices,
    merge_choices,
    serialize_choices,
)
from share.sync.two_way.linked_files import build_extension_pattern, find_linked_files, list_excluded_files


def exchange_choices(session: SyncSession[TwoWayState], remote: list[Choice] | None) -> list[Choice] | None:
    """Return the choices to push, or None if the remote is up to date. `remote` is None if it has no valid file."""
    if remote is None:
        session.state.gate_choices = {}  # a missing file removes no choice
        remote = []
    _receive_choices(session, remote)
    if session.options.push:
        _allow_linked_files(session)
    base = deserialize_choices(session.state.gate_choices)
    merged = merge_choices(base, remote, _list_choices(session))
    return None if merged == remote else merged


def record_pushed_choices(session: SyncSession[TwoWayState]) -> None:
    """Advance the merge base after the result of `exchange_choices` was pushed."""
    session.state.gate_choices = serialize_choices(_list_choices(session))


def _receive_choices(session: SyncSession[TwoWayState], remote: list[Choice]) -> None:
    """Apply the other machines' changes. An addition stays pending until the user confirms it."""
    base, local = deserialize_choices(session.state.gate_choices), _list_choices(session)
    additions = [choice for choice in remote if choice not in base and choice not in local]
    question = "Send more from this machine, as another of your machines does?"
    descriptions = [choice.format_description() for choice in additions]
    if additions and not session.options.is_restore and not _confirm(session, question, descriptions):
        remote = [choice for choice in remote if choice not in additions]  # the next run finds them again
        session.report.pending_choices = descriptions
    _save_choices(session, merge_choices(base, local, remote))
    session.state.gate_choices = serialize_choices(remote)


def _allow_linked_files(session: SyncSession[TwoWayState]) -> None:
    """Add the extensions of linked files to the allowlist if the user confirms them. Report the other files."""
    excluded_paths = list_excluded_files(session.gate)
    linked_paths = set(find_linked_files(session.gate, excluded_paths))
    additions = []
    for pattern in sorted(set(map(build_extension_pattern, linked_paths))):
        paths = [path for path in excluded_paths if build_extension_pattern(path) == pattern]
        if _confirm(session, f"Notes link to {pattern} files. Sync all files of this type with self?", paths):
            additions.append(Choice(ChoiceKind.ALLOWLIST, pattern))
        else:
            session.report.held |= {
                path: [_build_linked_file_reason(pattern)] for path in paths if path in linked_paths
            }
    if additions:
        _save_choices(session, _list_choices(session) + additions)
        excluded_paths = list_excluded_files(session.gate)
    session.report.excluded = [path for path in excluded_paths if path not in session.report.held]


def _list_choices(session: SyncSession[TwoWayState]) -> list[Choice]:
    return list_local_choices(session.vault.settings, session.config)


def _confirm(session: SyncSession[TwoWayState], question: str, items: list[str]) -> bool:
    return not session.options.dry_run and session.options.confirm(question, items)


def _save_choices(session: SyncSession[TwoWayState], choices: list[Choice]) -> None:
    if choices == _list_choices(session):
        return
    vault = session.vault
    values = serialize_choices(choices)
    properties, allowlist = tuple(values[ChoiceKind.PROPERTY]), tuple(values[ChoiceKind.ALLOWLIST])
    changed_settings = {
        name: value
        for name, value in (("share_properties", properties), ("sync_allow", allowlist))
        if value != getattr(vault.settings, name)
    }
    vault.settings = vault.settings._replace(share_properties=properties, sync_allow=allowlist)
    session.config = session.config._replace(waived_fingerprints=tuple(sorted(values[ChoiceKind.WAIVER])))
    session.invalidate_scan()
    if session.options.dry_run:
        return
    save_local_config(vault, session.config)
    if changed_settings:
        from vault.config.editor import update_settings

        update_settings(vault.root, changed_settings)


def _build_linked_file_reason(pattern: str) -> Reason:
    return Reason(
        ReasonCode.NEEDS_CONFIRMATION,
        f"a synced note links to it, but {pattern} is not on the allowlist",
        f"Run `pumice sync allow '{pattern}'`, or leave it out with `pumice sync skip`.",
        Effect.HOLD,
    )
