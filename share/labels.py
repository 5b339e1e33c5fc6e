"""Setting the `share` property of notes."""

from collections.abc import Sequence

from vault.errors import InputError, RefusedError
from vault.markdown.edits import set_properties
from vault.paths import is_note
from vault.root import Vault, decode_lossless, encode_lossless
from vault.storage.changes import Write, apply_changes


def set_labels(vault: Vault, paths: Sequence[str], bracket: str, *, dry_run: bool) -> list[str]:
    """Set `share: <bracket>` in each note, changing no other byte, and return the paths that changed.

    Nothing is written unless the property can be set in every note.
    """
    writes = []
    for path in dict.fromkeys(paths):
        if not is_note(path):
            raise InputError(f"{path} is not a note. An attachment is sent with the notes that link to it.")
        old_data = vault.read_bytes(path)
        try:
            new_data = encode_lossless(set_properties(decode_lossless(old_data), {"share": bracket}))
        except RefusedError as error:
            raise RefusedError(f"{path}: {error}.") from error
        if new_data != old_data:
            writes.append(Write(path, new_data, expected=old_data))
    result = apply_changes(vault, writes, "share note", dry_run=dry_run)
    result.raise_on_conflict()
    return result.applied
