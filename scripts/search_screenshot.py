"""Write docs/search.svg from the terminal output of a real search. Requires a POSIX system."""

import io
import os
import pty
import re
import subprocess
import sys
import tempfile
import termios
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

PROJECT_ROOT = Path(__file__).parent.parent
QUERY, LIMIT, COLUMNS = "gas bubbles", "4", 88


def capture_terminal_output(*arguments: str) -> str:
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (40, COLUMNS))
    output = b""
    with tempfile.TemporaryDirectory() as home:
        process = subprocess.Popen(
            [sys.executable, "-m", "pumice", *arguments],
            stdout=writer,
            stderr=writer,
            cwd=PROJECT_ROOT / "sample-vault",
            env={"HOME": home, "TERM": "xterm-256color"},
        )
        os.close(writer)
        with suppress(OSError):  # Linux raises EIO when the other end is closed
            while chunk := os.read(reader, 4096):
                output += chunk
        if process.wait():
            sys.exit(output.decode())
    return output.decode().replace("\r\n", "\n")


def main() -> None:
    output = capture_terminal_output("search", QUERY, "--limit", LIMIT)
    plain_output = re.sub(r"\x1b\]8;;.*?\x1b\\", "", output)  # hyperlinks contain absolute paths
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.assemble(("$ ", "green"), f'pumice search "{QUERY}" --limit {LIMIT}'))
    console.print(Text.from_ansi(plain_output.rstrip()))
    svg = console.export_svg(title="sample-vault", theme=MONOKAI, unique_id="search")
    svg = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.S)  # no external resources
    svg = svg.replace("Fira Code", "Menlo, Consolas, DejaVu Sans Mono")
    lines = filter(None, map(str.strip, svg.splitlines()))
    (PROJECT_ROOT / "docs/search.svg").write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
