"""Write a compatibility fixture with an installed release of Pumice.

Usage: python -m tests.compatibility.generate_fixture PATH_TO_PUMICE OUTPUT_FILE

Do not regenerate a fixture to make a test pass: it stands for data that users already have.
"""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from tests.compatibility.archive import (
    FIXED_MTIME,
    GENERATION_ROOT,
    build_placeholders,
    dump_archive,
    restore_archive,
)
from tests.compatibility.environment import build_site_pages, collect_json_keys, open_machines
from tests.helpers import Notes, Site, run_git

ROOT = GENERATION_ROOT
REMOTES = ROOT / "remotes"


def build_note(bracket, body):
    return f"---\nshare: {bracket}\ntags: [rock]\n---\n{body}\n"


def build_chat_log(*messages):
    entries = (
        {"type": "user", "cwd": f"{ROOT}/laptop/project", "message": {"role": "user", "content": message}}
        for message in messages
    )
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def create_notes(laptop):
    laptop.write(
        {
            "Geology/Basalt.md": build_note(
                "team", "# Basalt\n\nDark lava, unlike [[Pumice]]. %%Ask Bo.%% See [[Todo]].\n\n![[flow.svg]]"
            ),
            "Geology/Pumice.md": build_note(
                "company", "# Pumice\n\nLava foam that floats, unlike [[Basalt]]."
            ),
            "Geology/flow.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>\n',
            "Draft.md": build_note("team", "An early outline of the field guide."),
            "Retracted.md": build_note("team", "Published by mistake."),
            "Todo.md": "Weigh the [[Basalt]] samples.\n\nWrite [[Granite]].\n\nLabel the [[Pumic]] box.\n",
            "Credentials.md": "The test database is postgres://ann:kq83vXw2Lp9z@db.example.org/rocks\n",
            "Journal/Monday.md": "Synced before the never-share rule existed.\n",
            "Scans/large.md": "Skipped on the laptop.\n",
            "Untidy.md": "---\ntags: rock, lava\n---\nSee [[Rocks/Basalt]].\n",
            "samples.csv": "rock,mass\nbasalt,12\n",
        }
    )
    Notes(ROOT / "sources").write(
        {
            "survey.md": "# Survey\n\nForty outcrops were sampled.\n",
            "learned-facts.md": "# Gotchas\n\n- The scale drifts when cold.\n",
            "chat.jsonl": build_chat_log(
                "From now on always use tabs in Makefiles.",
                "We decided to go with Postgres for the catalog.",
                "Watch out: the importer silently drops empty rows.",
            ),
            "second-chat.jsonl": build_chat_log("I prefer short commit subjects."),
        }
    )
    laptop.run_command(f"init {laptop.root} --default")
    with open(laptop.root / ".pumice/config.toml", "a") as settings:
        settings.write('\n[folders]\nmoc = "Maps"\n\n[lint]\nignore = ["orphan"]\n')
    laptop.run_command("share set --add-private-type diary --add-property rating")
    laptop.run_command("moc-generate Geology --canvas")
    laptop.run_command("reindex")


def create_project(laptop):
    """Create Ann's repository, with hooks and a mirror of her agent's memory."""
    home = Notes(laptop.home).write(
        {
            "claude/settings.json": json.dumps({"autoMemoryDirectory": f"{laptop.home}/agent-memory"}),
            "agent-memory/MEMORY.md": "Run the tests with make.\n",
            "agent-memory/scratch.md": "Excluded from the mirror.\n",
        }
    )
    run_git(home.root, "init", "--template=", "project")
    run_git(home.root / "project", "remote", "add", "origin", "https://example.org/ann/project.git")
    laptop.run_command("mirror push --exclude scratch.md")
    laptop.run_command("hooks install --git --claude")


def create_records(laptop):
    """Create a record in each status and a proposal in each status. Return the id of the shared record."""

    def add_record(arguments):
        return laptop.run_command(f"memory add {arguments}")["id"]

    old_id = add_record("'Deploys need the VPN' --type gotcha -c 8 --tags ops --source runbook -b 'Ask IT.'")
    shared_id = laptop.run_command(f"memory supersede {old_id} 'Deploys need one approval'")["id"]
    laptop.run_command(f"memory share {shared_id} --to team --by ann --reason 'Everyone deploys'")
    laptop.run_command(f"memory forget {add_record("'The lab closes at six' --scope user")}")
    add_record("'The old scale is on loan' --expires 2020-01-31")
    raised_id = add_record("'Bo lives near the quarry' --scope team")
    laptop.run_command(f"memory share {raised_id} --to team --by ann --reason Carpool")
    laptop.run_command(f"memory share {raised_id} --to team --withdraw")
    laptop.run_command(f"memory raise {raised_id} pii")

    log = ROOT / "sources/chat.jsonl"
    os.utime(log, (FIXED_MTIME, FIXED_MTIME))
    accepted, rejected, _ = laptop.run_command(f"learn {log}")["proposals"]
    laptop.run_command(f"memory review --accept {accepted['id']} --reject {rejected['id']}")
    return shared_id


