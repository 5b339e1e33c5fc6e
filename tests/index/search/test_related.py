def test_related_reports_whether_each_note_is_linked(notes):
    notes.write(
        {"a.md": "tephra ignimbrite [[b]]", "b.md": "tephra", "c.md": "tephra ignimbrite", "d.md": "bread"}
    )
    related = notes.run_json("related", "a")["related"]
    assert {(note["path"], note["linked"]) for note in related} == {("b.md", True), ("c.md", False)}


def test_related_excludes_templates(notes):
    notes.write(dict.fromkeys(("a.md", "b.md", "T/t.md"), "quokka"))
    notes.write({".obsidian/templates.json": '{"folder": "T"}'})
    assert [note["path"] for note in notes.run_json("related", "a")["related"]] == ["b.md"]
