import hashlib
import json
import subprocess
import sys

import pytest

from index.recall.retriever import RecallOptions
from index.search.searcher import SearchOptions
from pumice.workspace.api import Workspace
from pumice.workspace.base import Reporter
from pumice.workspace.redacted import RedactedWorkspace
from tests.ingest.samples import build_zip
from vault.errors import InputError


def build_paged_pdf(*page_texts):
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    page_references = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(page_texts)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{page_references}] /Count {len(page_texts)} >>",
    ]
    for text in page_texts:
        stream = f"BT /F 10 Tf 50 400 Td ({text}) Tj ET\n"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {len(objects) + 2} 0 R "
            f"/Resources {font} >>",
            f"<< /Length {len(stream)} >> stream\n{stream}endstream",
        ]
    body = "".join(f"{number} 0 obj {content} endobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF".encode()


def build_docx(*paragraphs):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = "".join(f"<w:p><w:r><w:t>{paragraph}</w:t></w:r></w:p>" for paragraph in paragraphs)
    return build_zip(
        {"word/document.xml": f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'}
    )


BOOK = build_paged_pdf("Basalt cools quickly.", "", "Obsidian is volcanic glass, sample QX-4471.")


def search_hits(workspace, query):
    return workspace.search_notes(query, SearchOptions(limit=0, exact=True)).to_json()["hits"]


def search_paths(workspace, query):
    return sorted(hit["path"] for hit in search_hits(workspace, query))


@pytest.fixture
def workspace(notes):
    notes.write({"Files/Book.pdf": BOOK})
    return Workspace(notes.vault, notes.root)


def test_hits_have_the_page_and_the_embedding_notes(notes, workspace):
    notes.write({"A.md": "![[Book.pdf#page=3]] glass", "B.md": "[[Book.pdf]]", "C.md": "![[Other/Book.pdf]]"})
    for query in ("volcanic", '"volcanic glass"', r"/QX-\d+/", "line:(obsidian sample)"):
        (hit,) = search_hits(workspace, query)
        assert (hit["path"], hit["page"], hit["embedded_in"]) == ("Files/Book.pdf", 3, ["A.md"])
    assert {hit["path"]: hit["page"] for hit in search_hits(workspace, "glass")} == {
        "A.md": None,
        "Files/Book.pdf": 3,
    }
    assert search_paths(workspace, "page") == ["A.md"]
    assert search_paths(workspace, "file:Book") == ["Files/Book.pdf"]

    (passage,) = workspace.recall_passages("what cools quickly?", RecallOptions()).to_json()["hits"]
    assert (passage["kind"], passage["page"], passage["text"]) == ("attachment", 1, "Basalt cools quickly.")


def test_the_page_of_a_hit_has_the_most_query_terms(notes, workspace):
    filler = "Granite is a coarse intrusive rock of the continental crust."
    two_paragraphs = "Tuff.) Tj 0 -200 Td (Granite."
    notes.write({"Files/Book.pdf": build_paged_pdf(filler, "Tuff is ash.", two_paragraphs)})
    assert [hit["page"] for hit in search_hits(workspace, "granite tuff")] == [3]


def test_search_reflects_changed_moved_and_deleted_files(notes, workspace):
    assert search_paths(workspace, "basalt") == ["Files/Book.pdf"]
    notes.write({"Files/Book.pdf": build_paged_pdf("Granite cools slowly.")})
    assert search_paths(workspace, "basalt") == []
    (notes.root / "Files/Book.pdf").rename(notes.root / "Moved.pdf")
    assert search_paths(workspace, "granite") == ["Moved.pdf"]
    (notes.root / "Moved.pdf").unlink()
    assert search_paths(workspace, "granite") == []


def test_an_office_file_is_searched_without_becoming_a_link_target(notes, workspace):
    notes.write({"Report.docx": build_docx("Quarterly walrus census."), "A.md": "![[Report.docx]]"})
    (hit,) = search_hits(workspace, "walrus")
    assert (hit["path"], hit["page"], hit["embedded_in"]) == ("Report.docx", None, ["A.md"])
    assert workspace.get_links("A").unresolved == ["Report.docx"]
    assert [note.path for note in workspace.list_notes().notes] == ["A.md"]
    assert workspace.read_note("Report.docx").content.body.strip() == "Quarterly walrus census."


@pytest.mark.parametrize(
    "header",
    [
        'source_file: "[[Book.pdf]]"',
        'source_file: "[Book](../Files/Book.pdf)"',
        "source: {root}/Files/Book.pdf",
        f'source_version: "{hashlib.sha256(BOOK).hexdigest()[:20]}"',
        f'source_hash: "{hashlib.sha256(BOOK).hexdigest()[:20]}"',
    ],
)
def test_a_file_and_its_ingested_note_are_one_hit(notes, workspace, header):
    header = header.format(root=notes.root.resolve().as_posix())
    notes.write({"Documents/Rocks.md": f"---\n{header}\n---\nBasalt cools quickly."})
    assert search_paths(workspace, "basalt") == ["Documents/Rocks.md"]
    assert [hit.path for hit in workspace.recall_passages("basalt", RecallOptions()).hits] == [
        "Documents/Rocks.md"
    ]
    assert search_paths(workspace, "volcanic") == ["Files/Book.pdf"]


def test_show_and_open_select_a_page(notes, workspace):
    assert workspace.read_note("Book#page=1").content.body.strip() == "Basalt cools quickly."
    lines = workspace.read_note("Book.pdf").content.body.split("\n")
    assert "*Page 3*" in lines
    assert "volcanic" in lines[search_hits(workspace, "volcanic")[0]["line"] - 1]
    with pytest.raises(InputError, match="no text on page 2"):
        workspace.read_note("Book#page=2")

    notes.write({"Book.md": "*Page 1*\n\nEdited.\n\n*Page 2*\n\nOther."})
    assert workspace.read_note("Book#page=1").content.body.split() == ["*Page", "1*", "Edited."]
    assert workspace.read_note("Book#page=3").content.path == "Files/Book.pdf"
    assert workspace.read_note("Book").content.path == "Book.md"
    location = workspace.locate_note("Book#page=1")
    assert (location.file.name, location.fragment) == ("Book.pdf", "page=1")


def test_excluded_and_corrupt_files_are_not_searched(notes):
    settings = json.dumps({"userIgnoreFilters": ["Archive/"]})
    notes.write(
        {".obsidian/app.json": settings, "Archive/Old.pdf": BOOK, "Bad.pdf": b"%PDF-", "New.pdf": BOOK}
    )
    warnings = []
    workspace = Workspace(notes.vault, notes.root, Reporter(warn=warnings.append))
    assert search_paths(workspace, "basalt") == search_paths(workspace, "volcanic") == ["New.pdf"]
    assert [warning.partition(":")[0] for warning in warnings] == ["Bad.pdf"]
    assert "Basalt" in workspace.read_note("Old.pdf").content.body


def test_an_agent_gets_no_private_text_or_name(notes):
    notes.write(
        {
            ".pumice/config.toml": '[share]\nprivate_paths = ["HR/"]',
            "HR/Salaries.md": "![[Open.pdf]] ![[Used.pdf]] ![[Used.docx]]",
            "HR/Book.pdf": BOOK,
            "HR/Report.docx": build_docx("Basalt"),
            "Used.pdf": BOOK,
            "Used.docx": build_docx("Basalt"),
            "Open.pdf": build_paged_pdf("Pumice floats.", "Basalt is listed in [[Salaries]] too."),
            "A.md": "![[Open.pdf]]",
        }
    )
    (notes.root / "Link.docx").symlink_to(notes.root / "HR/Report.docx")
    Workspace(notes.vault, notes.root).reindex_vault(write_catalog=False)
    workspace = RedactedWorkspace(notes.vault, notes.root)
    (hit,) = search_hits(workspace, "basalt")
    assert (hit["path"], hit["page"], hit["embedded_in"]) == ("Open.pdf", 2, ["A.md"])
    assert search_paths(workspace, "salaries OR /Salar/ OR file:Report OR file:Used") == []
    assert workspace.search_notes("volcanik", SearchOptions()).hits == []
    results = [hit, workspace.read_note("Open#page=2"), workspace.recall_passages("basalt", RecallOptions())]
    assert "Salaries" not in repr(results)
    for reference in ("HR/Book.pdf", "Book#page=1", "Report.docx", "Used.pdf", "Used.docx", "Link.docx"):
        with pytest.raises(InputError, match="There is no note"):
            workspace.read_note(reference)

    notes.write({".pumice/config.toml": '[share]\nprivate_paths = ["HR/", "Open.pdf"]'})
    assert search_paths(workspace, "basalt") == []


def test_an_unchanged_search_imports_no_converter(notes, workspace):
    assert "Files/Book.pdf#page=3" in notes.run("search", "volcanic").stdout
    script = (
        "import sys; from pathlib import Path; from vault.root import Vault;"
        "from index.search.searcher import SearchOptions; from pumice.workspace.notes import NoteOperations;"
        "root = Path(sys.argv[1]); NoteOperations(Vault(root), root).search_notes('volcanic', SearchOptions());"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, notes.root], text=True).split()
    assert not [
        name for name in modules if name.startswith(("ingest", "pumice.extraction", "index.engine.update"))
    ]
