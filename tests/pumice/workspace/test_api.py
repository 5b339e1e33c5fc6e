"""`Workspace` as a library: no terminal, and a working directory other than the process's."""

import subprocess
import sys
from collections import Counter

import pytest

from index.recall.retriever import RecallOptions
from index.search.searcher import SearchOptions
from pumice.agent.record_writer import RecordFields
from pumice.workspace.api import Workspace
from pumice.workspace.base import Reporter
from tests.helpers import Notes, run_git
from vault.errors import InputError
from vault.storage.atomic_write import ConflictError
from vault.storage.changes import Write, apply_change


@pytest.fixture
def workspace(notes):
    return Workspace(notes.vault, notes.root)


def create_repo(directory):
    run_git(Notes(directory).root, "init")
    return directory


def test_no_base_class_overrides_a_method_of_another():
    counts = Counter(
        name for base in Workspace.__mro__[1:-1] for name in vars(base) if not name.startswith("__")
    )
    assert [name for name, count in counts.items() if count > 1] == []


def test_import_loads_no_other_layer_and_no_typer():
    script = "import sys, pumice.workspace.api; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert not {module.partition(".")[0] for module in modules} & {
        "index",
        "ingest",
        "share",
        "typer",
        "rich",
    }


def test_warnings_go_to_the_reporter_and_nothing_is_printed(notes, capsys):
    notes.write({"invalid.md": "---\na: [\n---\nwalrus"})
    warnings = []
    workspace = Workspace(notes.vault, notes.root, Reporter(warn=warnings.append))
    assert workspace.search_notes("walrus", SearchOptions()).total == 1
    assert len(warnings) == 1 and "invalid.md" in warnings[0]
    assert capsys.readouterr() == ("", "")


def test_each_call_sees_earlier_changes(notes, workspace):
    notes.write({"a.md": "[[b]]", "b.md": "text"})
    assert workspace.get_links("a").resolved == ["b.md"]
    workspace.move_note("b", "c")
    assert workspace.get_links("a").resolved == ["c.md"]
    workspace.update_allowlist("*.csv")
    assert list(workspace.update_allowlist("*.tsv").patterns) == ["*.csv", "*.tsv"]


def test_working_directory_selects_the_project(notes, tmp_path):
    first = Workspace(notes.vault, create_repo(tmp_path / "first"))
    second = Workspace(notes.vault, create_repo(tmp_path / "second"))
    assert first.add_record(RecordFields(title="Deploys need the VPN")).record.project == "first"
    assert len(first.recall_passages("deploys", RecallOptions()).hits) == 1
    assert second.recall_passages("deploys", RecallOptions()).hits == []
    assert len(second.recall_passages("deploys", RecallOptions(), all_projects=True).hits) == 1


def test_list_notes_omits_retired_records(workspace):
    active = workspace.add_record(RecordFields(title="Tusks are teeth")).record
    forgotten = workspace.add_record(RecordFields(title="Walruses fly")).record
    workspace.forget_record(forgotten.id)
    paths = [note.path for note in workspace.list_notes().notes]
    assert active.path in paths and forgotten.path not in paths
    assert workspace.read_note(forgotten.path).record_status == "forgotten"


def test_vault_is_not_opened_by_a_use_case_that_does_not_need_it(tmp_path):
    def open_missing_vault():
        raise InputError("No vault here.")

    workspace = Workspace(open_missing_vault, create_repo(tmp_path / "repo"))
    assert workspace.uninstall_hooks(git=True, claude=True).changed_files == []
    assert workspace.run_hook("post-merge").messages == ["No vault here."]


def test_restore_backup_saves_the_replaced_file_and_never_overwrites_a_destination(notes, workspace):
    notes.write({"~draft.md": "original", "other.md": "other"})
    apply_change(notes.vault, Write("~draft.md", b"edited", expected=b"original"), "edit")
    (backup,) = workspace.list_backups().backups

    with pytest.raises(ConflictError):
        workspace.restore_backup(backup.id, "other.md")
    workspace.restore_backup(backup.id, "../copy.md")
    assert (notes.root.parent / "copy.md").read_text() == "original"

    workspace.restore_backup(backup.id)
    assert (notes.read("~draft.md"), notes.read("other.md")) == ("original", "other")
    (replaced,) = (other for other in workspace.list_backups().backups if other.reason == "rescue restore")
    workspace.restore_backup(replaced.id)
    assert notes.read("~draft.md") == "edited"
