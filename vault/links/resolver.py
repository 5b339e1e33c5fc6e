"""Obsidian's link resolution, and its inverse: the target text that resolves to a given file."""

import posixpath
from collections.abc import Iterable

from vault.paths import get_folder, get_name, get_path_key, is_note, normalize_nfc


class Resolver:
    def __init__(self, paths: Iterable[str], *, extensionless: bool = False) -> None:
        """Index `paths` by name. With `extensionless`, a target without a dot can be a file like `Makefile`."""
        self._extensionless = extensionless
        self._files_by_name: dict[str, list[tuple[str, str]]] = {}  # the path key and path of each file
        self._suffix_indexes: dict[str, dict[str, list[str]]] = {}  # by name
        self._directory_indexes: dict[tuple[str, str], dict[str, list[str]]] = {}
        for path in paths:
            key = get_path_key(path)
            self._files_by_name.setdefault(get_name(key), []).append((key, path))

    def resolve_target(self, target: str, source: str = "") -> str | None:
        """Return the path that `target` resolves to in the note at `source`. An empty target is that note."""
        if not target:
            return source or None
        candidates = self.find_candidates(target, source)
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        return self._get_preferred(target, source, candidates)[0]

    def count_preferred(self, target: str, source: str) -> int:
        """Count the candidates that remain after Obsidian's preference for those under the directory of `source`."""
        candidates = self.find_candidates(target, source)
        return len(self._get_preferred(target, source, candidates) if len(candidates) > 1 else candidates)

    def _get_preferred(self, target: str, source: str, candidates: list[str]) -> list[str]:
        """Return the `candidates` under the directory of `source`, or all if it has none, best first."""
        key = target, candidates[0]  # the candidates of a relative target depend on `source`
        if key not in self._directory_indexes:
            self._directory_indexes[key] = _build_directory_index(target, candidates)
        paths_by_directory = self._directory_indexes[key]
        return paths_by_directory.get(get_folder(source)) or paths_by_directory[""]

    def find_candidates(self, target: str, source: str = "") -> list[str]:
        """Return the paths that `target` matches. With more than one, the resolution depends on `source`.

        The list is cached: do not modify it.
        """
        target_key = get_path_key(target)
        name = get_name(target_key)
        files = self._files_by_name.get(name) if "." in name or self._extensionless else None
        if not files:
            target_key += ".md"
            files = self._files_by_name.get(name + ".md", [])
        is_anchored = target_key.startswith(("./", "../", "/"))
        if is_anchored:
            base_folder = "" if target_key[0] == "/" else get_path_key(get_folder(source))
            target_key = posixpath.normpath(posixpath.join(base_folder, target_key.lstrip("/")))
        if len(files) == 1:  # the common case, which needs no suffix index
            key, path = files[0]
            return [path] if key == target_key or (not is_anchored and key.endswith("/" + target_key)) else []
        if not files:
            return []
        name = get_name(files[0][0])
        if name not in self._suffix_indexes:
            self._suffix_indexes[name] = _build_suffix_index(files)
        paths_by_suffix = self._suffix_indexes[name]
        exact_matches = paths_by_suffix.get("\0" + target_key, [])
        if exact_matches or is_anchored:
            return exact_matches
        return paths_by_suffix.get("/" + target_key, [])

    def format_target(
        self, path: str, source: str, link_format: str = "shortest", *, include_extension: bool = False
    ) -> str:
        """Return a target that matches only `path` from `source`. With `include_extension`, it keeps `.md`."""
        targets = [path]
        if link_format == "relative":
            relative_path = posixpath.relpath("/" + path, "/" + get_folder(source))
            targets = [relative_path, "./" + relative_path]
        elif (
            link_format != "absolute" and len(self._files_by_name.get(get_path_key(get_name(path)), ())) == 1
        ):
            targets = [get_name(path), path]
        may_omit_extension = is_note(path) and not include_extension
        for target in targets:
            stem = target[: -len(".md")]
            if may_omit_extension and self.find_candidates(stem, source) == [path]:
                return stem
            if self.find_candidates(target, source) == [path]:
                return target
        return path


def _build_suffix_index(files: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Index (path key, path) pairs by each key suffix that starts with `/`, and by NUL plus the whole key."""
    paths_by_suffix: dict[str, list[str]] = {}
    for key, path in files:
        paths_by_suffix.setdefault("\0" + key, []).append(path)
        offset = len(key)
        while (offset := key.rfind("/", 0, offset)) >= 0:
            paths_by_suffix.setdefault(key[offset:], []).append(path)
    return paths_by_suffix


def _build_directory_index(target: str, candidates: list[str]) -> dict[str, list[str]]:
    """Index `candidates` by each of their ancestor directories, including the root, best first."""
    raw_name = get_name(normalize_nfc(target))
    paths_by_directory: dict[str, list[str]] = {}
    # Obsidian prefers the source's directory, then the shortest path, and leaves ties undefined.
    # Here the letter case of the target breaks them, and then path order.
    for path in sorted(candidates, key=lambda path: (len(path), raw_name not in get_name(path), path)):
        directory = path
        while directory:
            directory = get_folder(directory)
            paths_by_directory.setdefault(directory, []).append(path)
    return paths_by_directory
