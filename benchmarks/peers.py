"""Indexing and search, compared with tantivy-search and lux-find. Usage: peers.py VAULT [WORDS [COPIES]]

Both peers must be on PATH. The MCP search runs on a vault of COPIES times the size (default 10).
"""

import asyncio
import os
import shutil
import statistics
import sys
import time
from contextlib import contextmanager
from functools import partial
from itertools import count

from harness import (
    PUMICE,
    clear_caches,
    copy_vault,
    format_duration,
    measure_medians,
    print_table,
    run_command,
    run_pumice,
    use_temporary_home,
)
from mcp import Client, StdioServerParameters
from synthetic_vault import generate_vault

SEARCH_RUN_COUNT, INDEX_RUN_COUNT = 21, 3


class Contenders:
    """The commands of the three programs for one vault. Each list is in the order Pumice, tantivy-search, lux-find."""

    def __init__(self, vault, home):
        self.vault = vault
        self._lux_directory = home / "lux"
        self._lux_options = ("--config", home / "lux.toml", "--db", self._lux_directory / "index.sqlite")
        run_command("lux-find", "init", *self._lux_options, "--kind", "notes", vault)
        self.index_jobs = [
            partial(run_pumice, vault, "reindex", "--no-catalog"),
            partial(run_command, "tantivy-index", vault),
            partial(run_command, "lux-find", "index", "--quiet", *self._lux_options),
        ]

    def clear_indexes(self):
        clear_caches("pumice", "tantivy-search")
        shutil.rmtree(self._lux_directory, ignore_errors=True)

    def build_search_jobs(self, words):
        return [
            partial(run_pumice, self.vault, "search", words),
            partial(run_command, "tantivy-search", "-n", 10, words),
            partial(run_command, "lux-find", "find", "-n", 10, *self._lux_options, words),
        ]


@contextmanager
def enable_daemon():
    run_command(PUMICE, "daemon", "enable", check=True)
    try:
        yield
    finally:
        run_command(PUMICE, "daemon", "disable")


def measure_search(contenders, words):
    jobs = contenders.build_search_jobs(words)
    for job in jobs * 3:  # also starts the daemon, if it is enabled
        if ".md" not in job():
            sys.exit(f"{job} found nothing.")
    return measure_medians(jobs, SEARCH_RUN_COUNT)


def measure_edit_and_search(contenders):
    """Time finding a word that was just appended to a note. The peers update their index first."""
    note, edit_numbers = sorted(contenders.vault.rglob("*.md"))[7], count()

    def edit_note():
        with note.open("a") as stream:
            stream.write(f"\nxylocarp {next(edit_numbers)}\n")
        time.sleep(0.05)

    def update_and_search(update_index, search):
        update_index()
        search()

    pumice_search, *peer_searches = contenders.build_search_jobs("xylocarp")
    peer_jobs = [
        partial(update_and_search, update_index, search)
        for update_index, search in zip(contenders.index_jobs[1:], peer_searches, strict=True)
    ]
    return measure_medians([pumice_search, *peer_jobs], INDEX_RUN_COUNT + 2, edit_note)


async def measure_mcp_search(large_vault, words, peer_jobs):
    server = StdioServerParameters(
        command=PUMICE, args=["mcp", "--vault", str(large_vault)], env=dict(os.environ)
    )
    rounds = []
    async with Client(server) as client:
        for _ in range(SEARCH_RUN_COUNT + 2):
            start_time = time.perf_counter()
            result = await client.call_tool("search", {"query": words})
            duration = time.perf_counter() - start_time
            if not result.structured_content["hits"]:
                sys.exit("The MCP search found nothing.")
            rounds.append([duration, *measure_medians(peer_jobs, 1)])
    return [statistics.median(durations) for durations in zip(*rounds[2:], strict=True)]


def compare_with_peers(source, home, words="spaced repetition", copy_count="10"):
    contenders = Contenders(copy_vault(source, home), home)
    results = {
        "First index": measure_medians(contenders.index_jobs, INDEX_RUN_COUNT, contenders.clear_indexes)
    }
    for build_index in contenders.index_jobs:
        build_index()
    results["Search in a new process"] = measure_search(contenders, words)
    with enable_daemon():
        results["Search with the daemon"] = measure_search(contenders, words)
    results["Edit one note, then find it"] = measure_edit_and_search(contenders)
    large_vault = generate_vault(source, home / "large", int(copy_count))
    run_pumice(large_vault, "reindex", "--no-catalog")
    results[f"MCP search at {copy_count} times the size"] = asyncio.run(
        measure_mcp_search(large_vault, words, contenders.build_search_jobs(words)[1:])
    )
    return results


if __name__ == "__main__":
    if not (shutil.which("tantivy-search") and shutil.which("lux-find")):
        sys.exit("Install the peers, each in its own environment: pipx install tantivy-search lux-find")
    with use_temporary_home() as home:
        rows = [
            (job, *map(format_duration, times), f"{min(times[1:]) / times[0]:.2f}x")
            for job, times in compare_with_peers(sys.argv[1], home, *sys.argv[2:]).items()
        ]
    print_table(("Job", "Pumice", "tantivy-search", "lux-find", "Speed"), rows)
