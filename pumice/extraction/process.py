"""The parent's side of a converter process: starting it, enforcing a timeout, and killing it."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from enum import Enum, auto
from typing import IO, NamedTuple, cast

from index.attachment_text import Page
from vault.errors import OperationError

MEMORY_LIMIT = 2_000_000_000  # bytes for each process; only Linux enforces it
# `-P` omits the working directory from `sys.path`: it may be an untrusted vault that contains modules.
WORKER_COMMAND = (sys.executable, "-P", "-m", "pumice.extraction.worker")


class Outcome(Enum):
    CONVERTED = auto()
    REJECTED = auto()  # the converter raised an error
    TIMED_OUT = auto()
    CRASHED = auto()


class Conversion(NamedTuple):
    outcome: Outcome
    reason: str = ""  # the error or, for a converted file, the converter's notices
    title: str = ""
    pages: tuple[Page, ...] = ()


class ConverterProcess:
    """A child process that converts one file at a time. It starts on first use, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._is_cancelled = False

    def convert_file(self, file: str, name: str, timeout: float, *, use_ocr: bool) -> Conversion:
        """Convert the OS path `file` within `timeout` seconds.

        Raises:
            OperationError: The process cannot start or was cancelled, which says nothing about `file`.
        """
        process = self._start_process()
        timed_out = threading.Event()

        def handle_timeout() -> None:
            timed_out.set()
            _kill_process(process)

        request = {"file": file, "name": name, "timeout": timeout, "use_ocr": use_ocr}
        timer = threading.Timer(timeout, handle_timeout)
        timer.start()
        try:
            with suppress(OSError):  # a dead process is detected by the read
                os.write(cast(IO[bytes], process.stdin).fileno(), json.dumps(request).encode() + b"\n")
            line = cast(IO[bytes], process.stdout).readline()
        finally:
            timer.cancel()
            timer.join()
        if timed_out.is_set() or not line.endswith(b"\n"):
            self.close_process()
        if self._is_cancelled:
            raise OperationError("The conversion was cancelled.")
        if line.endswith(b"\n"):
            return _parse_reply(line)
        if timed_out.is_set():
            return Conversion(Outcome.TIMED_OUT, f"the conversion exceeded the timeout of {timeout:.0f} s")
        reason = f"the converter crashed or exceeded the memory limit of {MEMORY_LIMIT / 1e6:,.0f} MB"
        return Conversion(Outcome.CRASHED, reason)

    def cancel_conversion(self) -> None:
        """Make the current and all later `convert_file` calls raise. May be called from another thread."""
        with self._lock:
            self._is_cancelled = True
            if self._process:
                _kill_process(self._process)

    def close_process(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            with process:  # closes the pipes and waits
                _kill_process(process)

    def _start_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_cancelled:
                raise OperationError("The conversion was cancelled.")
            if self._process:
                return self._process
            process = self._process = subprocess.Popen(
                [*WORKER_COMMAND, str(MEMORY_LIMIT)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # one signal then reaches its OCR subprocesses too
            )
        if not cast(IO[bytes], process.stdout).readline():
            raise OperationError(f"The converter process did not start: {' '.join(WORKER_COMMAND)}")
        return process


def _parse_reply(line: bytes) -> Conversion:
    reply = json.loads(line)
    if "error" in reply:
        return Conversion(Outcome.REJECTED, reply["error"])
    pages = tuple(map(Page._make, reply["pages"]))
    return Conversion(Outcome.CONVERTED, "; ".join(reply["notices"]), reply["title"], pages)


def _kill_process(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):  # it has already exited
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