def waive_secret(laptop):
    """Waive the finding in `Credentials.md` and return its id."""
    decision = laptop.run_command("share check Credentials --to self", exit_codes=(1,))
    finding_id = re.search(r"share waive (\w+)", json.dumps(decision))[1]
    laptop.run_command(f"share waive {finding_id}")
    return finding_id


def join_destinations(machine, member):
    machine.run_command(f"sync init team {REMOTES}/team.git --member {member}")
    machine.run_command(f"sync init company {REMOTES}/company --member {member}")


def create_sync_history(laptop, desktop, teammate):
    for name in ("self.git", "team.git"):
        run_git(ROOT, "init", "--bare", REMOTES / name)
    laptop.run_command(f"sync init self {REMOTES}/self.git")
    join_destinations(laptop, "ann")
    laptop.run_command("sync skip Scans/")
    laptop.run_command("sync allow *.csv")
    laptop.run_command("sync run --yes")

    desktop.run_command(f"sync restore {REMOTES}/self.git {desktop.root}")
    join_destinations(desktop, "ann")
    teammate.write({"Obsidian.md": build_note("team", "Volcanic glass. See [[Glass]].")})
    teammate.write({"Glass.md": build_note("team", "It has no crystals.")})
    join_destinations(teammate, "bo")
    for machine in (teammate, desktop):
        machine.run_command("sync run --yes")

    # An edit, a retraction from each kind of destination, and a deletion with a rename candidate.
    laptop.write({"Geology/Pumice.md": laptop.read("Geology/Pumice.md") + "\nIt is full of gas.\n"})
    laptop.run_command("share note Retracted --to private")
    laptop.run_command("share set --add-private-path Journal/")
    desktop.write({"Todo.md": desktop.read("Todo.md") + "\nBuy acid.\n"})
    for machine in (laptop, desktop, laptop):
        machine.run_command("sync run --yes")
    (laptop.root / "Draft.md").unlink()
    laptop.write({"Guide.md": build_note("team", "Completely rewritten, with other words.")})
    laptop.run_command("sync run self --yes --publish-removals")
    for machine in (laptop, desktop, teammate, laptop):
        machine.run_command("sync run --yes")
    laptop.run_command("sync unskip Retracted.md")


def interrupt_push(laptop):
    """Leave `sending` in the sync state: the remote accepts the push, but git reports a failure."""
    laptop.write({"Interrupted.md": "Pushed, but the reply was lost.\n"})
    with tempfile.TemporaryDirectory() as directory:
        wrapper = Path(directory, "git")
        wrapper.write_text(
            f'#!/bin/sh\n{shutil.which("git")} "$@" || exit\ncase " $* " in *" push "*) exit 1; esac\n'
        )
        wrapper.chmod(0o755)
        search_path = f"{directory}{os.pathsep}{os.environ['PATH']}"
        laptop.run_command("sync run self --yes", exit_codes=(1, 3), variables={"PATH": search_path})


def run_with_read_only_directory(machine, command_line, directory):
    directory.chmod(0o555)
    machine.run_command(command_line, exit_codes=(1, 3), unprivileged=True)
    directory.chmod(0o755)


def create_ingested_notes(teammate, site):
    site.pages = build_site_pages("Bombs are the largest kind.")
    teammate.run_command(f"ingest {site.url}/tephra {ROOT}/sources/survey.md --tags reading")
    teammate.run_command(f"ingest {site.url}/docs/ --as docs")


def create_fixture(command, site):
    laptop, desktop, teammate = open_machines(ROOT, command)
    create_notes(laptop)
    create_project(laptop)
    record_id = create_records(laptop)
    finding_id = waive_secret(laptop)
    create_ingested_notes(teammate, site)
    teammate.write(
        {"Old name.md": "Renamed by an unfinished move.\n", "Lists/Index.md": "See [[Old name]].\n"}
    )
    create_sync_history(laptop, desktop, teammate)

    interrupt_push(laptop)
    run_with_read_only_directory(
        desktop, "sync pull self", desktop.root
    )  # leaves `applying` in the sync state
    run_with_read_only_directory(teammate, "mv 'Old name' 'New name'", teammate.root / "Lists")

    backup_id = laptop.run_command("rescue list")["versions"][0]["id"]
    ids = {"record": record_id, "backup": backup_id, "finding": finding_id}
    hook_line = (laptop.home / "project/.git/pumice-hook").read_text().splitlines()[1]
    python = shlex.split(hook_line)[0]
    files = dump_archive(ROOT, build_placeholders(ROOT, site.url, python))
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        restore_archive(files, root, build_placeholders(root, site.url, python))
        return {"ids": ids, "json_keys": collect_json_keys(root, command, ids), "files": files}


def main():
    executable, output_file = sys.argv[1:]
    os.environ.pop("PYTHONPATH", None)  # it could make the release import this checkout
    ROOT.mkdir()
    site = Site()
    try:
        fixture = create_fixture([os.path.abspath(executable)], site)
    finally:
        site.close()
        shutil.rmtree(ROOT)
    Path(output_file).write_text(json.dumps(fixture, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
