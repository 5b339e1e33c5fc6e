"""Converting the fixture's directory tree to reviewable JSON, and restoring it at another path.

An archive maps each relative path to a text file, an SQLite database or a bare git repository. Caches are
left out, since any version may rebuild them. This module uses no Pumice code: it states how the released
version derives file names from paths, so a change to that fails the tests.
"""

import json
import os
import sqlite3
import subprocess
import zlib
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

from tests.compatibility.environment import MACHINE_NAMES

# The fixture is generated at this fixed path, because receipts contain it and are restored byte for byte.
GENERATION_ROOT = Path("/tmp/pumice-fixture")
FIXED_MTIME = 1_700_000_000
# Receipts are hash-chained, and `learn` identifies a log that it has read by size and modification time.
_VERBATIM_FILE_NAMES = ("receipts.jsonl", "chat.jsonl")
_EXCLUDED_PATTERNS = ("*/cache/**", "**/*.lock", "**/?*.git/**")


def build_placeholders(root, site_url, python):
    """Map each placeholder to its value for a fixture at `root`."""

    def hash_name(text):
        return sha256(os.fsencode(text)).hexdigest()[:20]

    return {
        "{{root}}": str(root),
        "{{site}}": site_url.removeprefix("http://"),
        "{{python}}": python,
        "{{mirror}}": hash_name(f"{root}/laptop/project/operator/memory\n{root}/laptop/agent-memory"),
        **{"{{" + name + "}}": hash_name(root / name / "vault") for name in MACHINE_NAMES},
    }


def dump_archive(root, placeholders):
    entries = {}
    for path in sorted(root.rglob("*")):
        relative_path = path.relative_to(root)
        if any(map(relative_path.full_match, _EXCLUDED_PATTERNS)):
            continue
        if path.suffix == ".git":
            entries[relative_path.as_posix()] = _dump_repository(path)
        elif path.suffix == ".sqlite":
            entries[relative_path.as_posix()] = _dump_database(path)
        elif path.is_file():
            lines = path.read_bytes().decode().split("\n")
            entries[relative_path.as_posix()] = {"mode": f"{path.stat().st_mode & 0o777:o}", "lines": lines}
    return _substitute_text(entries, {value: name for name, value in placeholders.items()})


def restore_archive(entries, root, placeholders):
    entries = _substitute_text(entries, placeholders)
    for name, entry in entries.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if "refs" in entry:
            # The repository under `sync/<destination>/` has the objects of `remotes/<destination>.git`.
            remote_entry = entry if "history" in entry else entries[f"remotes/{path.parent.name}.git"]
            _restore_repository(path, remote_entry["history"], entry["refs"])
        elif "tables" in entry:
            _restore_database(path, entry)
        else:
            path.write_bytes("\n".join(entry["lines"]).encode())
            path.chmod(int(entry["mode"], 8))
            os.utime(path, (FIXED_MTIME, FIXED_MTIME))
    _run_git(root / "laptop/project", "init")  # recreates the empty directories of `.git`


def _substitute_text(entries, replacements):
    def substitute_value(value):
        text = json.dumps(value)
        for old, new in replacements.items():
            text = text.replace(old, new)
        return json.loads(text)

    return {
        substitute_value(name): entry if name.endswith(_VERBATIM_FILE_NAMES) else substitute_value(entry)
        for name, entry in entries.items()
    }


def _run_git(directory, *arguments, stdin=b""):
    process = subprocess.run(["git", *arguments], cwd=directory, input=stdin, capture_output=True, check=True)
    return process.stdout.decode()


def _dump_repository(path):
    ref_lines = _run_git(path, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    entry = {"refs": dict(line.split() for line in ref_lines)}
    if path.parent.name == "remotes":
        entry["history"] = _run_git(path, "fast-export", "--all").split("\n")
    return entry


def _restore_repository(path, history, refs):
    _run_git(path.parent, "init", "--bare", "--template=", "--initial-branch=main", path.name)
    _run_git(path, "fast-import", "--quiet", stdin="\n".join(history).encode())
    commands = [f"update {ref} {commit}\n" for ref, commit in refs.items()]
    if "refs/heads/main" not in refs:
        commands.append("delete refs/heads/main\n")
    _run_git(path, "update-ref", "--stdin", stdin="".join(commands).encode())


def _dump_database(path):
    with closing(sqlite3.connect(path)) as connection:
        (user_version,) = connection.execute("PRAGMA user_version").fetchone()
        tables = {}
        for name, sql in connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
            rows = connection.execute(f"SELECT * FROM {name} ORDER BY rowid")
            tables[name] = {"sql": sql, "rows": [list(map(_dump_cell, row)) for row in rows]}
    return {"user_version": user_version, "tables": tables}


def _restore_database(path, entry):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"PRAGMA user_version = {entry['user_version']}")
        for name, table in entry["tables"].items():
            connection.execute(table["sql"])
            for row in table["rows"]:
                parameters = ", ".join("?" for _ in row)
                connection.execute(f"INSERT INTO {name} VALUES ({parameters})", list(map(_restore_cell, row)))


def _dump_cell(value):
    if not isinstance(value, bytes):
        return value
    with suppress(zlib.error):
        return {"zlib": zlib.decompress(value).decode()}
    return {"blob": value.decode()}


def _restore_cell(value):
    if not isinstance(value, dict):
        return value
    return zlib.compress(value["zlib"].encode()) if "zlib" in value else value["blob"].encode()
