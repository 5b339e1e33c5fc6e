"""Time every command and MCP tool. Usage: breadth.py [--runs=N] VAULT[*COPIES]...

Jobs are sorted by their overhead over a baseline in bare Python: starting, or a stat, read or copy of each note.
"""

import asyncio
import json
import os
import re
import shlex
import statistics
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from harness import (
    PUMICE,
    copy_vault,
    format_duration,
    measure_median,
    measure_medians,
    print_table,
    run_command,
    serve_directory,
    use_temporary_home,
)
from mcp import Client, StdioServerParameters
from synthetic_vault import generate_vault

_FOR_EACH_NOTE = "import os, sys\nfor top, _, names in os.walk(sys.argv[1]):\n for name in names: "
BASELINES = {
    "start": "",
    "check": _FOR_EACH_NOTE + "os.stat(top + '/' + name)",
    "read": _FOR_EACH_NOTE + "name.endswith('.md') and open(top + '/' + name, 'rb', 0).read()",
    "write": "import os, shutil, sys; shutil.copytree(sys.argv[1], f'{sys.argv[1]}-{os.getpid()}')",
}
# The commands of one round, in order, each after its baseline. COUNT is the round; ID is the last new record.
COMMANDS = """
    start  --help
    start  init
    check  reindex --no-catalog
    check  search 'note link'
    check  search obsidain
    check  search 'task:the'
    read   search '"in the"'
    read   search '/\\d{4}-\\d{2}/'
    read   search 'line:(note link)'
    check  recall 'how do I link notes'
    check  list
    check  show NOTE
    check  links NOTE
    check  tags
    check  related NOTE
    check  open NOTE --print
    check  lint
    check  doctor
    read   share check --to team
    start  share show
    start  share set --add-private-type diaryCOUNT
    start  share set --remove-private-type diaryCOUNT
    start  share waive 0123456789
    check  ingest URL
    check  changetrack URL
    check  refresh
    check  learn LOG
    start  memory review
    check  memory add 'Fact COUNT'
    check  memory supersede ID 'New fact COUNT'
    check  memory show ID
    check  memory list
    check  memory recall fact
    check  memory scope ID
    check  memory share ID --to team --by ann --reason test
    check  memory publish --to team
    check  memory raise ID pii
    check  memory forget ID
    check  memory migrate-learned-facts FACTS
    check  share note NOTE --to team
    check  sync --yes
    check  sync pull
    check  sync push
    check  sync status
    start  sync receipts
    start  sync skip NOTE
    start  sync unskip NOTE
    start  sync allow '*.xCOUNT'
    start  sync init company REMOTE --member ann
    start  sync uninstall company
    check  mirror pull
    check  mirror push
    start  hooks install --git --claude
    check  hooks run session-start
    start  hooks uninstall
    start  rescue list
    check  mv NOTE Renamed
    check  mv Renamed NOTE
    read   moc-generate
    check  reindex
"""
TOOLS = {
    "search": {"query": "note link"},
    "recall": {"question": "how do I link notes"},
    "show": {"note": "NOTE"},
    "links": {"note": "NOTE"},
    "list": {},
    "remember": {"title": "Agent's fact COUNT"},
    "supersede": {"id": "ID", "title": "Agent's new fact COUNT"},
}


def fill_placeholders(text, values):
    return re.sub("|".join(values), lambda match: str(values[match[0]]), text)


def prepare_vault(home, vault, site_url):
    """Index and sync `vault`, create the input files, and return the values of the placeholders."""
    for repo in ("self.git", "team.git", "company.git"):
        run_command("git", "init", "--bare", home / repo)
    run_command("git", "init", home / "project")
    (home / "project/operator/memory").mkdir(parents=True)
    (home / "project/operator/memory/MEMORY.md").write_text("- A fact\n")
    (home / "facts.md").write_text("- The build needs the VPN\n")
    log_entry = {"type": "user", "uuid": "1", "message": {"role": "user", "content": "Always use tabs here."}}
    (home / "log.jsonl").write_text(json.dumps(log_entry))
    for arguments in (
        ("sync", "init", "self", home / "self.git"),
        ("sync", "init", "team", home / "team.git", "--member", "ann"),
        ("sync", "--yes"),
    ):
        run_command(PUMICE, *arguments, "--vault", vault)
    note = json.loads(run_command(PUMICE, "search", "the", "--json", "--vault", vault))["hits"][0]["path"]
    return {
        "NOTE": note,
        "URL": f"{site_url}pageCOUNT.html",
        "LOG": home / "log.jsonl",
        "FACTS": home / "facts.md",
        "REMOTE": home / "company.git",
        "ID": "",
    }


