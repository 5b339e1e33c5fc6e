"""Precision and recall of `learn`, by message, on the model-labelled sets in benchmarks/learn."""

import json
from pathlib import Path

from harness import (
    print_table,
    run_pumice,
    use_temporary_home,
)


def evaluate_dataset(name, home):
    lines = (Path(__file__).parent / "learn" / f"{name}.jsonl").read_text().splitlines()
    messages = [json.loads(line) for line in lines]
    log = home / f"{name}.jsonl"
    entries = ({"type": "user", "message": {"content": message["text"]}} for message in messages)
    log.write_text("\n".join(map(json.dumps, entries)))
    proposals = json.loads(run_pumice(home, "learn", log, "--json"))["proposals"]
    proposed_lines = {proposal["line"] for proposal in proposals}
    durable_lines = {line for line, message in enumerate(messages, 1) if message["durable"]}
    true_positive_count = len(proposed_lines & durable_lines)
    precision, recall = true_positive_count / len(proposed_lines), true_positive_count / len(durable_lines)
    return name, len(messages), f"{precision:.2f}", f"{recall:.2f}"


with use_temporary_home() as home:
    rows = [evaluate_dataset(name, home) for name in ("tuning", "held_out")]
print_table(("Set", "Messages", "Precision", "Recall"), rows)
