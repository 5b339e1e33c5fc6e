from index.recall.retriever import RecallOptions, Retriever
from pumice.agent.redacted_view import RedactedViewBuilder


def test_semantic_recall_matches_masked_text_but_not_a_private_name(notes, model):
    notes.write({".pumice/config.toml": '[share]\nprivate_paths = ["car.md"]', "car.md": ""})
    notes.write({f"n{n}.md": f"The cat {n} [[car]]" for n in range(70)}).run("embed", "--model", model)
    builder = RedactedViewBuilder(include_private=False)
    view = builder.build_view(notes.load_snapshot())

    def count_hits(question):
        retriever = Retriever(view, RecallOptions(limit=0, redacted_paths=builder.masked_paths))
        return len(retriever.answer_question(question).hits)

    assert [count_hits("feline"), count_hits("feline"), count_hits("car")] == [60, 70, 0]
