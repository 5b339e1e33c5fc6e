"""Determining which links a move affects, and their new targets."""

import posixpath
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from index.graph import LinkGraph
from vault.links.resolver import Resolver
from vault.links.rewrite import format_moved_target
from vault.model import CARD, WIKI, Link
from vault.paths import get_folder, get_name, get_path_key, get_stem, join_path


class _Resolvers(NamedTuple):
    before: Resolver
    after: Resolver


class PathMapping:
    """The vault's paths before and after a move.

    `unindexed_paths` are the files with an extension that Obsidian does not list. `moved` maps old to new paths.
    """

    def __init__(self, graph: LinkGraph, unindexed_paths: Collection[str], moved: Mapping[str, str]) -> None:
        self.moved = moved
        # A link from a file that is not moved is affected only if it contains one of these names.
        self.stem_keys = {get_path_key(get_stem(path)) for path in (*moved, *moved.values())}
        self._graph = graph
        self._unindexed_paths = unindexed_paths
        self._indexed = _Resolvers(graph.resolver, Resolver(map(self.map_path, graph.snapshot.signatures)))
        self._unindexed = _Resolvers(
            Resolver(unindexed_paths, extensionless=True),
            Resolver(map(self.map_path, unindexed_paths), extensionless=True),
        )
        self._get_affected_path = cache(self._compute_affected_path)

    def map_path(self, path: str) -> str:
        return self.moved.get(path, path)

    def find_affected_path(self, target: str, style: str, source: str) -> str | None:
        """Return the old path that a link in `source` resolves to, if the move requires rewriting that link."""
        if style == CARD and target in self.moved:
            return target
        if not target:
            return None
        old_folder, new_folder = get_folder(source), get_folder(self.map_path(source))
        return self._get_affected_path(
            target, old_folder, new_folder, is_obsidian_syntax=style in (WIKI, CARD)
        )

    def compute_new_target(self, link: Link, source: str) -> str:
        """Return the target that `link` in `source` needs after the move, which may be its current one."""
        old_path = self.find_affected_path(link.target, link.style, source)
        if not old_path:
            return link.target
        resolvers = self._unindexed if old_path in self._unindexed_paths else self._indexed
        return format_moved_target(
            link,
            (source, old_path),
            (self.map_path(source), self.map_path(old_path)),
            resolvers.after,
            self._graph.snapshot.vault.obsidian.link_format,
        )

    def _compute_affected_path(
        self, target: str, old_folder: str, new_folder: str, *, is_obsidian_syntax: bool
    ) -> str | None:
        # Resolution depends only on the source's folder, so any file name will do.
        old_source, new_source = join_path(old_folder, "note"), join_path(new_folder, "note")
        resolvers = self._indexed
        old_path = self._graph.resolve_target(target, old_source)
        # A wikilink without an extension always denotes a note, even one that does not exist yet.
        if old_path is None and ("." in get_name(target) or not is_obsidian_syntax):
            resolvers = self._unindexed
            old_path = resolvers.before.resolve_target(target, old_source)
        if old_path is None:
            return None
        new_path = self.map_path(old_path)
        if resolvers.after.resolve_target(target, new_source) != new_path or get_name(new_path) != get_name(
            old_path
        ):
            return old_path

        # The link still resolves correctly, but it may now do so only through a tie-break.
        old_candidates = resolvers.before.find_candidates(target, old_source)
        new_candidates = resolvers.after.find_candidates(target, new_source)
        if len(new_candidates) > len(old_candidates):
            return old_path
        old_count = resolvers.before.count_preferred(target, old_source)
        if resolvers.after.count_preferred(target, new_source) > old_count:
            return old_path

        # Obsidian finds the file by name, but other Markdown readers follow only a correct relative path.
        was_relative = (
            not is_obsidian_syntax and old_folder and _is_relative_path(target, old_folder, old_path)
        )
        if was_relative and not _is_relative_path(target, new_folder, new_path):
            return old_path
        return None


def _is_relative_path(target: str, source_folder: str, path: str) -> bool:
    """Return True if `target`, taken as a path relative to `source_folder`, is `path`."""
    joined_path = posixpath.join(get_path_key(source_folder), get_path_key(target))
    return posixpath.normpath(joined_path) == get_path_key(path)
