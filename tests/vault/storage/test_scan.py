import os
import subprocess
import sys

import pytest

from tests.helpers import PROJECT_ROOT
from vault.storage.scan import Scan, scan_directory, scan_vault


def test_scan_lists_the_files_that_obsidian_shows(notes, tmp_path):
    notes.write(dict.fromkeys(["a.md", "B.MD", ".trash/x.md", "d/.y.md", "d/p.png", "d/z.exe"], ""))
    notes.write({"Mu\u0308sli.md": "m"})
    outside_directory = tmp_path / "outside"
    outside_directory.mkdir()
    (outside_directory / "o.md").touch()
    symlinks = {"in": outside_directory, "twice": outside_directory, "d/loop": notes.root, "s.md": "s.md"}
    for path, target in symlinks.items():
        (notes.root / path).symlink_to(target)
    os.mkfifo(notes.root / "pipe.md")
    scan = scan_vault(notes.vault)
    assert sorted(scan.signatures) == ["B.MD", "Müsli.md", "a.md", "d/p.png", "in/o.md"]
    assert sorted(scan.skipped) == ["d/loop/", "pipe.md", "s.md", "twice/"]
    assert notes.vault.read_text("Müsli.md") == "m"


def test_scan_directory_adds_one_level_or_only_the_given_names(notes):
    notes.write(dict.fromkeys(["a.md", "d/b.md", "d/c.md", "d/e/f.md"], ""))
    signatures = scan_vault(notes.vault).signatures
    for names, paths, prefixes in [(None, ["d/b.md", "d/c.md"], ["d/e/"]), ({"c.md"}, ["d/c.md"], [])]:
        scan = Scan({}, {}, [], {})
        assert scan_directory(notes.vault, scan, "d/", names=names) == prefixes
        assert scan.signatures == {path: signatures[path] for path in paths}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("child_fails", [False, True])
def test_prefetched_scan_is_used_once_and_a_failed_child_is_ignored(notes, child_fails):
    notes.write(dict.fromkeys(["a.md", "d/Müsli.md", "d/p.pdf"], ""))
    script = f"""
import os, pathlib, sys
from vault.root import Vault
from vault.storage import scan
scan.has_idle_cpu = lambda: True
vault = Vault(pathlib.Path(sys.argv[1]))
expected = scan.scan_vault(vault)
scan_entries, parent_id, parent_calls = scan._scan_entries, os.getpid(), []
def record_call(*arguments):
    assert os.getpid() == parent_id or not {child_fails}
    parent_calls.append(arguments)
    return scan_entries(*arguments)
scan._scan_entries = record_call
scan.prefetch_scan(vault)
assert scan.scan_vault(vault) == expected
assert bool(parent_calls) == {child_fails}
(vault.root / "new.md").touch()
assert "new.md" in scan.scan_vault(vault).signatures
"""
    result = subprocess.run([sys.executable, "-c", script, notes.root], capture_output=True, cwd=PROJECT_ROOT)
    assert (result.returncode, result.stderr) == (0, b"")
