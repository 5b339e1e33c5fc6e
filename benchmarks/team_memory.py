"""How exchanging records scales, and the cost of an idle hook. Usage: team_memory.py VAULT"""

import json
import shlex
import sys
from functools import partial

from harness import (
    build_comparison_row,
    copy_vault,
    measure_median,
    measure_medians,
    print_table,
    run_command,
    run_pumice,
    use_temporary_home,
)


def measure_exchange(home, record_count):
    """Return the seconds for Ann to push `record_count` shared records and for Bo to pull them."""
    ann, bo, remote = (home / f"{name}{record_count}" for name in ("ann", "bo", "remote.git"))
    run_command("git", "init", "--bare", remote)
    for vault in (ann, bo):
        vault.mkdir()
        run_pumice(vault, "sync", "init", "team", remote, "--member", vault.name)
    list_file = home / "facts.md"
    list_file.write_text(
        "".join(f"- Fact number {number} about the build\n" for number in range(record_count))
    )
    result = json.loads(run_pumice(ann, "memory", "migrate-learned-facts", list_file, "--apply", "--json"))
    record_ids = [record["id"] for record in result["records"]]
    run_pumice(ann, "memory", "share", *record_ids, "--by", "ann", "--reason", "test")

    def sync_vaults():
        for vault in (ann, bo):
            run_pumice(vault, "sync", "--yes")

    seconds = measure_median(sync_vaults)
    assert len(list(bo.rglob("*.md"))) == record_count
    return seconds


def measure_idle_hooks(home, vault):
    """Return a table row for each installed hook."""
    project = home / "project"
    run_in_project = partial(run_pumice, vault, cwd=project)
    run_command("git", "init", project)
    run_command("git", "init", "--bare", home / "self.git")
    run_in_project("sync", "init", "team", ".pumice-shared", "--member", "ann")
    run_in_project("sync", "init", "self", home / "self.git")
    (vault / "Shared.md").write_text("---\nshare: team\n---\nFor the team.\n")
    run_in_project("hooks", "install", "--git", "--claude")
    for _ in range(2):
        run_in_project("sync", "--yes")

    hook_commands = {name: ["git", "hook", "run", name] for name in ("pre-commit", "post-merge")}
    for event, groups in json.loads((project / ".claude/settings.local.json").read_text())["hooks"].items():
        hook_commands[event] = shlex.split(groups[0]["hooks"][0]["command"])
    jobs = [partial(run_command, *command, cwd=project) for command in hook_commands.values()]
    search_time, *hook_times = measure_medians(
        [partial(run_in_project, "search", "spaced repetition"), *jobs], 11
    )
    return [
        build_comparison_row(f"Idle {name} hook", seconds, "a search", search_time)
        for name, seconds in zip(hook_commands, hook_times, strict=True)
    ]


with use_temporary_home() as home:
    small_time, large_time = measure_exchange(home, 1000), measure_exchange(home, 10_000)
    rows = [build_comparison_row("Exchanging 10,000 records", large_time, "1,000 records", small_time)]
    rows += measure_idle_hooks(home, copy_vault(sys.argv[1], home))
    print_table(("Job", "Time", "Against", "Ratio"), rows)
