"""How often a search for a note's name finds it, exactly and with one typo. Usage: name_lookup.py VAULT..."""

import string
import sys
from collections import Counter
from pathlib import Path
from random import Random

from harness import (
    print_table,
    run_queries,
    use_temporary_home,
)

SAMPLE_SIZE = 1000


def add_typo(name, random):
    """Return `name` with one deletion, substitution, transposition or insertion, or None if it is too short."""
    indexes = [
        index
        for index in range(len(name) - 1)
        if name[index : index + 2].isalpha() and name[index] != name[index + 1]
    ]
    if len(name) < 5 or not indexes:
        return None
    index, letter = random.choice(indexes), random.choice(string.ascii_lowercase)
    first, second = name[index : index + 2]
    edits = (second, letter + second, second + first, letter + first + second)
    return name[:index] + random.choice(edits) + name[index + 2 :]


def measure_hit_rate(vault, cases, limit):
    """`cases` holds pairs of a query and the path that is expected among its first `limit` hits."""
    results = run_queries("search", vault, [query for query, _ in cases], "--limit", limit)
    hit_count = sum(
        expected_path in [hit["path"] for hit in result["hits"]]
        for (_, expected_path), result in zip(cases, results, strict=True)
    )
    return f"{hit_count / len(cases):.1%} of {len(cases):,}"


def measure_vault(vault):
    files = sorted(file.relative_to(vault) for file in vault.rglob("*.md"))
    files = [file for file in files if not any(part.startswith(".") for part in file.parts)]
    name_counts = Counter(file.stem.lower() for file in files)
    exact_cases = [(file.stem, file.as_posix()) for file in files if name_counts[file.stem.lower()] == 1]
    random = Random(1)
    sample = random.sample(exact_cases, min(SAMPLE_SIZE, len(exact_cases)))
    typo_cases = [(typo, path) for name, path in sample if (typo := add_typo(name, random))]
    return (
        vault.name,
        measure_hit_rate(vault, exact_cases, limit=1),
        measure_hit_rate(vault, typo_cases, limit=5),
    )


with use_temporary_home():
    rows = [measure_vault(Path(argument)) for argument in sys.argv[1:]]
print_table(("Vault", "Exact name first", "One typo, in the top five"), rows)
