"""Detects that the code on disk is no longer the code that this process loaded."""

import os
import sys
import time


class InstallationMonitor:
    def __init__(self, start_time_ns: int) -> None:
        """`start_time_ns` is a time before this process imported its modules."""
        self._start_time_ns = start_time_ns
        self._signatures: dict[str, tuple[int, int] | None] = {}
        self._module_count = 0

    def has_new_modules(self) -> bool:
        """Return True if a module was imported since the last call of `has_changed`."""
        return len(sys.modules) != self._module_count

    def has_changed(self) -> bool:
        """Return True if a loaded module or the interpreter has changed, or a package was added or removed."""
        if self.has_new_modules():
            self._module_count = len(sys.modules)
            for path in _list_installed_paths() - self._signatures.keys():
                signature = _read_signature(path)
                if signature and self._start_time_ns <= signature[1] <= time.time_ns():
                    return True  # it may have changed between its import and this first `stat`
                self._signatures[path] = signature
        return any(_read_signature(path) != signature for path, signature in self._signatures.items())


def _list_installed_paths() -> set[str]:
    paths = {sys.executable, *(entry for entry in sys.path if entry.endswith("-packages"))}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in sys.stdlib_module_names:
            path = getattr(module, "__dict__", {}).get("__file__")
            # An installer that replaces a package also changes the `site-packages` directory itself.
            if isinstance(path, str) and not (name.count(".") and "-packages/" in path):
                paths.add(path)
    return paths


def _read_signature(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns
