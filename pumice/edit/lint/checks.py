"""Finding lint problems. They come from the index; a note is read only to look for template placeholders."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from index.engine import schema
from index.graph import LinkGraph
from index.parallel import run_tasks
from index.snapshot import Snapshot
from pumice.edit.lint.link_checks import LinkChecker
from pumice.edit.lint.rules import LEGACY_PROPERTIES, TEMPLATE_PLACEHOLDER, Finding
from vault.config.obsidian import is_template, load_template_folders
from vault.filenames import get_link_error, get_portability_error
from vault.markdown.inline import parse_tag_name
from vault.model import Problem, get_text_property
from vault.paths import (
    SHARED_FOLDER,
    get_ancestor_folders,
    get_folder,
    get_name,
    get_path_key,
    has_text,
    is_note,
    is_under,
)
from vault.urls import get_note_identity

_RULE_BY_PROBLEM_KIND = {
    "header": "invalid-frontmatter",
    "stray-header": "invalid-frontmatter",
    "json": "invalid-canvas",
    "encoding": "not-utf8",
    "unreadable": "unreadable",
    "nesting": "deep-nesting",
}


def check_notes(graph: LinkGraph) -> list[Finding]:
    """Return the sorted findings of every rule, enabled or not."""
    snapshot = graph.snapshot
    docs = _select_documents(snapshot)
    paths = snapshot.paths
    template_folders = load_template_folders(snapshot.vault.root)
    text_docs = [
        doc for doc in docs if has_text(paths[doc]) and not is_template(paths[doc], template_folders)
    ]
    link_checker = LinkChecker(graph)

    # The two tasks are independent, and take about equally long.
    def check_graph() -> list[Finding]:
        findings = [finding for doc in text_docs for finding in link_checker.check_targets(doc)]
        return [*findings, *_check_orphans(graph, text_docs), *_check_names([paths[doc] for doc in docs])]

    def check_content() -> list[Finding]:
        findings = [finding for doc in text_docs for finding in link_checker.check_fragments(doc)]
        return [*findings, *_check_frontmatter(snapshot, text_docs)]

    findings = [Finding(path, 1, "unreadable", reason) for path, reason in snapshot.scan_errors.items()]
    for task_findings in run_tasks([check_graph, check_content], len(docs)):
        findings += task_findings
    return sorted(dict.fromkeys(findings))  # unlike a set, this keeps the sorted runs


def _check_orphans(graph: LinkGraph, docs: list[int]) -> Iterator[Finding]:
    for doc in docs:
        path = graph.snapshot.paths[doc]
        if graph.is_orphan(path) and is_note(path) and "memory_id" not in graph.snapshot.get_properties(doc):
            yield Finding(path, 1, "orphan", "the note has no incoming or outgoing links")


def _check_frontmatter(snapshot: Snapshot, docs: list[int]) -> Iterator[Finding]:
    """Yield the findings for the parse problems and the properties of `docs`, which must be in path order."""
    first_path_by_source: dict[object, str] = {}
    for doc in docs:
        path = snapshot.paths[doc]
        if problems := snapshot.get_problems(doc):
            yield from _convert_problems(snapshot, doc, problems)
        if not is_note(path):
            continue
        if properties := snapshot.get_properties(doc):
            yield from _check_properties(snapshot, doc, properties, first_path_by_source)
        elif not problems and snapshot.get_outline(doc).body_line == 1:
            yield Finding(path, 1, "missing-frontmatter", "the note has no properties")


def _select_documents(snapshot: Snapshot) -> list[int]:
    """Return the files that the user maintains: not excluded, not generated and not a teammate's."""
    docs = snapshot.live_docs - snapshot.get_flagged(schema.HIDDEN) - snapshot.get_flagged(schema.GENERATED)
    return [doc for doc in snapshot.sort_by_path(docs) if not is_under(snapshot.paths[doc], SHARED_FOLDER)]


