"""Search time and index size after many single-note edits. Usage: incremental_updates.py VAULT [EDITS]"""

import os
import sys
from pathlib import Path
from random import Random

from harness import (
    PUMICE,
    copy_vault,
    format_duration,
    get_cache_size,
    measure_medians,
    print_table,
    run_command,
    use_temporary_home,
)

from index.refresh import load_snapshot
from vault.config.discovery import find_vault

with use_temporary_home() as home:
    vault = copy_vault(sys.argv[1], home)
    edit_count = int(sys.argv[2]) if sys.argv[2:] else 2000
    notes, random = sorted(vault.rglob("*.md")), Random(0)

    def search_with_cache(cache_name):
        os.environ["XDG_CACHE_HOME"] = str(home / cache_name)
        run_command(PUMICE, "search", "spaced repetition", "--vault", vault)

    search_with_cache("aged")
    for number in range(edit_count):
        with random.choice(notes).open("a") as stream:
            stream.write(f"\nedit{number}\n")
        load_snapshot(find_vault(vault))  # updates the index as a command does, without a process start
    sizes = []
    for cache_name in ("aged", "fresh"):
        search_with_cache(cache_name)
        sizes.append(get_cache_size("pumice"))
    aged_time, fresh_time = measure_medians(
        [lambda: search_with_cache("aged"), lambda: search_with_cache("fresh")], 21
    )
    print_table(
        (Path(sys.argv[1]).name, f"After {edit_count:,} edits", "Fresh", "Ratio"),
        [
            (
                "Search",
                format_duration(aged_time),
                format_duration(fresh_time),
                f"{aged_time / fresh_time:.2f}",
            ),
            ("Index size", *(f"{size / 1e6:.1f} MB" for size in sizes), f"{sizes[0] / sizes[1]:.2f}"),
        ],
    )
