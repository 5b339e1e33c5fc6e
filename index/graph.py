"""The link graph. Links are resolved on demand, because any new file can change what a link resolves to."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from index.engine import schema
from index.engine.analysis import normalize_name
from index.engine.schema import StoredLink
from index.snapshot import Snapshot
from vault.errors import InputError
from vault.links.resolver import Resolver
from vault.model import DEFINITION
from vault.paths import get_name, get_path_key, get_stem, is_note, normalize_nfc

if TYPE_CHECKING:
    from index.name_index import NameIndex

_FULL_SCAN_THRESHOLD = 100  # above this many lookups, one pass over all entries is cheaper
_MAX_LISTED_CANDIDATES = 4


def iter_reference_parts(reference: str) -> Iterator[tuple[str, str]]:
    """Yield each way to split a path, a link target or a whole wikilink into a name and a fragment."""
    reference = normalize_nfc(reference).strip()
    if reference.removeprefix("!").startswith("[[") and reference.endswith("]]"):
        reference = reference.removeprefix("!")[2:-2].partition("|")[0]
    # File names and headings may both contain `#`. Try no fragment, then each `#` as the separator.
    separators = [index for index, character in enumerate(reference) if character == "#"]
    for separator in (len(reference), *separators):
        yield reference[:separator].strip(), reference[separator + 1 :].strip()


class LinkGraph:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._resolved_targets: dict[str, str | None] = {}  # only those that are equal for every source
        self._linked_paths: dict[int, set[str]] = {}
        self._backlink_lookup_count = 0

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.snapshot.doc_by_path)

    def resolve_target(self, target: str, source: str) -> str | None:
        """Return the path that a link `target` in the file `source` resolves to."""
        if not target:
            return source
        if target in self._resolved_targets:
            return self._resolved_targets[target]
        candidates = self.resolver.find_candidates(target, source)
        if len(candidates) > 1 or target.startswith("."):  # the result depends on `source`
            return self.resolver.resolve_target(target, source)
        path = self._resolved_targets[target] = candidates[0] if candidates else None
        return path

    def resolve_links(self, doc: int) -> list[tuple[StoredLink, str | None]]:
        """Return each link of `doc` with its resolved path, or with None if it is broken."""
        source = self.snapshot.paths[doc]
        resolved_links: list[tuple[StoredLink, str | None]] = []
        linked_paths = set()
        for link in self.snapshot.get_links(doc):
            if resolved_path := self.resolve_target(link.target, source):
                linked_paths.add(resolved_path)
            elif link.style == DEFINITION:
                continue  # `[word]: text` is often prose, so it counts as a link only if it resolves
            resolved_links.append((link, resolved_path))
        linked_paths.discard(source)
        self._linked_paths[doc] = linked_paths
        return resolved_links

    @cached_property
    def outgoing(self) -> dict[str, set[str]]:
        """For each searchable file, the other files that it links to."""
        paths = self.snapshot.paths
        return {paths[doc]: self._resolve_linked_paths(doc) for doc in self.snapshot.searchable_docs}

    @cached_property
    def incoming(self) -> dict[str, set[str]]:
        """The inverse of `outgoing`. A file without backlinks has no entry."""
        backlinks: dict[str, set[str]] = {}
        for source, targets in self.outgoing.items():
            for target in targets:
                backlinks.setdefault(target, set()).add(source)
        return backlinks

    def get_linked_paths(self, path: str) -> set[str]:
        """Return one entry of `outgoing` without computing the others."""
        doc = self.snapshot.doc_by_path[path]
        return self._resolve_linked_paths(doc) if doc in self.snapshot.searchable_docs else set()

    def get_backlinks(self, path: str) -> set[str]:
        """Return one entry of `incoming`. The first lookups resolve only the links of candidate documents."""
        self._backlink_lookup_count += 1
        if self._backlink_lookup_count > _FULL_SCAN_THRESHOLD:
            return self.incoming.get(path, set())
        candidates = self.find_link_candidates([path]) & self.snapshot.searchable_docs
        return {self.snapshot.paths[doc] for doc in candidates if path in self._resolve_linked_paths(doc)}

    def find_link_candidates(self, paths: Iterable[str]) -> set[int]:
        """Return the documents with a link target that ends in the file name of any of `paths`.

        The link may resolve to another file with that name.
        """
        names = {get_path_key(get_name(path)) for path in paths}
        names |= {name.removesuffix(".md") for name in names}
        if len(names) > _FULL_SCAN_THRESHOLD:
            names &= self.snapshot.get_terms(schema.LINKED)
        return set().union(*(self.snapshot.get_postings(schema.LINKED, name) for name in names))

    def is_orphan(self, path: str) -> bool:
        """Return True if `path` has no incoming or outgoing link, as in Obsidian's graph view."""
        return not self.outgoing.get(path) and path not in self._link_targets

    def find_file(self, reference: str) -> tuple[str, str]:
        """Return the path and fragment that `reference` names: a path, a link target or a whole wikilink."""
        parts = list(iter_reference_parts(reference))
        for name, fragment in parts:
            if path := self._resolve_argument(name):
                return path, fragment
        name = parts[0][0].partition("#")[0]
        hint = self.format_suggestion(name) or "Try `pumice search`."
        raise InputError(f"There is no note '{name}'. {hint}")

    def find_unique_file(self, reference: str) -> str:
        """Return the path that `reference` names, for a command that modifies the file.

        Unlike `find_file`, this rejects a fragment and an ambiguous name.
        """
        path, fragment = self.find_file(reference)
        if fragment:
            raise InputError(f"This command takes whole files. Remove the fragment '#{fragment}'.")
        if path in (reference, self.snapshot.vault.to_vault_path(reference)):
            return path
        candidates = self.resolver.find_candidates(reference)
        if len(candidates) > 1:
            listed = " or ".join(sorted(candidates)[:_MAX_LISTED_CANDIDATES])
            raise InputError(f"'{reference}' is ambiguous: it could be {listed}. Give the path.")
        return path

    def format_suggestion(self, target: str) -> str:
        """Return a "Did you mean" sentence for an unresolved `target`, or "" if no name is similar."""
        path = self.find_closest_file(target)
        return f"Did you mean '{self.resolver.format_target(path, '')}'?" if path else ""

    def find_closest_file(self, target: str) -> str | None:
        """Return the file whose name, title or alias is within the fewest edits of an unresolved `target`."""
        name = normalize_name(get_name(target)).removesuffix(".md")
        if name in self._path_by_name:
            return self._path_by_name[name]
        closest_name = self._name_index.find_closest(name, max_edits=min(len(name) // 4, 2))
        return self._path_by_name[closest_name] if closest_name else None

    def find_alias_owner(self, alias: str) -> str | None:
        """Return the note with `alias`, if there is exactly one."""
        paths = self._paths_by_alias.get(normalize_name(alias), set())
        return next(iter(paths)) if len(paths) == 1 else None

    def _resolve_linked_paths(self, doc: int) -> set[str]:
        if doc not in self._linked_paths:
            self.resolve_links(doc)
        return self._linked_paths[doc]

    def _resolve_argument(self, argument: str) -> str | None:
        """Resolve `argument` as the path of an indexed file, or else as a link target."""
        path = self.snapshot.vault.resolve_argument(argument, self.snapshot.doc_by_path.__contains__)
        return path or self.resolver.resolve_target(argument.replace("\\", "/"))

    @cached_property
    def _link_targets(self) -> set[str]:
        """The keys of `incoming`, without the cost of its values."""
        return set().union(*self.outgoing.values())

    @cached_property
    def _paths_by_alias(self) -> dict[str, set[str]]:
        paths_by_alias: dict[str, set[str]] = {}
        for doc in self.snapshot.get_postings(schema.PROPERTY_KEY, "aliases"):
            for alias in self.snapshot.get_summary(doc).aliases:
                paths_by_alias.setdefault(normalize_name(alias), set()).add(self.snapshot.paths[doc])
        return paths_by_alias

    @cached_property
    def _path_by_name(self) -> dict[str, str]:
        """A file name takes precedence over a title or alias, and then the first path in sort order does."""
        snapshot = self.snapshot
        by_alias: dict[str, str] = {}
        by_file_name: dict[str, str] = {}
        for doc in reversed(
            snapshot.sort_by_path(snapshot.live_docs - snapshot.get_flagged(schema.GENERATED))
        ):
            path, summary = snapshot.paths[doc], snapshot.get_summary(doc)
            file_name = get_stem(path) if is_note(path) else get_name(path)
            by_file_name[normalize_name(file_name)] = path
            for alias in (summary.title, *summary.aliases):
                if alias != file_name:
                    by_alias[normalize_name(alias)] = path
        return by_alias | by_file_name

    @cached_property
    def _name_index(self) -> NameIndex:
        from index.name_index import NameIndex

        return NameIndex(self._path_by_name)
