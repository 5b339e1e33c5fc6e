"""The command that opens a file at a line in the user's editor."""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from vault.errors import InputError


def build_editor_command(environment: Mapping[str, str], file: Path, line: int) -> list[str]:
    try:
        arguments = shlex.split(
            environment.get("VISUAL") or environment.get("EDITOR") or "", posix=os.name != "nt"
        )
    except ValueError as error:
        raise InputError(f"VISUAL or EDITOR is not a valid command: {error}.") from error
    if not arguments:
        raise InputError("No editor is set. Set EDITOR, for example to nano or 'code --wait'.")
    if os.name == "nt":  # non-POSIX splitting keeps the quotes, and `code` is `code.cmd`
        arguments = [word.strip('"') for word in arguments]
        arguments[0] = shutil.which(arguments[0]) or arguments[0]
    program = Path(arguments[0]).stem.lower()
    if program in ("code", "code-insiders", "codium", "cursor"):
        return [*arguments, "--goto", f"{file}:{line}"]
    if program in ("subl", "zed", "hx"):
        return [*arguments, f"{file}:{line}"]
    if program == "notepad":
        return [*arguments, str(file)]
    return [*arguments, f"+{line}", str(file)]
