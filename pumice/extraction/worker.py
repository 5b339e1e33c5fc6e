"""The child process that converts attachments. It reads one JSON request per line and writes one reply per line."""

import faulthandler
import json
import os
import re
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ingest.formats.registry import Origin, convert_document
from vault.errors import PumiceError
from vault.paths import get_extension, get_stem

_PAGE_MARKER = re.compile(r"^\*Page (\d+)\*\n", re.MULTILINE)
_SLIDE_HEADING = re.compile(r"^(?=## Slide (\d+)(?::|$))", re.MULTILINE)
_MARKER_BY_EXTENSION = {"pdf": _PAGE_MARKER} | dict.fromkeys(
    ("pptx", "pptm", "ppsx", "ppt", "odp"), _SLIDE_HEADING
)
_WATCHDOG_DELAY = 5.0  # seconds after the parent's timeout


def split_pages(body: str, extension: str) -> list[tuple[int | None, str]]:
    """Split the Markdown `body` at the page markers of its format. Text before the first has no page number."""
    marker = _MARKER_BY_EXTENSION.get(extension)
    preamble, *parts = marker.split(body) if marker else [body]
    pages = [(None, preamble), *zip(map(int, parts[::2]), parts[1::2], strict=True)]
    return [(number, text.strip("\n")) for number, text in pages if text.strip()]


def convert_file(file: Path, name: str, *, use_ocr: bool) -> dict[str, Any]:
    """Return the reply for `file`. The extension of `name` selects the converter."""
    try:
        content = convert_document(file.read_bytes(), Origin(name, is_ocr_enabled=use_ocr))
    except PumiceError as error:
        return {"error": str(error)}
    except OSError as error:
        return {"error": f"cannot be read: {error.strerror}"}
    return {
        # The default title is the file's stem, which a renamed or duplicated file does not share.
        "title": "" if content.title == get_stem(name) else content.title,
        "pages": split_pages(content.body, get_extension(name)),
        "notices": list(content.notices),
    }


def serve_requests(memory_limit: int) -> None:
    """Answer requests until stdin closes. `memory_limit` is in bytes."""
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # output of a library must not corrupt a reply
    _limit_resources(memory_limit)
    requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    replies.write("{}\n")  # the handshake
    while request := requests.get():
        # If the parent is killed while native code holds the GIL, only this watchdog can end the process.
        faulthandler.dump_traceback_later(request["timeout"] + _WATCHDOG_DELAY, exit=True)
        try:
            reply = convert_file(Path(request["file"]), request["name"], use_ocr=request["use_ocr"])
        except MemoryError:
            os._exit(1)
        faulthandler.cancel_dump_traceback_later()
        replies.write(json.dumps(reply) + "\n")


def _read_requests(requests: SimpleQueue[dict[str, Any]]) -> None:
    """Queue each request. At EOF the parent has exited, so end this process and its OCR subprocesses."""
    for line in sys.stdin.buffer:
        requests.put(json.loads(line))
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _limit_resources(memory_limit: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    for kind, limit in ((resource.RLIMIT_DATA, memory_limit), (resource.RLIMIT_CORE, 0)):
        with suppress(OSError, ValueError):  # the inherited hard limit is lower
            resource.setrlimit(kind, (limit, limit))


if __name__ == "__main__":
    serve_requests(int(sys.argv[1]))
