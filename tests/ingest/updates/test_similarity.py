import shutil

import pytest

from ingest.updates.file_id import read_file_id

SPRINTS = "sprint,points\nJanuary,21\nFebruary,34\n"


def ingest_text(notes, source, text):
    source.write_text(text, encoding="utf-8")
    return notes.ingest(source).notes[0]


def ingest_shared_note(notes, source, text):
    path = ingest_text(notes, source, text)
    notes.write({path: notes.read(path).replace("share: private", "share: team")})
    return path


@pytest.mark.parametrize(
    ("file_name", "old_text", "new_text"),
    [
        ("export.csv", SPRINTS, "name,salary\nAnn,91000\n"),
        ("export.csv", SPRINTS, "sprint,points\nAnn,91000\n"),
        ("scan.md", "# Letter\n\nThe lease ends in May.\n", "# Letter\n\nYour test results are back.\n"),
        ("scan.md", "# Ann\n\nThe salary for this year is 1.\n", "# Bo\n\nThe salary for this year is 2.\n"),
        ("scan.md", "The plan\n", "The results of the blood test are back.\n"),
        ("scan.txt", "租约将于五月结束", "您的检查结果已经出来了"),
    ],
)
def test_another_document_at_the_same_path_gets_a_new_private_note(
    notes, tmp_path, file_name, old_text, new_text
):
    path = ingest_shared_note(notes, tmp_path / file_name, old_text)
    old_note = notes.read(path)
    notes.write({".pumice/config.toml": '[share]\ndefault = "team"\n'})
    assert notes.vault.settings.share_default == "team"
    new_path = ingest_text(notes, tmp_path / file_name, new_text)
    assert notes.read(path) == old_note
    assert notes.parse_note(new_path).properties["share"] == "private"
    assert notes.ingest(tmp_path / file_name).decision == "skipped_unchanged"


@pytest.mark.parametrize(
    ("new_text", "delete_cache"),
    [(SPRINTS.replace("34", "35"), False), (SPRINTS + "March,5\nApril,8\nMay,13\n", True)],
)
def test_an_edited_document_updates_its_own_note(notes, tmp_path, new_text, delete_cache):
    source = tmp_path / "export.csv"
    path = ingest_shared_note(notes, source, SPRINTS)
    other_path = ingest_text(notes, source, "name,salary\nAnn,91000\n")
    if not delete_cache and not read_file_id(source):
        pytest.skip("the file system has no birth times")
    if delete_cache:
        shutil.rmtree(notes.vault.state_directory)
    assert ingest_text(notes, source, new_text) == path
    assert notes.parse_note(path).properties["share"] == "team"
    assert ingest_text(notes, source, "name,salary\nAnn,91000\nBo,1\n") == other_path


def build_invoice(number, customer, total):
    terms = "Payment is due within thirty days of the date of this invoice, by transfer to our account.\n\n"
    return f"# Invoice\n\nNumber {number}\n\nBilled to {customer}\n\nTotal {total} euros\n\n{terms * 3}"


@pytest.mark.parametrize("ingest_first", [ingest_text, ingest_shared_note])
@pytest.mark.parametrize("in_place", [False, True])
def test_documents_from_one_template_get_separate_notes(notes, tmp_path, ingest_first, in_place):
    source = tmp_path / "invoice.md"
    path = ingest_first(notes, source, build_invoice(1001, "Ann", 40))
    old_note = notes.read(path)
    if not in_place:
        source.unlink()
    new_path = ingest_text(notes, source, build_invoice(1002, "Bo", 75))
    assert notes.read(path) == old_note
    assert notes.parse_note(new_path).properties["share"] == "private"
    assert "new_version_of" not in notes.parse_note(new_path).properties


def test_replaced_file_of_a_shared_note_waits_for_confirmation(notes, tmp_path):
    source, text = tmp_path / "invoice.md", build_invoice(1001, "Ann", 40)
    path = ingest_shared_note(notes, source, text)
    old_note = notes.read(path) + "My remark.\n"
    notes.write({path: old_note})
    source.unlink()
    copy_path = ingest_text(notes, source, text.replace("euros", "pounds"))
    assert notes.parse_note(copy_path).properties["share"] == "private"
    (notes.root / copy_path).unlink()
    assert notes.ingest(source).notes == [copy_path]
    assert notes.read(path) == old_note
    notes.run("resolve", path, "--theirs")
    assert all(part in notes.read(path) for part in ("share: team", "pounds", "My remark."))


def test_addition_to_a_rejected_version_does_not_reach_the_shared_note(notes, tmp_path):
    source = tmp_path / "invoice.md"
    path = ingest_shared_note(notes, source, build_invoice(1001, "Ann", 40))
    source.unlink()
    ingest_text(notes, source, build_invoice(1001, "Bo", 40))
    notes.run("resolve", path, "--ours")
    assert ingest_text(notes, source, build_invoice(1001, "Bo", 40) + "Bo is bankrupt.\n") != path
    assert "bankrupt" not in notes.read(path)


def test_private_note_is_updated_by_an_editor_that_replaces_the_file(notes, tmp_path):
    source = tmp_path / "invoice.md"
    path = ingest_text(notes, source, build_invoice(1001, "Ann", 40))
    source.unlink()
    assert ingest_text(notes, source, build_invoice(1001, "Ann", 45).replace("thirty", "ten")) == path


def test_overwrite_in_place_with_another_name_does_not_update_a_shared_note(notes, tmp_path):
    source = tmp_path / "invoice.md"
    path = ingest_shared_note(notes, source, build_invoice(1001, "Ann", 40))
    new_path = ingest_text(notes, source, build_invoice(1001, "Bo", 40))
    assert "Billed to Ann" in notes.read(path)
    assert notes.parse_note(new_path).properties["share"] == "private"
