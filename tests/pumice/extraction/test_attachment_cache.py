import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import pytest

from index.attachment_text import (
    MANIFEST_NAME,
    TextStatus,
    get_attachment_states,
    get_cache_directory,
    read_attachment_text,
)
from index.locks import acquire_lock
from index.search.searcher import SearchOptions
from pumice.extraction import process, updater
from pumice.extraction.worker import split_pages
from pumice.workspace.api import Workspace
from pumice.workspace.base import Reporter
from tests.ingest.formats.test_ocr import (
    SENTENCE,
    build_scan,
    build_text_pdf,
    encode_image,
    merge_pdfs,
    render_image,
    requires_tesseract,
)
from tests.ingest.samples import serialize_document
from vault.errors import InputError, OperationError
from vault.storage.scan import scan_vault

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and RLIMIT_DATA")
# The real worker, which also logs each conversion and injects a fault for certain file names.
INSTRUMENTED_WORKER = """
import os, sys, time
from pumice.extraction import worker

convert_file = worker.convert_file

def convert_with_faults(file, name, **options):
    with open(sys.argv[1], "a") as log:
        log.write(f"{os.getpid()} {name}\\n")
    if name == "endless.pdf":
        time.sleep(60)
    if name == "crash.pdf":
        os.abort()
    if name == "memory.pdf":
        bytearray(int(sys.argv[2]))
    if name == "modified.pdf":
        file.write_bytes(file.read_bytes() + b"\\n")
    return convert_file(file, name, **options)

worker.convert_file = convert_with_faults
worker.serve_requests(int(sys.argv[2]))
"""


@pytest.fixture
def conversion_log(tmp_path, monkeypatch):
    log = tmp_path / "conversions.log"
    log.touch()
    monkeypatch.setattr(process, "WORKER_COMMAND", (sys.executable, "-c", INSTRUMENTED_WORKER, str(log)))
    monkeypatch.setattr(updater, "SEARCH_BUDGET", 60)
    monkeypatch.setattr(updater, "SEARCH_TIMEOUT", 60)
    return log


def read_converted_names(log):
    return sorted(line.split()[1] for line in log.read_text().splitlines())


def read_worker_pids(log):
    return {int(line.split()[0]) for line in log.read_text().splitlines()}


def get_states(notes):
    return get_attachment_states(notes.vault, scan_vault(notes.vault))


def read_pages(notes, path):
    return dict(read_attachment_text(notes.vault, path).pages)


def reindex_vault(notes, **options):
    return Workspace(notes.vault, notes.root).reindex_vault(write_catalog=False, **options)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_reindex_converts_documents_and_reports_each_failure(notes):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Obsidian", 12])
    notes.write(
        {
            "book.pdf": merge_pdfs(build_text_pdf("Tuff is ash."), build_text_pdf(), build_text_pdf("Lava.")),
            "stock.XLSX": serialize_document(workbook),
            "~$stock.xlsx": b"an owner file",
            "letter.rtf": rb"{\rtf1 Dear geologist}",
            "damaged.pdf": b"%PDF-1.4 truncated",
            "empty.docx": b"",
        }
    )
    files_before = notes.read_files()
    result = notes.run_json("reindex", "--no-catalog")
    assert (result["attachments"], result["pending"]) == (3, [])
    reasons = {item["path"]: item["reason"] for item in result["skipped"]}
    assert reasons.keys() == {"damaged.pdf", "empty.docx"}
    assert "corrupt" in reasons["damaged.pdf"]
    assert read_pages(notes, "book.pdf") == {1: "Tuff is ash.", 3: "Lava."}
    assert "Obsidian" in read_pages(notes, "stock.XLSX")[None]
    assert "Dear geologist" in read_pages(notes, "letter.rtf")[None]
    assert notes.read_files() == files_before

    workspace = Workspace(notes.vault, notes.root)
    assert f"damaged.pdf: {reasons['damaged.pdf']}" in [
        check.message for check in workspace.run_diagnostics().checks
    ]
    assert not workspace.run_diagnostics("empty.docx").is_healthy
    assert workspace.run_diagnostics("letter.rtf").is_healthy


