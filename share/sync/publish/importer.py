"""Converting a teammate's file for the vault: validate it, rewrite its links and disable its scripts."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from share.gate.context import ORIGIN_KEY
from share.gate.metadata import get_size_error
from share.sync.publish.local_paths import FileKey, strip_member_suffix
from vault.errors import RefusedError
from vault.links.resolver import Resolver
from vault.links.rewrite import build_target_edit
from vault.markdown.edits import apply_edits, set_properties
from vault.markdown.escape import disable_scripts
from vault.markdown.frontmatter import parse_frontmatter
from vault.markdown.parser import parse_note
from vault.markdown.sanitize import disable_active_content
from vault.model import WIKI, Link, Note
from vault.paths import SHARED_FOLDER, get_name, is_note, join_path
from vault.records import EVENT_KEY, ID_KEY, read_event, read_record
from vault.root import decode_lossless, encode_lossless

# The folder determines the bracket, and an imported note must not publish itself or appear generated or ingested.
_REMOVED_PROPERTIES = ("share", "publish", "dg-publish", "generated", "ingest_hash")
_SHARED_TARGET = re.compile(rf"{SHARED_FOLDER}/([^/]+)/([^/]+)/(.+)")  # bracket, member, path


class ConvertedFile(NamedTuple):
    data: bytes
    has_links: bool = False
    has_script: bool = False


class Importer:
    def __init__(self, local_paths: Mapping[FileKey, str], own_members: Mapping[str, str]) -> None:
        """`local_paths` covers every teammate's file in every bracket. `own_members` is the user's name by bracket."""
        self._local_paths = local_paths
        self._own_members = own_members
        self._local_paths_by_member: dict[str, dict[str, str]] = {}
        # Reverse alphabetical order prefers a copy in `team` to one in another bracket.
        for key, local_path in sorted(local_paths.items(), reverse=True):
            self._local_paths_by_member.setdefault(key.member, {}).setdefault(key.path, local_path)
        self._resolvers = {member: Resolver(paths) for member, paths in self._local_paths_by_member.items()}

    def convert_file(self, key: FileKey, data: bytes) -> ConvertedFile:
        """Return the contents for the vault. Raise `RefusedError` if the file is invalid."""
        if not is_note(key.path):
            return ConvertedFile(data)
        note = _parse_valid_note(key.path, data)
        links = [link for link in note.links if link.target]
        edits = (build_target_edit(link, self._build_link_target(key, link), note.text) for link in links)
        text = _strip_reserved_properties(apply_edits(note.text, edits))
        body_start = parse_frontmatter(text).body_start
        sanitized_text = disable_scripts(text[:body_start]) + disable_active_content(text[body_start:])
        return ConvertedFile(
            encode_lossless(set_properties(sanitized_text, {ORIGIN_KEY: key.bracket})),
            has_links=bool(links),
            has_script=sanitized_text != text,
        )

    def _build_link_target(self, source: FileKey, link: Link) -> str:
        """Return a full vault path, so that the link cannot resolve to one of the user's notes by accident."""
        if match := _SHARED_TARGET.fullmatch(link.target):  # the author linked to another member's note
            bracket, member, path = match.groups()
            key = FileKey(bracket, member, strip_member_suffix(path, member))
            is_own_note = self._own_members.get(bracket) == member
            local_path = key.path if is_own_note else self._local_paths.get(key, link.target)
        elif path := self._resolvers[source.member].resolve_target(link.target, source.path):
            same_bracket_path = self._local_paths.get(FileKey(source.bracket, source.member, path))
            local_path = same_bracket_path or self._local_paths_by_member[source.member][path]
        else:
            local_path = join_path(SHARED_FOLDER, source.bracket, source.member, get_name(link.target))
        return local_path.removesuffix(".md") if link.style == WIKI else local_path


def _parse_valid_note(path: str, data: bytes) -> Note:
    if error := get_size_error(len(data), is_record=False):
        raise RefusedError(error)
    note = parse_note(path, decode_lossless(data))
    for problem in note.problems:
        if problem.kind == "header":
            raise RefusedError(problem.message)
    if ID_KEY in note.properties:
        error = get_size_error(len(data), is_record=True) or read_record(path, note.properties).error
        if error:
            raise RefusedError(f"it is not a valid record: {error}")
    if EVENT_KEY in note.properties and not read_event(path, note.properties):
        raise RefusedError("it is not a valid event")
    return note


def _strip_reserved_properties(text: str) -> str:
    """Remove `_REMOVED_PROPERTIES` in any letter case. It repeats because one key can occur in several cases."""
    while True:
        names = [
            name.lower() for name in parse_frontmatter(text).properties if name.lower() in _REMOVED_PROPERTIES
        ]
        if not names:
            return text
        text = set_properties(text, dict.fromkeys(names))
