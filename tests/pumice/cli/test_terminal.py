import os
import pty
import subprocess

import pytest

from tests.helpers import COMMAND


def test_output_is_utf8_in_an_ascii_locale(notes):
    notes.write({"Küche/火山.md": "größe"})
    ascii_environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert (
        notes.run("search", "größe", "--format", "paths", env=ascii_environment).stdout == "Küche/火山.md\n"
    )


@pytest.mark.parametrize(
    ("environment", "expect_color"), [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)]
)
def test_color_on_a_terminal_respects_no_color(sample_notes, environment, expect_color):
    controller_fd, terminal_fd = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **environment}
    for arguments in (["search", "floats"], ["show", "Pumice"], ["list"]):
        subprocess.run(
            [*COMMAND, *arguments, "--vault", sample_notes.root],
            stdout=terminal_fd,
            env=environment,
            check=True,
        )
        output = os.read(controller_fd, 65536)
        assert (b"\x1b[3" in output, b"Pumice" in output) == (expect_color, True)