def test_a_search_after_reindex_imports_no_converter_or_indexer(notes):
    notes.write({"a.pdf": build_text_pdf("Tuff is ash."), "damaged.pdf": b"%PDF-1.4 truncated"})
    reindex_vault(notes)
    result = notes.run("search", "tuff", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "a.pdf" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "index.attachment_text" in imported
    assert not imported & {"pumice.extraction", "ingest", "index.engine.update"}


def test_a_search_reports_a_failure_once_and_pending_files_each_time(notes, conversion_log, monkeypatch):
    messages = []
    workspace = Workspace(notes.vault, notes.root, Reporter(warn=messages.append, hint=messages.append))
    notes.write({"a.pdf": build_text_pdf("Tuff is ash."), "empty.pdf": b""})
    workspace.search_notes("tuff", SearchOptions())
    notes.write({"endless.pdf": build_text_pdf("Tuff again.")})
    monkeypatch.setattr(updater, "SEARCH_TIMEOUT", 0.3)
    for _ in range(2):
        results = workspace.search_notes("tuff", SearchOptions())
        assert ([hit.path for hit in results.hits], results.pending_count) == (["a.pdf"], 1)
    hint = "endless.pdf is pending and not searched yet. Run `pumice reindex` to finish."
    assert messages == ["empty.pdf: skipped: the file is empty", hint, hint]


def test_slides_are_pages_and_other_formats_ignore_page_markers():
    body = "## Slide 1: Rocks\n\nTuff\n\n## Slide 3\n\n*Page 9*\n\nLava\n"
    assert split_pages(body, "pptx") == [
        (1, "## Slide 1: Rocks\n\nTuff"),
        (3, "## Slide 3\n\n*Page 9*\n\nLava"),
    ]
    assert split_pages(body, "docx") == [(None, body.strip())]


def test_content_is_converted_once_and_pruned_with_its_last_file(notes, conversion_log):
    pdf = build_text_pdf("Tuff is ash.")
    notes.write({"one/a.pdf": pdf, "two/a.pdf": pdf})
    updater.extract_within_budget(notes.vault)
    (notes.root / "one/a.pdf").rename(notes.root / "renamed.pdf")
    (notes.root / "two/a.pdf").unlink()
    updater.extract_within_budget(notes.vault)
    assert read_pages(notes, "renamed.pdf") == {1: "Tuff is ash."}
    assert read_converted_names(conversion_log) == ["a.pdf"]
    assert not get_states(notes).needs_update

    (notes.root / "renamed.pdf").unlink()
    assert get_states(notes).needs_update
    updater.extract_within_budget(notes.vault)
    assert os.listdir(get_cache_directory(notes.vault)) == [MANIFEST_NAME]


def test_a_failed_file_is_retried_only_after_it_changes(notes, conversion_log):
    notes.write({"a.pdf": b"%PDF-1.4 truncated"})
    reindex_vault(notes)
    os.utime(notes.root / "a.pdf")
    assert list(reindex_vault(notes).skipped) == ["a.pdf"]
    assert read_converted_names(conversion_log) == ["a.pdf"]
    notes.write({"a.pdf": build_text_pdf("Repaired.")})
    assert read_attachment_text(notes.vault, "a.pdf").status == TextStatus.PENDING
    assert reindex_vault(notes).skipped == {}
    assert read_pages(notes, "a.pdf") == {1: "Repaired."}


@requires_linux
def test_a_slow_file_is_attempted_by_one_search_and_one_reindex(notes, conversion_log, monkeypatch):
    monkeypatch.setattr(updater, "SEARCH_TIMEOUT", 0.3)
    monkeypatch.setattr(updater, "BASE_TIMEOUT", 0.3)
    notes.write({"endless.pdf": build_text_pdf("Tuff.")})
    for _ in range(2):
        updater.extract_within_budget(notes.vault)
    states = get_states(notes)
    assert (states.pending, states.needs_update) == (["endless.pdf"], False)
    for _ in range(2):
        assert "timeout" in reindex_vault(notes).skipped["endless.pdf"]
    assert read_converted_names(conversion_log) == ["endless.pdf"] * 2
    assert not any(map(is_running, read_worker_pids(conversion_log)))


def test_an_exhausted_budget_leaves_files_pending_and_keeps_renamed_text(notes, conversion_log, monkeypatch):
    notes.write({"a.pdf": build_text_pdf("Tuff.")})
    updater.extract_within_budget(notes.vault)
    (notes.root / "a.pdf").rename(notes.root / "b.pdf")
    notes.write({"c.pdf": build_text_pdf("Lava.")})
    monkeypatch.setattr(updater, "SEARCH_BUDGET", 0)
    updater.extract_within_budget(notes.vault)
    assert get_states(notes).pending == ["b.pdf", "c.pdf"]
    monkeypatch.setattr(updater, "SEARCH_BUDGET", 60)
    updater.extract_within_budget(notes.vault)
    assert get_states(notes).pending == []
    assert read_converted_names(conversion_log) == ["a.pdf", "c.pdf"]


@requires_linux
def test_crashes_and_exceeded_limits_do_not_affect_other_files(notes, conversion_log, monkeypatch):
    monkeypatch.setattr(updater, "MAX_SOURCE_BYTES", 10_000)
    notes.write(
        {"crash.pdf": "1", "memory.pdf": "2", "huge.pdf": "x" * 10_001, "a.pdf": build_text_pdf("Tuff.")}
    )
    reasons = reindex_vault(notes).skipped
    assert "crashed" in reasons["crash.pdf"]
    assert "memory limit" in reasons["memory.pdf"]
    assert "larger than the limit" in reasons["huge.pdf"]
    assert read_pages(notes, "a.pdf") == {1: "Tuff."}


def test_a_file_modified_during_conversion_is_not_cached(notes, conversion_log):
    notes.write({"modified.pdf": build_text_pdf("Tuff.")})
    assert reindex_vault(notes).pending_paths == ["modified.pdf"]
    assert not list(get_cache_directory(notes.vault).glob("*.pdf"))


def test_a_worker_that_cannot_start_marks_no_file_as_failed(notes, monkeypatch):
    monkeypatch.setattr(process, "WORKER_COMMAND", (sys.executable, "-c", "raise SystemExit(1)"))
    notes.write({"a.pdf": build_text_pdf("Tuff.")})
    with pytest.raises(OperationError, match="did not start"):
        reindex_vault(notes)
    assert get_states(notes).pending == ["a.pdf"]


def test_a_search_does_not_wait_for_the_cache_lock(notes, conversion_log):
    notes.write({"a.pdf": build_text_pdf("Tuff.")})
    with acquire_lock(notes.vault.cache_directory / "attachments.lock", timeout=0):
        updater.extract_within_budget(notes.vault)
    assert get_states(notes).pending == ["a.pdf"]


@pytest.mark.parametrize("pattern", [MANIFEST_NAME, "*.pdf"])
def test_reindex_repairs_a_corrupt_cache(notes, pattern):
    notes.write({"a.pdf": build_text_pdf("Tuff.")})
    reindex_vault(notes)
    (file,) = get_cache_directory(notes.vault).glob(pattern)
    file.write_bytes(file.read_bytes()[:9])
    assert read_attachment_text(notes.vault, "a.pdf").status == TextStatus.PENDING
    reindex_vault(notes)
    assert read_pages(notes, "a.pdf") == {1: "Tuff."}


def test_excluded_files_are_not_converted(notes, conversion_log):
    notes.write(
        {".obsidian/app.json": '{"userIgnoreFilters": ["Old/"]}', "Old/a.pdf": build_text_pdf("Tuff.")}
    )
    assert reindex_vault(notes).pending_paths == []
    assert read_converted_names(conversion_log) == []


def test_the_worker_imports_no_module_from_the_working_directory(notes, monkeypatch):
    notes.write({"json.py": "raise SystemExit(1)", "a.pdf": build_text_pdf("Tuff.")})
    monkeypatch.chdir(notes.root)
    assert reindex_vault(notes).attachment_count == 1


@requires_linux
def test_the_worker_exits_when_its_parent_is_killed(conversion_log):
    script = (
        "import sys; from pumice.extraction import process; process.WORKER_COMMAND = sys.argv[1:]; "
        "process.ConverterProcess().convert_file('endless.pdf', 'endless.pdf', 60, use_ocr=False)"
    )
    with subprocess.Popen([sys.executable, "-c", script, *process.WORKER_COMMAND]) as parent:
        try:
            wait_until(conversion_log.read_text)
            (worker_pid,) = read_worker_pids(conversion_log)
        finally:
            parent.kill()
    wait_until(lambda: not is_running(worker_pid))


@requires_tesseract
def test_ocr_adds_scans_and_images_once(notes, conversion_log):
    notes.write(
        {
            "mixed.pdf": merge_pdfs(build_text_pdf("Tuff is ash."), build_scan(SENTENCE)),
            "photo.png": encode_image(render_image(SENTENCE), "PNG"),
            "text.pdf": build_text_pdf("Lava."),
        }
    )
    assert "OCR" in reindex_vault(notes).warnings["mixed.pdf"]
    assert read_pages(notes, "mixed.pdf") == {1: "Tuff is ash."}
    conversion_log.write_text("")
    assert reindex_vault(notes, use_ocr=True).attachment_count == 3
    assert read_pages(notes, "mixed.pdf") == {1: "Tuff is ash.", 2: SENTENCE}
    shutil.move(notes.root / "photo.png", notes.root / "renamed.png")
    updater.extract_within_budget(notes.vault)
    assert read_pages(notes, "renamed.png") == {None: SENTENCE}
    reindex_vault(notes, use_ocr=True)
    assert read_converted_names(conversion_log) == ["mixed.pdf", "photo.png"]


def test_ocr_without_an_engine_names_the_install_command(notes, monkeypatch):
    monkeypatch.setenv("PATH", str(notes.root))
    with pytest.raises(InputError, match="Install it with"):
        reindex_vault(notes, use_ocr=True)
