"""lint, moc-generate and mv with a warm index, compared with a first index. Usage: organization.py VAULT"""

import shutil
import sys
from itertools import cycle
from pathlib import Path

from harness import (
    clear_caches,
    copy_vault,
    format_duration,
    measure_median,
    measure_medians,
    print_table,
    run_pumice,
    use_temporary_home,
)

from index.graph import LinkGraph
from index.refresh import load_snapshot
from vault.root import Vault

with use_temporary_home() as home:
    vault = copy_vault(sys.argv[1], home)

    def reset_vault():
        shutil.rmtree(vault / "MOCs", ignore_errors=True)
        run_pumice(vault, "reindex", "--no-catalog")

    index_time = measure_median(
        lambda: run_pumice(vault, "reindex", "--no-catalog"), 3, lambda: clear_caches("pumice")
    )
    incoming = LinkGraph(load_snapshot(Vault(vault))).incoming
    most_linked_path = max(incoming, key=lambda path: len(incoming[path]))
    moves = cycle([(most_linked_path, "Renamed.md"), ("Renamed.md", most_linked_path)])
    move_label = f"`mv` of a note with {len(incoming[most_linked_path]):,} backlinks"
    jobs = {
        "`lint`": lambda: run_pumice(vault, "lint"),
        "`moc-generate`": lambda: run_pumice(vault, "moc-generate"),
        move_label: lambda: run_pumice(vault, "mv", *next(moves)),
    }
    times = zip(jobs, measure_medians(list(jobs.values()), 3, reset_vault), strict=True)
    rows = [
        ("First index", format_duration(index_time), ""),
        *((job, format_duration(duration), f"{duration / index_time:.2f}") for job, duration in times),
    ]
    print_table((Path(sys.argv[1]).name, "Time", "First indexes"), rows)
