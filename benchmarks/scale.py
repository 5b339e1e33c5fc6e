"""A vault and a multiple of it, compared with qmd. Usage: scale.py VAULT COPIES [--no-qmd]"""

import sys
from pathlib import Path

from harness import (
    PUMICE,
    clear_caches,
    format_duration,
    format_megabytes,
    get_cache_size,
    measure_median,
    measure_peak_memory,
    print_table,
    run_command,
    run_pumice,
    use_temporary_home,
)
from synthetic_vault import generate_vault

QUERY = "spaced repetition"


def measure_qmd(vault, pumice_search_time):
    def update_and_search():
        run_command("qmd", "update")
        run_command("qmd", "search", QUERY)

    add_time = measure_median(lambda: run_command("qmd", "collection", "add", vault, "--name", "notes"))
    search_time = measure_median(update_and_search, 3)
    return format_duration(
        add_time
    ), f"{format_duration(search_time)} ({search_time / pumice_search_time:.1f}x)"


def measure_vault(vault, *, with_qmd):
    index_command = PUMICE, "reindex", "--no-catalog", "--vault", vault
    clear_caches("pumice", "qmd")
    index_time = measure_median(lambda: run_command(*index_command))
    clear_caches("pumice")
    peak_bytes = measure_peak_memory(*index_command)
    index_bytes = get_cache_size("pumice")
    search_time = measure_median(lambda: run_pumice(vault, "search", QUERY), 7)
    qmd_cells = measure_qmd(vault, search_time) if with_qmd else ("", "")
    note_count = sum(1 for _ in vault.rglob("*.md"))
    return (
        f"{note_count:,}",
        format_duration(index_time),
        format_megabytes(peak_bytes),
        format_megabytes(index_bytes),
        format_duration(search_time),
        *qmd_cells,
    )


with use_temporary_home() as home:
    rows = []
    for copy_count in (1, int(sys.argv[2])):
        vault = generate_vault(Path(sys.argv[1]), home / f"x{copy_count}", copy_count)
        rows.append(measure_vault(vault, with_qmd=copy_count > 1 and "--no-qmd" not in sys.argv))
    print_table(
        ("Notes", "First index", "Peak memory", "Index", "Search", "qmd add", "qmd update and search"), rows
    )
