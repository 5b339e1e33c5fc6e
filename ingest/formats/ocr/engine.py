"""Find and run the `tesseract` program."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ingest.errors import SourceError
from ingest.formats.ocr.languages import parse_languages
from ingest.formats.ocr.layout import RecognizedPage, parse_tsv

PAGE_TIMEOUT_SECONDS = 120.0
_LIST_TIMEOUT_SECONDS = 30.0
_DEFAULT_LANGUAGE = "eng"
_ORIENTATION_MODEL = "osd"
# For each package manager: the command, and the name of the package for one language.
_INSTALL_COMMANDS = {
    "apt-get": ("sudo apt-get install tesseract-ocr", "tesseract-ocr-{hyphenated}"),
    "dnf": ("sudo dnf install tesseract", "tesseract-langpack-{language}"),
    "pacman": ("sudo pacman -S tesseract", "tesseract-data-{language}"),
    "zypper": ("sudo zypper install tesseract-ocr", "tesseract-ocr-traineddata-{language}"),
    "apk": ("sudo apk add tesseract-ocr", "tesseract-ocr-data-{language}"),
    "brew": ("brew install tesseract", "tesseract-lang"),
}
_WINDOWS_INSTALL_COMMAND = "winget install --interactive UB-Mannheim.TesseractOCR"


class EngineMissingError(SourceError):
    """Tesseract or a requested language is not installed. The message names the command that installs it."""


class Engine(NamedTuple):
    executable: str
    languages: Sequence[str]
    can_detect_orientation: bool

    def recognize_image(self, image: bytes, *, dpi: int = 0, page_count: int = 1) -> list[RecognizedPage]:
        """Return the pages of `image`. The caller must check its signature: Tesseract reads text as a list of paths."""
        arguments = ["stdin", "stdout", "-l", "+".join(self.languages), "-c", "tessedit_create_tsv=1"]
        if dpi:
            arguments += ["--dpi", str(dpi)]
        timeout = PAGE_TIMEOUT_SECONDS * page_count
        pages = parse_tsv(_run_program(self.executable, arguments, image, timeout))
        if self.can_detect_orientation and any(page.is_unreliable for page in pages):
            # Orientation detection is slow, so it runs only for a page that may be rotated.
            output = _run_program(self.executable, [*arguments, "--psm", "1"], image, timeout)
            pages = [
                max(candidates, key=lambda page: page.confidence)
                for candidates in zip(pages, parse_tsv(output) or pages, strict=True)
            ]
        return pages


def find_engine(language: str = "") -> Engine:
    """Return the engine for `language`, the value of `--language`. Raise EngineMissingError if it is not installed."""
    executable = shutil.which("tesseract")
    if not executable and sys.platform == "win32":  # the installer does not change PATH
        directory = os.path.join(os.environ.get("PROGRAMFILES", r"C:\Program Files"), "Tesseract-OCR")
        executable = shutil.which("tesseract", path=directory)
    if not executable:
        command = build_install_command(parse_languages(language) or [_DEFAULT_LANGUAGE])
        raise EngineMissingError(f"OCR needs Tesseract. Install it with: {command}")
    installed = _run_program(executable, ["--list-langs"], b"", _LIST_TIMEOUT_SECONDS).splitlines()[1:]
    languages = parse_languages(language, installed)
    if not languages:
        text_models = [name for name in installed if name != _ORIENTATION_MODEL]
        languages = text_models if len(text_models) == 1 else [_DEFAULT_LANGUAGE]
    if missing := [name for name in languages if name not in installed]:
        raise EngineMissingError(
            f"Tesseract has no data for the language {', '.join(missing)}. "
            f"Install it with: {build_install_command(missing)}"
        )
    return Engine(executable, languages, _ORIENTATION_MODEL in installed)


def validate_language(language: str) -> None:
    """Raise SourceError if `language` is unknown. A missing engine is reported only for a source that needs it."""
    with suppress(EngineMissingError):
        find_engine(language)


def build_install_command(languages: Sequence[str]) -> str:
    """Return the command that installs Tesseract with `languages` on this system."""
    if sys.platform == "win32":
        return _WINDOWS_INSTALL_COMMAND
    manager = "brew" if sys.platform == "darwin" else next(filter(shutil.which, _INSTALL_COMMANDS), None)
    if manager is None:
        return "conda install -c conda-forge tesseract"  # includes every language
    command, template = _INSTALL_COMMANDS[manager]
    if manager in ("apt-get", "dnf", "brew"):  # the main package includes English
        languages = [name for name in languages if name != _DEFAULT_LANGUAGE]
    packages = (template.format(language=name, hyphenated=name.replace("_", "-")) for name in languages)
    return " ".join([command, *dict.fromkeys(packages)])


def _run_program(executable: str, arguments: Sequence[str], stdin: bytes, timeout: float) -> str:
    # Pages already run in parallel, and Tesseract's OpenMP threads would compete for the same cores.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        process = subprocess.run(
            [executable, *arguments], input=stdin, capture_output=True, timeout=timeout, env=environment
        )
    except subprocess.TimeoutExpired as error:
        raise SourceError(f"Tesseract exceeded the timeout of {timeout:g} seconds") from error
    except OSError as error:
        raise SourceError(f"Tesseract cannot be started: {error.strerror}") from error
    if process.returncode:
        reason = process.stderr.decode(errors="replace").strip().partition("\n")[0][:120]
        raise SourceError(f"Tesseract exited with status {process.returncode} ({reason})")
    return process.stdout.decode(errors="replace")
