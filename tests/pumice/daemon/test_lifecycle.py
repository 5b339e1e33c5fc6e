"""Starting and stopping the daemon, and the fallback when it fails."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from pumice.daemon import client, protocol
from pumice.daemon.control import enable_daemon, get_daemon_status
from pumice.daemon.installation import InstallationMonitor
from pumice.daemon.server import Server
from tests.helpers import PROJECT_ROOT, run_pumice
from tests.pumice.daemon.daemon_helpers import run_client, run_cold, run_served, start_client, wait_until
from vault.errors import OperationError


def wait_for_new_daemon(old_pid):
    wait_until(lambda: get_daemon_status().pid not in (None, old_pid))


def list_imported_modules(*arguments):
    process = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True)
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines() if "|" in line}


def start_slow_search(notes, **options):
    """Return a client whose command the daemon has started, and is still indexing notes for."""
    notes.write({f"n{index}.md": "word [[link]]\n\n" * 600 for index in range(200)})
    process = start_client("search", "dark", **options)
    wait_until(notes.vault.cache_directory.exists)
    return process


def test_daemon_is_off_until_enabled(notes):
    run_pumice("list", "--vault", notes.write({"a.md": "text"}).root)
    assert not os.path.exists(client.get_daemon_directory())
    assert run_pumice("daemon", "status").stdout == "The daemon is disabled.\n"
    status = json.loads(run_pumice("daemon", "enable", "--json").stdout)
    assert status == {
        "supported": True,
        "enabled": True,
        "running": True,
        "pid": status["pid"],
        "commands": 0,
    }
    assert f"process {status['pid']}" in run_pumice("daemon", "enable").stdout
    assert run_pumice("daemon", "disable").stdout == "The daemon is disabled.\n"


def test_enable_fails_on_an_unsupported_system(monkeypatch):
    monkeypatch.setattr(client, "IS_SUPPORTED", False)
    with pytest.raises(OperationError, match="Unix domain sockets"):
        enable_daemon()


def test_enable_fails_if_the_socket_cannot_be_bound():
    os.makedirs(f"{client.get_daemon_directory()}/{protocol.SOCKET_FILE}")
    with pytest.raises(OperationError, match="cannot listen"):
        enable_daemon()
    assert not get_daemon_status().is_enabled


def test_client_imports_only_the_socket_module(daemon):
    baseline = list_imported_modules("-c", "import gc, runpy")
    modules = list_imported_modules("-m", "pumice", "search", "rock") - baseline
    assert {name for name in modules if not name.startswith("pumice.daemon")} == {"pumice", "_socket"}


def test_server_exits_when_idle(tmp_path):
    directory = tmp_path / "daemon"
    directory.mkdir(mode=0o700)
    (directory / client.ENABLED_FILE).touch()
    server = Server(str(directory), os.open(os.devnull, os.O_RDONLY), pytest.fail, InstallationMonitor(0))
    server.serve_requests(idle_timeout=0.05)
    assert os.listdir(directory) == [client.ENABLED_FILE]


def test_killed_daemon_is_replaced(daemon):
    os.kill(daemon.pid, signal.SIGKILL)
    wait_until(lambda: not get_daemon_status().is_running)
    assert run_client("list") == run_cold("list")
    wait_for_new_daemon(daemon.pid)
    assert run_served("list") == run_cold("list")


def test_kill_during_a_command_prints_the_result_once(daemon, notes):
    process = start_slow_search(notes)
    os.kill(daemon.pid, signal.SIGKILL)
    output = process.communicate(timeout=60)
    assert (process.returncode, *output) == run_cold("search", "dark")


def test_suspended_daemon_does_not_block_a_command(daemon):
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        assert run_client("list") == run_cold("list")
    finally:
        os.kill(daemon.pid, signal.SIGCONT)
    assert get_daemon_status().command_count == 0


def test_sigint_interrupts_the_command_in_the_daemon(daemon, notes):
    process = start_slow_search(notes, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    process.send_signal(signal.SIGINT)
    assert (*process.communicate(timeout=60), process.returncode) == ("", "", 130)
    wait_until(lambda: not get_daemon_status().is_running)


def test_twenty_clients_get_their_own_results(daemon, notes):
    notes.write({f"n{index}.md": f"word{index}x" for index in range(20)})
    processes = [start_client("search", f"word{index}x", "--format", "paths") for index in range(20)]
    outputs = [process.communicate(timeout=60) for process in processes]
    assert outputs == [(f"n{index}.md\n", "") for index in range(20)]
    assert get_daemon_status().pid == daemon.pid


def test_changed_installation_is_used_at_once(notes, tmp_path, monkeypatch):
    installation = tmp_path / "installation"
    shutil.copytree(PROJECT_ROOT / "pumice", installation / "pumice")
    monkeypatch.setenv("PYTHONPATH", f"{installation}{os.pathsep}{PROJECT_ROOT}")
    monkeypatch.setenv("PUMICE_VAULT", str(notes.write({"a.md": "text"}).root))
    pid = json.loads(run_pumice("daemon", "enable", "--json").stdout)["pid"]
    assert "No notes match" in run_served("search", "missing")[2]
    module = installation / "pumice/cli/commands/search.py"
    module.write_text(module.read_text().replace("No notes match", "Upgraded message"))
    assert run_client("search", "missing")[2] == "Upgraded message missing\n"
    wait_for_new_daemon(pid)


def test_client_of_another_installation_replaces_the_daemon(daemon, tmp_path):
    shutil.copytree(PROJECT_ROOT / "pumice", tmp_path / "installation/pumice")
    environment = {"PYTHONPATH": f"{tmp_path / 'installation'}{os.pathsep}{PROJECT_ROOT}"}
    assert run_client("list", env=environment) == run_cold("list")
    wait_for_new_daemon(daemon.pid)
