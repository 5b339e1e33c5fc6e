"""The machines of the compatibility fixture, and the commands whose JSON keys it records.

Ann has `laptop` and `desktop`, and Bo has `teammate`. Each is a home directory with a vault.
"""

import json
import os
import shlex
import subprocess

from tests.helpers import Notes, drop_file_capabilities

MACHINE_NAMES = ("laptop", "desktop", "teammate")
ARTICLE_TEXT = "Tephra is rock that an eruption throws into the air, and geologists sort it by size. " * 4

# These run in order on the laptop, in Ann's project. Each name in braces but `root` is an id from the fixture.
# `open`, `mcp` and `hooks run` have no `--json`, and `embed` needs a model.
JSON_COMMANDS = """\
search basalt
recall 'how do we deploy?'
list
show Basalt
links Basalt
tags
related Basalt
doctor
doctor Basalt
lint
lint --fix --dry-run
reindex
moc-generate Geology --canvas
share show
share check
share check Basalt
sync status
sync receipts --verify
rescue list
memory list --all
memory show {record}
memory recall deploy
memory scope
memory scope {record}
memory publish
mirror push
mirror pull
hooks uninstall
hooks install --git --claude
share waive {finding} --withdraw
share check Credentials --to team
share note Credentials Todo --to team
sync push team --yes
sync pull team
sync run --dry-run
rescue restore {backup} --to Restored.md
mv Basalt Geology/Lava
ingest {root}/sources/survey.md
changetrack {root}/sources/survey.md
refresh --all --older-than 0d
learn {root}/sources/second-chat.jsonl
memory review
memory review --accept all
memory add 'Backups run nightly'
memory share {record} --to company --by ann --reason useful
memory raise {record} pii
memory supersede {record} 'Deploys need two approvals'
memory forget {record}
memory migrate-learned-facts {root}/sources/learned-facts.md --apply
share set --add-private-type letter
sync skip Todo.md
sync unskip Todo.md
sync allow *.tsv
sync init global {root}/remotes/global --member ann
sync uninstall global
sync restore {root}/remotes/self.git {root}/restored
init {root}/new-vault
""".splitlines()


class Machine(Notes):
    """A vault with its own home directory. `command` is the Pumice executable and its leading arguments."""

    def __init__(self, home, command):
        super().__init__(home / "vault")
        self.home, self.command = home, command

    @property
    def state_directory(self):
        (choices_file,) = self.home.glob("state/pumice/*/choices.json")
        return choices_file.parent

    def run_command(self, command_line, *, exit_codes=(0,), variables=None, unprivileged=False):
        """Run `command_line` with `--json` and return its parsed output, or None if it printed nothing."""
        environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(self.home / "cache"),
            "XDG_CONFIG_HOME": str(self.home / "config"),
            "XDG_DATA_HOME": str(self.home / "data"),
            "XDG_STATE_HOME": str(self.home / "state"),
            "CLAUDE_CONFIG_DIR": str(self.home / "claude"),
            "CODEX_HOME": str(self.home / "codex"),
            "GIT_CONFIG_NOSYSTEM": "1",
            **(variables or {}),
        }
        if not command_line.startswith("init "):
            environment["PUMICE_VAULT"] = str(self.root)
        project = self.home / "project"
        process = subprocess.run(
            [*self.command, *shlex.split(command_line), "--json"],
            cwd=project if project.exists() else self.home,
            env=environment,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            preexec_fn=drop_file_capabilities if unprivileged and os.geteuid() == 0 else None,
        )
        output = f"{command_line}\n{process.stdout}{process.stderr}"
        assert process.returncode in exit_codes and "Traceback" not in process.stderr, output
        return json.loads(process.stdout) if process.stdout else None


def open_machines(root, command):
    return [Machine(root / name, command) for name in MACHINE_NAMES]


def build_site_pages(revision):
    """Return an article and a two-page documentation site. `revision` is the article's last paragraph."""

    def build_page(title, html):
        return f"<html><title>{title}</title><main><h1>{title}</h1><p>{ARTICLE_TEXT}</p>{html}</main></html>"

    return {
        "/tephra": build_page("Tephra", f"<p>Ash is the finest kind.</p><p>{revision}</p>"),
        "/docs/": build_page("Manual", '<p>Start with <a href="/docs/install">the installation</a>.</p>'),
        "/docs/install": build_page("Install", "<p>Download the archive and unpack it.</p>"),
    }


def collect_json_keys(root, command, ids):
    """Run `JSON_COMMANDS` on the fixture restored at `root`. Return the sorted key paths of each output."""
    laptop = Machine(root / "laptop", command)
    outputs = {
        # Exit code 1 reports lint findings and held files.
        line: laptop.run_command(line.format(root=shlex.quote(str(root)), **ids), exit_codes=(0, 1))
        for line in JSON_COMMANDS
    }
    moved_root = laptop.root.rename(laptop.home / "moved-vault")
    old_root, laptop.root = laptop.root, moved_root
    outputs["sync adopt"] = laptop.run_command(f"sync adopt {shlex.quote(str(old_root))}")
    return {line: sorted(set(_iter_key_paths(output, ""))) for line, output in outputs.items()}


def _iter_key_paths(value, prefix):
    """Yield a path such as `.hits[].title` for each key in the JSON `value`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{prefix}.{key}"
            yield from _iter_key_paths(item, f"{prefix}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _iter_key_paths(item, f"{prefix}[]")
