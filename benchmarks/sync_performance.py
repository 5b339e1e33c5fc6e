"""Sync and the gate, compared with plain git, a search and a first index. Usage: sync_performance.py VAULT"""

import shutil
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

from harness import (
    build_comparison_row,
    clear_caches,
    copy_vault,
    measure_median,
    measure_medians,
    print_table,
    run_command,
    run_pumice,
    use_temporary_home,
)

with use_temporary_home() as home:
    vault, remote = copy_vault(sys.argv[1], home), home / "remote.git"
    note, edit_numbers = sorted(vault.rglob("*.md"))[7], count()
    run_sync = partial(run_pumice, vault, "sync", "--yes")
    run_search = partial(run_pumice, vault, "search", "spaced repetition")
    run_reindex = partial(run_pumice, vault, "reindex", "--no-catalog")
    run_share_check = partial(run_pumice, vault, "share", "check")

    def reset_repositories():
        for repository in (remote, home / "plain.git"):
            shutil.rmtree(repository, ignore_errors=True)
            run_command("git", "init", "--bare", repository)
        clear_caches("pumice")
        run_pumice(vault, "sync", "init", "self", remote, "--reset")

    def push_with_git():
        config = "-c", "user.name=x", "-c", "user.email=x@example.org", "-c", "gc.auto=0"
        for arguments in (("add", "-A"), ("commit", "-m", "x"), ("push", remote, "HEAD")):
            run_command("git", f"--git-dir={home}/plain.git", "--work-tree=.", *config, *arguments, cwd=vault)

    def edit_note():
        note.write_text(f"{note.read_text()}\n{next(edit_numbers)}")
        time.sleep(0.05)

    git_time, first_push_time = measure_medians([push_with_git, run_sync], 3, reset_repositories)
    run_search()  # warm the caches
    run_sync()
    search_time, idle_time = measure_medians([run_search, run_sync], 9)
    edit_time = measure_median(run_sync, 9, edit_note)
    index_time, check_time = measure_medians(
        [run_reindex, run_share_check], 3, lambda: clear_caches("pumice")
    )
    rows = [
        build_comparison_row(
            "First `self` push", first_push_time, "plain git add, commit and push", git_time
        ),
        build_comparison_row("Idle sync", idle_time, "a search", search_time),
        build_comparison_row("Sync of one changed note", edit_time, "a search", search_time),
        build_comparison_row(
            "Whole-vault `share check`, nothing cached", check_time, "a first index", index_time
        ),
    ]
    print_table((Path(sys.argv[1]).name, "Time", "Against", "Ratio"), rows)