def measure_commands(home, vault, values, run_count):
    times = defaultdict(list)
    for number in range(run_count):
        (home / "site" / f"page{number}.html").write_text(
            f"<h1>Page {number}</h1>" + "<p>Some words.</p>" * 200
        )
        for baseline, line in (row.split(maxsplit=1) for row in COMMANDS.strip().splitlines()):
            arguments = [
                fill_placeholders(fill_placeholders(argument, values), {"COUNT": number})
                for argument in shlex.split(line)
            ]
            if line.startswith("mv Renamed"):
                arguments[-1] = str(vault / arguments[-1])
            start_time = time.perf_counter()
            output = run_command(PUMICE, "--vault", vault, *arguments, stdin="", cwd=home / "project")
            times[f"`{line.replace('COUNT', '')}`", baseline].append(time.perf_counter() - start_time)
            if line.startswith(("memory add", "memory supersede")):
                values["ID"] = re.search(r"m[0-9a-f]{15}", output)[0]
    completion_command = (
        "env",
        "_PUMICE_COMPLETE=complete_bash",
        "COMP_WORDS=pumice s",
        "COMP_CWORD=1",
        PUMICE,
    )
    times["Completion", "start"] = [measure_median(lambda: run_command(*completion_command), run_count)]
    return {job: statistics.median(durations) for job, durations in times.items()}


async def measure_tools(vault, values, run_count):
    server = StdioServerParameters(command=PUMICE, args=["mcp", "--vault", str(vault)], env=dict(os.environ))
    times = {}
    async with Client(server) as client:
        for tool, template in TOOLS.items():
            durations = []
            for number in range(run_count + 2):
                arguments = {
                    name: fill_placeholders(text, values | {"COUNT": number})
                    for name, text in template.items()
                }
                start_time = time.perf_counter()
                result = await client.call_tool(tool, arguments)
                durations.append(time.perf_counter() - start_time)
                if result.is_error:
                    sys.exit(result.content[0].text)
                values["ID"] = result.structured_content.get("id", values["ID"])
            times[f"MCP `{tool}`", "check"] = statistics.median(durations)
    return times


def measure_huge_note(vault, run_count):
    lines = (f"Line {number} is about a zebra and [[Link {number % 99}]].\n\n" for number in range(230_000))
    (vault / "Huge.md").write_text("".join(lines))
    time.sleep(0.1)

    def run_search():
        run_command(PUMICE, "search", "zebra", "--vault", vault)

    times = {
        ("Indexing a new 10 MB note", "check"): measure_median(run_search),
        ("Finding that note", "check"): measure_median(run_search, run_count),
    }
    (vault / "Huge.md").unlink()
    run_search()
    return times


def measure_recovery(home, vault):
    """Time the commands that can run only once. The last one moves the vault."""

    def measure_once(*arguments):
        return measure_median(lambda: run_command(PUMICE, *arguments, check=True))

    (vault / "Legacy.md").write_text("---\ntag: old\n---\n")
    times = {
        ("`lint --fix`", "check"): measure_once("lint", "--fix", "--rule", "legacy-field", "--vault", vault)
    }
    backup_id = run_command(PUMICE, "rescue", "list", "Legacy.md", "--vault", vault).split()[0]
    times["`rescue restore ID`", "start"] = measure_once("rescue", "restore", backup_id, "--vault", vault)
    times["`sync restore REMOTE DIR`", "write"] = measure_once(
        "sync", "restore", home / "self.git", home / "second"
    )
    moved_vault = vault.rename(home / "moved")
    return times | {
        ("`sync adopt OLD_DIR`", "check"): measure_once("sync", "adopt", vault, "--vault", moved_vault)
    }


def measure_vault(argument, run_count):
    """Return the seconds of each baseline, and of each job."""
    source, _, copies = argument.partition("*")
    with use_temporary_home() as home:
        vault = (
            generate_vault(Path(source), home / "grown", int(copies)) if copies else copy_vault(source, home)
        )
        (home / "site").mkdir()
        with serve_directory(home / "site") as site_url:
            values = prepare_vault(home, vault, site_url)
            baseline_jobs = [
                partial(run_command, sys.executable, "-c", code, vault) for code in BASELINES.values()
            ]
            baseline_times = dict(zip(BASELINES, measure_medians(baseline_jobs, 3), strict=True))
            job_times = measure_commands(home, vault, values, run_count)
            job_times |= asyncio.run(measure_tools(vault, values, run_count))
            job_times |= measure_huge_note(vault, run_count)
            job_times |= measure_recovery(home, vault)
            return baseline_times, job_times


vaults = [argument for argument in sys.argv[1:] if not argument.startswith("--runs=")]
run_count = int(sys.argv[1].removeprefix("--runs=")) if sys.argv[1].startswith("--runs=") else 3
names = [Path(argument).name for argument in vaults]
baseline_columns, columns = zip(*(measure_vault(argument, run_count) for argument in vaults), strict=True)
print_table(
    ("Need", *names),
    [
        (baseline, *(format_duration(column[baseline]) for column in baseline_columns))
        for baseline in BASELINES
    ],
)
overheads = {
    (job, baseline): seconds - baseline_columns[-1][baseline]
    for (job, baseline), seconds in columns[-1].items()
}
print_table(
    ("Job", "Needs", *names),
    [
        (*job, *(format_duration(column[job]) for column in columns))
        for job in sorted(overheads, key=overheads.get, reverse=True)
    ],
)
