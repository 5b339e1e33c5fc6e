import os
import signal
import subprocess
import time

import pytest
from typer.main import get_command

from pumice.cli.parsing.typer_app import COMMANDS, app
from tests.helpers import COMMAND, run_pumice


def test_help_and_version():
    assert run_pumice("--version").stdout == "pumice 0.1.0\n"
    help_text = run_pumice("--help").stdout
    assert all(name in help_text for name in COMMANDS)
    assert "search" in run_pumice("serch", code=2).stderr


def test_broken_pipe_and_sigint_print_no_error(notes):
    notes.write({f"n{n}.md": "word [[link]]\n\n" * 600 for n in range(400)})
    command = [*COMMAND, "search", "word", "--limit", "0", "--vault", notes.root]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    ) as process:
        while not notes.vault.cache_directory.exists():
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("name", COMMANDS)
def test_command_name_matches_module_name(name):
    assert get_command(app).get_command(None, name).name == name
