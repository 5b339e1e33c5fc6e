import os
import shutil

import pytest

from index.recall.retriever import RecallOptions, Retriever
from index.recall.token_budget import estimate_tokens

FILES = {
    "Paper.md": "---\nsource: https://h/p.pdf\n---\n*Page 1*\n\nIntro.\n\n*Page 2*\n\n## Buoyancy\n\nTrapped gas lets the stone float.\n",
    "Talk.md": "[00:01](https://h/v) Hello.\n\n[12:34](https://h/v) We bought a kiln.\n",
    "2031-04-09.md": "Planted beans.",
    "2031-05-09.md": "Planted peas.",
}


def recall_paths(notes, question):
    result = Retriever(notes.load_snapshot(), RecallOptions()).answer_question(question)
    return [hit.path for hit in result.hits]


def test_a_hit_is_a_passage_with_a_citation(notes):
    (hit,) = notes.write(FILES).run_json("recall", "why do stones (float? -OR /[")["hits"]
    assert hit.pop("score") > 0
    assert hit == {
        "path": "Paper.md",
        "title": "Paper",
        "heading": "Buoyancy",
        "line": 12,
        "text": "Trapped gas lets the stone float.",
        "kind": "note",
        "source": "https://h/p.pdf",
        "page": 2,
        "timestamp": None,
    }
    assert "Talk.md:3  (at 12:34)" in notes.run("memory", "recall", "what did we buy").stdout
    assert notes.run_json("recall", "zzzz", code=1)["hits"] == []


@pytest.mark.parametrize("question", ["what happened on 9 May 2031?", "what was planted in May 2031"])
def test_a_date_in_the_question_ranks_the_daily_note_first(notes, question):
    assert recall_paths(notes.write(FILES), question)[0] == "2031-05-09.md"


@pytest.mark.parametrize("token_budget", [20, 100, 700])
def test_output_fits_the_token_budget(notes, token_budget):
    notes.write({f"n{index}.md": "Lava is hot. " * 60 for index in range(9)})
    output = notes.run("recall", "lava", "--budget", token_budget).stdout
    assert token_budget / 4 < estimate_tokens(output) <= token_budget


def test_embedding_is_incremental_and_recall_falls_back_to_keywords(notes, model):
    notes.write({"a.md": "The cat sleeps.", "b.md": "The car stalls."})
    assert recall_paths(notes, "feline") == []
    assert notes.run_json("embed", "--model", model)["embedded"] == 2
    assert notes.run_json("embed")["embedded"] == 0

    notes.write({"new.md": "Another cat."})
    assert recall_paths(notes, "feline") == ["a.md", "new.md"]

    notes.write({f"many{index}.md": f"walrus {index}" for index in range(99)})
    assert "pumice embed" in notes.run("recall", "walrus 7").stderr
    assert recall_paths(notes, "walrus 7")[0] == "many7.md"

    shutil.rmtree(model)
    result = notes.run("recall", "sleeping")
    assert "a.md" in result.stdout
    assert "keyword search only" in result.stderr


def test_recall_falls_back_to_keywords_if_the_vector_store_is_corrupt(notes, model):
    notes.write({"a.md": "The cat sleeps."}).run("embed", "--model", model)
    (notes.vault.cache_directory / "vectors.sqlite").write_bytes(b"not a database" * 100)
    result = notes.run("recall", "cat")
    assert "a.md" in result.stdout
    assert "delete it and run `pumice embed`" in result.stderr


def test_embed_and_recall_write_no_telemetry(notes, model, own_home, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("ORT_", "CI", "GITHUB_"))]:
        monkeypatch.delenv(name)
    notes.write({"a.md": "The cat sleeps."})
    notes.run("embed", "--model", model)
    assert "a.md" in notes.run("recall", "feline").stdout
    files = [file.relative_to(own_home) for file in own_home.rglob("*") if file.is_file()]
    assert files
    assert [file for file in files if "pumice" not in file.parts] == []


def test_embed_without_onnxruntime_prints_the_install_command(notes, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ModuleNotFoundError('onnxruntime')")
    result = notes.run("embed", code=2, env={"PYTHONPATH": str(tmp_path)})
    assert "uv tool install --python 3.14 '.[semantic]'" in result.stderr
