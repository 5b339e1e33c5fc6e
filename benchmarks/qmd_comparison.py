"""Indexing and search, compared with qmd. Usage: qmd_comparison.py VAULT [RARE_WORDS [COMMON_WORDS]]"""

import shutil
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median_low

from harness import (
    PUMICE,
    clear_caches,
    copy_vault,
    format_duration,
    format_megabytes,
    get_cache_size,
    measure_medians,
    measure_peak_memory,
    print_table,
    run_command,
    run_pumice,
    use_temporary_home,
)


def compare_with_qmd(vault, rare_words="spaced repetition", common_words="the and", run_count=3):
    """Return Pumice's and qmd's result for each job: float seconds or integer bytes. Edits one note of `vault`."""
    index_commands = [
        (PUMICE, "reindex", "--no-catalog", "--vault", vault),
        ("qmd", "collection", "add", vault, "--name", "notes"),
    ]
    index_jobs = [partial(run_command, *command) for command in index_commands]
    clear_indexes = partial(clear_caches, "pumice", "qmd")
    update_qmd = partial(run_command, "qmd", "update")
    note, edit_numbers = sorted(vault.rglob("*.md"))[7], count()

    def edit_note():
        with note.open("a") as stream:
            stream.write(f"\nedit{next(edit_numbers)}\n")
        time.sleep(0.05)

    def build_search_jobs(words):
        return [partial(run_pumice, vault, "search", words), partial(run_command, "qmd", "search", words)]

    search_with_pumice, search_with_qmd = build_search_jobs(rare_words)

    def update_and_search_with_qmd():
        update_qmd()
        search_with_qmd()

    index_times = measure_medians(index_jobs, run_count + 2, clear_indexes)
    peaks_by_run = []
    for _ in range(run_count):
        clear_indexes()
        peaks_by_run.append([measure_peak_memory(*command) for command in index_commands])
    index_sizes = [get_cache_size("pumice"), get_cache_size("qmd")]
    return {
        "First index": index_times,
        "No-change reindex": measure_medians([index_jobs[0], update_qmd], run_count * 3),
        "Search, rare words": measure_medians(build_search_jobs(rare_words), run_count * 7),
        "Search, very common words": measure_medians(build_search_jobs(common_words), run_count * 7),
        "Search after editing a note": measure_medians(
            [search_with_pumice, update_and_search_with_qmd], run_count * 3, edit_note
        ),
        "Peak memory, first index": [median_low(peaks) for peaks in zip(*peaks_by_run, strict=True)],
        "Index size": index_sizes,
    }


def print_comparison(vault_name, results):
    def format_value(value):
        return format_megabytes(value) if isinstance(value, int) else format_duration(value)

    rows = [
        (job, format_value(pumice_value), format_value(qmd_value), f"{qmd_value / pumice_value:.1f}x")
        for job, (pumice_value, qmd_value) in results.items()
    ]
    print_table((vault_name, "Pumice", "qmd", "Ratio"), rows)


if __name__ == "__main__":
    if not shutil.which("qmd"):
        sys.exit("qmd is not on PATH. With Node 22: npm install --global @tobilu/qmd")
    with use_temporary_home() as home:
        print_comparison(
            Path(sys.argv[1]).name, compare_with_qmd(copy_vault(sys.argv[1], home), *sys.argv[2:])
        )
