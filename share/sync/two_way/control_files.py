"""Exchanging settings, opt-ins and gate choices with a two-way destination."""

from share.opt_ins import decode_opt_in_lines, encode_opt_in_lines, load_opt_ins, save_opt_ins
from share.remote_tree import GATE_CHOICES_PATH, OPT_INS_PATH, SETTINGS_PATH
from share.sync.session import SyncSession
from share.sync.state import TwoWayState
from share.sync.two_way.choice_exchange import exchange_choices
from share.sync.two_way.gate_choices import decode_choices, encode_choices
from share.sync.two_way.synced_settings import merge_settings, parse_remote_settings, serialize_settings
from vault.config.settings import validate_settings
from vault.storage.json_state import encode_json_line


def exchange_control_files(session: SyncSession[TwoWayState]) -> dict[str, bytes]:
    """Apply the remote's settings and opt-ins locally, and return the control files to push, by remote path."""
    vault, state = session.vault, session.state
    # All files are parsed before any is applied, because each may have a newer format.
    remote_settings = {}
    if SETTINGS_PATH in session.tree.control_files:
        remote_settings = parse_remote_settings(_read_control_file(session, SETTINGS_PATH))
    remote_opt_ins = decode_opt_in_lines(_read_control_file(session, OPT_INS_PATH))
    remote_choices = decode_choices(_read_control_file(session, GATE_CHOICES_PATH))
    merge = merge_settings(state.settings, serialize_settings(vault.settings), remote_settings)
    local_opt_ins = load_opt_ins(vault)
    all_opt_ins = local_opt_ins | remote_opt_ins

    if merge.local_changes:
        if not session.options.dry_run:
            from vault.config.editor import update_settings

            update_settings(vault.root, merge.local_changes)
        validated = validate_settings(merge.local_changes)
        vault.settings = vault.settings._replace(
            **{name: getattr(validated, name) for name in merge.local_changes}
        )
        session.invalidate_scan()
    if all_opt_ins != local_opt_ins and not session.options.dry_run:
        save_opt_ins(vault, all_opt_ins)
    state.settings = remote_settings

    outgoing_files = {}
    if (choices := exchange_choices(session, remote_choices)) is not None:
        outgoing_files[GATE_CHOICES_PATH] = encode_choices(choices)
    if merge.remote_values != remote_settings:
        outgoing_files[SETTINGS_PATH] = encode_json_line(merge.remote_values)
    if all_opt_ins != remote_opt_ins:
        outgoing_files[OPT_INS_PATH] = encode_opt_in_lines(all_opt_ins)
    return outgoing_files


def _read_control_file(session: SyncSession[TwoWayState], path: str) -> bytes:
    blob = session.tree.control_files.get(path)
    return session.remote.read_blobs([blob]).get(blob, b"") if blob else b""