def _convert_problems(snapshot: Snapshot, doc: int, problems: Iterable[Problem]) -> Iterator[Finding]:
    """Yield the parser's `problems` as findings, except for frontmatter that a placeholder makes invalid."""
    for problem in problems:
        if problem.kind == "header":
            frontmatter_text, _, _ = snapshot.read_text(doc).partition("\n---")
            if TEMPLATE_PLACEHOLDER.search(frontmatter_text):
                continue
        yield Finding(snapshot.paths[doc], problem.line, _RULE_BY_PROBLEM_KIND[problem.kind], problem.message)


def _check_properties(
    snapshot: Snapshot, doc: int, properties: dict[str, Any], first_path_by_source: dict[object, str]
) -> Iterator[Finding]:
    """Yield the findings for `properties`, and add the note's source to `first_path_by_source`."""
    path = snapshot.paths[doc]
    line_by_key = snapshot.get_outline(doc).property_lines
    for key, value in properties.items():
        if replacement := LEGACY_PROPERTIES.get(key.lower()):
            message = f"Obsidian no longer reads '{key}'; use '{replacement}'"
            yield Finding(path, line_by_key[key], "legacy-field", message)
        elif key.lower() == "tags":
            for rule, message in _check_tags(value):
                yield Finding(path, line_by_key[key], rule, message)
    if source := _get_copied_source(properties):
        first_path = first_path_by_source.setdefault(source, path)
        if first_path != path:
            yield Finding(
                path, line_by_key.get("source", 1), "duplicate-source", f"{first_path} has the same source"
            )


def _check_tags(value: Any) -> Iterator[tuple[str, str]]:
    """Yield a (rule, message) pair for each error in the value of a `tags` property."""
    if value in (None, "", []):
        yield "empty-tags", "'tags' is empty"
        return
    for item in value if isinstance(value, list) else [value]:
        if item in (None, ""):
            yield "empty-tags", "'tags' has an empty item"
        elif isinstance(item, dict) or TEMPLATE_PLACEHOLDER.search(str(item)):
            continue  # YAML parses an unquoted `{{placeholder}}` as a mapping
        elif isinstance(item, str) and "," in item:
            yield "legacy-field", f"Obsidian no longer splits '{item}' at commas; make it a list"
        elif not isinstance(item, str) or not parse_tag_name(item):
            yield (
                "invalid-tag",
                f"Obsidian ignores the tag '{item}': no spaces or punctuation, and not digits alone",
            )


def _get_copied_source(properties: dict[str, Any]) -> object:
    """Return the identity of the web page or ingested file that a note is a copy of, or None.

    Notes that share `source: a book`, or that were written by hand about one repository, are not duplicates.
    """
    has_source = "://" in get_text_property(properties, "source") or "ingest_hash" in properties
    return get_note_identity(properties) if has_source and not properties.get("by_hand") else None


def _check_names(paths: list[str]) -> Iterator[Finding]:
    folders = get_ancestor_folders(paths)
    for path in (*folders, *paths):
        if error := get_link_error(get_name(path)):
            yield Finding(path, 1, "unlinkable-name", error)
        elif error := get_portability_error(get_name(path)):
            yield Finding(path, 1, "unportable-name", error)
    for path, first_path in _find_duplicates(sorted({*folders, *paths}), get_path_key):
        if get_folder(path) == get_folder(first_path):  # otherwise their folders collide, and are reported
            yield Finding(
                path, 1, "case-collision", f"macOS and Windows cannot distinguish it from {first_path}"
            )
    for path, first_path in _find_duplicates(
        filter(is_note, paths), lambda path: get_path_key(get_name(path))
    ):
        if get_path_key(path) != get_path_key(first_path):
            message = f"{first_path} has the same name, so links to either need a folder"
            yield Finding(path, 1, "ambiguous-name", message)


def _find_duplicates(paths: Iterable[str], key: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Yield each path whose key occurred earlier, with the first path that had that key."""
    first_path_by_key: dict[str, str] = {}
    for path in paths:
        first_path = first_path_by_key.setdefault(key(path), path)
        if first_path != path:
            yield path, first_path
