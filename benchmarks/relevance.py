"""nDCG@10 and recall@5 of `recall` on collections in BEIR layout. Usage: relevance.py [--hybrid] FOLDER...

Each document becomes a note named by its id, with its title in the frontmatter. Each `group` is a separate vault.
"""

import csv
import json
import statistics
import sys
from collections import defaultdict
from math import log2
from pathlib import Path

from harness import (
    PUMICE,
    print_table,
    run_command,
    run_queries,
    use_temporary_home,
)


def read_json_lines(file):
    return [json.loads(line) for line in file.read_text().split("\n") if line]


def write_vaults(directory, home):
    """Write the corpus as vaults. Return each vault's queries, as pairs of text and relevance grades by path."""
    for document in read_json_lines(directory / "corpus.jsonl"):
        note = home / f"{directory.name}{document.get('group', '')}" / f"{document['_id']}.md"
        note.parent.mkdir(exist_ok=True)
        note.write_text(
            f"---\ntitle: {json.dumps(document['title'], ensure_ascii=False)}\n---\n{document['text']}\n"
        )
    grades, queries = defaultdict(dict), defaultdict(list)
    for row in csv.DictReader((directory / "qrels.tsv").read_text().splitlines(), delimiter="\t"):
        if int(row["score"]) > 0:
            grades[row["query-id"]][f"{row['corpus-id']}.md"] = int(row["score"])
    for query in read_json_lines(directory / "queries.jsonl"):
        if query["_id"] in grades:
            queries[home / f"{directory.name}{query.get('group', '')}"].append(
                (" ".join(query["text"].split()), grades[query["_id"]])
            )
    return queries


def compute_metrics(result, grades):
    """Return nDCG@10 and recall@5."""

    def compute_dcg(values):
        return sum(value / log2(rank + 2) for rank, value in enumerate(values[:10]))

    paths = [hit["path"] for hit in result["hits"]]
    ideal_dcg = compute_dcg(sorted(grades.values(), reverse=True))
    ndcg = compute_dcg([grades.get(path, 0) for path in paths]) / ideal_dcg
    return ndcg, len(grades.keys() & paths[:5]) / len(grades)


def evaluate_queries(queries):
    scores = []
    for vault, vault_queries in queries.items():
        results = run_queries("recall", vault, [text for text, _ in vault_queries], "--limit", 10)
        scores += [
            compute_metrics(result, grades)
            for result, (_, grades) in zip(results, vault_queries, strict=True)
        ]
    return [f"{statistics.mean(column):.3f}" for column in zip(*scores, strict=True)]


if __name__ == "__main__":
    table = []
    with use_temporary_home() as home:
        for directory in (Path(name) for name in sys.argv[1:] if name != "--hybrid"):
            queries = write_vaults(directory, home)
            table.append((directory.name, "keywords", *evaluate_queries(queries)))
            if "--hybrid" in sys.argv:
                for vault in queries:
                    run_command(PUMICE, "embed", "--vault", vault)
                table.append((directory.name, "hybrid", *evaluate_queries(queries)))
    print_table(("Collection", "Mode", "nDCG@10", "Recall@5"), table)
