"""The `--type`, `--tag` and `--folder` options that several commands share."""

from collections.abc import Sequence

from index.engine import schema
from index.search.matcher import find_tagged_documents
from index.search.parser import normalize_tag
from index.snapshot import Snapshot
from vault.errors import InputError
from vault.model import get_list_property
from vault.paths import get_ancestor_folders, is_under, match_folder_case
from vault.privacy.rules import normalize_type_name


def filter_documents(
    snapshot: Snapshot, types: Sequence[str] = (), tags: Sequence[str] = (), folder: str = ""
) -> set[int]:
    """Return the searchable documents under `folder` that have any of `types` and all of `tags`."""
    docs = snapshot.searchable_docs
    for tag in split_list(tags):
        docs = docs & find_tagged_documents(snapshot, normalize_tag(tag))
    if selected_types := {normalize_type_name(name) for name in split_list(types)}:
        candidates = docs & snapshot.get_postings(schema.PROPERTY_KEY, "type").keys()
        docs = {doc for doc in candidates if selected_types & _get_type_names(snapshot, doc)}
    if folder := find_folder(snapshot, folder):
        docs = {doc for doc in docs if is_under(snapshot.paths[doc], folder)}
    return docs


def find_folder(snapshot: Snapshot, argument: str) -> str:
    """Return the vault folder that `argument` names, in any letter case, as an OS path or from the vault root.

    The root is "". Raise `InputError` if the folder contains no indexed file.
    """
    if not argument:
        return ""
    folders = {"", *get_ancestor_folders(snapshot.signatures)}

    def is_folder(path: str) -> bool:
        return match_folder_case(path, folders) in folders

    folder = snapshot.vault.resolve_argument(argument, is_folder)
    if folder is None or not is_folder(folder):
        raise InputError(f"There is no folder '{argument}' with notes or attachments in the vault.")
    return match_folder_case(folder, folders)


def split_list(values: Sequence[str]) -> list[str]:
    """Split option values at commas, so that `--tag a,b` equals `--tag a --tag b`."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _get_type_names(snapshot: Snapshot, doc: int) -> set[str]:
    return set(map(normalize_type_name, get_list_property(snapshot.get_properties(doc), "type")))
