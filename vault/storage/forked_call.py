"""Runs one function in a forked child while the parent continues. `multiprocessing` takes too long to import."""

import atexit
import marshal
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any


def has_idle_cpu() -> bool:
    """Return True if a child can run beside this process. Otherwise its page faults only add to the wall time."""
    if (os.process_cpu_count() or 1) < 2:
        return False
    try:
        with open("/proc/loadavg", "rb") as stream:
            runnable_count = int(stream.read().split()[3].partition(b"/")[0])  # includes this process
    except OSError, ValueError, IndexError:  # only Linux reports it
        return True
    return runnable_count < (os.cpu_count() or 1)


class ForkedCall:
    """The result of `function` must be marshallable. Create an instance only in a single-threaded process."""

    def __init__(self, function: Callable[[], Any]) -> None:
        read_descriptor, write_descriptor = os.pipe()
        self._reader = open(read_descriptor, "rb")  # noqa: SIM115  # closed by `read_result` or at exit
        parent_id = os.getpid()
        with open(write_descriptor, "wb") as writer:
            try:
                self._child_id = os.fork()
                if self._child_id == 0:
                    self._reader.close()
                    writer.write(marshal.dumps(function()))
                    writer.close()
            finally:
                if os.getpid() != parent_id:
                    os._exit(0)  # also after an exception, which the parent sees as a missing result
        atexit.register(self._reap_child)

    def read_result(self) -> Any:
        """Wait for the result. Return None if the function raised or the child was killed."""
        with self._reader, suppress(EOFError, ValueError):
            return marshal.loads(self._reader.read())
        return None

    def _reap_child(self) -> None:
        self._reader.close()  # unblocks a child whose result was never read
        with suppress(ChildProcessError):  # SIGCHLD is ignored
            os.waitpid(self._child_id, 0)
