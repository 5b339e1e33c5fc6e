from index.engine import schema
from index.engine.schema import StoredLink
from index.engine.update import build_memory_segments
from index.search.searcher import SearchOptions, search_notes
from vault.root import Vault


class MaskingVault(Vault):
    def read_bytes(self, path, *arguments):
        return super().read_bytes(path, *arguments).replace(b"walrus", b"masked")


def search_paths(snapshot, query_text):
    return sorted(hit.path for hit in search_notes(snapshot, query_text, SearchOptions(exact=True)).hits)


def overlay_masked(snapshot, paths):
    vault = MaskingVault(snapshot.vault.root)
    return snapshot.add_overlay(build_memory_segments(vault, paths), vault)


def test_overlay_replaces_documents_and_leaves_the_base_unchanged(notes):
    base = notes.write({"a.md": "walrus", "b.md": "gecko"}).load_snapshot()
    overlaid = overlay_masked(base, ["a.md"])
    assert search_paths(overlaid, "walrus") == []
    assert search_paths(overlaid, '"masked" OR gecko') == ["a.md", "b.md"]
    assert overlaid.doc_by_path["b.md"] == base.doc_by_path["b.md"]
    assert search_paths(base, "walrus") == ["a.md"]


def test_overlay_keeps_excluded_and_replaced_documents_absent(notes):
    base = notes.write({"a.md": "walrus", "b.md": "walrus", "c.md": "walrus"}).load_snapshot()
    view = base.exclude_documents([base.doc_by_path["c.md"]])
    overlaid = overlay_masked(overlay_masked(view, ["a.md"]), ["b.md"])
    assert overlaid.get_postings(schema.CONTENT, "walrus") == {}
    assert sorted(overlaid.doc_by_path) == ["a.md", "b.md"]
    assert sorted(overlaid.unfiltered.doc_by_path) == ["a.md", "b.md", "c.md"]


def test_stored_links_have_named_fields(notes):
    snapshot = notes.write({"a.md": "\n![[b#Top]]"}).load_snapshot()
    (link,) = snapshot.get_links(snapshot.doc_by_path["a.md"])
    assert link == StoredLink(target="b", fragment="Top", embed=True, style="wiki", line=2)
    assert link.target == "b"
