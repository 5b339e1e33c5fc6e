"""`moc-generate`: select the notes for each map, write the maps and delete the obsolete ones."""

from index.engine import schema
from index.graph import LinkGraph
from index.moc.builder import MapBuilder
from index.moc.descriptions import describe_notes
from index.moc.folder_tree import FolderTree
from index.moc.map_paths import MapPaths, get_canvas_path
from index.moc.model import FOLDER, QUERY, TAG, MapSubject
from index.moc.output import NOT_GENERATED_REASON, GenerationResult, write_generated_files
from index.search.filters import filter_documents
from index.search.matcher import QueryMatcher
from index.search.parser import normalize_tag, parse_query
from index.snapshot import Snapshot
from vault.errors import RefusedError
from vault.paths import is_within
from vault.progress import Progress, ignore_progress


def generate_maps(
    snapshot: Snapshot,
    subject: MapSubject,
    progress: Progress = ignore_progress,
    *,
    canvas: bool = False,
    dry_run: bool = False,
) -> GenerationResult:
    """Write the map of `subject` and, for a folder, of every folder under it. `canvas` adds a canvas to each."""
    if subject.kind == TAG:
        subject = MapSubject(TAG, normalize_tag(subject.value))
    tree = FolderTree(snapshot)
    docs_by_subject = _select_notes(snapshot, tree, subject)
    all_docs = [doc for docs in docs_by_subject.values() for doc in docs]
    # The graph omits generated files. Otherwise writing the maps would change the link counts that they show.
    generated_docs = snapshot.get_flagged(schema.GENERATED)
    graph = LinkGraph(snapshot.exclude_documents(generated_docs))
    paths = MapPaths(snapshot)
    with progress("Reading", len(all_docs)) as advance:
        descriptions = describe_notes(graph, all_docs, advance)
    with progress("Mapping", len(all_docs)) as advance:
        builder = MapBuilder(snapshot, graph, tree, paths)
        files = builder.build_files(docs_by_subject, descriptions, advance, include_canvas=canvas)

    obsolete_pages = paths.list_existing_paths(subject) - {file.path for file in files}
    obsolete_canvases = set(map(get_canvas_path, obsolete_pages)) & {
        snapshot.paths[doc] for doc in generated_docs
    }
    result = write_generated_files(
        snapshot.vault,
        files,
        "moc-generate",
        obsolete_paths=sorted(obsolete_pages | obsolete_canvases),
        dry_run=dry_run,
    )
    for path in paths.occupied_paths:
        result.skipped[path] = f"{NOT_GENERATED_REASON}, so the map has a different name"
    return result


def _select_notes(snapshot: Snapshot, tree: FolderTree, subject: MapSubject) -> dict[MapSubject, list[int]]:
    """Return the notes to list in each map that `subject` covers."""
    if subject.kind == FOLDER:
        return {
            MapSubject(FOLDER, folder): docs
            for folder, docs in tree.direct_docs.items()
            if is_within(folder, subject.value)
        }
    if subject.kind == QUERY:
        matches = QueryMatcher(snapshot, subject.value).find_documents(parse_query(subject.value))
    else:
        matches = filter_documents(snapshot, tags=[subject.value])
    docs = [doc for doc in snapshot.note_docs if doc in matches]
    if not docs:
        raise RefusedError(f"No notes match the {subject.kind} {subject.value}, so there is nothing to map.")
    return {subject: docs}
