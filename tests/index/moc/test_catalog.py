import yaml


def test_the_catalog_is_updated_by_ingest_and_shadows_no_link(notes, tmp_path):
    notes.write({"a.md": "---\ntitle: 'no: \"x\"'\ntags: [t]\n---\n[[index]]", "docs/index.md": ""})
    assert "docs/index.md" in notes.run_json("reindex")["skipped"][0]["reason"]
    (tmp_path / "new.txt").write_text("words")
    notes.run("ingest", tmp_path / "new.txt")
    entries = yaml.safe_load(notes.read("_index.yaml"))["notes"]
    assert [(entry["title"], entry["type"], entry["tags"]) for entry in entries] == [
        ("new", "document", ["source/document"]),
        ('no: "x"', None, ["t"]),
        ("index", None, []),
    ]
